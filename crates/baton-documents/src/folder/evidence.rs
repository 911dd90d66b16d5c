//! Whether the files that the documents offer as evidence are there.

use std::collections::BTreeSet;

use super::values::first_word;
use super::{Documents, Fault, Folder, Verdict};
use crate::session::format::{self, DELETED};

const FIELD: &str = "evidence_paths";

pub(super) fn check(documents: &Documents, files: &dyn Folder, verdict: &mut Verdict) {
    let changed = documents.handoffs.values().flat_map(|fields| fields.raw_list("changed_files"));
    let deleted: BTreeSet<String> =
        changed.filter(|item| item.ends_with(DELETED)).map(first_word).collect();
    let handoffs = documents.handoffs.iter().map(|(file, fields)| (file, String::new(), fields));
    let sections = documents.sections.iter();
    let sections = sections.map(|s| (&documents.session_path, format!("{}: ", s.name), &s.fields));
    // Report a path once per file, even if several sections name it.
    let mut seen = BTreeSet::new();
    for (file, section, fields) in handoffs.chain(sections) {
        for path in fields.paths(FIELD).into_iter().filter(|path| seen.insert((file, path.clone())))
        {
            let (list, what) = if leaves_project(&path) {
                (&mut verdict.notes, "is outside the project, so it was not looked for")
            } else if exists(documents, files, &path) {
                continue;
            } else if path.contains('*') {
                (&mut verdict.notes, "is a pattern, so it was not looked for")
            } else if path.rsplit('/').skip(1).any(|folder| folder == "build") {
                (&mut verdict.notes, "is build output, and is not there now")
            } else if deleted.contains(&path) {
                (&mut verdict.notes, "was deleted by later work")
            } else {
                (&mut verdict.findings, "does not exist")
            };
            list.push(Fault::new(file, FIELD, format!("{section}`{path}` {what}")));
        }
    }
}

fn leaves_project(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.contains("://") || path.split('/').any(|part| part == "..")
}

/// Other pipelines add a line number or anchor to a path, or give it relative to the hand-offs.
fn exists(documents: &Documents, files: &dyn Folder, path: &str) -> bool {
    let whole = path.trim_start_matches("./").trim_end_matches('/');
    let file = whole.split([':', '#']).next().unwrap_or(whole);
    let is_there = |path: &str| !path.is_empty() && !leaves_project(path) && files.exists(path);
    is_there(whole)
        || is_there(file)
        || (!file.is_empty() && is_there(&format::path(documents.workflow, file)))
}
