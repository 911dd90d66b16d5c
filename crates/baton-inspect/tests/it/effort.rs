//! How much of a repository a question reads.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;

use baton_inspect::{Change, Tree};

use crate::Edit;

/// Notes the files that it gives out, and cannot be searched.
struct Watched<'a>(&'a BTreeMap<String, Vec<u8>>, RefCell<Vec<String>>);

impl Tree for Watched<'_> {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.1.borrow_mut().extend(self.0.contains_key(path).then(|| path.to_owned()));
        self.0.read(path)
    }

    fn list(&self, _: &str) -> io::Result<Vec<String>> {
        Err(io::Error::other("listed"))
    }

    fn find(&self, _: &str, _: &[&str]) -> io::Result<Vec<String>> {
        Err(io::Error::other("searched"))
    }
}

fn files_read(edited: (&str, &str)) -> Vec<String> {
    let files = [
        ("package.json", r#"{"main":"index.js"}"#),
        ("index.js", "export * from './a'"),
        ("a.js", "import './b'; export function f(a) {}"),
        ("b.js", "export function g() {}"),
    ];
    let edit = Edit::new(&files, &[edited]);
    let after = Watched(&edit.after, RefCell::default());
    let change = Change::new(&edit.before, &after, &edit.paths);
    change
        .api(&[])
        .and(change.tests(&[]))
        .and(change.touched_names())
        .expect("nothing is listed or searched");
    after.1.take()
}

#[test]
fn only_changed_files_and_what_exports_them_are_read() {
    assert!(files_read(("README.md", "text")).is_empty());
    assert_eq!(files_read(("a.js", "import './b'; export function f(a) { 1 }")), ["a.js"]);
    assert_eq!(
        files_read(("a.js", "import './b'; export function f() {}")),
        ["a.js", "package.json", "index.js"]
    );
}

#[test]
fn a_tree_that_fails_gives_no_answer() {
    let files = BTreeMap::new();
    let error = baton_inspect::uses(&Watched(&files, RefCell::default()), &["f".to_owned()], 1)
        .unwrap_err();
    assert!(error.to_string().contains("searched"));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let deep = |inner: &str| {
        format!("export type T = {}{inner}{}", "Array<".repeat(3000), ">".repeat(3000))
    };
    let files = [
        ("package.json", r#"{"main":"index.js"}"#),
        ("index.ts", &format!("export const a = 1; {}", deep("1"))),
    ];
    assert_eq!(Edit::new(&files, &[("index.ts", &deep("1"))]).broken(), ["a"]);
}
