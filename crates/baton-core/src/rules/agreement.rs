//! How reports change what is agreed to be in and out of scope.

use super::Transaction;
use crate::{Agreement, AgreementChange, DeclaredGap, Gap, Item, Report, ReportKind};

pub(super) fn take_report(tx: &mut Transaction, kind: ReportKind, report: &Report) {
    // Those who build or judge the work cannot redraw its scope.
    if matches!(kind, ReportKind::Intake | ReportKind::Document) {
        agree(tx, &report.in_scope, &report.out_of_scope);
    }
    if kind == ReportKind::Work {
        // An undone item that a review has seen is a finding by now.
        let seen = tx.agreement.gaps().iter().filter(|gap| gap.undone.is_some() && gap.reviewed);
        tx.record_all(seen.map(|gap| AgreementChange::GapDropped(gap.id.clone())).collect());
        report.declared_gaps.iter().for_each(|gap| declare(tx, gap));
    }
    let open = tx.agreement.unresolved().iter().map(|issue| &issue.id);
    let settled = open.filter(|id| report.resolved_issues.contains(id));
    tx.record_all(settled.cloned().map(AgreementChange::IssueResolved).collect());
    open_issues(tx, &report.unresolved_issues);
}

/// Adds to the scope. The first word on an item stands: a later role cannot move it across.
pub(super) fn agree(tx: &mut Transaction, in_scope: &[String], out_of_scope: &[String]) {
    for summary in in_scope {
        if !mentions(&tx.agreement, summary) {
            let id = format!("S{}", tx.agreement.in_scope().len() + 1);
            tx.record(AgreementChange::InScope(Item { id, summary: summary.clone() }));
        }
    }
    for summary in out_of_scope {
        if !mentions(&tx.agreement, summary) {
            let gap = Gap { agreed: true, ..next_gap(&tx.agreement, summary) };
            tx.record(AgreementChange::GapAdded(gap));
        }
    }
}

pub(super) fn open_issues(tx: &mut Transaction, issues: &[String]) {
    for summary in issues {
        let (open, resolved) = (tx.agreement.unresolved(), tx.agreement.resolved());
        if !open.iter().any(|issue| same_text(&issue.summary, summary)) {
            let id = format!("U{}", open.len() + resolved.len() + 1);
            tx.record(AgreementChange::IssueOpened(Item { id, summary: summary.clone() }));
        }
    }
}

pub(super) fn declare(tx: &mut Transaction, gap: &DeclaredGap) {
    let item = tx.agreement.in_scope().iter().find(|item| {
        gap.scope_item.as_ref() == Some(&item.id) || same_text(&item.summary, &gap.summary)
    });
    let undone = item.map(|item| item.id.clone());
    let same = |known: &Gap| known.undone == undone && same_text(&known.summary, &gap.summary);
    if !tx.agreement.gaps().iter().any(same) {
        let gap = Gap { undone, ..next_gap(&tx.agreement, &gap.summary) };
        tx.record(AgreementChange::GapAdded(gap));
    }
}

/// Whether a finding may call itself a declared gap by naming this one.
pub(super) fn excuses(agreement: &Agreement, name: &str) -> bool {
    let mut gaps = agreement.gaps().iter();
    gaps.any(|gap| gap.undone.is_none() && (gap.id == name || gap.summary == name))
}

fn mentions(agreement: &Agreement, summary: &str) -> bool {
    let items = agreement.in_scope().iter().map(|item| &item.summary);
    let gaps = agreement.gaps().iter().map(|gap| &gap.summary);
    items.chain(gaps).any(|text| same_text(text, summary))
}

fn next_gap(agreement: &Agreement, summary: &str) -> Gap {
    let id = format!("G{}", agreement.gaps_added() + 1);
    Gap { id, summary: summary.into(), agreed: false, undone: None, reviewed: false }
}

/// Whether two statements differ only in case, spacing or a final stop.
pub(super) fn same_text(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        let text = text.trim().trim_end_matches('.');
        text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}
