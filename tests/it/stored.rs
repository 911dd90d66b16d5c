//! A run that an earlier version stored opens whole, and goes on. Never regenerate a fixture.

use std::fs;

use crate::rig::*;

/// A `feature` run that waits at its second review, whose agent reports only once `GO_ON` is set.
const JOURNAL_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/fixtures/journal-1");

#[test]
fn a_run_stored_with_the_first_journal_version_is_verified_and_finished() {
    let project = Scratch::empty().with_env("GO_ON", "1");
    let bundle = format!("{JOURNAL_1}/repository.bundle");
    project.git(&["clone", "--quiet", &bundle, "."]);
    project.git(&["fetch", "--quiet", &bundle, "refs/baton/*:refs/baton/*"]);
    fs::create_dir_all(project.path(".git/baton/runs")).unwrap();
    let run = format!("{JOURNAL_1}/run");
    project.run("cp", &["-R", &run, ".git/baton/runs/cooldown"]).assert_code(0);

    project.baton(&["log", "cooldown"]).assert_code(0).assert_says("Too long.");
    project.baton(&["verify", "cooldown"]).assert_code(0);
    project.baton(&["answer", "cooldown", "retry"]).assert_code(0);
    project.baton(&["verify", "cooldown"]).assert_code(0);
    project.baton(&["apply", "cooldown"]).assert_code(0);
    assert_eq!(project.read("src/cooldown.js"), "export const cooldown = 300;\n");
    assert!(project.read("docs/reviews/cooldown-review.md").contains("The spec says 300 ms."));
}
