//! Whatever git could not write again is kept before it is deleted or overwritten, and nothing else.

use std::fs;
use std::path::Path;

use baton_workspace::{Backup, Backups, Kept};

use crate::apply::apply;
use crate::support::*;

const NOTHING: [&str; 0] = [];

/// Its filter drops every line that starts with `out`, as nbstripout drops a notebook's outputs.
fn notebooks() -> Project {
    let project = Project::with(&[
        (".gitattributes", "*.nb filter=strip\n"),
        (".gitignore", "*.log\n.env\ndist\n"),
    ]);
    project.git(&["config", "filter.strip.clean", "sed /^out/d"]);
    project.commit(&[("a.nb", "in\n"), ("plain.nb", "in\n"), ("src/a", "0"), ("package.json", "")]);
    project
}

#[test]
fn apply_keeps_what_a_filter_strips() {
    let project = notebooks();
    let run = project.run(|dir| write(dir, &[("a.nb", "new\n"), ("plain.nb", "new\n")]));
    project.write(&[("a.nb", "in\nout\n")]);
    assert_eq!(apply(&project, &run), (2, true));
    assert_eq!(project.kept("run"), ["a.nb: in\nout\n"]);
}

#[test]
fn a_reset_keeps_edits_stripped_bytes_and_ignored_files_in_its_way() {
    let project = notebooks();
    let (snapshot, lease) = project.start("run");
    let repo = project.repo();
    let tree = repo
        .overlay(&snapshot.tree, &[("a.nb", "2\n"), ("plain.nb", "2\n"), ("x.log", "2")])
        .unwrap();
    let other = repo.commit_tree(&tree, &[], "other").unwrap();
    lease.reset_to(&other).unwrap();
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(project.kept("run"), NOTHING);

    let mine = [("a.nb", "in\nout\n"), ("new", "mine"), ("src/a", "mine"), ("x.log", "mine")];
    write(lease.path(), &mine);
    lease.reset_to(&other).unwrap();
    assert_eq!(project.kept("run"), mine.map(|(path, contents)| format!("{path}: {contents}")));
    assert_eq!(capture(&lease), tree);
}

#[test]
fn batons_own_files_are_kept_only_once_somebody_has_edited_them() {
    let project = notebooks();
    let (snapshot, lease) = project.start("run");
    lease
        .write(&[("docs/review.md", "1"), ("docs/qa.md", "1"), ("src/a", "over a stored file")])
        .unwrap();
    write(lease.path(), &[("docs/qa.md", "my note")]);
    lease.write(&[("docs/review.md", "2"), ("docs/qa.md", "2")]).unwrap();
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(project.kept("run"), ["docs/qa.md: my note"]);
}

#[test]
fn the_same_files_are_kept_and_told_of_once() {
    let project = notebooks();
    let backups = Backups::new(&project.repo(), "run");
    let (snapshot, pool) =
        (project.repo().snapshot().unwrap(), project.pool().with_backups(backups.clone()));
    let lease = pool.lease(request("run/3", &snapshot)).unwrap();
    for _ in 0..2 {
        write(lease.path(), &[("test.log", "ok"), ("dist/app.js", "built")]);
        lease.sweep(&|_| false).unwrap();
    }
    let told = backups.take();
    let Backup { run, kept: Kept::Files { folder, paths } } = &told[0] else { panic!("{told:?}") };
    assert_eq!((&**run, &paths[..], told.len()), ("run", &["test.log".to_owned()][..], 1));
    assert_eq!((read(folder, "test.log"), project.kept("run").len()), ("ok".into(), 1));
}

/// Does with git what a user may do in a run's folder.
fn use_git(dir: &Path) {
    for (contents, command) in [
        ("stash 1", "stash"),
        ("stash 2", "stash"),
        ("commit 1", "commit -am 1"),
        ("commit 2", "commit -am 2"),
    ] {
        write(dir, &[("src/a", contents)]);
        git(dir, &command.split(' ').collect::<Vec<_>>());
    }
    git(dir, &["reset", "-q", "--hard", "HEAD~2"]);
}

#[test]
fn reuse_and_removal_keep_all_that_an_owner_left() {
    for is_reused in [true, false] {
        let project = notebooks();
        project.write(&[(".env", "A=1"), ("src/.env", "B=1")]);
        let (snapshot, lease) = project.start("run");
        use_git(lease.path());
        let mine = [(".env", "A=2"), ("a.nb", "in\nout\n"), ("notes.log", "mine")];
        write(lease.path(), &mine);
        write(
            lease.path(),
            &[("dist/app.js", ""), ("node_modules/x", ""), ("tools.log/pyvenv.cfg", "")],
        );
        project.pool().release("run").unwrap();
        match is_reused {
            true => assert_eq!(read(project.lease("next", &snapshot).path(), "a.nb"), "in\n"),
            false => assert_eq!(project.pool().clean().unwrap().removed.len(), 1),
        }

        let (own_git, files): (Vec<_>, Vec<_>) =
            project.kept("run").into_iter().partition(|file| file.starts_with("worktree.git/"));
        assert_eq!(files, mine.map(|(path, contents)| format!("{path}: {contents}")));
        assert!(!own_git.is_empty());
        project.git(&["gc", "-q", "--prune=now"]);
        project.git(&["fsck", "--strict"]);
        let mut saved: Vec<_> =
            project.saved().iter().map(|id| blob(&project.repo(), id, "src/a")).collect();
        saved.sort();
        assert_eq!(saved, ["commit 2", "stash 1", "stash 2"]);
    }
}

#[test]
fn removal_keeps_what_git_does_not_list() {
    let (library, project) = (Project::with(&[("lib", "0")]), notebooks());
    for name in ["filled", "empty"] {
        project.git(&["submodule", "add", "-q", library.root.to_str().unwrap(), name]);
    }
    project.commit(&[]);
    project.git(&["submodule", "deinit", "-q", "empty"]);
    let (_, lease) = project.start("run");
    write(
        lease.path(),
        &[
            ("filled/lib", "mine"),
            ("empty/x", "mine"),
            ("../beside", "mine"),
            ("src/.git/x", "mine"),
        ],
    );
    project.pool().release("run").unwrap();
    project.pool().clean().unwrap();
    assert_eq!(project.kept("run"), ["beside: mine", "empty/x: mine", "filled/lib: mine"]);
    let mut folders = project.root.join(".git/baton/runs/run/kept").read_dir().unwrap();
    assert!(folders.any(|folder| folder.unwrap().path().join("src/.git/x").exists()));
}

#[test]
fn a_stash_outlasts_the_deletion_of_its_folder() {
    let project = notebooks();
    let (snapshot, lease) = project.start("run");
    use_git(lease.path());
    fs::remove_dir_all(lease.path()).unwrap();
    assert!(!project.lease("run", &snapshot).kept());
    assert_eq!(project.saved().len(), 3);
}

#[test]
fn a_pinned_worktree_is_not_released() {
    let project = notebooks();
    let (_, lease) = project.start("run");
    let pin = lease.pin().unwrap();
    project.pool().release("run").unwrap();
    assert_eq!(project.pool().clean().unwrap().in_use, ["run"]);
    drop(pin);
}

#[test]
fn a_reset_fills_a_submodule_that_is_new_or_has_moved() {
    let (library, project) = (Project::with(&[("lib", "0")]), notebooks());
    let (_, lease) = project.start("run");
    project.git(&["submodule", "add", "-q", library.root.to_str().unwrap(), "sub"]);
    for version in ["1", "2"] {
        project.write(&[("sub/lib", version)]);
        git(&project.root.join("sub"), &["commit", "-qam", version]);
        project.git(&["commit", "-qam", version]);
        lease.reset_to(&project.repo().head().unwrap().unwrap()).unwrap();
        assert_eq!(read(lease.path(), "sub/lib"), version);
    }
    assert_eq!(project.kept("run"), NOTHING);
}
