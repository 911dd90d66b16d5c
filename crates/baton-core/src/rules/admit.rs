//! Whether an event is allowed now. A live run and `verify` pass through the same test.

use super::judge::change_faults;
use super::steer::replanning;
use super::stuck::why_not_allowed;
use super::{Effect, ScopeRules, checks, pending, report_faults, scope, stuck_step};
use crate::{
    AcceptedChanges, CardId, Cause, Choice, Event, Import, Policy, Report, StageId, StageKind,
    State, Step, StepId, StepStatus, Timing,
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the run has ended")]
    Ended,
    #[error("the run has not finished")]
    NotFinished,
    #[error(
        "the run was aborted; `baton diff` shows its work, and `baton path` the folder with it"
    )]
    Aborted,
    #[error("step {0} is not due")]
    StepNotDue(StepId),
    #[error("step {0} is not running")]
    StepNotRunning(StepId),
    #[error("step {step} cannot be accepted: {}", reasons.join("; "))]
    Unacceptable { step: StepId, reasons: Vec<String> },
    #[error("the run is not waiting for an answer")]
    NotWaiting,
    #[error("`{choice}` does not answer this question; choose {}", list(options))]
    NotAnOption { choice: Choice, options: Vec<Choice> },
    #[error("this question is not about a step that changes code, so no file can be allowed")]
    NothingToWiden,
    #[error("`{path}` {why}")]
    NotAllowed { path: String, why: String },
    #[error("say what you want, with -m")]
    NeedsWords,
    #[error("this workflow has no {0} stage to return to")]
    NowhereToReturn(&'static str),
    #[error("the run is at `{0}`, which the changed workflow does not have in the same form")]
    StageGone(StageId),
    #[error(
        "the changed rules leave nobody who may build the card `{0}`; keep its role and scope, or first plan again with `baton tell --replan`"
    )]
    CardStranded(CardId),
    #[error("{0} is out of turn")]
    OutOfTurn(&'static str),
}

fn list(options: &[Choice]) -> String {
    options.iter().map(|option| format!("`{option}`")).collect::<Vec<_>>().join(" or ")
}

fn require(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn admit(state: &State, event: &Event) -> Result<(), Refusal> {
    let due = |effect, what| require(pending(state).contains(&effect), Refusal::OutOfTurn(what));
    let done = || require(state.progress.result().is_some(), why_no_result(state));
    let can_reopen =
        || require(state.flow().reopening().is_some(), Refusal::NowhereToReturn("work"));
    match event {
        Event::Remarked { .. } | Event::BackedUp { .. } | Event::Migrated => Ok(()),
        Event::Applied { .. } => require(
            state.progress.has_ended() && state.work.last_finished().is_some(),
            why_no_result(state),
        ),
        Event::UserEdited { .. } if state.progress.result().is_some() => Ok(()),
        Event::Revised { words } => {
            done().and(can_reopen()).and(require(!words.is_empty(), Refusal::NeedsWords))
        }
        Event::Synced { .. } => done().and(can_reopen()),
        Event::Rebased { .. } => done(),
        _ if state.progress.has_ended() => Err(Refusal::Ended),

        Event::Started(_) => Err(Refusal::OutOfTurn("a second start")),
        Event::Imported(import) => admit_import(state, import),
        Event::Archived { .. } => require(
            state.work.head() == state.work.base() && !state.steps.any_started(),
            Refusal::OutOfTurn("an archive"),
        ),
        Event::StructureGiven { .. } => {
            let needed = state.stage().is_some_and(|s| s.kind == StageKind::Precondition);
            require(needed, Refusal::OutOfTurn("a structure section"))
        }
        Event::StepStarted { step: id, stage, role, attempt } => {
            let same = |s: &Step| s.stage == *stage && s.role == *role && s.attempt == *attempt;
            let ready = pending(state).contains(&Effect::Step(*id));
            require(ready && state.steps.get(*id).is_some_and(same), Refusal::StepNotDue(*id))
        }
        Event::StepAccepted { step, report, accepted, .. } => {
            admit_acceptance(state, running_step(state, *step)?, report, accepted)
        }
        Event::StepBlocked { step, report, .. } => {
            running_step(state, *step)?;
            require(report.blocked.is_some(), Refusal::OutOfTurn("a block with no cause"))
        }
        Event::StepHeld { step, cause, .. } => {
            running_step(state, *step)?;
            let fits = matches!(cause, Cause::Unexplained { .. } | Cause::Unwitnessed);
            require(fits, Refusal::OutOfTurn("holding a report for this cause"))
        }
        Event::StepRefused { step, .. } | Event::StepSuspended { step, .. } => {
            running_step(state, *step).map(drop)
        }
        Event::Checked(run) => {
            let complete = run.results.iter().map(|r| &r.name).eq(&state.policy().checks);
            require(complete, Refusal::OutOfTurn("a run of other checks than the frozen ones"))?;
            require(
                run.tree == state.work.head().tree,
                Refusal::OutOfTurn("a check of another tree"),
            )?;
            require(checks::are_due(state), Refusal::OutOfTurn("a check run"))
        }
        Event::Unexplained { .. } => {
            let possible = state.in_place() && state.questions.shown().is_none();
            require(possible, Refusal::OutOfTurn("an unexplained change"))
        }
        Event::Asked { question } => due(Effect::Ask(question.clone()), "this question"),
        Event::ApprovedAhead { documents } => {
            due(Effect::ApproveAhead(documents.clone()), "an approval in advance")
        }
        Event::Widened { paths } => {
            let question = state.questions.shown().ok_or(Refusal::NotWaiting)?;
            stuck_step(state, &question.cause).ok_or(Refusal::NothingToWiden)?;
            let refusal = |path: &String| {
                Some(Refusal::NotAllowed { path: path.clone(), why: why_not_allowed(state, path)? })
            };
            paths.iter().find_map(refusal).map_or(Ok(()), Err)
        }
        Event::Answered { choice, words } => {
            let options = state.questions.shown().ok_or(Refusal::NotWaiting)?.options.clone();
            require(options.contains(choice), Refusal::NotAnOption { choice: *choice, options })?;
            let needs_words = matches!(choice, Choice::Reject | Choice::Answer);
            require(!needs_words || !words.is_empty(), Refusal::NeedsWords)
        }
        Event::Told { words, timing } => {
            let possible = *timing != Timing::Replan || replanning(state).is_some();
            require(possible, Refusal::NowhereToReturn("planning"))?;
            require(!words.is_empty(), Refusal::NeedsWords)
        }
        Event::Reloaded { policy } => admit_reload(state, policy),
        Event::Finished { outcome, .. } => due(Effect::Finish(*outcome), "this ending"),
        Event::UserEdited { .. }
        | Event::Paused
        | Event::Halted { .. }
        | Event::Resumed { .. }
        | Event::Aborted => Ok(()),
    }
}

pub fn why_no_result(state: &State) -> Refusal {
    if state.progress.is_aborted() { Refusal::Aborted } else { Refusal::NotFinished }
}

pub(super) fn running_step(state: &State, id: StepId) -> Result<&Step, Refusal> {
    let step = state.steps.get(id).filter(|step| step.status == StepStatus::Running);
    step.ok_or(Refusal::StepNotRunning(id))
}

fn admit_acceptance(
    state: &State,
    step: &Step,
    report: &Report,
    accepted: &AcceptedChanges,
) -> Result<(), Refusal> {
    let mut reasons = report_faults(state, step, report);
    reasons.extend(change_faults(state, step, accepted));
    let scope = scope(state, step).with_lock_files_of(&accepted.changes);
    let outside = accepted.changes.iter().filter(|change| !scope.allows(&change.path));
    reasons.extend(outside.map(|change| format!("`{}` is out of its scope", change.path)));
    if report.blocked.is_some() {
        reasons.push("it reported itself blocked".into());
    }
    if accepted.changes.is_empty() && accepted.head != *state.work.head() {
        reasons.push("it moves the head with no change".into());
    }
    require(reasons.is_empty(), Refusal::Unacceptable { step: step.id, reasons })
}

fn admit_import(state: &State, import: &Import) -> Result<(), Refusal> {
    let fresh = state.imported().is_none() && !state.steps.any_started();
    require(fresh, Refusal::OutOfTurn("an import"))?;
    let mut named = import.history.iter().map(|past| &past.stage).chain(&import.sent_to);
    let unknown = named.find(|id| state.workflow().stage(id).is_none());
    unknown.map_or(Ok(()), |id| Err(Refusal::StageGone(id.clone())))
}

fn admit_reload(state: &State, policy: &Policy) -> Result<(), Refusal> {
    let route_stays = state.progress.route().is_none_or(|r| policy.workflow.routes.contains_key(r));
    let in_use =
        state.progress.at().into_iter().chain(state.steps.current().iter().map(|step| &step.stage));
    for id in in_use {
        let kind_in = |workflow: &crate::Workflow| workflow.stage(id).map(|stage| stage.kind);
        let stays = route_stays && kind_in(&policy.workflow) == kind_in(state.workflow());
        require(stays, Refusal::StageGone(id.clone()))?;
    }
    let reloaded =
        ScopeRules::new(&policy.workflow, &policy.scopes, &policy.rule_files, state.name());
    let open = state.steps.current().iter().filter(|step| step.is_open());
    for card in open.filter_map(|step| step.card.as_ref()) {
        let is_played = policy.scopes.contains_key(&card.role)
            || policy.workflow.roles().any(|(role, _)| role == card.role);
        let scope = reloaded.of_role(&card.role);
        let can_build = is_played && card.files.iter().any(|file| scope.covers(file));
        require(can_build, Refusal::CardStranded(card.id.clone()))?;
    }
    Ok(())
}
