//! QA's cases and their results.

use serde::{Deserialize, Serialize};

use super::CodeVersion;
use crate::{CardId, CaseId, CaseResult, CaseStatus};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum CasesChange {
    /// It replaces any case with the same id.
    Added {
        id: CaseId,
        summary: String,
        source: CaseSource,
    },
    Removed(CaseId),
    Assigned {
        case: CaseId,
        card: Option<CardId>,
    },
    Tried(CaseResult),
    /// The user let its result stand.
    Accepted(CaseId),
    /// Its result is forgotten, so it is tried again.
    Reset(CaseId),
}

/// Those from the test-case document come first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cases(Vec<Case>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Case {
    pub id: CaseId,
    pub summary: String,
    pub source: CaseSource,
    /// The card that was to meet it.
    pub card: Option<CardId>,
    pub result: Option<CaseResult>,
    /// The code that the result is about.
    #[serde(skip)]
    pub version: CodeVersion,
    /// Whether the user let its result stand.
    pub accepted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseSource {
    Request,
    Document,
    Intake,
    Card,
    Finding,
}

impl Cases {
    pub(super) fn apply(&mut self, change: &CasesChange, version: CodeVersion) {
        match change {
            CasesChange::Added { id, summary, source } => {
                self.0.retain(|case| case.id != *id);
                let index = match source {
                    CaseSource::Document => self.0.partition_point(|case| case.source == *source),
                    _ => self.0.len(),
                };
                let (id, summary, source) = (id.clone(), summary.clone(), *source);
                let case = Case {
                    id,
                    summary,
                    source,
                    card: None,
                    result: None,
                    version,
                    accepted: false,
                };
                self.0.insert(index, case);
            }
            CasesChange::Removed(id) => self.0.retain(|case| case.id != *id),
            CasesChange::Assigned { case, card } => self.update(case, |c| c.card.clone_from(card)),
            CasesChange::Tried(result) => self.update(&result.case, |case| {
                (case.result, case.version) = (Some(result.clone()), version);
            }),
            CasesChange::Accepted(id) => self.update(id, |case| case.accepted = true),
            CasesChange::Reset(id) => self.update(id, |c| (c.result, c.accepted) = (None, false)),
        }
    }

    fn update(&mut self, id: &CaseId, change: impl FnMut(&mut Case)) {
        self.0.iter_mut().filter(|case| case.id == *id).for_each(change);
    }

    pub fn get(&self, id: &CaseId) -> Option<&Case> {
        self.0.iter().find(|case| case.id == *id)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Case> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn ids_where(&self, keep: impl Fn(&Case) -> bool) -> Vec<CaseId> {
        self.iter().filter(|case| keep(case)).map(|case| case.id.clone()).collect()
    }
}

impl Case {
    pub fn status(&self) -> Option<CaseStatus> {
        self.result.as_ref().map(|result| result.status)
    }
}
