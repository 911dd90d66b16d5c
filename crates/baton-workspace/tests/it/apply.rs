//! Merging a result into the checkout.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use baton_workspace::{Applied, Error, Oid};

use crate::support::*;

/// How many files were written, and whether the checkout is now the result.
pub(crate) fn apply(project: &Project, (base, result): &(Oid, Oid)) -> (usize, bool) {
    match try_apply(&project.repo(), base, result).unwrap() {
        Applied::Merged { changes, is_result, .. } => (changes.len(), is_result),
        Applied::Conflicts(paths) => panic!("conflicts in {paths:?}"),
    }
}

fn assert_refused(project: &Project, (base, result): &(Oid, Oid), paths: &[&str]) {
    let before = (project.git_state(), files(&project.root));
    let conflicts = Applied::Conflicts(paths.iter().map(|path| path.to_string()).collect());
    assert_eq!(try_apply(&project.repo(), base, result).unwrap(), conflicts);
    assert_eq!((project.git_state(), files(&project.root)), before);
}

fn busy_project() -> Project {
    let project = Project::with(&[("a", TEN_LINES), ("staged", "0"), ("unstaged", "0")]);
    project.write(&[("staged", "stashed")]);
    project.git(&["stash", "-q"]);
    project.write(&[("staged", "1")]);
    project.git(&["add", "staged"]);
    project.write(&[("staged", "2"), ("unstaged", "1\r\n"), ("untracked", "1")]);
    project
}

#[test]
fn the_result_joins_the_users_work_and_a_second_apply_does_nothing() {
    let project = busy_project();
    let run =
        project.run(|dir| write(dir, &[("a", &TEN_LINES.replace('2', "two")), ("d/new", "")]));
    project.write(&[("a", &TEN_LINES.replace('9', "nine"))]);
    let (state, mut expected) = (project.git_state(), files(&project.root));
    expected.insert("a".into(), TEN_LINES.replace('2', "two").replace('9', "nine"));
    expected.insert("d/new".into(), String::new());

    assert_eq!(apply(&project, &run), (2, false));
    assert_eq!(apply(&project, &run), (0, false));
    assert_eq!((project.git_state(), files(&project.root)), (state, expected));
    assert_eq!(project.kept("run"), [""; 0]);
}

#[test]
fn a_conflict_changes_nothing() {
    let project = busy_project();
    let run = project.run(|dir| write(dir, &[("a", "the run's\n"), ("new", "")]));
    project.write(&[("a", "the user's\n")]);
    assert_refused(&project, &run, &["a"]);
}

#[test]
fn files_folders_links_and_modes_all_arrive() {
    let project =
        Project::with(&[("to-dir", "0"), ("to-file/a", "1"), ("x/gone", "2"), ("sh", "3")]);
    let mut expected = Default::default();
    let run = project.run(|dir| {
        fs::remove_file(dir.join("to-dir")).unwrap();
        ["to-file", "x"].iter().for_each(|path| fs::remove_dir_all(dir.join(path)).unwrap());
        write(dir, &[("to-dir/a", "4"), ("to-file", "5")]);
        symlink("sh", dir.join("link")).unwrap();
        make_executable(&dir.join("sh"));
        expected = files(dir);
    });
    assert_eq!(apply(&project, &run), (7, true));
    assert_eq!(apply(&project, &run), (0, true));
    assert_eq!(files(&project.root), expected);
    assert!(!project.root.join("x").exists());
}

#[test]
fn an_ignored_file_of_the_users_is_never_overwritten() {
    let project = Project::with(&[(".gitignore", "local*\n")]);
    let (repo, base) = (project.repo(), project.repo().head().unwrap().unwrap());
    project.write(&[("local.md", "mine"), ("local-dir/x", "mine"), ("local-file", "mine")]);
    symlink(project.outside(""), project.root.join("local-link")).unwrap();
    let adding = |path| (base.clone(), repo.overlay(&base, &[(path, "the run's")]).unwrap());

    assert_refused(&project, &adding("local.md"), &["local.md"]);
    assert_refused(&project, &adding("local-dir"), &["local-dir/x"]);
    assert_refused(&project, &adding("local-file/x"), &["local-file"]);
    assert_refused(&project, &adding("local-link/x"), &["local-link"]);

    let document = adding("local-dir/spec.md");
    assert_eq!(apply(&project, &document), (1, true));
    assert_eq!(apply(&project, &document), (0, true));
    let revised = repo.overlay(&document.1, &[("local-dir/spec.md", "revised")]).unwrap();
    assert_eq!(apply(&project, &(document.1, revised)), (1, true));
}

#[test]
fn a_failing_filter_leaves_the_checkout_as_it_was() {
    let project = Project::with(&[("a", "0"), (".gitattributes", "z filter=broken\n")]);
    let (base, result) = project.run(|dir| write(dir, &[("a", "1"), ("z", "1")]));
    project.git(&["config", "filter.broken.smudge", "false"]);
    project.git(&["config", "filter.broken.required", "true"]);
    let before = files(&project.root);
    assert!(try_apply(&project.repo(), &base, &result).is_err());
    assert_eq!(files(&project.root), before);
}

#[test]
fn a_file_saved_meanwhile_is_merged_too() {
    let project = Project::with(&[("a", TEN_LINES), (".gitattributes", "z filter=editor\n")]);
    let run = project.run(|dir| write(dir, &[("a", &TEN_LINES.replace('2', "two")), ("z", "1")]));
    project.git(&["config", "filter.editor.smudge", "grep -q saved a || echo saved >> a; cat"]);
    assert_eq!(apply(&project, &run), (2, false));
    assert_eq!(read(&project.root, "a"), TEN_LINES.replace('2', "two") + "saved\n");
}

#[test]
fn a_file_that_keeps_changing_is_left_alone() {
    let project = Project::with(&[("a", TEN_LINES), (".gitattributes", "z filter=editor\n")]);
    let (base, result) =
        project.run(|dir| write(dir, &[("a", &TEN_LINES.replace('2', "two")), ("z", "1")]));
    project.git(&["config", "filter.editor.smudge", "echo saved >> a; cat"]);
    assert!(matches!(try_apply(&project.repo(), &base, &result), Err(Error::KeepsChanging)));
    assert_eq!(read(&project.root, "a"), format!("{TEN_LINES}saved\nsaved\nsaved\n"));
}

#[test]
fn permissions_stay_but_for_what_the_run_changed() {
    let project = Project::with(&[("private", "0"), ("script", "0")]);
    let run = project.run(|dir| {
        write(dir, &[("private", "1")]);
        make_executable(&dir.join("script"));
    });
    let files = ["private", "script"].map(|path| project.root.join(path));
    files
        .iter()
        .for_each(|file| fs::set_permissions(file, fs::Permissions::from_mode(0o640)).unwrap());
    apply(&project, &run);
    assert_eq!(
        files.map(|file| file.metadata().unwrap().permissions().mode() & 0o777),
        [0o640, 0o750]
    );
}

#[test]
fn what_a_killed_apply_had_moved_aside_is_backed_up_by_the_next() {
    let project = Project::with(&[("a", "0")]);
    let run = project.run(|dir| write(dir, &[("a", "1")]));
    project.write(&[(".git/.baton-apply-x/old/0/b", "mine")]);
    apply(&project, &run);
    assert_eq!(project.kept("run"), ["old/0/b: mine"]);
    assert!(!project.root.join(".git/.baton-apply-x").exists());
}
