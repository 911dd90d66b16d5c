//! Moving from stage to stage: entering one, passing it, or failing it and going back.

use super::jump::jump;
use super::owners::{self, Assignee};
use super::{Transaction, cases, judge, questions, review};
use crate::workflow::{Move, RoundsChange};
use crate::{
    ApprovalsChange, Card, CaseStatus, Cause, Finding, NewStep, ProgressChange, QuestionsChange,
    Reason, ReportKind, Stage, StageId, StageKind, State, Step, StepId, StepsChange,
};

const MAX_QUESTIONS: usize = 3;

/// Makes `stage` the current one, and starts what it does.
pub(super) fn enter(tx: &mut Transaction, stage: Option<Stage>, reason: Reason) {
    move_to(tx, stage.as_ref().map(|stage| stage.id.clone()));
    let Some(stage) = stage else { return ask_about_open_failures(tx) };
    if is_too_small_for(tx, &stage) {
        return pass(tx, &stage);
    }
    match stage.kind {
        StageKind::Precondition if stage.structure && tx.structure().is_none() => {
            questions::raise(tx, Cause::NoStructure);
        }
        StageKind::Precondition => pass(tx, &stage),
        StageKind::Checks if tx.checks.are_cleared() => pass(tx, &stage),
        StageKind::Checks => {}
        StageKind::Approval => ask_approval(tx, &stage),
        StageKind::Build if tx.cards.all().is_empty() => pass(tx, &stage),
        StageKind::Build => {
            for card in tx.cards.all().to_vec() {
                if let Some(share) = owners::share_of(tx, &card, &reason) {
                    queue(tx, &stage, share, Some(card));
                }
            }
        }
        StageKind::Review => {
            if review::looks_again(tx, &stage) {
                queue_group(tx, &stage, &reason);
            }
        }
        StageKind::Qa => {
            cases::add_default(tx);
            match cases::due(tx).is_empty() {
                true => cases::evaluate(tx, &stage),
                false => queue_group(tx, &stage, &reason),
            }
        }
        StageKind::Intake
        | StageKind::Document
        | StageKind::Cards
        | StageKind::Work
        | StageKind::Escalation => queue_group(tx, &stage, &reason),
    }
}

pub(super) fn enter_again(tx: &mut Transaction) {
    enter(tx, tx.stage().cloned(), Reason::InTurn);
}

/// Makes `stage` the current one, and starts nothing.
pub(super) fn move_to(tx: &mut Transaction, stage: Option<StageId>) {
    drop_open_work(tx);
    tx.record(ProgressChange::StageEntered(stage));
}

/// Cancels the current stage's steps, and withdraws its questions.
pub(super) fn drop_open_work(tx: &mut Transaction) {
    let open = tx.steps.current().iter().filter(|step| step.is_open());
    tx.record_all(open.map(|step| StepsChange::Cancelled(step.id)).collect());
    if tx.questions.shown().is_some() || !tx.questions.queue().is_empty() {
        tx.record(QuestionsChange::AllWithdrawn);
    }
}

/// Acts on the current stage's reports, once all its steps are accepted.
pub(super) fn conclude_if_complete(tx: &mut Transaction) {
    let Some(stage) = tx.stage().cloned() else { return };
    if tx.steps.current().iter().any(Step::is_open) || tx.questions.open().is_some() {
        return;
    }
    match stage.kind {
        StageKind::Intake => evaluate_intake(tx, &stage),
        StageKind::Review => review::evaluate(tx, &stage),
        StageKind::Qa => cases::evaluate(tx, &stage),
        StageKind::Precondition
        | StageKind::Document
        | StageKind::Approval
        | StageKind::Cards
        | StageKind::Build
        | StageKind::Work
        | StageKind::Checks
        | StageKind::Escalation => pass(tx, &stage),
    }
}

pub(super) fn pass(tx: &mut Transaction, stage: &Stage) {
    let Move { to, rounds } = tx.flow().on_pass(stage, &tx.rounds);
    go(tx, to.cloned(), rounds, Reason::InTurn);
}

pub(super) fn pass_current(tx: &mut Transaction) {
    if let Some(stage) = tx.stage().cloned() {
        pass(tx, &stage);
    }
}

pub(super) fn fail(tx: &mut Transaction, stage: &Stage, failure: Reason) {
    match tx.flow().on_failure(stage, &tx.rounds) {
        Some(Move { to, rounds }) => go(tx, to.cloned(), rounds, failure),
        None => questions::raise(tx, Cause::Limit { rounds: tx.rounds.used(stage), failure }),
    }
}

/// Sends the work back on the user's word.
pub(super) fn send_back(tx: &mut Transaction, reason: Reason) {
    let Move { to, rounds } = tx.flow().on_retry(tx.stage());
    let to = to.cloned();
    if tx.stage().is_some_and(|stage| stage.on_fail.is_some()) {
        return go(tx, to, rounds, reason);
    }
    rounds.into_iter().for_each(|change| tx.record(change));
    jump(tx, to, reason);
}

/// A way back need not return to the stage that failed. What is still unfixed when the last stage
/// is behind goes to the user.
fn ask_about_open_failures(tx: &mut Transaction) {
    let stands = |f: &&Finding| f.is_open() && f.class.blocks() && !f.is_said_fixed();
    let findings: Vec<_> =
        tx.reviews.findings().iter().filter(stands).map(|f| f.id.clone()).collect();
    let cases = tx.cases.ids_where(|case| {
        !case.accepted && case.status() == Some(CaseStatus::Fail) && !tx.work.is_stale(case.version)
    });
    if !findings.is_empty() {
        questions::raise(tx, Cause::Limit { rounds: 0, failure: Reason::Findings(findings) });
    } else if !cases.is_empty() {
        questions::raise(tx, Cause::Limit { rounds: 0, failure: Reason::CasesFailed(cases) });
    }
}

fn go(tx: &mut Transaction, to: Option<Stage>, rounds: Option<RoundsChange>, reason: Reason) {
    rounds.into_iter().for_each(|change| tx.record(change));
    enter(tx, to, reason);
}

fn ask_approval(tx: &mut Transaction, stage: &Stage) {
    if tx.approvals.iter().any(|approval| approval.stage == stage.id) {
        tx.record(ApprovalsChange::Voided(stage.id.clone()));
    }
    let plans = stage.reads.iter().filter_map(|id| tx.steps.latest(id)?.report.as_ref());
    let cause = Cause::Approval {
        documents: tx.work.documents_of(&stage.reads),
        changes_api: plans.clone().flat_map(|plan| plan.changes_api.clone()).collect(),
        changes_tests: plans.flat_map(|plan| plan.changes_tests.clone()).collect(),
    };
    questions::raise(tx, cause);
}

fn evaluate_intake(tx: &mut Transaction, stage: &Stage) {
    let report = tx.steps.latest(&stage.id).and_then(|step| step.report.as_ref());
    match report.filter(|report| judge::must_ask(stage, report)) {
        Some(report) => {
            let questions = report.questions.iter().take(MAX_QUESTIONS).cloned().collect();
            questions::raise(tx, Cause::Unclear { questions });
        }
        None => pass(tx, stage),
    }
}

/// A stage that has been played once is never skipped after that.
fn is_too_small_for(state: &State, stage: &Stage) -> bool {
    state.flow().skipped_up_to(stage).is_some_and(|files| {
        state.work.changed_code().count() <= files && state.steps.latest(&stage.id).is_none()
    })
}

fn queue_group(tx: &mut Transaction, leader: &Stage, reason: &Reason) {
    let group: Vec<Stage> = tx.flow().group(leader).into_iter().cloned().collect();
    group.iter().for_each(|member| queue(tx, member, reason.clone(), None));
}

pub(super) fn queue(tx: &mut Transaction, stage: &Stage, reason: Reason, card: Option<Card>) {
    if let Some(step) = new_step(tx, stage, reason, card) {
        tx.record(StepsChange::Queued(Box::new(step)));
    }
}

/// The stage's next step; none if no agent plays it.
pub(super) fn new_step(
    state: &State,
    stage: &Stage,
    reason: Reason,
    card: Option<Card>,
) -> Option<NewStep> {
    let kind = stage.kind.report()?;
    let Assignee { role, bound, widened } = match &card {
        Some(Card { role, files, .. }) => {
            Assignee { role: role.clone(), bound: Some(files.clone()), widened: Vec::new() }
        }
        None => owners::assignee(state, stage, &reason),
    };
    let (findings, cases) = match (&reason, kind) {
        (_, ReportKind::Qa) => (Vec::new(), cases::due(state)),
        (Reason::Findings(ids), ReportKind::Work) => (ids.clone(), Vec::new()),
        (Reason::CasesFailed(ids), _) => (Vec::new(), ids.clone()),
        _ => Default::default(),
    };
    // Cards run at once, so each opens a conversation of its own.
    let continues = card.is_none().then(|| last_in_conversation(state, stage, &role)).flatten();
    let (id, stage) = (state.steps.next_id(), stage.id.clone());
    Some(NewStep {
        id,
        stage,
        role,
        kind,
        reason,
        card,
        bound,
        widened,
        findings,
        cases,
        continues,
    })
}

/// Steps with equal keys share a conversation.
#[derive(PartialEq)]
enum ConversationKey<'a> {
    Shared(&'a str),
    Stage(&'a StageId),
    Role(&'a str),
}

impl<'a> ConversationKey<'a> {
    fn of(stage: &'a Stage, role: &'a str) -> ConversationKey<'a> {
        match (&stage.conversation, &stage.beside) {
            (Some(shared), _) => ConversationKey::Shared(shared),
            (None, Some(_)) => ConversationKey::Stage(&stage.id),
            (None, None) => ConversationKey::Role(role),
        }
    }
}

fn last_in_conversation(state: &State, stage: &Stage, role: &str) -> Option<StepId> {
    let key = ConversationKey::of(stage, role);
    let shares = |step: &&Step| {
        let stage = state.workflow().stage(&step.stage);
        stage.is_some_and(|stage| ConversationKey::of(stage, &step.role) == key)
    };
    let spoke = state.steps.recently_accepted().filter(|step| step.conversation.is_some());
    spoke.filter(shares).map(|step| step.id).next()
}
