//! What the user can do to a run besides answering it.

use std::sync::Arc;

use super::*;
use crate::{Revision, Stage, StageKind};

impl State {
    pub(super) fn tell(&mut self, words: Words, timing: Timing) {
        self.unread.push(words.text.clone());
        self.notes.push(Note { kind: NoteKind::Told, words });
        match timing {
            Timing::Later => {}
            Timing::Now => self.requeue_running(),
            Timing::Replan => {
                self.approvals.clear();
                self.agreement.reopen();
                self.start_over();
                self.enter(self.replanning().cloned(), Reason::Rejected);
            }
        }
    }

    /// Where planning starts again. A run that has not got that far stays where it is.
    pub(super) fn replanning(&self) -> Option<&Stage> {
        let (flow, id) = (self.flow(), self.workflow().replan.as_ref()?);
        let early = flow.reachable(Some(id));
        let not_yet = self.stage().filter(|stage| early.contains(stage) && !stage.kind.judges());
        // A route that plans nothing starts its work again.
        let first_work = || early.iter().copied().find(|stage| stage.kind == StageKind::Work);
        not_yet.or(flow.target(id).filter(|stage| !stage.kind.judges())).or_else(first_work)
    }

    pub(super) fn revise(&mut self, words: Words) {
        self.add_revision_case(&words.text);
        self.notes.push(Note { kind: NoteKind::Revision, words });
        self.reviewing.clear();
        self.reopen();
        self.enter(self.flow().reopening().cloned(), Reason::Revision);
    }

    pub(super) fn sync(&mut self, base: Revision, head: Revision, conflicts: Vec<String>) {
        self.code_tree = head.tree.clone();
        (self.base, self.head, self.verified) = (base, head, false);
        self.reopen();
        if conflicts.is_empty() {
            self.enter(self.checks_stage(), Reason::InTurn);
        } else {
            self.enter(self.flow().reopening().cloned(), Reason::Conflicts(conflicts));
        }
    }

    /// The user's own edit is never refused. It voids what it outdates: an approval, or the checks.
    pub(super) fn take_user_edit(&mut self, landing: Landing) {
        let edited = |path: &String| landing.changes.iter().any(|change| change.path == *path);
        let voided = self.approvals.iter().find(|a| a.documents.iter().any(|d| edited(&d.path)));
        let voided = voided.and_then(|approval| self.workflow().stage(&approval.stage)).cloned();
        self.questions.retain(|question| match &question.cause {
            Cause::Unexplained { paths } => !paths.iter().all(edited),
            _ => true,
        });
        self.edited_after = self.steps.iter().rfind(|step| step.has_started()).map(|step| step.id);
        self.land(landing);
        if self.end.take().is_some() {
            self.cards_bind = false;
        }
        match (voided, self.stage()) {
            (Some(approval), _) => {
                self.start_over();
                self.enter(Some(approval), Reason::InTurn);
            }
            (None, Some(stage))
                if matches!(stage.kind, StageKind::Approval | StageKind::Checks) =>
            {
                self.enter(Some(stage.clone()), Reason::InTurn);
            }
            (None, Some(stage)) if stage.kind.judges() => {
                self.enter(self.checks_stage().or_else(|| Some(stage.clone())), Reason::InTurn);
            }
            (None, Some(_)) => {}
            (None, None) => self.enter(None, Reason::InTurn),
        }
    }

    pub(super) fn reload(&mut self, rules: Rules) {
        self.structure = rules.structure.clone().or(self.structure.take());
        let checks_outdated = rules.checks != self.rules.checks || rules.setup != self.rules.setup;
        self.rules = Arc::new(rules);
        self.verified &= !checks_outdated;
        match self.stage().map(|stage| stage.kind) {
            Some(StageKind::Precondition) => self.enter(self.stage().cloned(), Reason::InTurn),
            Some(StageKind::Checks) | None if checks_outdated => {
                self.enter(self.stage().cloned(), Reason::InTurn);
            }
            _ => {}
        }
    }

    pub(super) fn resume(&mut self, driver: Driver) {
        (self.paused, self.halted, self.driver) = (false, None, driver);
        self.requeue_running();
    }

    pub(super) fn abort(&mut self) {
        let at = self.at.clone();
        self.enter(None, Reason::InTurn);
        (self.at, self.end) = (at, Some(End::Aborted));
    }

    /// Goes on from where another pipeline stopped, with the rounds that it had used.
    pub(super) fn import(&mut self, import: Import) {
        self.agreement.agree(&import.in_scope, &import.out_of_scope);
        self.agreement.carry(&import.unresolved_issues);
        let stage_of =
            |state: &State, past: &ImportedStage| state.workflow().stage(&past.stage).cloned();
        import.declared_gaps.iter().for_each(|gap| self.agreement.declare(gap));
        self.mode = import.session.mode.unwrap_or(self.mode);
        let (last, earlier) = match import.history.split_last() {
            Some((last, earlier)) if import.sent_to.is_none() => (Some(last), earlier),
            _ => (None, &import.history[..]),
        };
        for past in earlier.iter().filter(|past| past.failed) {
            let Some(stage) = stage_of(self, past) else { continue };
            let rounds = self.loops.entry(stage.counter().into()).or_default();
            rounds.used += 1;
            rounds.granted += u32::from(past.granted);
        }
        if let Some(id) = &import.sent_to {
            self.enter(self.flow().target(id).cloned(), Reason::InTurn);
        } else if let Some(last) = last
            && let Some(stage) = stage_of(self, last)
        {
            for finding in &import.findings {
                self.raise(&stage.id, finding);
            }
            let failure = Reason::Findings(self.open_findings(&stage, |f| f.class.blocks()));
            self.enter(None, Reason::InTurn);
            self.at = Some(stage.id.clone());
            match (last.failed, last.granted) {
                (true, true) => self.send_back(failure),
                (true, false) => self.fail(&stage, failure),
                (false, _) => self.pass(&stage),
            }
        }
        self.imported = Some(import);
    }

    /// Forgets the verdicts on work whose plan has changed.
    fn start_over(&mut self) {
        self.loops.clear();
        self.reviewing.clear();
        for case in &mut self.cases {
            (case.result, case.accepted) = (None, false);
        }
    }

    fn reopen(&mut self) {
        (self.end, self.cards_bind) = (None, false);
        (self.paused, self.halted, self.budget_floor) = (false, None, self.usage);
        self.loops.clear();
    }

    /// The checks that lead on to the judging stages: those after the latest work.
    fn checks_stage(&self) -> Option<Stage> {
        let flow = self.flow();
        let work = self.accepted().rfind(|step| step.kind == crate::ReportKind::Work)?;
        let onward = std::iter::successors(flow.target(&work.stage), |stage| flow.next(stage));
        let mut until_here = onward.take_while(|stage| Some(&stage.id) != self.at.as_ref());
        until_here.find(|stage| stage.kind == StageKind::Checks).cloned()
    }

    fn requeue_running(&mut self) {
        let visit = self.visit;
        for step in self.steps[visit..].iter_mut().filter(|s| s.status == StepStatus::Running) {
            step.status = StepStatus::Queued;
        }
    }
}
