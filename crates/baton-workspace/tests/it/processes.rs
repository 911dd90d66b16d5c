//! What needs processes of its own: each test here starts itself again as a child.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, process};

use baton_workspace::{Pool, RefUpdate, Repo};

use crate::support::*;

const PROJECT: &str = "BATON_TEST_PROJECT";

fn start_child(test: &str, project: &Project, variables: &[(&str, PathBuf)]) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("processes::{test}")])
        .env(PROJECT, &project.root)
        .envs(variables.iter().cloned())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn assert_passes(child: Child) {
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}

/// In the child, the project that the parent made.
fn as_child() -> Option<(Repo, Pool)> {
    let repo = Repo::discover(env::var_os(PROJECT)?).unwrap();
    let pool = Pool::new(&repo, repo.root().with_file_name("baton home"));
    Some((repo, pool))
}

fn run_twice(repo: &Repo, pool: &Pool) {
    for round in 0..2 {
        let owner = format!("{}-{round}", process::id());
        let snapshot = repo.snapshot().unwrap();
        let lease = pool.lease(request(&owner, &snapshot)).unwrap();
        write(lease.path(), &[(&owner, "mine")]);
        assert_eq!(changed(&lease, &snapshot.commit), [format!("A {owner}")]);
        let tip =
            RefUpdate::Set(format!("refs/baton/runs/{owner}"), accept(&lease, &snapshot.commit));
        repo.update_refs(&[tip]).unwrap();
        pool.release(&owner).unwrap();
    }
}

#[test]
fn twenty_processes_share_one_pool() {
    if let Some((repo, pool)) = as_child() {
        return run_twice(&repo, &pool);
    }
    let project = Project::with(&[("a", "0")]);
    project.write(&[("untracked", "0")]);
    let start = |_| start_child("twenty_processes_share_one_pool", &project, &[]);
    (0..20).map(start).collect::<Vec<_>>().into_iter().for_each(assert_passes);
    assert_eq!(project.repo().refs_under("refs/baton/runs").unwrap().len(), 40);
    let cleaned = project.pool().clean().unwrap();
    assert!(cleaned.removed.len() <= 20 && cleaned.saved.is_empty(), "{cleaned:?}");
}

#[test]
fn inherited_git_variables_do_not_mislead() {
    if let Some((repo, pool)) = as_child() {
        return run_twice(&repo, &pool);
    }
    let (project, other) = (Project::with(&[("a", "0")]), Project::with(&[("b", "0")]));
    let dot_git = other.root.join(".git");
    let before = (other.git_state(), other.git(&["count-objects"]));
    let variables = [
        ("GIT_DIR", dot_git.clone()),
        ("GIT_COMMON_DIR", dot_git.clone()),
        ("GIT_INDEX_FILE", dot_git.join("index")),
        ("GIT_OBJECT_DIRECTORY", dot_git.join("objects")),
        ("GIT_WORK_TREE", other.root.clone()),
    ];
    assert_passes(start_child("inherited_git_variables_do_not_mislead", &project, &variables));
    assert_eq!(project.repo().refs_under("refs/baton/runs").unwrap().len(), 2);
    assert_eq!((other.git_state(), other.git(&["count-objects"])), before);
}

/// Does `work`, and asserts which git commands it started.
#[track_caller]
fn starts<T>(expected: &str, work: impl FnOnce() -> T) -> T {
    let trace = env::var_os("GIT_TRACE").unwrap();
    fs::write(&trace, "").unwrap();
    let value = work();
    let trace = fs::read_to_string(Path::new(&trace)).unwrap();
    let calls = trace.lines().filter_map(|line| line.split_once("built-in: git "));
    let mut names: Vec<_> = calls.filter_map(|(_, call)| call.split(' ').next()).collect();
    names.sort_unstable();
    assert_eq!(names.join(" "), expected);
    value
}

#[test]
fn a_run_starts_no_git_that_it_can_do_without() {
    let Some((repo, pool)) = as_child() else {
        let project = Project::with(&[("a", "0")]);
        project.git(&["config", "user.name", "Configured"]);
        project.git(&["config", "user.email", "configured@example.com"]);
        let trace = [("GIT_TRACE", project.outside("trace"))];
        let name = "a_run_starts_no_git_that_it_can_do_without";
        return assert_passes(start_child(name, &project, &trace));
    };
    starts("", || Repo::discover(repo.root()).unwrap());
    let snapshot = starts("cat-file config ls-files write-tree", || repo.snapshot().unwrap());
    let lease_for = |owner| pool.lease(request(owner, &snapshot)).unwrap();
    let lease = starts("for-each-ref ls-files read-tree", || lease_for("run"));
    starts("", || lease_for("run"));
    starts("ls-files", || repo.changes(&snapshot.tree, &capture(&lease)).unwrap());

    write(lease.path(), &[("a", "1")]);
    let step = starts("commit-tree diff-tree ls-files update-index write-tree", || {
        accept(&lease, &snapshot.commit)
    });
    starts("ls-files", || capture(&lease));
    starts("ls-files", || lease.reset_to(&step).unwrap());
    starts("ls-files", || lease.sweep(&|_| false).unwrap());
    starts("commit-tree for-each-ref update-ref", || {
        repo.publish_branch("run", &snapshot.commit, &step, snapshot.head.as_ref(), "Do it")
            .unwrap()
    });
    starts("", || pool.release("run").unwrap());
    starts("config ls-files ls-files ls-files read-tree", || lease_for("next"));
    starts("read-tree", || lease_for("beside"));
}
