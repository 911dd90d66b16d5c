//! Replays a conductor's section: its dispatch, and any user decision that it records.

use baton_core::{Stage, StageKind};

use super::{Next, Replay};
use crate::folder::values::normalized;
use crate::folder::{Fault, stage_named};
use crate::session::format::{STOP, USER_DECISIONS, UserDecision};

impl<'a> Replay<'a> {
    pub(super) fn dispatch(&mut self, index: usize) {
        let documents = self.documents;
        let section = &documents.sections[index];
        let decision =
            documents.source(index, "user_decision").0.one_of("user_decision", &USER_DECISIONS);
        if let Some(decision) = decision {
            self.decide(decision);
        }
        if section.fields.one_of("check_result", &[((), "FAILED")]).is_some() {
            let checks = self.stages().filter(|stage| stage.kind == StageKind::Checks);
            let backs: Vec<_> = checks.map(|stage| self.flow.back(stage)).collect();
            self.allow_next(backs);
        }
        // The conductor's hand-off is overwritten at each dispatch, so only the last section may
        // fall back on it.
        let is_last = index + 1 == documents.sections.len();
        let (fields, file) = match is_last {
            true => documents.source(index, "dispatch_target"),
            false => (&section.fields, documents.session_path.clone()),
        };
        let Some(target) =
            fields.word("dispatch_target").filter(|_| decision != Some(UserDecision::Abort))
        else {
            self.dispatched = None;
            return;
        };
        let stage =
            stage_named(documents.workflow, &target).filter(|s| s.kind != StageKind::Escalation);
        self.stopped = normalized(&target) == STOP;
        self.sent_to = stage.filter(|_| self.redirected);
        self.dispatched = stage.filter(|stage| stage.kind.report().is_some());
        if (self.stopped || self.dispatched.is_some()) && !self.expected.contains(&self.dispatched)
        {
            let message =
                format!("{}: `{target}` is dispatched, but {}", section.name, self.expectation());
            self.last_dispatch = Some(Fault::new(&file, "dispatch_target", message));
        }
    }

    fn decide(&mut self, decision: UserDecision) {
        let (flow, last) = (self.flow, self.last());
        let rejection = self.history.last_mut().filter(|past| past.failed && !self.redirected);
        match (decision, rejection, last) {
            (UserDecision::Retry, Some(past), Some(stage)) => {
                past.granted = true;
                self.expected = self.next_agent_stages(flow.on_retry(Some(stage)).to);
            }
            (UserDecision::Accept, Some(past), Some(stage)) => {
                past.failed = false;
                self.expected = self.next_agent_stages(flow.next(stage));
            }
            // A review or QA stage stopped for the user without a verdict.
            (UserDecision::Retry, ..) => {
                let judges = self.expected.iter().flatten().filter(|stage| stage.kind.judges());
                let again = last.filter(|stage| stage.kind.judges());
                let targets: Vec<_> = judges.map(|stage| flow.back(stage)).chain([again]).collect();
                self.allow_next(targets);
            }
            (
                UserDecision::Reject
                | UserDecision::Edit
                | UserDecision::Replan
                | UserDecision::Revise
                | UserDecision::Sync,
                rejection,
                _,
            ) => {
                // A rejection that was waiting for the user has used no round.
                rejection.into_iter().for_each(|past| past.granted |= self.expected.is_empty());
                self.send_back(decision);
            }
            (UserDecision::Approve | UserDecision::Accept | UserDecision::Abort, ..) => {}
        }
    }

    /// The user can send a run back to any stage that it has been through, and never ahead.
    fn send_back(&mut self, decision: UserDecision) {
        let voids_approval =
            decision == UserDecision::Edit && self.flow.workflow.has(StageKind::Approval);
        if voids_approval
            || matches!(decision, UserDecision::Replan | UserDecision::Revise | UserDecision::Sync)
        {
            self.history.iter_mut().for_each(|past| past.granted = past.failed);
        }
        if matches!(decision, UserDecision::Replan | UserDecision::Revise) {
            self.expected.retain(Option::is_some);
        }
        self.beside.clear();
        let targets: Vec<_> = self.stages().filter(|s| self.has_run(s)).map(Some).collect();
        // After an edit or a sync the checks run again, and the run goes on from there.
        let work = targets
            .iter()
            .flatten()
            .filter(|s| matches!(s.kind, StageKind::Work | StageKind::Build));
        let after_work: Vec<_> =
            work.flat_map(|stage| self.next_agent_stages(self.flow.next(stage))).collect();
        self.expected.extend(after_work);
        self.allow_next(targets);
    }

    /// Adds `targets` to the stages that may come next. After a work stage has run, the stage where
    /// work reopens is added too; before that, work stages are left out.
    fn allow_next(&mut self, targets: Vec<Next<'a>>) {
        let works = |stage: &Stage| matches!(stage.kind, StageKind::Work | StageKind::Build);
        if self.stages().any(|stage| works(stage) && self.has_run(stage)) {
            let targets = targets.into_iter().chain([self.flow.reopening()]).flatten();
            let allowed: Vec<_> =
                targets.flat_map(|stage| self.next_agent_stages(Some(stage))).collect();
            self.expected.extend(allowed);
        } else {
            self.expected
                .extend(targets.into_iter().flatten().filter(|stage| !works(stage)).map(Some));
        }
        self.redirected = true;
    }
}
