//! Whether what the checks found is an error to fix, or a contract change to ask about.

use super::{Transaction, flow, questions};
use crate::{
    Approval, Cause, CheckResult, CheckRun, ChecksChange, Reason, StageKind, State, TestEdit,
    Violation, ViolationKind, any_matches,
};

/// However the workflow is written, a run cannot end before its last tree is checked.
pub(super) fn are_due(state: &State) -> bool {
    !state.checks.are_cleared()
        && state.questions.open().is_none()
        && state.stage().is_none_or(|stage| stage.kind == StageKind::Checks)
}

/// Acts on the last check run: contract changes first, then new failures, then old ones.
pub(super) fn evaluate(tx: &mut Transaction) {
    let (violations, tests) = open_contract_changes(tx);
    let old_failures: Vec<String> = last_failures(tx)
        .filter(|result| result.failed_before && !tx.checks.is_known_failure(&result.name))
        .map(|result| result.name.clone())
        .collect();
    if !violations.is_empty() || tests.is_some() {
        questions::raise(tx, Cause::ContractChange { violations, tests });
    } else if !failures_to_fix(tx).is_empty() {
        match tx.stage().cloned() {
            Some(stage) if tx.rounds.has_left(&stage) && failed_alike(tx) => {
                questions::raise(tx, Cause::NoProgress);
            }
            Some(stage) => flow::fail(tx, &stage, Reason::ChecksFailed),
            None => questions::raise(tx, Cause::Limit { rounds: 0, failure: Reason::ChecksFailed }),
        }
    } else if !old_failures.is_empty() {
        questions::raise(tx, Cause::FailingBefore { checks: old_failures });
    } else {
        clear(tx);
    }
}

pub(super) fn clear(tx: &mut Transaction) {
    tx.record(ChecksChange::Cleared);
    flow::pass_current(tx);
}

pub(super) fn outdate(tx: &mut Transaction) {
    if tx.checks.are_cleared() {
        tx.record(ChecksChange::Outdated);
    }
}

/// The last run's failures that a developer must fix.
pub fn failures_to_fix(state: &State) -> Vec<&CheckResult> {
    let checks = &state.checks;
    let to_fix = |result: &&CheckResult| {
        !result.failed_before
            || (checks.is_known_failure(&result.name) && !checks.is_waived(&result.name))
    };
    last_failures(state).filter(to_fix).collect()
}

/// The last run's contract changes that neither the approved plan nor the user has covered.
pub fn open_contract_changes(state: &State) -> (Vec<Violation>, Option<TestEdit>) {
    let Some(run) = state.checks.last() else { return (Vec::new(), None) };
    let violations = run.inspection.violations.iter().filter(|violation| {
        let mut planned = seen_plans(state).flat_map(|plan| &plan.changes_api);
        !state.checks.is_waived(&violation.fingerprint())
            && !planned.any(|line| is_declared_by(violation, line))
    });
    let tests = run.inspection.test_edit.as_ref().filter(|edit| {
        !edit.originals_fail.is_empty()
            && !state.checks.is_waived(&edit.fingerprint)
            && !edit.files.iter().all(|file| plan_changes_test(state, file))
    });
    (violations.cloned().collect(), tests.cloned())
}

/// Whether a plan that the user saw and approved says that this test file changes.
pub fn plan_changes_test(state: &State, file: &str) -> bool {
    seen_plans(state).flat_map(|plan| &plan.changes_tests).any(|line| names_path(line, file))
}

fn seen_plans(state: &State) -> impl Iterator<Item = &Approval> {
    state.approvals.iter().filter(|approval| !approval.ahead)
}

fn last_failures(state: &State) -> impl Iterator<Item = &CheckResult> {
    state.checks.last().into_iter().flat_map(CheckRun::failures)
}

fn failed_alike(state: &State) -> bool {
    let [.., before, now] = state.checks.runs() else { return false };
    before.tree == now.tree
        && before.failures().map(|r| &r.fingerprint).eq(now.failures().map(|r| &r.fingerprint))
}

/// Whether a line of a plan's `changes_api` names it, as `name`, `Type.name` or `name(…)` do.
fn is_declared_by(violation: &Violation, line: &str) -> bool {
    fn words(text: &str) -> Vec<&str> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
        words.filter(|word| !word.is_empty()).collect()
    }
    let before_arguments = line.split('(').next().unwrap_or(line);
    match violation.kind {
        ViolationKind::Api => {
            words(&violation.name).last().is_some_and(|name| words(before_arguments).contains(name))
        }
        ViolationKind::ContractFile => names_path(line, &violation.path),
        ViolationKind::Structure => false,
    }
}

fn names_path(line: &str, path: &str) -> bool {
    let words = line.split([' ', ':', '`', ',']).chain([line]).filter(|word| !word.is_empty());
    any_matches(&words.map(String::from).collect::<Vec<_>>(), path)
}
