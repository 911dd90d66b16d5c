//! Whether what the checks found is an error to fix, or a contract change to ask about.

use super::waivers::{plan_changes_test, plan_covers};
use super::{Transaction, flow, questions};
use crate::{
    Cause, CheckResult, CheckRun, ChecksChange, Reason, StageKind, State, TestEdit, Violation,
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
    let all = &run.inspection.violations;
    let violations = all.iter().filter(|violation| {
        !state.checks.is_waived(&violation.fingerprint()) && !plan_covers(state, violation, all)
    });
    let tests = run.inspection.test_edit.as_ref().filter(|edit| {
        !edit.originals_fail.is_empty()
            && !state.checks.is_waived(&edit.fingerprint)
            && !edit.files.iter().all(|file| plan_changes_test(state, file))
    });
    (violations.cloned().collect(), tests.cloned())
}

fn last_failures(state: &State) -> impl Iterator<Item = &CheckResult> {
    state.checks.last().into_iter().flat_map(CheckRun::failures)
}

fn failed_alike(state: &State) -> bool {
    let [.., before, now] = state.checks.runs() else { return false };
    before.tree == now.tree
        && before.failures().map(|r| &r.fingerprint).eq(now.failures().map(|r| &r.fingerprint))
}
