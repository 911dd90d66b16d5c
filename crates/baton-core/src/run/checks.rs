//! What baton's own checks found, and whether that is an error to fix or a promise to ask about.

use serde::{Deserialize, Serialize};

use super::*;
use crate::Change;
use crate::scope::any_matches;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckRun {
    pub tree: String,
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
    pub breaks: Vec<Break>,
    /// Edits to existing tests, or to what defines a check.
    pub test_edit: Option<TestEdit>,
    /// Tests that were removed or newly skipped.
    pub dropped_tests: Vec<String>,
    /// Changed source files whose public API could not be read.
    pub unverified: Vec<String>,
}

/// A promise that the change breaks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Break {
    pub kind: BreakKind,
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
pub enum BreakKind {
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

impl Break {
    pub(super) fn fingerprint(&self) -> String {
        format!("{:?} {} {} {:?}", self.kind, self.path, self.name, self.after)
    }

    /// Whether a line of a plan's `changes_api` names it, as `name`, `Type.name` or `name(…)` do.
    fn is_declared_by(&self, line: &str) -> bool {
        fn words(text: &str) -> Vec<&str> {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
            words.filter(|word| !word.is_empty()).collect()
        }
        let before_arguments = line.split('(').next().unwrap_or(line);
        match self.kind {
            BreakKind::Api => {
                words(&self.name).last().is_some_and(|name| words(before_arguments).contains(name))
            }
            BreakKind::ContractFile => names_path(line, &self.path),
            BreakKind::Structure => false,
        }
    }
}

fn names_path(line: &str, path: &str) -> bool {
    let words = line.split([' ', ':', '`', ',']).chain([line]).filter(|word| !word.is_empty());
    any_matches(&words.map(String::from).collect::<Vec<_>>(), path)
}

impl CheckRun {
    pub fn failures(&self) -> impl Iterator<Item = &CheckResult> {
        self.results.iter().filter(|result| result.status == CheckStatus::Fail)
    }
}

impl State {
    /// The last run's failures that a developer must mend.
    pub fn failures_to_mend(&self) -> Vec<&CheckResult> {
        let failures = self.checks.last().into_iter().flat_map(CheckRun::failures);
        let to_mend = |result: &&CheckResult| {
            let told = self.known_failures.contains(&result.name);
            !result.failed_before || (told && !self.excused.contains(&result.name))
        };
        failures.filter(to_mend).collect()
    }

    /// The last run's broken promises that neither the approved plan nor the user has covered.
    pub fn open_promises(&self) -> (Vec<Break>, Option<TestEdit>) {
        let Some(run) = self.checks.last() else { return (Vec::new(), None) };
        let breaks = run.inspection.breaks.iter().filter(|broken| {
            !self.excused.contains(&broken.fingerprint())
                && !self
                    .seen_plans()
                    .flat_map(|a| &a.changes_api)
                    .any(|line| broken.is_declared_by(line))
        });
        let tests = run.inspection.test_edit.as_ref().filter(|edit| {
            !edit.originals_fail.is_empty()
                && !self.excused.contains(&edit.fingerprint)
                && !edit.files.iter().all(|file| self.plan_changes_test(file))
        });
        (breaks.cloned().collect(), tests.cloned())
    }

    /// Whether a plan that the user saw and approved says that this test file changes.
    pub fn plan_changes_test(&self, file: &str) -> bool {
        self.seen_plans().flat_map(|plan| &plan.changes_tests).any(|line| names_path(line, file))
    }

    fn seen_plans(&self) -> impl Iterator<Item = &Approval> {
        self.approvals.iter().filter(|approval| !approval.ahead)
    }

    /// Acts on the last check run: promises first, then new failures, then old ones.
    pub(super) fn weigh_checks(&mut self) {
        let (breaks, tests) = self.open_promises();
        let failures = self.checks.last().into_iter().flat_map(CheckRun::failures);
        let untold: Vec<String> = failures
            .filter(|result| result.failed_before && !self.known_failures.contains(&result.name))
            .map(|result| result.name.clone())
            .collect();
        if !breaks.is_empty() || tests.is_some() {
            self.ask(Cause::Promise { breaks, tests });
        } else if !self.failures_to_mend().is_empty() {
            match self.stage().cloned() {
                Some(stage) if self.has_rounds_left(&stage) && self.failed_alike() => {
                    self.ask(Cause::NoProgress);
                }
                Some(stage) => self.fail(&stage, Reason::ChecksFailed),
                None => self.ask(Cause::Limit { rounds: 0, failure: Reason::ChecksFailed }),
            }
        } else if !untold.is_empty() {
            self.ask(Cause::FailingBefore { checks: untold });
        } else {
            self.pass_checks();
        }
    }

    pub(super) fn pass_checks(&mut self) {
        self.verified = true;
        if let Some(stage) = self.stage().cloned() {
            self.pass(&stage);
        }
    }

    fn failed_alike(&self) -> bool {
        let [.., before, now] = self.checks.as_slice() else { return false };
        before.tree == now.tree
            && before.failures().map(|r| &r.fingerprint).eq(now.failures().map(|r| &r.fingerprint))
    }
}
