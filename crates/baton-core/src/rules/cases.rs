//! QA cases: where they come from, which are due, and what their results mean.

use super::agreement::same_text;
use super::{Transaction, flow, questions};
use crate::{
    Card, Case, CaseId, CaseResult, CaseSource, CaseStatus, CasesChange, Cause, Item, Reason,
    Stage, State,
};

pub(super) fn add_from_request(tx: &mut Transaction) {
    for summary in tx.request().done_criteria.clone() {
        add_criterion(tx, "DC", &summary, CaseSource::Request);
    }
    for summary in tx.request().existing_behaviour.clone() {
        add_criterion(tx, "EB", &summary, CaseSource::Request);
    }
}

pub(super) fn add_from_revision(tx: &mut Transaction, text: &str) {
    let id = add_criterion(tx, "RV", text, CaseSource::Request);
    reset(tx, |case| case.id == id);
}

/// With no criteria from anyone, the request itself is the one case.
pub(super) fn add_default(tx: &mut Transaction) {
    if tx.cases.is_empty() {
        let request = tx.request().text.trim().lines().next().unwrap_or_default().to_owned();
        add_criterion(tx, "DC", &request, CaseSource::Intake);
    }
}

/// Where a planner writes the cases, it turns the intake's criteria into them.
pub(super) fn set_from_intake(tx: &mut Transaction, criteria: &[String]) {
    remove(tx, |case| case.source == CaseSource::Intake);
    let flow = tx.flow();
    if !tx.workflow().stages.iter().any(|stage| stage.cases.is_some() && flow.includes(stage)) {
        for summary in criteria {
            add_criterion(tx, "DC", summary, CaseSource::Intake);
        }
    }
}

pub(super) fn set_from_cards(tx: &mut Transaction, cards: &[Card]) {
    remove(tx, |case| case.source == CaseSource::Card);
    for case in tx.cases.ids_where(|case| case.card.is_some()) {
        tx.record(CasesChange::Assigned { case, card: None });
    }
    for card in cards {
        for summary in &card.done_when {
            let case = add_criterion(tx, "DC", summary, CaseSource::Card);
            tx.record(CasesChange::Assigned { case, card: Some(card.id.clone()) });
        }
    }
}

/// A case that the document still words the same keeps its result.
pub(super) fn set_from_document(tx: &mut Transaction, items: &[Item]) {
    let listed = |case: &Case| items.iter().any(|i| case.id == *i.id && i.summary == case.summary);
    remove(tx, |case| case.source == CaseSource::Document && !listed(case));
    for Item { id, summary } in items.iter().cloned() {
        let id = CaseId::from(id);
        if tx.cases.get(&id).is_none() {
            tx.record(CasesChange::Added { id, summary, source: CaseSource::Document });
        }
    }
}

/// The cases that QA must try now: those never tried, and those that failed.
pub(super) fn due(state: &State) -> Vec<CaseId> {
    state.cases.ids_where(|c| !c.accepted && matches!(c.status(), None | Some(CaseStatus::Fail)))
}

/// A case that the report leaves out was not checked. Only a blocked report may leave one out.
pub(super) fn take_results(tx: &mut Transaction, asked: &[CaseId], results: &[CaseResult]) {
    for case in tx.cases.ids_where(|case| asked.contains(&case.id)) {
        let given = results.iter().find(|result| result.case == case).cloned();
        tx.record(CasesChange::Tried(given.unwrap_or_else(|| CaseResult {
            case,
            status: CaseStatus::Unchecked,
            note: String::new(),
            evidence_paths: Vec::new(),
        })));
    }
}

pub(super) fn evaluate(tx: &mut Transaction, stage: &Stage) {
    let has = |case: &Case, status| !case.accepted && case.status() == Some(status);
    let failed = tx.cases.ids_where(|case| has(case, CaseStatus::Fail));
    let unverified =
        tx.cases.ids_where(|c| c.source == CaseSource::Finding && has(c, CaseStatus::Unchecked));
    if !failed.is_empty() {
        flow::fail(tx, stage, Reason::CasesFailed(failed));
    } else if !unverified.is_empty() {
        questions::raise(tx, Cause::Unverified { cases: unverified });
    } else {
        flow::pass(tx, stage);
    }
}

/// Has these cases tried again.
pub(super) fn reset(tx: &mut Transaction, which: impl Fn(&Case) -> bool) {
    let tried = tx.cases.ids_where(|case| which(case) && (case.result.is_some() || case.accepted));
    tx.record_all(tried.into_iter().map(CasesChange::Reset).collect());
}

/// Adds a case under the next free number, unless one says the same.
fn add_criterion(tx: &mut Transaction, prefix: &str, summary: &str, source: CaseSource) -> CaseId {
    if let Some(known) = tx.cases.iter().find(|case| same_text(&case.summary, summary)) {
        return known.id.clone();
    }
    let mut ids = (1..).map(|number| CaseId::from(format!("{prefix}-{number}")));
    let id = ids.find(|id| tx.cases.get(id).is_none()).unwrap_or_default();
    tx.record(CasesChange::Added { id: id.clone(), summary: summary.into(), source });
    id
}

fn remove(tx: &mut Transaction, which: impl Fn(&Case) -> bool) {
    tx.record_all(tx.cases.ids_where(which).into_iter().map(CasesChange::Removed).collect());
}
