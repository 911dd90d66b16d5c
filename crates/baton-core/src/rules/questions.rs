//! Raising a question: its options, its place in the queue, and who advises on it first.

use super::{Transaction, flow, stuck};
use crate::{Advice, Cause, Choice, Question, QuestionsChange, Reason, Report, ReportKind, State};

pub(super) fn raise(tx: &mut Transaction, cause: Cause) {
    let escalation = tx.stage().and_then(|stage| stage.escalate.as_ref());
    let escalation = escalation.and_then(|id| tx.workflow().stage(id)).cloned();
    if let Some(stage) = escalation.filter(|_| escalates(&cause))
        && tx.questions.open().is_none()
    {
        flow::queue(tx, &stage, Reason::InTurn, None);
    }
    let question = Box::new(Question { options: options(tx, &cause), cause, advice: None });
    tx.record(match stops_all_steps(&question.cause) {
        true => QuestionsChange::RaisedFirst(question),
        false => QuestionsChange::Raised(question),
    });
}

pub(super) fn options(state: &State, cause: &Cause) -> Vec<Choice> {
    use Choice::{Abort, Accept, Answer, Approve, Generate, Reject, Retry};
    match cause {
        Cause::NoStructure => vec![Generate, Abort],
        Cause::Unclear { .. } => vec![Answer, Abort],
        Cause::Approval { .. } => vec![Approve, Reject],
        _ if stuck::can_skip(state, cause) || !stuck::widening(state, cause).is_empty() => {
            vec![Retry, Accept, Abort]
        }
        Cause::Budget | Cause::RepairsSpent { .. } => vec![Retry, Abort],
        Cause::Reported { step, .. } => match state.steps.get(*step).map(|step| step.kind) {
            Some(ReportKind::Review | ReportKind::Qa) => vec![Retry, Accept, Abort],
            _ => vec![Retry, Abort],
        },
        Cause::Limit { .. }
        | Cause::NoProgress
        | Cause::Unverified { .. }
        | Cause::Unexplained { .. }
        | Cause::Unwitnessed
        | Cause::ContractChange { .. }
        | Cause::FailingBefore { .. } => vec![Retry, Accept, Abort],
    }
}

/// Adds an escalation's report to the question that it was about.
pub(super) fn advise(tx: &mut Transaction, report: &Report) {
    let (impact, options) = match &report.blocked {
        Some(blocked) if report.options.is_empty() => (&blocked.impact, &blocked.options),
        _ => (&report.impact, &report.options),
    };
    if let Some(place) = tx.questions.queue().iter().position(|q| escalates(&q.cause)) {
        let advice = Advice { impact: impact.clone(), options: options.clone() };
        tx.record(QuestionsChange::Advised { place, advice });
    }
}

/// Withdraws the questions that have not been shown yet, and no longer apply.
pub(super) fn withdraw(tx: &mut Transaction, is_moot: impl Fn(&Cause) -> bool) {
    while let Some(place) = tx.questions.queue().iter().position(|q| is_moot(&q.cause)) {
        tx.record(QuestionsChange::Withdrawn(place));
    }
}

/// Whether no further step may start until it is answered.
pub(super) fn stops_all_steps(cause: &Cause) -> bool {
    matches!(cause, Cause::Budget | Cause::Unexplained { .. } | Cause::Unwitnessed)
}

/// Whether it is worth an agent call to lay out impact and options first.
fn escalates(cause: &Cause) -> bool {
    match cause {
        Cause::Limit { .. } => true,
        Cause::ContractChange { violations, .. } => !violations.is_empty(),
        Cause::Reported { blocked, .. } => blocked.kind.is_contract(),
        Cause::NoStructure
        | Cause::Unclear { .. }
        | Cause::Approval { .. }
        | Cause::NoProgress
        | Cause::Unverified { .. }
        | Cause::RepairsSpent { .. }
        | Cause::Unexplained { .. }
        | Cause::Unwitnessed
        | Cause::FailingBefore { .. }
        | Cause::Budget => false,
    }
}
