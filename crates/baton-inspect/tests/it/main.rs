//! The crate through its public interface, on trees in memory.

mod callers;
mod effort;
mod javascript;
mod kotlin;
mod python;
mod rust;
mod structure;
mod test_edits;

use std::collections::BTreeMap;

use baton_inspect::{ApiReport, Change};

type Files<'a> = &'a [(&'a str, &'a str)];

/// Two trees. An edit to the empty text deletes the file.
struct Edit {
    before: BTreeMap<String, Vec<u8>>,
    after: BTreeMap<String, Vec<u8>>,
    paths: Vec<String>,
}

impl Edit {
    fn new(files: Files, edits: Files) -> Self {
        let entry = |(path, text): &(&str, &str)| (path.to_string(), text.as_bytes().to_vec());
        let before: BTreeMap<_, _> = files.iter().map(entry).collect();
        let mut after = before.clone();
        for edit in edits {
            after.remove(edit.0);
            after.extend((!edit.1.is_empty()).then(|| entry(edit)));
        }
        Self { before, after, paths: edits.iter().map(|(path, _)| path.to_string()).collect() }
    }

    fn change(&self) -> Change<'_> {
        Change::new(&self.before, &self.after, &self.paths)
    }

    fn api(&self) -> ApiReport {
        self.change().api(&[]).expect("memory can be read")
    }

    /// The names that break, in a change that leaves nothing unverified.
    fn broken(&self) -> Vec<String> {
        let report = self.api();
        assert_eq!((report.unverified, report.unproven), (vec![], vec![]));
        report.changes.into_iter().map(|change| change.name).collect()
    }
}

/// Each row is a file before and after, and the names that break, joined by spaces. A `?` marks
/// one that is only listed as unproven.
fn check_rows(manifest: (&str, &str), path: &str, rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|&(before, after, expected)| {
        let report = Edit::new(&[manifest, (path, before)], &[(path, after)]).api();
        let mut names: Vec<_> = report.changes.iter().map(|it| it.name.clone()).collect();
        names.extend(report.unproven.iter().map(|it| format!("?{}", it.name)));
        (names.join(" ") != expected || !report.unverified.is_empty())
            .then(|| format!("{before}\n{after}\nexpected `{expected}`: {report:?}\n"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
