//! What a conductor's section does to the walk: its dispatch, and the user's decision in it.

use baton_core::{Stage, StageKind};

use super::{Next, Walk};
use crate::folder::values::folded;
use crate::folder::{Fault, stage_named};
use crate::session::format::{MOVES, Move, STOP};

impl<'a> Walk<'a> {
    pub(super) fn dispatch(&mut self, index: usize) {
        let documents = self.documents;
        let section = &documents.sections[index];
        let decision = documents.source(index, "user_decision").0.one_of("user_decision", &MOVES);
        if let Some(decision) = decision {
            self.decide(decision);
        }
        if section.fields.one_of("check_result", &[((), "FAILED")]).is_some() {
            let checks = self.stages().filter(|stage| stage.kind == StageKind::Checks);
            let backs: Vec<_> = checks.map(|stage| self.flow.back(stage)).collect();
            self.divert(backs);
        }
        // The conductor's hand-off may be ahead of the session document, but not of its last word.
        let is_last = index + 1 == documents.sections.len();
        let (fields, file) = match is_last {
            true => documents.source(index, "dispatch_target"),
            false => (&section.fields, documents.session_path.clone()),
        };
        let Some(target) = fields.word("dispatch_target").filter(|_| decision != Some(Move::Abort))
        else {
            self.dispatched = None;
            return;
        };
        let stage =
            stage_named(documents.workflow, &target).filter(|s| s.kind != StageKind::Escalation);
        self.stopped = folded(&target) == STOP;
        self.sent_to = stage.filter(|_| self.diverted);
        self.dispatched = stage.filter(|stage| stage.kind.report().is_some());
        if (self.stopped || self.dispatched.is_some()) && !self.due.contains(&self.dispatched) {
            let message =
                format!("{}: `{target}` is dispatched, but {}", section.name, self.expectation());
            self.last_dispatch = Some(Fault::new(&file, "dispatch_target", message));
        }
    }

    fn decide(&mut self, decision: Move) {
        let (flow, last) = (self.flow, self.last());
        let rejection = self.history.last_mut().filter(|past| past.failed && !self.diverted);
        match (decision, rejection, last) {
            (Move::Retry, Some(past), Some(stage)) => {
                past.granted = true;
                self.due = self.onward(flow.on_retry(Some(stage)).to);
            }
            (Move::Accept, Some(past), Some(stage)) => {
                past.failed = false;
                self.due = self.onward(flow.next(stage));
            }
            // A judging stage stopped for the user before it gave a verdict, or could not give one.
            (Move::Retry, ..) => {
                let judges = self.due.iter().flatten().filter(|stage| stage.kind.judges());
                let again = last.filter(|stage| stage.kind.judges());
                let targets: Vec<_> = judges.map(|stage| flow.back(stage)).chain([again]).collect();
                self.divert(targets);
            }
            (
                Move::Reject | Move::Edit | Move::Replan | Move::Revise | Move::Sync,
                rejection,
                _,
            ) => {
                // A rejection that was waiting for the user has used no round.
                rejection.into_iter().for_each(|past| past.granted |= self.due.is_empty());
                self.send_back(decision);
            }
            (Move::Approve | Move::Accept | Move::Abort, ..) => {}
        }
    }

    /// The user can send a run back to any stage that it has been through, and never ahead.
    fn send_back(&mut self, decision: Move) {
        let voids_approval = decision == Move::Edit && self.flow.workflow.has(StageKind::Approval);
        if voids_approval || matches!(decision, Move::Replan | Move::Revise | Move::Sync) {
            self.history.iter_mut().for_each(|past| past.granted = past.failed);
        }
        if matches!(decision, Move::Replan | Move::Revise) {
            self.due.retain(Option::is_some);
        }
        self.beside.clear();
        let targets: Vec<_> = self.stages().filter(|s| self.has_played(s)).map(Some).collect();
        // After an edit or a sync the checks run again, and the run goes on from there.
        let work = targets
            .iter()
            .flatten()
            .filter(|s| matches!(s.kind, StageKind::Work | StageKind::Build));
        let after_work: Vec<_> =
            work.flat_map(|stage| self.onward(self.flow.next(stage))).collect();
        self.due.extend(after_work);
        self.divert(targets);
    }

    /// Also allows these stages next, and the one that work reopens at once there has been work.
    fn divert(&mut self, targets: Vec<Next<'a>>) {
        let works = |stage: &Stage| matches!(stage.kind, StageKind::Work | StageKind::Build);
        if self.stages().any(|stage| works(stage) && self.has_played(stage)) {
            let targets = targets.into_iter().chain([self.flow.reopening()]).flatten();
            let allowed: Vec<_> = targets.flat_map(|stage| self.onward(Some(stage))).collect();
            self.due.extend(allowed);
        } else {
            self.due.extend(targets.into_iter().flatten().filter(|stage| !works(stage)).map(Some));
        }
        self.diverted = true;
    }
}
