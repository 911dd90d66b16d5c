//! How well a run ended, worked out from the record.

use super::stuck_step;
use crate::{
    Blocked, Card, Case, CaseStatus, Cause, CheckResult, Choice, Decision, Finding, FindingStatus,
    Gap, Inspection, Outcome, ReportKind, State, StepId, StepStatus, TestEdit, Violation,
};

/// Something that would have stopped the run, had the user not let it stand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exception<'a> {
    FailingCheck(&'a CheckResult),
    Violation(&'a Violation),
    TestEdit(&'a TestEdit),
    Finding(&'a Finding),
    Case(&'a Case),
    Blocked(&'a Blocked),
    SkippedCard(&'a Card),
    Unwitnessed,
}

/// Something that does not block, and keeps the run from being `approved`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Concern<'a> {
    NoChecks,
    Finding(&'a Finding),
    UncheckedCase(&'a Case),
    UnreviewedGap(&'a Gap),
    /// The user said it too late for any role to read.
    UnreadNote(&'a str),
}

pub fn outcome(state: &State) -> Outcome {
    if !exceptions(state).is_empty() {
        Outcome::AcceptedByUser
    } else if !concerns(state).is_empty() {
        Outcome::DoneWithConcerns
    } else {
        Outcome::Approved
    }
}

pub fn exceptions(state: &State) -> Vec<Exception<'_>> {
    let mut all = Vec::new();
    if let Some(run) = state.checks.last().filter(|_| state.checks.are_cleared()) {
        let Inspection { violations, test_edit, .. } = &run.inspection;
        let waived = violations.iter().filter(|v| state.checks.is_waived(&v.fingerprint()));
        let edit = test_edit.iter().filter(|edit| state.checks.is_waived(&edit.fingerprint));
        all.extend(run.failures().map(Exception::FailingCheck));
        all.extend(waived.map(Exception::Violation).chain(edit.map(Exception::TestEdit)));
    }
    let findings = state.reviews.findings().iter().filter(|f| f.status == FindingStatus::Accepted);
    all.extend(findings.map(Exception::Finding));
    all.extend(state.cases.iter().filter(|case| case.accepted).map(Exception::Case));
    let judged = state.steps.accepted().filter(|step| step.kind != ReportKind::Escalation);
    let blocked = judged.filter_map(|step| step.report.as_ref()?.blocked.as_ref());
    all.extend(blocked.map(Exception::Blocked));
    let accepted =
        state.questions.decisions().iter().filter(|decision| decision.choice == Choice::Accept);
    let passed_over: Vec<StepId> =
        accepted.filter_map(|d| Some(stuck_step(state, &d.question.cause)?.id)).collect();
    let skipped = state
        .steps
        .since_cards()
        .iter()
        .filter(|step| step.status == StepStatus::Cancelled && passed_over.contains(&step.id));
    all.extend(skipped.filter_map(|step| step.card.as_ref()).map(Exception::SkippedCard));
    let unwatched =
        |d: &Decision| d.question.cause == Cause::Unwitnessed && d.choice == Choice::Accept;
    all.extend(state.questions.decisions().iter().any(unwatched).then_some(Exception::Unwitnessed));
    all
}

pub fn concerns(state: &State) -> Vec<Concern<'_>> {
    let findings = state
        .reviews
        .findings()
        .iter()
        .filter(|f| f.is_open() || f.status == FindingStatus::LeftToQa);
    // A workflow may end on the fix of a failed case, without trying it again.
    let unchecked = |case: &&Case| {
        !case.accepted
            && match case.status() {
                Some(CaseStatus::Unchecked) => true,
                Some(CaseStatus::Fail) => state.progress.at().is_none(),
                Some(CaseStatus::Pass) | None => false,
            }
    };
    let gaps = state.agreement.gaps().iter().filter(|gap| !gap.agreed && !gap.reviewed);
    (state.policy().checks.is_empty().then_some(Concern::NoChecks).into_iter())
        .chain(findings.map(Concern::Finding))
        .chain(state.cases.iter().filter(unchecked).map(Concern::UncheckedCase))
        .chain(gaps.map(Concern::UnreviewedGap))
        .chain(state.notes.unread().iter().map(|note| Concern::UnreadNote(note)))
        .collect()
}
