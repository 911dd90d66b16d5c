//! Takes an admitted event into the state.

use super::*;
use crate::{ChangeKind, Report, ReportKind};

impl State {
    /// Takes in an event, or refuses it and changes nothing.
    pub fn apply(&mut self, event: &Event) -> Result<(), Refusal> {
        self.admit(event)?;
        match event.clone() {
            Event::Started(_) => {}
            Event::Imported(import) => self.import(*import),
            Event::Archived { landing } => {
                self.note_documents("", &landing);
                self.land(landing);
            }
            Event::StructureGiven { text } => {
                self.structure = Some(text);
                self.enter(self.stage().cloned(), Reason::InTurn);
            }
            Event::StepStarted { step, .. } => {
                self.unread.clear();
                let base = self.head.clone();
                let step = self.step_mut(step);
                (step.status, step.base, step.draft) = (StepStatus::Running, Some(base), None);
            }
            Event::StepAccepted { step, report, landing, attempt } => {
                self.end_attempt(step, attempt);
                self.land_step(step, landing);
                self.accept(step, *report);
            }
            Event::StepRefused { step, reasons, attempt } => {
                self.end_attempt(step, attempt);
                self.refuse(step, reasons);
            }
            Event::StepBlocked { step, report, attempt } => {
                self.end_attempt(step, attempt);
                self.block(step, *report);
            }
            Event::StepHeld { step, report, cause, attempt } => {
                self.end_attempt(step, attempt).held = report.map(|report| *report);
                self.ask(cause);
            }
            Event::StepSuspended { step, attempt } => drop(self.end_attempt(step, attempt)),
            Event::Checked(run) => {
                self.leftovers.extend(run.leftovers.iter().cloned());
                self.checks.push(*run);
                self.weigh_checks();
            }
            Event::Unexplained { paths } => self.ask(Cause::Unexplained { paths }),
            Event::Asked { .. } => self.waiting = self.questions.pop_front(),
            Event::ApprovedAhead { .. } => {
                if let Some(question) = self.questions.pop_front() {
                    self.approve(question.cause, true);
                }
            }
            Event::Widened { paths } => self.widen(paths),
            Event::Answered { choice, words } => self.answer(choice, words),
            Event::UserEdited { landing } => self.take_user_edit(landing),
            Event::Told { words, timing } => self.tell(words, timing),
            Event::Revised { words } => self.revise(words),
            Event::Synced { base, head, applied, conflicts } => {
                self.applied = applied;
                self.sync(base, head, conflicts);
            }
            Event::Reloaded { rules } => self.reload(*rules),
            Event::Paused => self.paused = true,
            Event::Halted { cause } => self.halted = Some(cause),
            Event::Resumed { driver } => self.resume(driver),
            Event::Aborted => self.abort(),
            Event::Finished { outcome, result, branch } => {
                self.last_finished = Some((self.base.clone(), result.clone()));
                self.end = Some(End::Done { outcome, result, branch })
            }
            Event::Applied => self.applied = self.last_finished.clone().map(|(_, result)| result),
            Event::Remarked { text } => self.remarks.push(text),
        }
        self.guard_budget();
        Ok(())
    }

    /// Books what an attempt left, and puts its step back in the queue.
    fn end_attempt(&mut self, id: StepId, attempt: Attempt) -> &mut Step {
        self.usage = self.usage + attempt.usage;
        let step = self.step_mut(id);
        step.status = StepStatus::Queued;
        step.usage = step.usage + attempt.usage;
        step.conversation = attempt.conversation.or(step.conversation.take());
        step.taken_out.extend(attempt.taken_out);
        (step.draft, step.held) = (attempt.draft, None);
        step
    }

    fn land_step(&mut self, id: StepId, landing: Landing) {
        let before = self.head.clone();
        let step = self.step_mut(id);
        step.changes = landing.changes.clone();
        step.landed = Some((before, landing.head.clone()));
        let (kind, stage) = (step.kind, step.stage.clone());
        if kind != ReportKind::Work {
            self.note_documents(&stage, &landing);
        }
        // QA's screenshots are evidence about the checked code, not a change to it.
        let verified = self.verified && kind == ReportKind::Qa;
        if !landing.changes.is_empty() {
            self.land(landing);
            self.verified = verified;
        }
    }

    fn note_documents(&mut self, stage: &str, landing: &Landing) {
        let written =
            landing.changes.iter().map(|change| (change.path.clone(), (stage.into(), None)));
        self.documents.extend(written);
    }

    pub(super) fn land(&mut self, landing: Landing) {
        if landing.changes.iter().any(|change| !self.is_document(&change.path)) {
            self.code_tree = landing.head.tree.clone();
        }
        self.head = landing.head;
        self.verified = false;
        for change in landing.changes {
            if let Some((_, blob)) = self.documents.get_mut(&change.path) {
                *blob = change.blob;
            }
            let overall = match (self.changed.remove(&change.path), change.kind) {
                (Some(ChangeKind::Added), ChangeKind::Deleted) => continue,
                (Some(ChangeKind::Added), _) => ChangeKind::Added,
                (Some(ChangeKind::Deleted), _) => ChangeKind::Modified,
                (_, kind) => kind,
            };
            self.changed.insert(change.path, overall);
        }
        if let Some(cases) = landing.cases {
            self.set_document_cases(&cases);
        }
    }

    pub(super) fn accept(&mut self, id: StepId, report: Report) {
        let step = self.step_mut(id);
        (step.status, step.draft) = (StepStatus::Accepted, None);
        let step = step.clone();
        if let (Some(stage), Some(conversation)) =
            (self.workflow().stage(&step.stage), step.conversation.clone())
        {
            self.conversations.insert(flow::conversation_key(stage, &step.role), conversation);
        }
        self.agreement.take_in(step.kind, &report);
        match step.kind {
            ReportKind::Intake => {
                if !self.routes_on_offer().is_empty() {
                    self.route = report.route.clone();
                }
                self.set_intake_cases(&report.done_criteria);
            }
            ReportKind::Cards => {
                (self.cards, self.cards_bind) = (report.cards.clone(), true);
                self.set_card_cases(&report.cards);
            }
            ReportKind::Work => self.take_responses(&step, &report.responses),
            ReportKind::Qa => self.take_results(&step.cases, &report.results),
            ReportKind::Escalation => self.advise(&report),
            ReportKind::Document | ReportKind::Review => {}
        }
        self.step_mut(id).report = Some(report);
        self.conclude_if_complete();
    }

    fn advise(&mut self, report: &Report) {
        let (impact, options) = match &report.blocked {
            Some(blocked) if report.options.is_empty() => (&blocked.impact, &blocked.options),
            _ => (&report.impact, &report.options),
        };
        if let Some(question) = self.questions.iter_mut().find(|q| q.cause.escalates()) {
            question.advice = Some(Advice { impact: impact.clone(), options: options.clone() });
        }
    }

    fn refuse(&mut self, id: StepId, reasons: Vec<String>) {
        let step = self.step_mut(id);
        step.refusals = reasons.clone();
        step.attempt += 1;
        step.attempts_left -= 1;
        match (step.attempts_left, step.kind) {
            (1.., _) => {}
            // The question itself must still reach the user, only without advice.
            (0, ReportKind::Escalation) => step.status = StepStatus::Cancelled,
            (0, _) => {
                step.status = StepStatus::Blocked;
                self.ask(Cause::RepairsSpent { step: id, reasons });
            }
        }
    }

    fn block(&mut self, id: StepId, report: Report) {
        let step = self.step_mut(id);
        match report.blocked.clone() {
            Some(blocked) if step.kind != ReportKind::Escalation => {
                step.attempt += 1;
                step.refusals.clear();
                (step.status, step.report) = (StepStatus::Blocked, Some(report));
                self.ask(Cause::Reported { step: id, blocked });
            }
            _ => self.accept(id, report),
        }
    }
}
