//! QA cases: where they come from, which are due, and what their results mean.

use serde::Serialize;

use super::agreement::same_text;
use super::*;
use crate::{Card, CaseResult, CaseStatus, Stage};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Case {
    pub id: String,
    pub summary: String,
    pub source: CaseSource,
    /// The card that was to meet it.
    pub card: Option<String>,
    pub result: Option<CaseResult>,
    /// Whether the user let its result stand.
    pub accepted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseSource {
    Request,
    Document,
    Intake,
    Card,
    Finding,
}

impl Case {
    pub fn status(&self) -> Option<CaseStatus> {
        self.result.as_ref().map(|result| result.status)
    }

    fn is_due(&self) -> bool {
        !self.accepted && matches!(self.status(), None | Some(CaseStatus::Fail))
    }
}

impl State {
    pub fn case(&self, id: &str) -> Option<&Case> {
        self.cases.iter().find(|case| case.id == id)
    }

    pub(super) fn add_case(&mut self, id: String, summary: String, source: CaseSource) {
        self.cases.retain(|case| case.id != id);
        self.cases.push(Case { id, summary, source, card: None, result: None, accepted: false });
    }

    /// Adds a case under the next free number, unless one says the same.
    fn add_criterion(&mut self, prefix: &str, summary: &str, source: CaseSource) -> &mut Case {
        let known = self.cases.iter().position(|case| same_text(&case.summary, summary));
        let index = known.unwrap_or_else(|| {
            let mut ids = (1..).map(|number| format!("{prefix}-{number}"));
            let id = ids.find(|id| self.case(id).is_none()).unwrap_or_default();
            self.add_case(id, summary.into(), source);
            self.cases.len() - 1
        });
        &mut self.cases[index]
    }

    pub(super) fn add_request_cases(&mut self) {
        for summary in self.request.done_criteria.clone() {
            self.add_criterion("DC", &summary, CaseSource::Request);
        }
        for summary in self.request.existing_behaviour.clone() {
            self.add_criterion("EB", &summary, CaseSource::Request);
        }
    }

    pub(super) fn add_revision_case(&mut self, text: &str) {
        let case = self.add_criterion("RV", text, CaseSource::Request);
        (case.result, case.accepted) = (None, false);
    }

    /// Where a planner writes the cases, it turns the intake's criteria into them.
    pub(super) fn set_intake_cases(&mut self, criteria: &[String]) {
        self.cases.retain(|case| case.source != CaseSource::Intake);
        let flow = self.flow();
        if !self.workflow().stages.iter().any(|s| s.cases.is_some() && flow.includes(s)) {
            for summary in criteria {
                self.add_criterion("DC", summary, CaseSource::Intake);
            }
        }
    }

    pub(super) fn set_card_cases(&mut self, cards: &[Card]) {
        self.cases.retain(|case| case.source != CaseSource::Card);
        self.cases.iter_mut().for_each(|case| case.card = None);
        for card in cards {
            for summary in &card.done_when {
                self.add_criterion("DC", summary, CaseSource::Card).card = Some(card.id.clone());
            }
        }
    }

    /// A case that the document still words the same keeps its result.
    pub(super) fn set_document_cases(&mut self, items: &[Item]) {
        let listed =
            |case: &Case| items.iter().any(|i| i.id == case.id && i.summary == case.summary);
        self.cases.retain(|case| case.source != CaseSource::Document || listed(case));
        for item in items {
            if self.case(&item.id).is_none() {
                self.add_case(item.id.clone(), item.summary.clone(), CaseSource::Document);
            }
        }
        self.cases.sort_by_key(|case| case.source != CaseSource::Document);
    }

    /// The cases that QA must try now: those never tried, and those that failed.
    pub(super) fn due_cases(&mut self) -> Vec<String> {
        if self.cases.is_empty() {
            // With no criteria from anyone, the request itself is the one case.
            let request = self.request.text.trim().lines().next().unwrap_or_default().to_owned();
            self.add_criterion("DC", &request, CaseSource::Intake);
        }
        self.case_ids(Case::is_due)
    }

    /// A case that the report leaves out was not checked. Only a blocked report may leave one out.
    pub(super) fn take_results(&mut self, asked: &[String], results: &[CaseResult]) {
        for case in self.cases.iter_mut().filter(|case| asked.contains(&case.id)) {
            let given = results.iter().find(|result| result.case == case.id).cloned();
            case.result = Some(given.unwrap_or_else(|| CaseResult {
                case: case.id.clone(),
                status: CaseStatus::Unchecked,
                note: String::new(),
                evidence_paths: Vec::new(),
            }));
        }
    }

    pub(super) fn weigh_cases(&mut self, stage: &Stage) {
        let having = |case: &Case, status| !case.accepted && case.status() == Some(status);
        let failed = self.case_ids(|case| having(case, CaseStatus::Fail));
        let unverified = self.case_ids(|case| {
            case.source == CaseSource::Finding && having(case, CaseStatus::Unchecked)
        });
        if !failed.is_empty() {
            self.fail(stage, Reason::CasesFailed(failed));
        } else if !unverified.is_empty() {
            self.ask(Cause::Unverified { cases: unverified });
        } else {
            self.pass(stage);
        }
    }

    pub(super) fn cases_mut(&mut self, ids: &[String]) -> impl Iterator<Item = &mut Case> {
        self.cases.iter_mut().filter(|case| ids.contains(&case.id))
    }

    fn case_ids(&self, keep: impl Fn(&Case) -> bool) -> Vec<String> {
        self.cases.iter().filter(|case| keep(case)).map(|case| case.id.clone()).collect()
    }
}
