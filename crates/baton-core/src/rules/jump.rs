//! Going to a stage on the user's word. The lints prove only the paths that a workflow spells out,
//! so a jump must not skip what those paths guarantee.

use super::{Transaction, flow, routes_on_offer};
use crate::{Document, Reason, Stage, StageKind, State};

/// Enters `to`, or else the first stage that it depends on and that the run has not got past.
pub(super) fn jump(tx: &mut Transaction, to: Option<Stage>, reason: Reason) {
    match to.as_ref().and_then(|to| first_unmet(tx, to)).cloned() {
        Some(earlier) => flow::enter(tx, Some(earlier), Reason::InTurn),
        None => flow::enter(tx, to, reason),
    }
}

fn first_unmet<'a>(state: &'a State, to: &Stage) -> Option<&'a Stage> {
    let flow = state.flow();
    let is_unmet = |stage: &Stage| match stage.kind {
        StageKind::Intake => !routes_on_offer(state).is_empty(),
        StageKind::Cards => state.cards.all().is_empty(),
        StageKind::Approval => !is_approved(state, stage),
        _ => false,
    };
    let unmet = state.workflow().stages.iter().filter(|s| is_unmet(s) && flow.guards(s, to));
    let first = unmet.min_by_key(|stage| flow.reachable(Some(&stage.id)).len())?;
    // An approval needs something to show.
    let inputs = first.reads.iter().filter(|_| first.kind == StageKind::Approval);
    let unwritten = inputs.filter(|id| state.steps.latest(id).is_none());
    let authors = unwritten.filter_map(|id| flow.target(id)).filter(|s| flow.guards(s, first));
    authors.min_by_key(|stage| flow.reachable(Some(&stage.id)).len()).or(Some(first))
}

/// A way back may have had the documents rewritten since they were approved.
fn is_approved(state: &State, gate: &Stage) -> bool {
    let is_unchanged = |seen: &Document| state.work.document(&seen.path) == Some(&seen.blob);
    let mut given = state.approvals.iter().filter(|approval| approval.stage == gate.id);
    given.any(|approval| approval.documents.iter().all(is_unchanged))
}
