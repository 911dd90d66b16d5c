//! The ways on for a work step that cannot finish: more files to write, or going on without it.

use super::{ScopeRules, Transaction, flow, scope};
use crate::{BlockedKind, Cause, Reason, ReportKind, State, Step, StepId, StepsChange, glob};

/// The work step that the question is about, if it is about one.
pub fn stuck_step<'a>(state: &'a State, cause: &Cause) -> Option<&'a Step> {
    match cause {
        Cause::Reported { step, .. } | Cause::RepairsSpent { step, .. } => {
            state.steps.get(*step).filter(|step| step.kind == ReportKind::Work)
        }
        _ => None,
    }
}

/// What `accept` adds to the scope of a step that asked for more: the paths that it named, or
/// with none, all that its role may write.
pub fn widening(state: &State, cause: &Cause) -> Vec<String> {
    match (stuck_step(state, cause), cause) {
        (Some(step), Cause::Reported { blocked, .. }) if blocked.kind == BlockedKind::Scope => {
            let asked = match blocked.paths.is_empty() {
                true => scope(state, step).within,
                false => blocked.paths.clone(),
            };
            let is_new = |path: &String| !step.widened.contains(path);
            asked.into_iter().filter(|p| is_new(p) && why_not_allowed(state, p).is_none()).collect()
        }
        _ => Vec::new(),
    }
}

/// Why not even the user can let a step write these files.
pub(super) fn why_not_allowed(state: &State, pattern: &str) -> Option<String> {
    let is_reserved = ScopeRules::of(state).protected(None).is_reserved(pattern);
    let flaw = glob::flaw(pattern).map(|(flaw, fix)| format!("{flaw}; {fix}"));
    flaw.or_else(|| is_reserved.then(|| "is baton's own, or a document of this run".into()))
}

/// Whether `accept` goes on without the step's changes. Another card may have made them, and
/// work that was sent back may turn out to need none. The result is judged either way.
pub fn can_skip(state: &State, cause: &Cause) -> bool {
    let is_optional = |step: &Step| {
        step.card.is_some() || !matches!(step.reason, Reason::InTurn | Reason::Conflicts(_))
    };
    // A chain of hand-offs has no place for a stage that handed nothing over.
    state.workflow().handoffs.is_none()
        && stuck_step(state, cause).is_some_and(is_optional)
        && widening(state, cause).is_empty()
}

/// Lets the step that the user is being asked about write these files too.
pub(super) fn widen(tx: &mut Transaction, paths: &[String]) {
    if let Some(step) = tx.questions.shown().and_then(|question| stuck_step(tx, &question.cause)) {
        tx.record(StepsChange::Widened { step: step.id, paths: paths.to_vec() });
    }
}

pub(super) fn widen_or_skip(tx: &mut Transaction, step: StepId, cause: &Cause) {
    let paths = widening(tx, cause);
    if paths.is_empty() {
        tx.record(StepsChange::Cancelled(step));
        flow::conclude_if_complete(tx);
    } else {
        tx.record(StepsChange::Widened { step, paths });
        tx.record(StepsChange::Retried(step));
    }
}
