//! What baton's own checks found.

use serde::{Deserialize, Serialize};

use crate::{Change, TreeId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckRun {
    pub tree: TreeId,
    pub results: Vec<CheckResult>,
    pub inspection: Inspection,
    /// What the checks left in the user's checkout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leftovers: Vec<Change>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    pub status: CheckStatus,
    pub millis: u64,
    /// The failing part of the output.
    pub output: String,
    /// Equal for two failures that differ only in timings and the like, and for two passes of one
    /// command on the same code.
    pub fingerprint: String,
    /// The tests that failed, where the check reports them one by one.
    pub failed_tests: Vec<String>,
    /// The run's changed files that the output names.
    pub files: Vec<String>,
    /// Whether everything that fails now also failed before the run.
    pub failed_before: bool,
    /// Whether it failed, and then passed when run again.
    pub flaky: bool,
    /// Whether an earlier pass on the same code stood in for running it.
    pub cached: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    #[default]
    Fail,
}

/// What reading the changed code showed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inspection {
    #[serde(rename = "breaks")]
    pub violations: Vec<Violation>,
    /// Edits to existing tests, or to what defines a check.
    pub test_edit: Option<TestEdit>,
    /// Tests that were removed or newly skipped.
    pub dropped_tests: Vec<String>,
    /// Changed source files whose public API could not be read.
    pub unverified: Vec<String>,
    /// Changed public signatures that are shown neither to break users nor to be compatible.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproven: Vec<SignatureChange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignatureChange {
    pub name: String,
    pub path: String,
    pub before: String,
    /// `None` if its declaration is no longer in sight.
    pub after: Option<String>,
}

/// A contract that the change violates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Violation {
    pub kind: ViolationKind,
    /// The public name, the contract file or the forbidden import.
    pub name: String,
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Places that use the name, as `path:line`.
    pub uses: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ViolationKind {
    Api,
    ContractFile,
    Structure,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestEdit {
    pub files: Vec<String>,
    pub diff: String,
    /// Equal for as long as these files hold the same edit.
    pub fingerprint: String,
    /// The checks that fail with the originals put back.
    pub originals_fail: Vec<String>,
}

impl Violation {
    /// What a waiver names it by. Journals hold these, so the format must stay.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:?} {} {} {:?}", self.kind, self.path, self.name, self.after)
    }
}

impl CheckRun {
    pub fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.results.iter().filter(|result| result.status == CheckStatus::Fail)
    }
}
