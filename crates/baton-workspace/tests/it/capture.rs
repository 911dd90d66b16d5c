//! Watching a folder: capturing, resetting, restoring, reading and writing.

use std::fs;
use std::os::unix::fs::symlink;

use baton_workspace::{CaptureOptions, Error, PathError};

use crate::support::*;

#[test]
fn every_kind_of_change_is_seen_and_undone() {
    see_and_undo_changes(&Project::with(&[]));
}

#[test]
fn every_kind_of_change_is_seen_and_undone_in_a_large_tree() {
    let project = Project::with(&[]);
    (0..300).for_each(|number| project.write(&[(&format!("many/{number:0>200}"), "")]));
    project.git(&["add", "many"]);
    see_and_undo_changes(&project);
    assert!(project.root.join(".git/index").metadata().unwrap().len() > 64 * 1024);
}

fn see_and_undo_changes(project: &Project) {
    let names = ["edit", "gone", "mode", "link", "to-dir", "to-file/a", "to-link/a", "real/a"];
    project.commit(&names.map(|name| (name, "old")));
    project.write(&[("real/a", "own")]);
    let (snapshot, lease) = project.start("run");
    let at = |path: &str| lease.path().join(path);
    ["gone", "link", "to-dir"].iter().for_each(|path| fs::remove_file(at(path)).unwrap());
    ["to-file", "to-link"].iter().for_each(|path| fs::remove_dir_all(at(path)).unwrap());
    write(lease.path(), &[("edit", "new"), ("to-dir/a", ""), ("to-file", ""), ("d/e/new", "")]);
    symlink("edit", at("link")).unwrap();
    symlink(project.outside(""), at("to-link")).unwrap();
    fs::write(project.outside("a"), "outside").unwrap();
    make_executable(&at("mode"));

    assert_eq!(
        changed(&lease, &snapshot.commit).join(", "),
        "A d/e/new, M edit, D gone, M link, M mode, D to-dir, A to-dir/a, A to-file, \
         D to-file/a, A to-link, D to-link/a"
    );
    write(lease.path(), &[("never/captured", "")]);
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(files(lease.path()), files(&project.root));
    assert_eq!(capture(&lease), snapshot.tree);
    assert!(!at("never").exists());
    assert_eq!(read(&project.outside(""), "a"), "outside");
}

#[test]
fn an_edit_of_the_same_size_in_the_same_second_is_seen() {
    let project = Project::with(&[("a", "0")]);
    let (_, lease) = project.start("run");
    for text in ["1", "2", "3"] {
        write(lease.path(), &[("a", text)]);
        assert_eq!(blob(lease.repo(), &capture(&lease), "a"), text);
    }
}

#[test]
fn an_agents_git_commands_hide_nothing_and_never_reach_the_user() {
    let project = Project::with(&[("a", "0\n"), ("b", "0\n")]);
    project.git(&["tag", "-a", "v1", "-m", "one"]);
    let before = (project.git_state(), project.git(&["for-each-ref"]));
    let (snapshot, lease) = project.start("run");
    let agent = |args: &[&str]| git(lease.path(), args);
    assert_eq!(agent(&["status", "--short"]), "");
    assert_eq!(agent(&["describe"]), "v1");
    assert_eq!(agent(&["log", "--format=%s", "main"]), "work");

    write(lease.path(), &[("a", "1\n")]);
    assert_eq!(agent(&["diff", "--name-only"]), "a");
    agent(&["checkout", "-q", "-b", "mine"]);
    agent(&["commit", "-qam", "sneaked in"]);
    write(lease.path(), &[("b", "stashed\n")]);
    agent(&["stash", "-q"]);
    agent(&["update-index", "--assume-unchanged", "b"]);
    agent(&["config", "core.fileMode", "false"]);
    write(lease.path(), &[("b", "1\n")]);
    assert_eq!(changed(&lease, &snapshot.commit), ["M a", "M b"]);

    let step = accept(&lease, &snapshot.commit);
    assert_eq!((agent(&["rev-parse", "HEAD"]), agent(&["status", "-s"])), (step.into(), "".into()));
    assert_eq!((project.git_state(), project.git(&["for-each-ref"])), before);
}

#[test]
fn the_files_of_nested_repositories_are_captured() {
    let project = Project::with(&[("was-file", "0")]);
    let (snapshot, lease) = project.start("run");
    fs::remove_file(lease.path().join("was-file")).unwrap();
    for folder in ["app", "app/inner", "was-file"] {
        write(&lease.path().join(folder), &[("f", "x")]);
        git(&lease.path().join(folder), &["init", "-q"]);
    }
    git(lease.path(), &["init", "-q", "empty"]);
    let expected = ["A app/f", "A app/inner/f", "D was-file", "A was-file/f"];
    assert_eq!(changed(&lease, &snapshot.commit), expected);
    assert_eq!(changed(&lease, &snapshot.commit), expected);
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(lease.path().read_dir().unwrap().count(), 2, "only was-file and .git are left");
}

#[test]
fn named_paths_are_left_or_forced() {
    let project = Project::with(&[(".gitignore", "docs/\n.env\n"), ("session.md", "0")]);
    let (snapshot, lease) = project.start("run");
    for path in ["session.md", "docs/run/spec.md", "docs/run/.env", "docs/run/x.md", "docs/other"] {
        write(lease.path(), &[(path, "1")]);
    }
    let leave = |path: &str| path == "session.md" || path == "docs/run/x.md";
    let options = CaptureOptions { leave: &leave, force: &["docs/run".into(), "absent".into()] };
    let tree = lease.capture(options).unwrap();
    assert_eq!(paths(lease.repo(), &tree), [".gitignore", "docs/run/spec.md", "session.md"]);
    assert_eq!(blob(lease.repo(), &tree, "session.md"), "0");

    write(lease.path(), &[("docs/run/spec.md", "2"), ("rendered.md", "")]);
    assert_eq!(blob(lease.repo(), &lease.capture(options).unwrap(), "docs/run/spec.md"), "2");
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(
        names(lease.path()).join(" "),
        ".gitignore docs/other docs/run/.env docs/run/x.md session.md"
    );
}

#[test]
fn restoring_touches_only_the_named_paths() {
    let project = Project::with(&[("a", "0"), ("b", "0"), ("dir/c", "0"), ("*", "0"), ("f", "0")]);
    let (snapshot, lease) = project.start("run");
    fs::remove_dir_all(lease.path().join("dir")).unwrap();
    fs::remove_file(lease.path().join("f")).unwrap();
    write(lease.path(), &[("a", "1"), ("b", "1"), ("*", "1"), ("new/x", "1"), ("f/x", "1")]);
    capture(&lease);
    write(lease.path(), &[("dir/late", "1")]);
    lease.restore(&snapshot.tree, &["a", "*", "dir", "new/x", "f", "f/x"]).unwrap();
    assert_eq!(changed(&lease, &snapshot.commit), ["M b"]);
    assert!(!lease.path().join("new").exists());
}

#[test]
fn in_place_the_index_is_private_and_nothing_is_reset() {
    let project = Project::with(&[("a", "0"), (".gitignore", "*.log\n"), ("tracked.log", "0")]);
    let (repo, state) = (project.repo(), project.root.join(".git/baton/run"));
    let snapshot = repo.snapshot().unwrap();
    let before = project.git_state();
    let folder = repo.checkout(&state, &snapshot.ignore).unwrap();
    assert_eq!(capture(&folder), snapshot.tree);

    project.write(&[("new", "1"), ("tracked.log", "1"), ("other.log", "1")]);
    assert_eq!(changed(&folder, &snapshot.commit), ["A new", "M tracked.log"]);
    assert!(matches!(folder.reset_to(&snapshot.commit), Err(Error::InPlace(_))));
    assert_eq!(project.git_state(), before);

    project.git(&["commit", "-qam", "by the agent"]);
    let again = project.repo().checkout(&state, &snapshot.ignore).unwrap();
    assert_eq!(changed(&again, &snapshot.commit), ["A new", "M tracked.log"]);
}

#[test]
fn reading_and_writing_cannot_escape() {
    let project = Project::with(&[("real/a", "text")]);
    let repo = project.repo();
    let folder = repo.checkout(&project.outside("state"), &Default::default()).unwrap();
    let secret = project.outside("secret");
    fs::write(&secret, "secret").unwrap();
    let links = [("out", ".."), ("file", "../secret"), ("dangling", "../new"), ("g", ".git")];
    for (name, target) in links.into_iter().chain([("in", "real")]) {
        symlink(target, project.root.join(name)).unwrap();
    }
    let absolute = secret.to_str().unwrap();
    for path in ["../secret", absolute, "out/secret", "file", "dangling", "g/config", ".git/x"] {
        assert!(matches!(folder.read(path, 99), Err(Error::Path(_))), "{path}");
        assert!(matches!(folder.write(&[(path, "x")]), Err(Error::Path(_))), "{path}");
    }

    assert_eq!(fs::read(secret).unwrap(), b"secret");

    folder.write(&[("in/new/b", "b")]).unwrap();
    assert_eq!(read(&project.root, "real/new/b"), "b");
    assert_eq!(folder.read("./in/a", 4).unwrap().unwrap(), b"text");
    assert_eq!(folder.read("absent/a", 4).unwrap(), None);
    assert!(matches!(folder.read("real/a", 3), Err(Error::Path(PathError::TooLarge { .. }))));
    assert!(matches!(folder.read("real", 3), Err(Error::Path(PathError::NotAFile(_)))));
}

#[test]
fn a_name_that_git_will_not_store_is_an_error() {
    let project = Project::with(&[("a", "0")]);
    let (_, lease) = project.start("run");
    write(lease.path(), &[("git~1/x", "")]);
    let error = lease.capture(CaptureOptions::default()).unwrap_err();
    assert!(error.to_string().contains("git~1/x"), "{error}");
}
