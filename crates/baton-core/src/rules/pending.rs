//! What is due now, including which cards may start.

use std::cmp::Reverse;

use super::{checks, outcome, questions, scope};
use crate::{
    CardId, Cause, Document, Driver, Outcome, Question, Scope, StageKind, State, Step, StepId,
    StepStatus, cards,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Start this step's next attempt.
    Step(StepId),
    /// Run the checks on the head, and inspect the change.
    Check,
    /// Build a map of the repository, in place of the missing structure section.
    MapStructure,
    /// Record that these documents are covered by the user's approval in advance.
    ApproveAhead(Vec<Document>),
    Ask(Question),
    Finish(Outcome),
}

/// Everything that can be done now. Empty while the run is stopped, or only waits for its steps.
pub fn pending(state: &State) -> Vec<Effect> {
    let progress = &state.progress;
    if progress.has_ended() || progress.halted().is_some() || state.questions.shown().is_some() {
        return Vec::new();
    }
    let mut effects = effects(state);
    // A pause stops work, not questions.
    effects.retain(|effect| !progress.is_paused() || matches!(effect, Effect::Ask(_)));
    effects
}

fn effects(state: &State) -> Vec<Effect> {
    let question = state.questions.queue().first();
    let stopped = question.is_some_and(|question| questions::stops_all_steps(&question.cause));
    let ready = if stopped { Vec::new() } else { ready_steps(state) };
    if !ready.is_empty() || state.steps.any_running() {
        return ready.into_iter().map(Effect::Step).collect();
    }
    let effect = match question {
        Some(Question { cause: Cause::Approval { documents, .. }, .. })
            if state.policy().approve_ahead =>
        {
            Effect::ApproveAhead(documents.clone())
        }
        Some(question) => Effect::Ask(question.clone()),
        None if checks::are_due(state) => Effect::Check,
        None if state.progress.at().is_some() => Effect::MapStructure,
        None => Effect::Finish(outcome(state)),
    };
    vec![effect]
}

/// Queued steps that may start together now, the longest chain of cards first.
fn ready_steps(state: &State) -> Vec<StepId> {
    let steps = state.steps.current();
    let free = slots(state).saturating_sub(state.steps.running().count());
    let mut queued: Vec<&Step> = steps
        .iter()
        .filter(|step| step.status == StepStatus::Queued && has_its_inputs(state, step))
        .collect();
    if steps.len() > 1 && free > 0 {
        let chains = cards::chain_lengths(state.cards.all());
        let chain =
            |step: &Step| step.card.as_ref().and_then(|card| chains.get(&*card.id).copied());
        queued.sort_by_key(|step| (!step.has_started(), Reverse(chain(step))));
        // A step that stopped half-way keeps its claim on its files against new ones.
        let begun = steps.iter().filter(|step| step.is_in_progress());
        let mut claims: Vec<(bool, Scope)> =
            begun.map(|step| (step.status == StepStatus::Running, scope(state, step))).collect();
        let mut taken = 0;
        queued.retain(|step| {
            if taken == free {
                return false;
            }
            let scope = scope(state, step);
            let mut rivals = claims.iter().filter(|(running, _)| *running || !step.has_started());
            let clear = !rivals.any(|(_, claim)| claim.may_overlap(&scope));
            if clear {
                claims.push((true, scope));
                taken += 1;
            }
            clear
        });
    }
    queued.iter().take(free).map(|step| step.id).collect()
}

fn has_its_inputs(state: &State, step: &Step) -> bool {
    let is_open = |id: &CardId| {
        let mut open = state.steps.current().iter().filter(|other| other.is_open());
        open.any(|other| other.card.as_ref().is_some_and(|card| card.id == *id))
    };
    !step.card.iter().flat_map(|card| &card.after).any(is_open)
}

/// In the checkout, only a plugin's hook can tell whose edit is whose.
fn slots(state: &State) -> usize {
    let building = state.stage().is_some_and(|stage| stage.kind == StageKind::Build);
    let attributed = building && matches!(state.progress.driver(), Driver::Plugin { .. });
    if state.in_place() && !attributed { 1 } else { state.policy().parallel.max(1) }
}
