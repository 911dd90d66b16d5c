//! The run's branch, and pushing it.

use std::fs;

use baton_workspace::{Branch, BranchInUse, Oid};

use crate::support::*;

pub(crate) fn publish(project: &Project, (base, result): &(Oid, Oid)) -> Branch {
    let repo = project.repo();
    repo.publish_branch("run", base, result, repo.head().unwrap().as_ref(), "Do it").unwrap()
}

fn bare_remote(project: &Project) -> std::path::PathBuf {
    let remote = project.outside("remote.git");
    project.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    remote
}

#[test]
fn nothing_uncommitted_reaches_the_remote() {
    let project = Project::with(&[("a", TEN_LINES), ("b", "0")]);
    let remote = bare_remote(&project);
    project.git(&["config", "user.name", "Configured"]);
    project.git(&["config", "user.email", "configured@example.com"]);
    let mine = TEN_LINES.replace('9', "PRIVATE");
    project.write(&[("a", &mine), ("b", "PRIVATE b"), ("notes", "PRIVATE notes"), ("blank", "")]);
    let run = project.run(|dir| write(dir, &[("a", &mine.replace('2', "two")), ("new", "")]));

    let branch = publish(&project, &run);
    assert!(matches!(&branch, Branch::Made { name, .. } if name == "baton/run"), "{branch:?}");
    assert_eq!(publish(&project, &run), branch);
    push(&project, "origin").unwrap();
    assert_eq!(
        git(&remote, &["log", "--format=%an: %s", "--all"]),
        "Configured: Do it\nTest: work"
    );
    assert_eq!(git(&remote, &["show", "baton/run:a"]), TEN_LINES.replace('2', "two").trim_end());
    let everything = git(&remote, &["cat-file", "--batch-all-objects", "--batch"]);
    assert!(everything.contains("two") && !everything.contains("PRIVATE"));
}

#[test]
fn there_is_no_branch_for_work_that_rests_on_uncommitted_files() {
    let draft = "a line of a private draft\n".repeat(20);
    let project = Project::with(&[("tracked", "0\n")]);
    project.write(&[("draft", &draft), ("tracked", "mine\n")]);
    let longer = format!("{draft}more\n");
    let cases = [("draft", &*longer), ("copy", &draft), ("near", &longer), ("copy2", "mine\n")];
    for (path, contents) in cases {
        let independent = project.run(|dir| write(dir, &[("new", "1")]));
        assert!(matches!(publish(&project, &independent), Branch::Made { .. }));
        let run = project.run(|dir| write(dir, &[(path, contents)]));
        assert_eq!(publish(&project, &run), Branch::Conflicts(vec![path.into()]));
        assert_eq!(project.git(&["branch", "--list", "baton/*"]), "");
    }
    let moved = project.run(|dir| fs::rename(dir.join("draft"), dir.join("moved")).unwrap());
    assert!(matches!(publish(&project, &moved), Branch::Conflicts(_)));
    assert_eq!(publish(&project, &project.run(|_| {})), Branch::Empty);
}

#[test]
fn the_changes_are_replayed_on_a_head_that_has_moved() {
    let project = Project::with(&[("a", "0"), ("old-name", TEN_LINES)]);
    let run = project.run(|dir| fs::rename(dir.join("old-name"), dir.join("new-name")).unwrap());
    project.commit(&[("a", "later")]);
    assert!(matches!(publish(&project, &run), Branch::Made { .. }));
    assert_eq!(project.git(&["rev-parse", "baton/run^"]), project.git(&["rev-parse", "HEAD"]));
    assert_eq!(project.git(&["ls-tree", "--name-only", "baton/run"]), "a\nnew-name");
}

#[test]
fn a_branch_that_is_the_users_or_checked_out_never_moves() {
    let project = Project::with(&[("a", "0")]);
    let [first, second] = ["1", "2"].map(|text| project.run(|dir| write(dir, &[("a", text)])));
    for name in ["baton", "baton/run"] {
        project.git(&["branch", name]);
        assert_eq!(publish(&project, &first), Branch::InUse(BranchInUse::NotOurs));
        project.git(&["branch", "-q", "-d", name]);
    }
    publish(&project, &first);
    let linked = project.outside("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap(), "baton/run"]);
    assert_eq!(publish(&project, &second), Branch::InUse(BranchInUse::CheckedOut));
    git(&linked, &["commit", "-q", "--allow-empty", "-m", "the user's"]);
    git(&linked, &["checkout", "-q", "--detach"]);
    assert_eq!(publish(&project, &second), Branch::InUse(BranchInUse::NotOurs));
    assert_eq!(project.git(&["log", "-1", "--format=%s", "baton/run"]), "the user's");
}

#[test]
fn a_push_replaces_batons_own_commit_but_nobody_elses() {
    let project = Project::with(&[("a", "0")]);
    let remote = bare_remote(&project);
    let deliver = |text| {
        publish(&project, &project.run(|dir| write(dir, &[("a", text)])));
        push(&project, "origin")
    };
    deliver("1").unwrap();
    deliver("2").unwrap();
    assert_eq!(git(&remote, &["show", "baton/run:a"]), "2");

    let theirs =
        git(&remote, &["commit-tree", "baton/run^{tree}", "-p", "baton/run", "-m", "more"]);
    git(&remote, &["update-ref", "refs/heads/baton/run", &theirs]);
    project.git(&["fetch", "-q"]);
    assert!(deliver("3").is_err());
    assert_eq!(git(&remote, &["rev-parse", "baton/run"]), theirs);
}

fn push(project: &Project, remote: &str) -> baton_workspace::Result<()> {
    let repo = project.repo();
    let commit = repo.find_ref("refs/heads/baton/run")?.unwrap();
    repo.push(&repo.outgoing("run", &commit, remote)?)
}
