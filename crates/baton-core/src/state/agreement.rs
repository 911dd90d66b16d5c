//! What the roles have agreed is in and out of scope, and what they have left open.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum AgreementChange {
    InScope(Item),
    GapAdded(Gap),
    GapDropped(String),
    GapsReviewed,
    /// The user changed their mind, so the scope is stated anew.
    ScopeCleared,
    IssueOpened(Item),
    IssueResolved(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agreement {
    in_scope: Vec<Item>,
    gaps: Vec<Gap>,
    gaps_added: usize,
    unresolved: Vec<Item>,
    resolved: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub id: String,
    pub summary: String,
}

/// Something left out on purpose.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    pub id: String,
    pub summary: String,
    /// Whether it was agreed to be out of scope, rather than declared by a developer.
    pub agreed: bool,
    /// The in-scope item that it leaves undone. No declaration excuses that.
    pub undone: Option<String>,
    pub reviewed: bool,
}

impl Agreement {
    pub(super) fn apply(&mut self, change: &AgreementChange) {
        match change {
            AgreementChange::InScope(item) => self.in_scope.push(item.clone()),
            AgreementChange::GapAdded(gap) => {
                self.gaps_added += 1;
                self.gaps.push(gap.clone());
            }
            AgreementChange::GapDropped(id) => self.gaps.retain(|gap| gap.id != *id),
            AgreementChange::GapsReviewed => self.gaps.iter_mut().for_each(|g| g.reviewed = true),
            AgreementChange::ScopeCleared => (self.in_scope, self.gaps) = Default::default(),
            AgreementChange::IssueOpened(issue) => self.unresolved.push(issue.clone()),
            AgreementChange::IssueResolved(id) => {
                self.resolved.extend(self.unresolved.extract_if(.., |issue| issue.id == *id));
            }
        }
    }

    pub fn in_scope(&self) -> &[Item] {
        &self.in_scope
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    pub fn out_of_scope(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().filter(|gap| gap.agreed)
    }

    /// Issues that are carried forward until a report resolves them.
    pub fn unresolved(&self) -> &[Item] {
        &self.unresolved
    }

    pub fn resolved(&self) -> &[Item] {
        &self.resolved
    }

    /// How many gaps there have ever been, so that no id is given twice.
    pub(crate) fn gaps_added(&self) -> usize {
        self.gaps_added
    }
}
