//! Leasing, reusing, fixing and cleaning worktrees.

use std::fs;

use baton_workspace::{LeaseRequest, RefUpdate};

use crate::support::*;

#[test]
fn an_owner_gets_its_worktree_back_untouched() {
    let project = Project::with(&[("a", "0")]);
    assert_eq!(project.pool().path_of("run").unwrap(), None);
    let (snapshot, first) = project.start("run");
    assert!(!first.kept());
    write(first.path(), &[("a", "half done")]);
    assert_ne!(project.lease("other", &snapshot).path(), first.path());

    project.pool().release("other").unwrap();
    project.pool().release("run").unwrap();
    assert_eq!(project.pool().path_of("run").unwrap().unwrap(), first.path());
    let again = project.lease("run", &snapshot);
    assert!(again.kept() && again.path() == first.path());
    assert_eq!(read(again.path(), "a"), "half done");
}

#[test]
fn a_new_owner_gets_warm_caches_and_nothing_else_of_the_last() {
    let project = Project::with(&[("a", "0"), (".gitignore", "dist\ngen\n.env\n")]);
    project.write(&[(".env", "old")]);
    let (snapshot, first) = project.start("한글 run/1");
    first.begin_setup(&snapshot.tree).unwrap();
    write(first.path(), &[("gen/client.js", ""), ("pkg/node_modules/x", "")]);
    first.end_setup(Some("lock-1")).unwrap();
    write(first.path(), &[("a", "by hand"), ("new/b", "by hand"), ("dist/app.js", "")]);
    project.pool().release("한글 run/1").unwrap();

    project.write(&[(".env", "new"), ("c", "0")]);
    let (snapshot, second) = project.start("second");
    assert!(!second.kept() && second.path() == first.path());
    assert_eq!(
        names(second.path()).join(" "),
        ".env .gitignore a c gen/client.js pkg/node_modules/x"
    );
    assert_eq!([read(second.path(), "a"), read(second.path(), ".env")], ["0", "new"]);
    assert_eq!(second.setup_fingerprint().unwrap(), "lock-1");
    assert_eq!(capture(&second), snapshot.tree);
    assert_eq!(project.pool().path_of("한글 run/1").unwrap(), None);

    let saved = project.saved().remove(0);
    assert_eq!(paths(second.repo(), &saved), [".gitignore", "a", "new/b"]);
    assert_eq!(blob(second.repo(), &saved, "a"), "by hand");
}

#[test]
fn a_vanished_git_file_is_repaired_and_a_vanished_worktree_rebuilt() {
    let project = Project::with(&[("a", "0")]);
    let (mut snapshot, lease) = project.start("run");
    let before = (project.git_state(), files(&project.root));
    write(lease.path(), &[("a", "accepted")]);
    snapshot.commit = accept(&lease, &snapshot.commit);

    fs::remove_file(lease.path().join(".git")).unwrap();
    write(lease.path(), &[("b", "")]);
    assert_eq!(changed(&lease, &snapshot.commit), ["A b"]);
    git(lease.path(), &["init", "-q"]);
    assert!(project.lease("run", &snapshot).kept());
    assert_eq!(git(lease.path(), &["status", "--short"]), "?? b");

    for lost in [lease.path().to_owned(), project.outside("baton home")] {
        fs::remove_dir_all(lost).unwrap();
        let rebuilt = project.lease("run", &snapshot);
        assert!(!rebuilt.kept());
        assert_eq!(files(rebuilt.path()), [("a".into(), "accepted".into())].into());
    }
    assert_eq!((project.git_state(), files(&project.root)), before);
}

#[test]
fn edits_survive_the_loss_of_a_worktrees_state() {
    let project = Project::with(&[("a", "0")]);
    let (snapshot, lease) = project.start("run");
    write(lease.path(), &[("a", "by hand")]);
    fs::remove_dir_all(lease.path().parent().unwrap().with_extension("state")).unwrap();
    let rebuilt = project.lease("run", &snapshot);
    assert_eq!(blob(rebuilt.repo(), &project.saved()[0], "a"), "by hand");
    assert_eq!(read(rebuilt.path(), "a"), "0");
}

#[test]
fn clean_saves_unmerged_work_first_and_spares_worktrees_in_use() {
    let project = Project::with(&[("a", "0")]);
    let snapshot = project.repo().snapshot().unwrap();
    let owners = ["edited", "committed", "referenced", "live"];
    let leases = owners.map(|owner| project.lease(owner, &snapshot));
    for (lease, owner) in leases.iter().zip(owners) {
        write(lease.path(), &[("a", owner)]);
    }
    accept(&leases[1], &snapshot.commit);
    let anchor = RefUpdate::Set("refs/baton/tip".into(), accept(&leases[2], &snapshot.commit));
    project.repo().update_refs(&[anchor]).unwrap();
    project.pool().release_where(|owner| owner != "live").unwrap();

    let cleaned = project.pool().clean().unwrap();
    assert_eq!((cleaned.removed.len(), cleaned.in_use), (3, vec!["live".to_owned()]));
    assert!(cleaned.bytes > 0);
    assert_eq!(leases.each_ref().map(|lease| lease.path().exists()), [false, false, false, true]);
    project.git(&["gc", "-q", "--prune=now"]);
    let saved = cleaned.saved.iter().map(|s| project.git(&["show", &format!("{}:a", s.reference)]));
    assert_eq!(saved.collect::<Vec<_>>(), ["edited", "committed"]);
}

#[test]
fn the_users_housekeeping_does_no_harm() {
    let project = Project::with(&[("a", "0")]);
    let (snapshot, lease) = project.start("run");
    write(lease.path(), &[("dir/b", "captured, never committed")]);
    let tree = capture(&lease);
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    project.git(&["worktree", "prune"]);
    project.git(&["gc", "-q", "--prune=now"]);

    assert_eq!(capture(&lease), tree);
    let step = accept(&lease, &snapshot.commit);
    assert_eq!(blob(lease.repo(), &step, "dir/b"), "captured, never committed");
    project.git(&["fsck", "--strict"]);
}

#[test]
fn files_that_builds_need_are_copied_and_never_captured() {
    let project =
        Project::with(&[(".gitignore", ".env*\n.npmrc\ncerts\n*.key\nout\n"), ("web/a", "")]);
    let wanted =
        [".env", "certs/dev/a.pem", "new/.env", "only/.npmrc", "web/.env.local", "web/x.key"];
    let unwanted = ["out/.env", "node_modules/x/.npmrc", "top.key", ".env.d/file"];
    wanted.iter().chain(&unwanted).for_each(|path| project.write(&[(path, "secret")]));
    project.write(&[("new/source", "")]);
    let snapshot = project.repo().snapshot().unwrap();
    let copy = ["certs/".to_owned(), "web/*.key".to_owned()];
    let lease =
        project.pool().lease(LeaseRequest { copy: &copy, ..request("run", &snapshot) }).unwrap();

    assert_eq!(lease.copied(), wanted);
    assert!(wanted.iter().all(|path| read(lease.path(), path) == "secret"));
    assert_eq!(capture(&lease), snapshot.tree);
    assert_eq!(git(lease.path(), &["status", "--short"]), "");
    project.write(&[(".env", "fixed")]);
    lease.refresh_copies(&copy).unwrap();
    assert_eq!(read(lease.path(), ".env"), "fixed");
}

#[test]
fn a_sweep_leaves_no_ignored_file_for_a_check_to_lean_on() {
    let project =
        Project::with(&[(".gitignore", "*.gen\n.env*\ndist\ntarget\n"), ("Cargo.toml", "")]);
    project.write(&[(".env", "real")]);
    let (snapshot, lease) = project.start("run");
    write(lease.path(), &[("early.gen", "")]);
    lease.begin_setup(&snapshot.tree).unwrap();
    write(lease.path(), &[("lib/client.gen", "")]);
    assert_eq!(lease.setup_fingerprint(), None);
    lease.begin_setup(&snapshot.tree).unwrap();
    lease.end_setup(Some("1")).unwrap();
    let made = ".env .env.test dist/a dist/doc.md lib/late.gen new/a.gen new/source target/debug/a \
                a/node_modules/x";
    made.split(' ').for_each(|path| write(lease.path(), &[(path, "agent")]));

    lease.sweep(&|path| path == "dist/doc.md").unwrap();
    assert_eq!(
        project.kept("run").join(", "),
        ".env.test: agent, .env: agent, dist/a: agent, early.gen: , lib/late.gen: agent, new/a.gen: agent"
    );
    assert_eq!(
        names(lease.path()).join(" "),
        ".env .gitignore Cargo.toml a/node_modules/x dist/doc.md lib/client.gen new/source target/debug/a"
    );
    assert_eq!(read(lease.path(), ".env"), "real");
    assert_eq!(lease.setup_fingerprint().unwrap(), "1");
    fs::remove_dir_all(lease.path().join("lib")).unwrap();
    assert_eq!(lease.setup_fingerprint(), None);
}
