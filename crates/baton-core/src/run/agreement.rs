//! What the roles have agreed is in and out of scope, and what they have left open.

use serde::{Deserialize, Serialize};

use crate::{DeclaredGap, Report, ReportKind};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub id: String,
    pub summary: String,
}

/// Something left out on purpose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub id: String,
    pub summary: String,
    /// Whether it was agreed to be out of scope, rather than declared by a developer.
    pub agreed: bool,
    /// The in-scope item that it leaves undone. No declaration excuses that.
    pub undone: Option<String>,
    pub reviewed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agreement {
    pub in_scope: Vec<Item>,
    pub gaps: Vec<Gap>,
    /// Issues that are carried forward until a report resolves them.
    pub unresolved: Vec<Item>,
    pub resolved: Vec<Item>,
    gaps_numbered: usize,
}

impl Agreement {
    pub fn out_of_scope(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().filter(|gap| gap.agreed)
    }

    /// Whether a finding may call itself a declared gap by naming this one.
    pub(super) fn excuses(&self, name: &str) -> bool {
        self.gaps.iter().any(|gap| gap.undone.is_none() && (gap.id == name || gap.summary == name))
    }

    pub(super) fn take_in(&mut self, kind: ReportKind, report: &Report) {
        // Those who build or judge the work cannot redraw its scope.
        if matches!(kind, ReportKind::Intake | ReportKind::Document) {
            self.agree(&report.in_scope, &report.out_of_scope);
        }
        if kind == ReportKind::Work {
            self.gaps.retain(|gap| gap.undone.is_none() || !gap.reviewed);
            report.declared_gaps.iter().for_each(|gap| self.declare(gap));
        }
        let settled = |issue: &mut Item| report.resolved_issues.contains(&issue.id);
        self.resolved.extend(self.unresolved.extract_if(.., settled));
        self.carry(&report.unresolved_issues);
    }

    /// Adds to the scope. The first word on an item stands: a later role cannot move it across.
    pub(super) fn agree(&mut self, in_scope: &[String], out_of_scope: &[String]) {
        for summary in in_scope {
            if !self.mentions(summary) {
                let id = format!("S{}", self.in_scope.len() + 1);
                self.in_scope.push(Item { id, summary: summary.clone() });
            }
        }
        for summary in out_of_scope {
            if !self.mentions(summary) {
                self.add_gap(summary, true, None);
            }
        }
    }

    /// Opens the scope to a new statement, as the user's own change of mind does.
    pub(super) fn reopen(&mut self) {
        self.in_scope.clear();
        self.gaps.clear();
    }

    pub(super) fn carry(&mut self, issues: &[String]) {
        for summary in issues {
            if !self.unresolved.iter().any(|issue| same_text(&issue.summary, summary)) {
                let id = format!("U{}", self.unresolved.len() + self.resolved.len() + 1);
                self.unresolved.push(Item { id, summary: summary.clone() });
            }
        }
    }

    fn mentions(&self, summary: &str) -> bool {
        let items = self.in_scope.iter().map(|item| &item.summary);
        items.chain(self.gaps.iter().map(|gap| &gap.summary)).any(|text| same_text(text, summary))
    }

    pub(super) fn declare(&mut self, gap: &DeclaredGap) {
        let item = self.in_scope.iter().find(|item| {
            gap.scope_item.as_ref() == Some(&item.id) || same_text(&item.summary, &gap.summary)
        });
        let undone = item.map(|item| item.id.clone());
        let same = |known: &Gap| known.undone == undone && same_text(&known.summary, &gap.summary);
        if !self.gaps.iter().any(same) {
            self.add_gap(&gap.summary, false, undone);
        }
    }

    fn add_gap(&mut self, summary: &str, agreed: bool, undone: Option<String>) {
        self.gaps_numbered += 1;
        let id = format!("G{}", self.gaps_numbered);
        self.gaps.push(Gap { id, summary: summary.into(), agreed, undone, reviewed: false });
    }
}

/// Whether two statements differ only in case, spacing or a final stop.
pub(super) fn same_text(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        let text = text.trim().trim_end_matches('.');
        text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}
