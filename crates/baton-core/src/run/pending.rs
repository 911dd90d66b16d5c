//! What is due now, including which cards may start.

use std::cmp::Reverse;

use super::*;
use crate::{Scope, StageKind, cards};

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

impl State {
    /// Everything that can be done now. Empty while the run is stopped, or only waits for its steps.
    pub fn pending(&self) -> Vec<Effect> {
        if self.end.is_some() || self.waiting.is_some() || self.halted.is_some() {
            return Vec::new();
        }
        let mut effects = self.effects();
        // A pause holds back work, not questions.
        effects.retain(|effect| !self.paused || matches!(effect, Effect::Ask(_)));
        effects
    }

    fn effects(&self) -> Vec<Effect> {
        let question = self.questions.front();
        let held = question.is_some_and(|question| question.cause.holds_everything());
        let ready = if held { Vec::new() } else { self.ready_steps() };
        if !ready.is_empty() || self.running().next().is_some() {
            return ready.into_iter().map(Effect::Step).collect();
        }
        let effect = match question {
            Some(Question { cause: Cause::Approval { documents, .. }, .. })
                if self.rules.approve_ahead =>
            {
                Effect::ApproveAhead(documents.clone())
            }
            Some(question) => Effect::Ask(question.clone()),
            None if self.checks_are_due() => Effect::Check,
            None if self.at.is_some() => Effect::MapStructure,
            None => Effect::Finish(self.outcome()),
        };
        vec![effect]
    }

    /// However the workflow is written, a run cannot end before its last tree is checked.
    pub(super) fn checks_are_due(&self) -> bool {
        !self.verified
            && self.open_question().is_none()
            && self.stage().is_none_or(|stage| stage.kind == StageKind::Checks)
    }

    /// Queued steps that may start together now, the longest chain of cards first.
    fn ready_steps(&self) -> Vec<StepId> {
        let steps = self.current_steps();
        let free = self.slots().saturating_sub(self.running().count());
        let mut queued: Vec<&Step> = steps
            .iter()
            .filter(|step| step.status == StepStatus::Queued && self.has_its_inputs(step))
            .collect();
        if steps.len() > 1 && free > 0 {
            let chains = cards::chain_lengths(&self.cards);
            let chain =
                |step: &Step| step.card.as_ref().and_then(|card| chains.get(&*card.id).copied());
            queued.sort_by_key(|step| (!step.has_started(), Reverse(chain(step))));
            // A step that stopped half-way keeps its claim on its files against new ones.
            let begun = steps.iter().filter(|step| step.is_open() && step.has_started());
            let mut claims: Vec<(bool, Scope)> =
                begun.map(|step| (step.status == StepStatus::Running, self.scope(step))).collect();
            let mut taken = 0;
            queued.retain(|step| {
                if taken == free {
                    return false;
                }
                let scope = self.scope(step);
                let mut rivals =
                    claims.iter().filter(|(running, _)| *running || !step.has_started());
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

    fn has_its_inputs(&self, step: &Step) -> bool {
        let is_open = |id: &String| {
            let mut open = self.current_steps().iter().filter(|other| other.is_open());
            open.any(|other| other.card.as_ref().is_some_and(|card| card.id == *id))
        };
        !step.card.iter().flat_map(|card| &card.after).any(is_open)
    }

    /// In the checkout, only a plugin's hook can tell whose edit is whose.
    fn slots(&self) -> usize {
        let building = self.stage().is_some_and(|stage| stage.kind == StageKind::Build);
        let attributed = building && matches!(self.driver, Driver::Plugin { .. });
        if self.in_place && !attributed { 1 } else { self.rules.parallel.max(1) }
    }
}
