//! The rules of a baton run, with no files, processes, clock or randomness.
//!
//! A [`Workflow`] is data. A run of one is a list of [`Transition`]s: an [`Event`], and the
//! [`Consequence`]s that the rules drew from it at the time.
//!
//! - [`State::apply`] folds a transition into the [`State`]. It needs no rules and refuses nothing.
//! - [`rules::pending`] says what is due.
//! - [`rules::decide`] turns what happened into the next transition, or refuses it.

mod cards;
mod check;
mod event;
mod id;
mod prose;
mod question;
mod report;
pub mod rules;
mod schema;
mod scope;
mod start;
mod state;
mod step;
mod tree;
pub mod workflow;

use baton_glob as glob;
pub use cards::{Card, MAX_CARDS};
pub use check::*;
pub use event::*;
pub use glob::matcher;
pub use id::*;
pub use question::*;
pub use report::*;
pub use rules::{Concern, Effect, Exception, Input, Refusal, ScopeRules, Sorted, Submission};
pub use schema::report_schema;
pub use scope::{Scope, any_matches};
pub use start::*;
pub use state::*;
pub use step::*;
pub use tree::{Change, ChangeKind, Origin, Revision, displaced_file};
pub use workflow::{CONDUCTOR_HANDOFF, SESSION_DOCUMENT, Stage, StageKind, Workflow};

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace([' ', '_'], "-");
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&fold(word), &fold(candidate)), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
