//! The JavaScript package that every side works on, in any size.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use baton_testkit::Scratch;

use crate::work;

/// The files of the small repository.
pub(crate) const SMALL: usize = 20;
pub(crate) const REQUEST: &str = "Add a cooldown to send, so that a double click sends one message";
pub(crate) const CHECK: &str = "sh check.sh";

const RULES: &str = "# Notes\n\n## Project structure\n\n\
    - `src/` holds the code; `src/app.js` is the entry point\n- `docs/` holds plans\n";
const MANIFEST: &str = r#"{"name": "chat", "type": "module", "exports": "./src/app.js"}"#;

/// Commits the package, with this many modules and whatever else has been written.
pub(crate) fn fill(scratch: &Scratch, files: usize) {
    let fixed = [
        ("CLAUDE.md", RULES),
        ("package.json", MANIFEST),
        ("check.sh", "grep -q 'export function send' src/app.js\n"),
        ("docs/README.md", "Plans go here.\n"),
        (work::CODE_FILE, &work::code(0)),
    ];
    fixed.iter().for_each(|(path, text)| scratch.write(path, text));
    (0..files).for_each(|index| scratch.write(module_path(index), module(index, 0)));
    commit(scratch);
}

/// Commits as a repository in use would have it: its objects packed, and its files older than its
/// index, so that git trusts their times.
pub(crate) fn commit(scratch: &Scratch) {
    backdate(&scratch.repo(), SystemTime::now() - Duration::from_secs(3600));
    scratch.git(&["-c", "core.bigFileThreshold=1", "add", "--all"]);
    scratch.git(&["commit", "--quiet", "--message", "Add the package"]);
    scratch.git(&["repack", "-d", "--quiet", "--window=0"]);
}

fn backdate(folder: &Path, time: SystemTime) {
    for entry in fs::read_dir(folder).expect("the project is readable").flatten() {
        match entry.path() {
            path if path.ends_with(".git") => {}
            path if path.is_dir() => backdate(&path, time),
            path => File::open(path).and_then(|file| file.set_modified(time)).expect("it is ours"),
        }
    }
}

/// Writes out what set-up left in the page cache, which the first side to sync would pay for.
pub(crate) fn settle() {
    assert!(std::process::Command::new("sync").status().is_ok_and(|status| status.success()));
}

/// Fifty to a folder.
pub(crate) fn module_path(index: usize) -> String {
    format!("src/area{}/part{}/module{index}.js", index / 1000, index / 50)
}

/// About 700 bytes. Each version has other bodies and the same signatures.
pub(crate) fn module(index: usize, version: usize) -> String {
    let function = |verb: &str| {
        format!(
            "export function {verb}{index}(items, limit) {{\n  \
               const kept = items.filter((item) => item.size < limit + {version});\n  \
               return kept.map((item) => ({{ ...item, step: '{verb}' }}));\n\
             }}\n"
        )
    };
    ["load", "check", "merge", "store"].map(function).join("\n")
}
