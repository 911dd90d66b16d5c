//! The final report: the outcome, its evidence, and what was not verified.

mod cost;
mod outcome;
mod unverified;
mod work;

use baton_core::State;

use crate::markdown::Page;
use crate::{Language, RunHistory};

/// Facts for the report that are not in the journal's events.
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
    history: &RunHistory,
    facts: &Facts,
    language: Language,
) -> String {
    let mut report = Writer { state, history, facts, language, page: Page::default() };
    report.outcome();
    report.claims();
    report.criteria();
    report.checklist();
    report.files();
    report.checks();
    report.reviews_and_qa();
    report.decisions();
    report.open_issues();
    report.remarks();
    report.cost();
    report.not_verified();
    report.page.finish()
}

/// Only the report's exceptions, concerns, checklist and "Not verified" sections.
pub fn caveats(state: &State, history: &RunHistory, language: Language) -> String {
    let facts = &Facts::default();
    let mut report = Writer { state, history, facts, language, page: Page::default() };
    report.exceptions_and_concerns();
    report.checklist();
    report.not_verified();
    report.page.finish()
}

struct Writer<'a> {
    state: &'a State,
    history: &'a RunHistory,
    facts: &'a Facts,
    language: Language,
    page: Page,
}

impl Writer<'_> {
    fn section(&mut self, english: &str, korean: &str, items: impl IntoIterator<Item = String>) {
        self.page.titled(&format!("## {}", self.language.pick(english, korean)), items);
    }
}
