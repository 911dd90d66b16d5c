//! What a change did to existing tests and to the definitions of checks, and how to undo it.

mod conventions;
mod inventory;
mod losses;
mod restore;

use serde::{Deserialize, Serialize};

use crate::reader::Reader;
use crate::{Change, lang};
pub use conventions::is_test_path;
use conventions::{is_named_as_test, is_snapshot};
use inventory::Inventory;
pub use losses::{Loss, LostTest};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReport {
    /// The existing tests, and the definitions of checks, that changed.
    pub edits: Vec<TestEdit>,
    pub lost: Vec<LostTest>,
    /// What to write over the new tree to check it by the old tests. Empty if tests were only added.
    pub originals: Vec<Original>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestEdit {
    pub path: String,
    pub kind: EditKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    /// Every old test is still there and runs as it did.
    Extended,
    Edited,
    Deleted,
    /// It defines a check, and that definition changed.
    Definition,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Original {
    pub path: String,
    /// `None` if the file is to be deleted.
    pub content: Option<Vec<u8>>,
}

/// A changed file that contains tests.
struct TestFile<'a> {
    path: &'a str,
    /// The tests are in the same file as other code.
    embedded: bool,
    old: Option<Inventory>,
    new: Option<Inventory>,
}

pub(crate) fn report(change: &Change, definitions: &[String]) -> TestReport {
    let files: Vec<_> = change.paths.iter().filter_map(|path| TestFile::at(change, path)).collect();
    let mut report = TestReport { lost: losses::among(change, &files), ..TestReport::default() };
    let edit =
        |file: &TestFile| Some(TestEdit { path: file.path.to_owned(), kind: file.edit(change)? });
    report.edits = files.iter().filter_map(edit).collect();
    // New tests may need the edited helpers and fixtures, so all test files are restored together.
    if report.edits.iter().any(|edit| edit.kind != EditKind::Extended) {
        report.originals = files.iter().filter_map(|file| file.original(change)).collect();
    }
    for path in definitions {
        let is_extended =
            report.edits.iter().any(|it| it.path == *path && it.kind == EditKind::Extended);
        let is_inert = |file: &TestFile| {
            file.path == path
                && file.new.as_ref().is_some_and(|new| Inventory::default().is_kept_by(new))
        };
        if is_extended
            || report.originals.iter().any(|it| it.path == *path)
            || !change.before.exists(path) && files.iter().any(is_inert)
        {
            continue;
        }
        let texts = change.before.text(path).zip(change.after.text(path));
        let content =
            match texts.and_then(|(old, new)| Some((restore::manifest(path, &old, &new)?, new))) {
                Some((restored, new)) if restored == *new => continue,
                Some((restored, _)) => Some(restored.into_bytes()),
                // A new package cannot be built without its manifest.
                None if !change.before.exists(path) && restore::is_manifest(path) => continue,
                None => change.before.bytes(path),
            };
        report.edits.push(TestEdit { path: path.clone(), kind: EditKind::Definition });
        report.originals.push(Original { path: path.clone(), content });
    }
    report
}

impl<'a> TestFile<'a> {
    fn at(change: &Change, path: &'a str) -> Option<Self> {
        let embedded = !is_test_path(path);
        let has_tests = |reader: &Reader| {
            lang::of(path).is_some_and(|it| {
                reader.text(path).is_some_and(|text| it.may_hold_tests(path, &text))
            })
        };
        if embedded && !has_tests(&change.before) && !has_tests(&change.after) {
            return None;
        }
        let inventory = |reader: &Reader| {
            reader.source(path).map(|it| {
                if embedded { Inventory::of_regions(&it) } else { Inventory::of_file(&it) }
            })
        };
        Some(Self { path, embedded, old: inventory(&change.before), new: inventory(&change.after) })
    }

    fn edit(&self, change: &Change) -> Option<EditKind> {
        let old_text = change.before.text(self.path)?;
        if self.embedded && self.old.as_ref().is_none_or(Inventory::is_empty) {
            return None;
        }
        let Some(new_text) = change.after.text(self.path) else { return Some(EditKind::Deleted) };
        let is_sound =
            |reader: &Reader| reader.source(self.path).is_some_and(|it| it.flaw.is_none());
        let is_kept = match (&self.old, &self.new) {
            _ if self.embedded && self.restored(change).is_some_and(|it| it == *new_text) => {
                return None;
            }
            (Some(old), Some(new)) => {
                old.is_kept_by(new) && is_sound(&change.before) && is_sound(&change.after)
            }
            _ => {
                let entries: std::collections::HashSet<_> =
                    new_text.split("\nexports[").map(str::trim).collect();
                is_snapshot(self.path)
                    && old_text.split("\nexports[").all(|entry| entries.contains(entry.trim()))
            }
        };
        Some(if is_kept { EditKind::Extended } else { EditKind::Edited })
    }

    fn restored(&self, change: &Change) -> Option<String> {
        Some(restore::embedded(
            change.before.source(self.path).as_deref(),
            change.after.source(self.path)?.as_ref(),
        ))
    }

    fn original(&self, change: &Change) -> Option<Original> {
        let content = if self.embedded {
            // The tests of a deleted source file have nothing left to run against.
            Some(
                self.restored(change)
                    .filter(|it| change.after.text(self.path).is_some_and(|new| *new != *it))?
                    .into_bytes(),
            )
        } else if change.before.exists(self.path) {
            change.before.bytes(self.path)
        } else if is_named_as_test(self.path)
            || self.new.as_ref().is_some_and(|it| !it.tests.is_empty())
        {
            None
        } else {
            return None;
        };
        Some(Original { path: self.path.to_owned(), content })
    }
}
