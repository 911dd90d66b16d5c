//! The approvals that still stand.

use serde::{Deserialize, Serialize};

use crate::{Document, StageId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ApprovalsChange {
    Given(Approval),
    Voided(StageId),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Approvals(Vec<Approval>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub stage: StageId,
    pub documents: Vec<Document>,
    /// The public names and test files that it lets the run change.
    pub changes_api: Vec<String>,
    pub changes_tests: Vec<String>,
    /// Whether it was given in advance, unseen.
    pub ahead: bool,
}

impl Approvals {
    pub(super) fn apply(&mut self, change: &ApprovalsChange) {
        match change {
            ApprovalsChange::Given(approval) => self.0.push(approval.clone()),
            ApprovalsChange::Voided(stage) => self.0.retain(|approval| approval.stage != *stage),
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Approval> {
        self.0.iter()
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.iter().flat_map(|approval| &approval.documents)
    }
}
