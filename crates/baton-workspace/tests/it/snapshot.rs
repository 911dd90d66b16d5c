//! Finding a repository, and recording what the user sees.

use std::fs;

use baton_workspace::{IgnoreRule, Repo, Snapshot};

use crate::support::*;

#[test]
fn a_repository_is_found_from_a_subfolder_a_linked_worktree_and_a_pooled_one() {
    let project = Project::with(&[("src/a", "a")]);
    assert_eq!(Repo::discover(project.root.join("src")).unwrap().root(), project.root);

    let linked = project.outside("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    let repo = Repo::discover(linked.join("src")).unwrap();
    assert_eq!(repo.root(), linked);
    assert_eq!(repo.git_dir(), project.root.join(".git/worktrees/linked"));
    assert_eq!(repo.common_dir(), project.root.join(".git"));
    assert_eq!(repo.current_branch().unwrap().unwrap(), "linked");

    let (_, lease) = project.start("run");
    assert_eq!(Repo::discover(lease.path().join("src")).unwrap().root(), project.root);
}

#[test]
fn outside_a_repository_the_error_gives_the_fix() {
    let error = Repo::discover("/").unwrap_err();
    assert!(error.is_not_a_repository() && error.to_string().contains("git init"), "{error}");
}

#[test]
fn a_snapshot_holds_uncommitted_work_and_disturbs_nothing() {
    let project = Project::with(&[("staged", "0"), ("unstaged", "0"), ("gone", "0")]);
    let clean = project.repo().snapshot().unwrap();
    assert_eq!(Some(clean.commit), clean.head);

    project.write(&[("staged", "stashed")]);
    project.git(&["stash", "-q"]);
    project.write(&[("staged", "1"), ("unstaged", "1"), ("new/untracked", "1"), ("later", "1")]);
    project.git(&["add", "staged"]);
    project.git(&["add", "--intent-to-add", "later"]);
    fs::remove_file(project.root.join("gone")).unwrap();
    let before = project.git_state();

    let (snapshot, lease) = project.start("run");
    assert_eq!(files(lease.path()), files(&project.root));
    assert_eq!(project.git_state(), before);
    assert_eq!(project.git(&["rev-parse", &format!("{}^", snapshot.commit)]), before.0);
    let stored = serde_json::to_string(&snapshot).unwrap();
    assert_eq!(serde_json::from_str::<Snapshot>(&stored).unwrap(), snapshot);
}

#[test]
fn changes_that_the_index_hides_are_seen() {
    let project = Project::with(&[("assumed", "0"), ("skipped", "0")]);
    project.git(&["update-index", "--assume-unchanged", "assumed"]);
    project.git(&["update-index", "--skip-worktree", "skipped"]);
    project.write(&[("assumed", "mine"), ("skipped", "mine")]);
    assert_eq!(files(project.start("run").1.path()), files(&project.root));
}

#[test]
fn a_checkout_in_the_middle_of_a_merge_is_recorded_as_it_is() {
    let project = Project::with(&[("a", "0\n")]);
    project.commit(&[("a", "1\n")]);
    project.commit(&[("a", "2\n")]);
    project.git(&["read-tree", "-m", "HEAD~2", "HEAD", "HEAD~1"]);
    assert_eq!(project.git(&["ls-files", "--unmerged"]).lines().count(), 3);
    assert_eq!(read(project.start("run").1.path(), "a"), "2\n");
}

#[test]
fn frozen_rules_ignore_just_what_git_ignores() {
    let project = Project::with(&[
        (".gitignore", "\u{feff}*.log\r\n/top\r\nout/\r\n# a comment\r\n\\#hash\r\n"),
        ("p[k]g/.gitignore", "!keep.log\n/here\nany  \ndeep/file\ndir/\n**/star\nall/**\n"),
        ("p[k]g/sub/.gitignore", "!any\n"),
    ]);
    project.write(&[(".git/info/exclude", "mine\n"), ("self/.gitignore", "*\n")]);
    fs::write(project.outside("global"), "*.swp\n").unwrap();
    project.git(&["config", "core.excludesFile", project.outside("global").to_str().unwrap()]);
    let (snapshot, lease) = project.start("run");

    let leaves = "a.log keep.log top here any deep/file dir/x out/x star all/x mine a.swp #hash ok";
    for folder in ["", "pkg/", "p[k]g/", "p[k]g/sub/", "p[k]g/other/", "self/"] {
        for leaf in leaves.split(' ') {
            for root in [&project.root, lease.path()] {
                write(root, &[(&format!("{folder}{leaf}"), "x")]);
            }
        }
    }
    let by_git = project.git(&["ls-files", "--others", "--exclude-standard"]);
    let by_git: Vec<_> = by_git.lines().map(|path| format!("A {path}")).collect();
    assert!(by_git.len() > 20);
    assert_eq!(changed(&lease, &snapshot.commit), by_git);
}

#[test]
fn rules_that_an_agent_adds_or_removes_change_nothing_and_are_listed() {
    let project = Project::with(&[(".gitignore", ".env\n*.log\n")]);
    project.write(&[(".env", "SECRET=1")]);
    let (snapshot, lease) = project.start("run");
    write(
        lease.path(),
        &[(".gitignore", "*.log\nhidden\n"), ("hidden", "x"), ("d/.gitignore", "*")],
    );

    assert_eq!(changed(&lease, &snapshot.commit), ["M .gitignore", "A d/.gitignore", "A hidden"]);
    let rule =
        |file: &str, pattern: &str| IgnoreRule { file: file.into(), pattern: pattern.into() };
    assert_eq!(
        lease.repo().new_ignore_rules(&snapshot.tree, &capture(&lease)).unwrap(),
        [rule(".gitignore", "hidden"), rule("d/.gitignore", "*")]
    );
}

#[test]
fn tool_caches_count_as_ignored_unless_the_project_tracks_them() {
    let project = Project::with(&[("fixtures/node_modules/a.js", "")]);
    project.write(&[("node_modules/x/i.js", ""), ("fixtures/node_modules/b.js", "")]);
    let (snapshot, lease) = project.start("run");
    assert_eq!(names(lease.path()), ["fixtures/node_modules/a.js", "fixtures/node_modules/b.js"]);

    let made = "new/Cargo.toml new/target/CACHEDIR.TAG new/target/debug/app src/target/mod.rs \
                a/__pycache__/m.pyc .venv/bin/python fixtures/node_modules/c.js";
    made.split(' ').for_each(|path| write(lease.path(), &[(path, "")]));
    assert_eq!(
        changed(&lease, &snapshot.commit),
        ["A fixtures/node_modules/c.js", "A new/Cargo.toml", "A src/target/mod.rs"]
    );
}
