//! What each of the user's answers does.

use super::*;
use crate::ReportKind;

impl State {
    pub(super) fn options(&self, cause: &Cause) -> Vec<Choice> {
        use Choice::*;
        match cause {
            Cause::NoStructure => vec![Generate, Abort],
            Cause::Unclear { .. } => vec![Answer, Abort],
            Cause::Approval { .. } => vec![Approve, Reject],
            _ if self.can_skip(cause) || !self.widening(cause).is_empty() => {
                vec![Retry, Accept, Abort]
            }
            Cause::Budget | Cause::RepairsSpent { .. } => vec![Retry, Abort],
            Cause::Reported { step, .. } => match self.step(*step).map(|step| step.kind) {
                Some(ReportKind::Review | ReportKind::Qa) => vec![Retry, Accept, Abort],
                _ => vec![Retry, Abort],
            },
            Cause::Limit { .. }
            | Cause::NoProgress
            | Cause::Unverified { .. }
            | Cause::Unexplained { .. }
            | Cause::Unwitnessed
            | Cause::Promise { .. }
            | Cause::FailingBefore { .. } => vec![Retry, Accept, Abort],
        }
    }

    pub(super) fn answer(&mut self, choice: Choice, words: Words) {
        let Some(question) = self.waiting.take() else { return };
        let cause = question.cause.clone();
        let kind = match &cause {
            Cause::Unclear { questions } => NoteKind::Answer { questions: questions.clone() },
            _ if choice == Choice::Reject => NoteKind::Feedback,
            _ => NoteKind::Told,
        };
        if !words.is_empty() {
            self.notes.push(Note { kind, words: words.clone() });
        }
        self.decisions.push(Decision { question, choice, words });
        match choice {
            Choice::Abort => self.abort(),
            Choice::Approve => self.approve(cause, false),
            Choice::Reject => {
                let author = self.stage().and_then(|stage| self.flow().author(stage)).cloned();
                self.enter(author, Reason::Rejected);
            }
            Choice::Answer => self.pass_current(),
            // With the question gone, `pending` asks the engine for the map.
            Choice::Generate => {}
            Choice::Retry => self.retry(cause),
            Choice::Accept => match self.stuck_step(&cause) {
                Some(step) => self.widen_or_skip(step.id, &cause),
                None => self.let_stand(cause),
            },
        }
    }

    pub(super) fn approve(&mut self, cause: Cause, ahead: bool) {
        if let (Cause::Approval { documents, changes_api, changes_tests }, Some(stage)) =
            (cause, self.at.clone())
        {
            self.approvals.push(Approval { stage, documents, changes_api, changes_tests, ahead });
            self.pass_current();
        }
    }

    fn retry(&mut self, cause: Cause) {
        match cause {
            Cause::Limit { failure, .. } => self.send_back(failure),
            Cause::NoProgress => self.send_back(Reason::ChecksFailed),
            Cause::Promise { .. } => self.send_back(Reason::PromiseBroken),
            Cause::FailingBefore { checks } => {
                self.known_failures.extend(checks);
                self.send_back(Reason::ChecksFailed);
            }
            Cause::Unverified { cases } => {
                self.cases_mut(&cases).for_each(|case| case.result = None);
                self.enter(self.stage().cloned(), Reason::InTurn);
            }
            Cause::Reported { step, blocked } => {
                let judging = self.stage().is_some_and(|stage| stage.kind.judges());
                if judging && blocked.kind.is_promise() {
                    self.send_back(Reason::SentBack(step));
                } else {
                    self.step_mut(step).requeue();
                }
            }
            Cause::RepairsSpent { step, .. } => self.step_mut(step).requeue(),
            Cause::Budget => self.budget_floor = self.usage,
            // Held steps run again. Only a writer's work may stand once the other change is undone.
            Cause::Unexplained { .. } | Cause::Unwitnessed => {
                let (visit, unwitnessed) = (self.visit, cause == Cause::Unwitnessed);
                for step in &mut self.steps[visit..] {
                    step.held.take_if(|_| unwitnessed || step.kind != ReportKind::Work);
                }
            }
            Cause::NoStructure | Cause::Unclear { .. } | Cause::Approval { .. } => {}
        }
    }

    fn let_stand(&mut self, cause: Cause) {
        let stage = self.stage().cloned();
        match (cause, stage) {
            (Cause::Limit { failure: Reason::Findings(ids), .. }, Some(stage)) => {
                self.accept_findings(&ids);
                self.conclude_review(&stage);
            }
            (
                Cause::Limit { failure: Reason::CasesFailed(cases), .. }
                | Cause::Unverified { cases },
                Some(stage),
            ) => {
                self.cases_mut(&cases).for_each(|case| case.accepted = true);
                self.weigh_cases(&stage);
            }
            (Cause::Limit { .. } | Cause::NoProgress, _) => self.pass_checks(),
            (Cause::Promise { breaks, tests }, _) => {
                self.excused.extend(breaks.iter().map(Break::fingerprint));
                self.excused.extend(tests.map(|edit| edit.fingerprint));
                self.weigh_checks();
            }
            (Cause::FailingBefore { checks }, _) => {
                self.known_failures.extend(checks.clone());
                self.excused.extend(checks);
                self.weigh_checks();
            }
            (Cause::Reported { step, .. }, _) => {
                if let Some(report) = self.step_mut(step).report.take() {
                    self.accept(step, report);
                }
            }
            // The engine records an unexplained change as the user's, and held reports then go in.
            _ => {}
        }
    }

    fn pass_current(&mut self) {
        if let Some(stage) = self.stage().cloned() {
            self.pass(&stage);
        }
    }
}
