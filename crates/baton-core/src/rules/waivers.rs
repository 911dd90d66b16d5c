//! What an approved plan waives: exactly the names and files that it lists.
//!
//! An entry is a name or a path, which a note may follow: `Client.send: takes a recipient`. No word
//! of the note waives anything, and neither does a folder or a pattern.

use crate::{Approval, State, Violation, ViolationKind};

const BEFORE_NOTE: [&str; 5] = [": ", " (", " - ", " – ", " — "];

/// Whether a plan that the user saw and approved says that this test file changes.
pub fn plan_changes_test(state: &State, file: &str) -> bool {
    seen_plans(state).flat_map(|plan| &plan.changes_tests).any(|entry| lists_path(entry, file))
}

/// Whether such a plan lists this violation, which is one of `all`.
pub(super) fn plan_covers(state: &State, violation: &Violation, all: &[Violation]) -> bool {
    let mut entries = seen_plans(state).flat_map(|plan| &plan.changes_api);
    match violation.kind {
        ViolationKind::Api => {
            entries.flat_map(|entry| subjects(entry)).any(|name| means(name, violation, all))
        }
        ViolationKind::ContractFile => entries.any(|entry| lists_path(entry, &violation.path)),
        ViolationKind::Structure => false,
    }
}

fn seen_plans(state: &State) -> impl Iterator<Item = &Approval> {
    state.approvals.iter().filter(|approval| !approval.ahead)
}

/// What an entry lists, without its note.
fn subjects(entry: &str) -> impl Iterator<Item = &str> {
    let entry = entry.trim();
    let listed = match entry.strip_prefix('`') {
        Some(quoted) => quoted.split("` ").next().unwrap_or(quoted),
        None => entry,
    };
    let note = BEFORE_NOTE.iter().filter_map(|mark| listed.find(mark)).min();
    let listed = &listed[..note.unwrap_or(listed.len())];
    // Commas after a bracket separate a function's parameters.
    let most = listed.split('(').next().unwrap_or(listed).matches(", ").count() + 1;
    listed.splitn(most, ", ").map(|subject| subject.trim_matches('`'))
}

fn lists_path(entry: &str, path: &str) -> bool {
    let path = baton_glob::normalise(path);
    subjects(entry).chain([entry]).any(|subject| baton_glob::normalise(subject) == path)
}

/// A name may leave out its module or type, as long as it fits no other name that changed.
fn means(listed: &str, violation: &Violation, all: &[Violation]) -> bool {
    fn parts(name: &str) -> Vec<&str> {
        name.split(['.', ':', '#']).filter(|part| !part.is_empty()).collect()
    }
    let listed = parts(listed.split('(').next().unwrap_or(listed));
    let fits = |it: &Violation| it.kind == ViolationKind::Api && parts(&it.name).ends_with(&listed);
    let is_only = || all.iter().all(|other| other.name == violation.name || !fits(other));
    !listed.is_empty() && fits(violation) && (parts(&violation.name) == listed || is_only())
}
