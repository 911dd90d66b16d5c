//! Every step of a run.
//!
//! ```text
//! queued → running → accepted
//!   ↑         ├────→ blocked ─ the user answers ─→ queued, accepted or cancelled
//!   └─────────┘ refused with a repair left, or suspended
//! ```

use serde::{Deserialize, Serialize};

use crate::{
    AcceptedChanges, Attempt, Card, CaseId, FindingId, Reason, Report, ReportKind, Revision,
    StageId, Step, StepId, StepStatus, Usage,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum StepsChange {
    Queued(Box<NewStep>),
    /// It waits for the user's answer.
    Blocked(StepId),
    /// Its blocked report stands as its result.
    Accepted(StepId),
    Cancelled(StepId),
    /// Its attempt was cut off, and it runs again.
    Requeued(StepId),
    /// The user lets it run again, with all its repairs.
    Retried(StepId),
    Widened {
        step: StepId,
        paths: Vec<String>,
    },
    /// Its held report is void, so its agent is called again.
    HeldReportDropped(StepId),
    /// A migration queued it and the run never had it, so its id is free again.
    Erased(StepId),
}

/// The fields of a [`Step`] that are fixed when it is queued.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewStep {
    pub id: StepId,
    pub stage: StageId,
    pub role: String,
    pub kind: ReportKind,
    pub reason: Reason,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<Card>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub widened: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<FindingId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<CaseId>,
    /// The step whose conversation it goes on with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continues: Option<StepId>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Steps {
    /// In the order of their ids.
    all: Vec<Step>,
    /// The index of the current stage's first step.
    current: usize,
    acceptance_order: Vec<StepId>,
    edited_after: Option<StepId>,
}

impl Steps {
    pub(super) fn apply(&mut self, change: &StepsChange) {
        match change {
            StepsChange::Queued(new) => self.queue((**new).clone()),
            StepsChange::Blocked(id) => self.update(*id, |s| s.status = StepStatus::Blocked),
            StepsChange::Accepted(id) => self.mark_accepted(*id),
            StepsChange::Cancelled(id) => self.update(*id, |s| s.status = StepStatus::Cancelled),
            StepsChange::Requeued(id) => self.update(*id, |s| s.status = StepStatus::Queued),
            StepsChange::Retried(id) => {
                self.update(*id, |step| (step.status, step.refused) = (StepStatus::Queued, 0));
            }
            StepsChange::Widened { step, paths } => {
                self.update(*step, |step| step.widened.extend_from_slice(paths));
            }
            StepsChange::HeldReportDropped(id) => self.update(*id, |step| step.held = None),
            StepsChange::Erased(id) => {
                if let Ok(index) = self.index(*id) {
                    self.all.remove(index);
                    self.current -= usize::from(index < self.current);
                }
            }
        }
    }

    pub(super) fn begin_stage(&mut self) {
        self.current = self.all.len();
    }

    pub(super) fn start(&mut self, id: StepId, head: &Revision) {
        self.update(id, |step| {
            (step.status, step.base, step.draft) = (StepStatus::Running, Some(head.clone()), None);
        });
    }

    pub(super) fn accept(
        &mut self,
        id: StepId,
        attempt: &Attempt,
        report: &Report,
        accepted: &AcceptedChanges,
        head: &Revision,
    ) {
        self.suspend(id, attempt, None);
        self.update(id, |step| {
            (step.report, step.changes) = (Some(report.clone()), accepted.changes.clone());
            step.merged = Some((head.clone(), accepted.head.clone()));
        });
        self.mark_accepted(id);
    }

    pub(super) fn refuse(&mut self, id: StepId, attempt: &Attempt, reasons: &[String]) {
        self.suspend(id, attempt, None);
        self.update(id, |step| {
            step.refusals = reasons.to_vec();
            step.attempt += 1;
            step.refused += 1;
        });
    }

    pub(super) fn report_blocked(&mut self, id: StepId, attempt: &Attempt, report: &Report) {
        self.suspend(id, attempt, None);
        self.update(id, |step| {
            step.attempt += 1;
            (step.report, step.refusals) = (Some(report.clone()), Vec::new());
        });
    }

    /// Stores what an attempt left, and puts its step back in the queue.
    pub(super) fn suspend(&mut self, id: StepId, attempt: &Attempt, held: Option<&Report>) {
        self.update(id, |step| {
            step.status = StepStatus::Queued;
            step.usage = step.usage + attempt.usage;
            step.conversation = attempt.conversation.clone().or(step.conversation.take());
            step.taken_out.extend(attempt.taken_out.clone());
            (step.draft, step.held) = (attempt.draft.clone(), held.cloned());
        });
    }

    pub(super) fn mark_user_edit(&mut self) {
        self.edited_after = self.all.iter().rfind(|step| step.has_started()).map(|step| step.id);
    }

    fn mark_accepted(&mut self, id: StepId) {
        self.update(id, |step| (step.status, step.draft) = (StepStatus::Accepted, None));
        self.acceptance_order.push(id);
    }

    fn queue(&mut self, new: NewStep) {
        let step = Step {
            id: new.id,
            stage: new.stage,
            role: new.role,
            kind: new.kind,
            card: new.card,
            reason: new.reason,
            status: StepStatus::Queued,
            attempt: 1,
            refused: 0,
            refusals: Vec::new(),
            bound: new.bound,
            widened: new.widened,
            findings: new.findings,
            cases: new.cases,
            base: None,
            draft: None,
            taken_out: Vec::new(),
            held: None,
            report: None,
            changes: Vec::new(),
            merged: None,
            conversation: new.continues.and_then(|id| self.get(id)?.conversation.clone()),
            usage: Usage::default(),
        };
        // Only a migration gives an id again, or out of order.
        let (Ok(index) | Err(index)) = self.index(step.id);
        let replaced = usize::from(self.get(step.id).is_some());
        self.all.splice(index..index + replaced, [step]);
        self.current = self.current.min(index);
    }

    fn update(&mut self, id: StepId, change: impl FnOnce(&mut Step)) {
        if let Ok(index) = self.index(id) {
            change(&mut self.all[index]);
        }
    }

    fn index(&self, id: StepId) -> Result<usize, usize> {
        self.all.binary_search_by_key(&id, |step| step.id)
    }

    pub(crate) fn next_id(&self) -> StepId {
        StepId(self.all.last().map_or(1, |step| step.id.0 + 1))
    }

    pub fn get(&self, id: StepId) -> Option<&Step> {
        self.index(id).ok().map(|index| &self.all[index])
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Step> {
        self.all.iter()
    }

    /// The steps that were queued after this one.
    pub fn after(&self, id: StepId) -> &[Step] {
        &self.all[self.all.partition_point(|step| step.id <= id)..]
    }

    /// The steps of the current stage.
    pub fn current(&self) -> &[Step] {
        &self.all[self.current..]
    }

    pub fn running(&self) -> impl Iterator<Item = &Step> {
        self.current().iter().filter(|step| step.status == StepStatus::Running)
    }

    pub fn any_running(&self) -> bool {
        self.running().next().is_some()
    }

    pub fn any_started(&self) -> bool {
        self.all.iter().any(Step::has_started)
    }

    pub fn accepted(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.all.iter().filter(|step| step.status == StepStatus::Accepted)
    }

    /// The accepted steps, the one that was accepted last first.
    pub(crate) fn recently_accepted(&self) -> impl Iterator<Item = &Step> {
        self.acceptance_order.iter().rev().filter_map(|id| self.get(*id))
    }

    /// The latest accepted step of a stage.
    pub fn latest(&self, stage: &StageId) -> Option<&Step> {
        self.accepted().rfind(|step| step.stage == *stage)
    }

    /// The steps since the cards were last planned.
    pub(crate) fn since_cards(&self) -> &[Step] {
        let cards = self.accepted().rfind(|step| step.kind == ReportKind::Cards);
        cards.map_or(&[], |step| self.after(step.id))
    }

    /// The last step that had been started when the user last edited a file by hand.
    pub fn edited_after(&self) -> Option<StepId> {
        self.edited_after
    }

    /// What each role has used, in the order that the roles first worked.
    pub fn usage_by_role(&self) -> Vec<(&str, Usage)> {
        let mut roles: Vec<(&str, Usage)> = Vec::new();
        for step in self.all.iter().filter(|step| step.usage != Usage::default()) {
            match roles.iter_mut().find(|(role, _)| *role == step.role) {
                Some((_, usage)) => *usage = *usage + step.usage,
                None => roles.push((&step.role, step.usage)),
            }
        }
        roles
    }
}
