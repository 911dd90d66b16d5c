//! The rules of a baton run, with no files, processes, clock or randomness.
//!
//! A [`Workflow`] is data. A run of one is a [`State`], and three calls move it:
//!
//! - [`State::pending`] says what is due,
//! - [`State::decide`] turns what happened into an [`Event`], or refuses it,
//! - [`State::apply`] takes an event in, and rejects one that the rules do not allow.
//!
//! Every way of driving a run, and the verifier, goes through these three.

mod cards;
mod report;
mod run;
mod schema;
mod scope;
mod tree;
pub mod workflow;

use baton_glob as glob;
pub use cards::{Card, MAX_CARDS};
pub use glob::matcher;
pub use report::*;
pub use run::*;
pub use schema::report_schema;
pub use scope::{Scope, any_matches};
pub use tree::{Change, ChangeKind, Revision, displaced_file};
pub use workflow::{Stage, StageKind, Workflow};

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
