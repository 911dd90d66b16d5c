//! The ways on for a work step that cannot finish: more files to write, or going on without it.

use super::*;
use crate::{BlockedKind, ReportKind, glob};

impl State {
    /// The work step that the question is about, if it is about one.
    pub fn stuck_step(&self, cause: &Cause) -> Option<&Step> {
        match cause {
            Cause::Reported { step, .. } | Cause::RepairsSpent { step, .. } => {
                self.step(*step).filter(|step| step.kind == ReportKind::Work)
            }
            _ => None,
        }
    }

    /// What `accept` adds to the scope of a step that asked for more: the paths that it named, or
    /// with none, all that its role may write.
    pub fn widening(&self, cause: &Cause) -> Vec<String> {
        match (self.stuck_step(cause), cause) {
            (Some(step), Cause::Reported { blocked, .. }) if blocked.kind == BlockedKind::Scope => {
                let asked = match blocked.paths.is_empty() {
                    true => self.scope(step).within,
                    false => blocked.paths.clone(),
                };
                let is_new = |path: &String| !step.widened.contains(path);
                asked
                    .into_iter()
                    .filter(|p| is_new(p) && self.why_not_allowed(p).is_none())
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Why not even the user can let a step write these files.
    pub(super) fn why_not_allowed(&self, pattern: &str) -> Option<String> {
        let is_sealed = self.shields(None).is_sealed(pattern);
        let flaw = glob::flaw(pattern).map(|(flaw, fix)| format!("{flaw}; {fix}"));
        flaw.or_else(|| is_sealed.then(|| "is baton's own, or a document of this run".into()))
    }

    /// Whether `accept` goes on without the step's changes. Another card may have made them, and
    /// work that was sent back may turn out to need none. The result is judged either way.
    pub fn can_skip(&self, cause: &Cause) -> bool {
        let is_optional = |step: &Step| {
            step.card.is_some() || !matches!(step.reason, Reason::InTurn | Reason::Conflicts(_))
        };
        // A chain of hand-offs has no place for a stage that handed nothing over.
        self.workflow().handoffs.is_none()
            && self.stuck_step(cause).is_some_and(is_optional)
            && self.widening(cause).is_empty()
    }

    /// Lets the step that the user is being asked about write these files too.
    pub(super) fn widen(&mut self, paths: Vec<String>) {
        let step = self.waiting.as_ref().and_then(|question| self.stuck_step(&question.cause));
        if let Some(id) = step.map(|step| step.id) {
            self.step_mut(id).widened.extend(paths);
        }
    }

    pub(super) fn widen_or_skip(&mut self, id: StepId, cause: &Cause) {
        let widening = self.widening(cause);
        let step = self.step_mut(id);
        if widening.is_empty() {
            step.status = StepStatus::Cancelled;
            self.conclude_if_complete();
        } else {
            step.widened.extend(widening);
            step.requeue();
        }
    }
}
