//! Repositories and files as people really keep them.

use crate::rig::*;

/// Runs `feature` from `folder`, applies it, and checks that only the one line changed.
#[track_caller]
fn assert_delivers(project: &Scratch, folder: &str, file: &str, expected: &str) {
    project.play(
        Script::new().on("develop", [shell("sed -i s/hello/goodbye/ src/app.txt"), says("Done.")]),
    );
    for arguments in
        [&["run", "Say goodbye", "-w", "feature", "--yes"][..], &["apply"], &["verify"]]
    {
        Ran::from(
            project.baton_command(arguments).current_dir(project.path(folder)).output().unwrap(),
        )
        .assert_code(0);
    }
    assert_eq!(project.read(file), expected);
    assert_eq!(project.calls_to("develop").len(), 1);
}

#[test]
fn git_settings_change_nothing() {
    let failing_hooks = "mkdir -p .git/hooks; for hook in pre-commit commit-msg post-checkout reference-transaction; do printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done";
    let filter = "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'; echo 'src/app.txt filter=up' > .gitattributes; git add --renormalize .; git add .; git commit -qm filter";
    for (setting, expected) in [
        ("git config core.autocrlf true; rm src/app.txt; git checkout -q src", "goodbye\r\n"),
        (failing_hooks, "goodbye\n"),
        (filter, "goodbye\n"),
        ("git config commit.gpgsign true; git config gpg.program false", "goodbye\n"),
        (
            "rm -f ~/.gitconfig; git config user.useConfigOnly true; git config user.name ''",
            "goodbye\n",
        ),
        ("git checkout -q --detach", "goodbye\n"),
        ("rm -rf .git; git init -q", "goodbye\n"),
        (
            "mkdir far; echo x > far/x; git add .; git commit -qm far; git sparse-checkout set src .baton",
            "goodbye\n",
        ),
    ] {
        let project = project();
        project.run("sh", &["-ec", setting]).assert_code(0);
        assert_delivers(&project, "src", "src/app.txt", expected);
        assert!(!project.baton(&["diff"]).stdout.contains("far/x"), "{setting}");
    }
}

#[test]
fn a_run_from_a_linked_worktree_belongs_to_that_worktree() {
    let project = project();
    project.git(&["worktree", "add", "-q", "../linked"]);
    assert_delivers(&project, "../linked", "../linked/src/app.txt", "goodbye\n");
    assert_eq!(project.read("src/app.txt"), "hello\n");
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let project = project();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for path in ["CLAUDE.md", ".baton/config.toml"] {
        project.write(path, windows(&project.read(path)));
    }
    project.write(".baton/workflows/mine.toml", windows(baton_engine::workflows::BUILT_IN[1].1));
    project.write("prompt.MD", windows("GOAL :  wait\n\ndone criteria: it waits\n"));
    project.baton(&["run", "-w", "mine", "--yes"]).assert_code(0);
    assert_eq!(
        project.calls_to("qa")[0].step["cases"][2],
        json!({"id": "DC-1", "summary": "it waits"})
    );
}
