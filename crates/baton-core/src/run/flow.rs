//! Moving from stage to stage: entering one, passing it, or failing it and going back.

use super::owners::Assignee;
use super::*;
use crate::{Card, ReportKind, Stage, StageKind};

const MAX_QUESTIONS: usize = 3;

impl State {
    /// Makes `stage` the current one. Whatever was still open in the last one is dropped.
    pub(super) fn enter(&mut self, stage: Option<Stage>, reason: Reason) {
        let visit = std::mem::replace(&mut self.visit, self.steps.len());
        for step in self.steps[visit..].iter_mut().filter(|step| step.is_open()) {
            step.status = StepStatus::Cancelled;
        }
        self.questions.clear();
        self.waiting = None;
        self.at = stage.as_ref().map(|stage| stage.id.clone());
        let Some(stage) = stage else { return };
        if self.is_too_small_for(&stage) {
            return self.pass(&stage);
        }
        match stage.kind {
            StageKind::Precondition if stage.structure && self.structure.is_none() => {
                self.ask(Cause::NoStructure);
            }
            StageKind::Precondition => self.pass(&stage),
            StageKind::Checks if self.verified => self.pass(&stage),
            StageKind::Checks => {}
            StageKind::Approval => self.ask_approval(&stage),
            StageKind::Build => {
                for card in self.cards.clone() {
                    if let Some(share) = self.share_of(&card, &reason) {
                        self.queue(&stage, share, Some(card));
                    }
                }
            }
            StageKind::Review if !self.review_is_due(&stage) => {}
            StageKind::Qa if self.due_cases().is_empty() => self.weigh_cases(&stage),
            _ => {
                let group: Vec<Stage> = self.flow().group(&stage).into_iter().cloned().collect();
                group.iter().for_each(|member| self.queue(member, reason.clone(), None));
            }
        }
    }

    /// Acts on the current stage's reports, once all its steps are accepted.
    pub(super) fn conclude_if_complete(&mut self) {
        let steps = self.current_steps();
        let Some(stage) = self.stage().cloned() else { return };
        if steps.iter().any(Step::is_open) || self.open_question().is_some() {
            return;
        }
        match stage.kind {
            StageKind::Intake => self.weigh_intake(&stage),
            StageKind::Review => self.weigh_review(&stage),
            StageKind::Qa => self.weigh_cases(&stage),
            _ => self.pass(&stage),
        }
    }

    pub(super) fn pass(&mut self, stage: &Stage) {
        if stage.on_fail.as_ref().is_some_and(|edge| edge.in_a_row) {
            self.loops.remove(stage.counter());
        }
        self.enter(self.flow().next(stage).cloned(), Reason::InTurn);
    }

    pub(super) fn fail(&mut self, stage: &Stage, failure: Reason) {
        if self.has_rounds_left(stage) {
            self.loops.entry(stage.counter().into()).or_default().used += 1;
            self.enter(self.flow().back(stage).cloned(), failure);
        } else {
            self.ask(Cause::Limit { rounds: self.rounds(stage).0, failure });
        }
    }

    pub(super) fn has_rounds_left(&self, stage: &Stage) -> bool {
        let (used, allowed) = self.rounds(stage);
        used < allowed
    }

    /// Sends the work back on the user's word, in a round that the user grants for it.
    pub(super) fn send_back(&mut self, reason: Reason) {
        let stage = self.stage().cloned();
        if let Some(stage) = &stage {
            let rounds = self.loops.entry(stage.counter().into()).or_default();
            rounds.used += 1;
            rounds.granted += 1;
        }
        let flow = self.flow();
        let back = stage.as_ref().and_then(|stage| flow.back(stage)).or(flow.reopening());
        self.enter(back.cloned().or(stage), reason);
    }

    pub(super) fn ask(&mut self, cause: Cause) {
        let escalation = self.stage().and_then(|stage| stage.escalate.as_ref());
        let escalation = escalation.and_then(|id| self.workflow().stage(id)).cloned();
        if let Some(stage) = escalation.filter(|_| cause.escalates())
            && self.open_question().is_none()
        {
            self.queue(&stage, Reason::InTurn, None);
        }
        let question = Question { options: self.options(&cause), cause, advice: None };
        if question.cause.holds_everything() {
            self.questions.push_front(question);
        } else {
            self.questions.push_back(question);
        }
    }

    fn ask_approval(&mut self, stage: &Stage) {
        self.approvals.retain(|approval| approval.stage != stage.id);
        let plans = stage.reads.iter().filter_map(|id| self.latest(id)?.report.as_ref());
        self.ask(Cause::Approval {
            documents: self.documents_of(&stage.reads),
            changes_api: plans.clone().flat_map(|plan| plan.changes_api.clone()).collect(),
            changes_tests: plans.flat_map(|plan| plan.changes_tests.clone()).collect(),
        });
    }

    fn weigh_intake(&mut self, stage: &Stage) {
        let report = self.latest(&stage.id).and_then(|step| step.report.as_ref());
        match report.filter(|report| judge::must_ask(stage, report)) {
            Some(report) => {
                let questions = report.questions.iter().take(MAX_QUESTIONS).cloned().collect();
                self.ask(Cause::Unclear { questions });
            }
            None => self.pass(stage),
        }
    }

    fn is_too_small_for(&self, stage: &Stage) -> bool {
        let threshold = self.route.as_ref().and_then(|route| stage.above_files.get(route));
        let begun = self.latest(&stage.id).is_some();
        threshold.is_some_and(|files| self.changed_code().count() <= *files && !begun)
    }

    fn queue(&mut self, stage: &Stage, reason: Reason, card: Option<Card>) {
        let Some(kind) = stage.kind.report() else { return };
        let Assignee { role, bound, widened } = match &card {
            Some(Card { role, files, .. }) => {
                Assignee { role: role.clone(), bound: Some(files.clone()), widened: Vec::new() }
            }
            None => self.assignee(stage, &reason),
        };
        let (findings, cases) = match (&reason, kind) {
            (_, ReportKind::Qa) => (Vec::new(), self.due_cases()),
            (Reason::Findings(ids), ReportKind::Work) => (ids.clone(), Vec::new()),
            (Reason::Findings(_), _) => Default::default(),
            (Reason::CasesFailed(ids), _) => (Vec::new(), ids.clone()),
            _ => Default::default(),
        };
        // Cards run at once, so each opens a conversation of its own.
        let earlier = self.conversations.get(&conversation_key(stage, &role));
        let conversation = earlier.filter(|_| card.is_none()).cloned();
        self.steps.push(Step {
            id: StepId(self.steps.len() + 1),
            stage: stage.id.clone(),
            role,
            kind,
            card,
            reason,
            status: StepStatus::Queued,
            attempt: 1,
            attempts_left: ATTEMPTS,
            refusals: Vec::new(),
            bound,
            widened,
            findings,
            cases,
            base: None,
            draft: None,
            taken_out: Vec::new(),
            held: None,
            report: None,
            changes: Vec::new(),
            landed: None,
            conversation,
            usage: Usage::default(),
        });
    }
}

pub(super) fn conversation_key(stage: &Stage, role: &str) -> String {
    match (&stage.conversation, &stage.beside) {
        (Some(shared), _) => format!("shared {shared}"),
        (None, Some(_)) => format!("stage {}", stage.id),
        (None, None) => format!("role {role}"),
    }
}
