//! The final report: how the run ended, what bears that out, and what nobody verified.

mod cost;
mod doubts;
mod outcome;
mod work;

use baton_core::State;

use crate::markdown::Page;
use crate::{Chronicle, Language};

/// What the report says that the journal's events do not hold.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Facts {
    /// The confinement that agents and checks ran under.
    pub protection: String,
    pub new_ignore_rules: Vec<String>,
    /// What the request's Report label asks for.
    pub report_asked: Option<String>,
}

/// The report as Markdown, for a run in any state.
pub fn final_report(
    state: &State,
    chronicle: &Chronicle,
    facts: &Facts,
    language: Language,
) -> String {
    let mut report = Writer { state, chronicle, facts, language, page: Page::default() };
    report.outcome();
    report.claims();
    report.criteria();
    report.checklist();
    report.files();
    report.checks();
    report.looks();
    report.decisions();
    report.open_matters();
    report.remarks();
    report.cost();
    report.not_verified();
    report.page.finish()
}

/// The report's sections that say how far to trust the result.
pub fn reservations(state: &State, chronicle: &Chronicle, language: Language) -> String {
    let facts = &Facts::default();
    let mut report = Writer { state, chronicle, facts, language, page: Page::default() };
    report.exceptions_and_concerns();
    report.checklist();
    report.not_verified();
    report.page.finish()
}

struct Writer<'a> {
    state: &'a State,
    chronicle: &'a Chronicle,
    facts: &'a Facts,
    language: Language,
    page: Page,
}

impl Writer<'_> {
    fn section(&mut self, english: &str, korean: &str, items: impl IntoIterator<Item = String>) {
        self.page.titled(&format!("## {}", self.language.pick(english, korean)), items);
    }
}
