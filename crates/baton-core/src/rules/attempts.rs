//! What follows the end of an attempt: accepted, refused or blocked.

use super::{Transaction, agreement, cases, checks, findings, flow, judge, questions};
use crate::{
    AcceptedChanges, CardsChange, Cause, ProgressChange, Report, ReportKind, StepId, StepsChange,
};

/// A first try and two repairs.
pub const ATTEMPTS: u32 = 3;

pub(super) fn accepted(
    tx: &mut Transaction,
    id: StepId,
    report: &Report,
    changes: &AcceptedChanges,
) {
    // QA's screenshots are evidence about the checked code, not a change to it.
    let is_qa = tx.steps.get(id).is_some_and(|step| step.kind == ReportKind::Qa);
    if !changes.changes.is_empty() && !is_qa {
        checks::outdate(tx);
    }
    changes.cases.iter().for_each(|items| cases::set_from_document(tx, items));
    take_report(tx, id, report);
}

pub(super) fn refused(tx: &mut Transaction, id: StepId, reasons: &[String]) {
    let Some(step) = tx.steps.get(id).filter(|step| step.refused >= ATTEMPTS) else { return };
    if step.kind == ReportKind::Escalation {
        // The question itself must still reach the user, only without advice.
        tx.record(StepsChange::Cancelled(id));
    } else {
        tx.record(StepsChange::Blocked(id));
        questions::raise(tx, Cause::RepairsSpent { step: id, reasons: reasons.to_vec() });
    }
}

pub(super) fn blocked(tx: &mut Transaction, id: StepId, report: &Report) {
    let is_escalation = tx.steps.get(id).is_some_and(|step| step.kind == ReportKind::Escalation);
    match report.blocked.clone().filter(|_| !is_escalation) {
        Some(blocked) => {
            tx.record(StepsChange::Blocked(id));
            questions::raise(tx, Cause::Reported { step: id, blocked });
        }
        None => accept_blocked(tx, id),
    }
}

/// Lets a blocked report stand as the step's result.
pub(super) fn accept_blocked(tx: &mut Transaction, id: StepId) {
    if let Some(report) = tx.steps.get(id).and_then(|step| step.report.clone()) {
        tx.record(StepsChange::Accepted(id));
        take_report(tx, id, &report);
    }
}

fn take_report(tx: &mut Transaction, id: StepId, report: &Report) {
    let Some(step) = tx.steps.get(id).cloned() else { return };
    agreement::take_report(tx, step.kind, report);
    match step.kind {
        ReportKind::Intake => {
            if let Some(route) = report.route.clone()
                && !judge::routes_on_offer(tx).is_empty()
            {
                tx.record(ProgressChange::RouteChosen(route));
            }
            cases::set_from_intake(tx, &report.done_criteria);
        }
        ReportKind::Cards => {
            tx.record(CardsChange::Planned(report.cards.clone()));
            cases::set_from_cards(tx, &report.cards);
        }
        ReportKind::Work => findings::take_responses(tx, &step, &report.responses),
        ReportKind::Qa => cases::take_results(tx, &step.cases, &report.results),
        ReportKind::Escalation => questions::advise(tx, report),
        ReportKind::Document | ReportKind::Review => {}
    }
    flow::conclude_if_complete(tx);
}
