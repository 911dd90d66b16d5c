//! Every run of the checks, and what the user has let stand.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::CodeVersion;
use crate::CheckRun;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ChecksChange {
    /// The last run covers the head, and passed or was waived.
    Cleared,
    /// They must run again before the run can end.
    Outdated,
    /// The user accepted a violation or a test edit, by its fingerprint, or an old failure.
    Waived(String),
    /// The user has been asked about a check that failed before the run.
    OldFailureKnown(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Checks {
    runs: Vec<CheckRun>,
    checked: Option<CodeVersion>,
    cleared: bool,
    waived: BTreeSet<String>,
    known_failures: BTreeSet<String>,
}

impl Checks {
    pub(super) fn apply(&mut self, change: &ChecksChange) {
        match change {
            ChecksChange::Cleared => self.cleared = true,
            ChecksChange::Outdated => self.cleared = false,
            ChecksChange::Waived(key) => drop(self.waived.insert(key.clone())),
            ChecksChange::OldFailureKnown(name) => drop(self.known_failures.insert(name.clone())),
        }
    }

    pub(super) fn add(&mut self, run: &CheckRun, version: CodeVersion) {
        self.runs.push(run.clone());
        self.checked = Some(version);
    }

    pub fn runs(&self) -> &[CheckRun] {
        &self.runs
    }

    pub fn last(&self) -> Option<&CheckRun> {
        self.runs.last()
    }

    /// The code that the last run saw.
    pub fn version(&self) -> Option<CodeVersion> {
        self.checked
    }

    pub(crate) fn are_cleared(&self) -> bool {
        self.cleared
    }

    pub(crate) fn is_waived(&self, key: &str) -> bool {
        self.waived.contains(key)
    }

    pub(crate) fn is_known_failure(&self, name: &str) -> bool {
        self.known_failures.contains(name)
    }
}
