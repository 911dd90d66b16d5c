//! What the user can do to a run besides answering it.

use super::jump::jump;
use super::{Transaction, cases, checks, flow, questions};
use crate::workflow::{Rounds, RoundsChange};
use crate::{
    AcceptedChanges, AgreementChange, ApprovalsChange, CardsChange, Cause, Policy, ProgressChange,
    Reason, ReportKind, ReviewsChange, SpendingChange, Stage, StageId, StageKind, State,
    StepsChange, Timing, Words,
};

pub(super) fn tell(tx: &mut Transaction, timing: Timing) {
    match timing {
        Timing::Later => {}
        Timing::Now => requeue_running(tx),
        Timing::Replan => replan(tx),
    }
}

fn replan(tx: &mut Transaction) {
    let Some(to) = replanning(tx).cloned() else { return };
    // An approval that comes before the planning is not asked for again, so it must stand.
    let is_behind =
        |id: &StageId| tx.workflow().stage(id).is_some_and(|gate| tx.flow().guards(gate, &to));
    let voided = tx.approvals.iter().map(|approval| &approval.stage).filter(|id| !is_behind(id));
    tx.record_all(voided.cloned().map(ApprovalsChange::Voided).collect());
    tx.record(AgreementChange::ScopeCleared);
    forget_verdicts(tx);
    jump(tx, Some(to), Reason::Rejected);
}

/// Where planning starts again. A run that has not got that far stays where it is.
pub(super) fn replanning(state: &State) -> Option<&Stage> {
    let (flow, id) = (state.flow(), state.workflow().replan.as_ref()?);
    let early = flow.reachable(Some(id));
    let not_yet = state.stage().filter(|stage| early.contains(stage) && !stage.kind.judges());
    // A route that plans nothing starts its work again.
    let first_work = || early.iter().copied().find(|stage| stage.kind == StageKind::Work);
    let named = flow.target(id).filter(|stage| !stage.kind.judges() && flow.ends_from(stage));
    not_yet.or(named).or_else(first_work)
}

pub(super) fn revise(tx: &mut Transaction, words: &Words) {
    cases::add_from_revision(tx, &words.text);
    tx.record(ReviewsChange::Restarted);
    reopen_afresh(tx);
    jump(tx, tx.flow().reopening().cloned(), Reason::Revision);
}

pub(super) fn sync(tx: &mut Transaction, conflicts: &[String]) {
    checks::outdate(tx);
    reopen_afresh(tx);
    if conflicts.is_empty() {
        flow::enter(tx, checks_stage(tx), Reason::InTurn);
    } else {
        jump(tx, tx.flow().reopening().cloned(), Reason::Conflicts(conflicts.to_vec()));
    }
}

/// No scope binds the user's own edit. It voids what it outdates: an approval, or the checks.
pub(super) fn edit(tx: &mut Transaction, edits: &AcceptedChanges) {
    let edited = |path: &String| edits.changes.iter().any(|change| change.path == *path);
    let voided = tx.approvals.iter().filter(|a| a.documents.iter().any(|d| edited(&d.path)));
    let voided = voided.filter_map(|approval| tx.workflow().stage(&approval.stage));
    // The earliest one leads on to the others.
    let voided = voided.min_by_key(|gate| tx.flow().reachable(Some(&gate.id)).len()).cloned();
    questions::withdraw(
        tx,
        |cause| matches!(cause, Cause::Unexplained { paths } if paths.iter().all(edited)),
    );
    checks::outdate(tx);
    edits.cases.iter().for_each(|items| cases::set_from_document(tx, items));
    if tx.progress.has_ended() {
        reopen(tx);
    }
    if voided.is_some() {
        forget_verdicts(tx);
        return jump(tx, voided, Reason::InTurn);
    }
    match tx.stage().map(|stage| stage.kind) {
        None | Some(StageKind::Approval | StageKind::Checks) => flow::enter_again(tx),
        Some(StageKind::Review | StageKind::Qa) => {
            flow::enter(tx, checks_stage(tx).or_else(|| tx.stage().cloned()), Reason::InTurn);
        }
        Some(_) => {}
    }
}

pub(super) fn reload(tx: &mut Transaction, old: &Policy) {
    let checks_changed = tx.policy().checks != old.checks || tx.policy().setup != old.setup;
    if checks_changed {
        checks::outdate(tx);
    }
    let kind = tx.stage().map(|stage| stage.kind);
    let is_checking = matches!(kind, Some(StageKind::Checks) | None);
    if kind == Some(StageKind::Precondition) || (is_checking && checks_changed) {
        flow::enter_again(tx);
    }
}

pub(super) fn abort(tx: &mut Transaction) {
    flow::drop_open_work(tx);
    tx.record(ProgressChange::Aborted);
}

pub(super) fn requeue_running(tx: &mut Transaction) {
    tx.record_all(tx.steps.running().map(|step| StepsChange::Requeued(step.id)).collect());
}

/// Forgets the verdicts on work whose plan has changed.
fn forget_verdicts(tx: &mut Transaction) {
    reset_rounds(tx);
    tx.record(ReviewsChange::Restarted);
    cases::reset(tx, |_| true);
}

fn reopen(tx: &mut Transaction) {
    tx.record(ProgressChange::Reopened);
    if tx.cards.bind() {
        tx.record(CardsChange::Unbound);
    }
}

/// Reopens the run with its whole budget and all its rounds.
fn reopen_afresh(tx: &mut Transaction) {
    reopen(tx);
    tx.record(SpendingChange::BudgetRenewed);
    reset_rounds(tx);
}

fn reset_rounds(tx: &mut Transaction) {
    if tx.rounds != Rounds::default() {
        tx.record(RoundsChange::AllReset);
    }
}

/// The checks that lead on to the judging stages: those after the latest work.
fn checks_stage(state: &State) -> Option<Stage> {
    let flow = state.flow();
    let work = state.steps.accepted().rfind(|step| step.kind == ReportKind::Work)?;
    let onward = std::iter::successors(flow.target(&work.stage), |stage| flow.next(stage));
    let mut until_here = onward.take_while(|stage| Some(&stage.id) != state.progress.at());
    until_here.find(|stage| stage.kind == StageKind::Checks).cloned()
}
