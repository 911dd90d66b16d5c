//! Repositories as people really have them.

use std::fs;

use baton_workspace::{Applied, Branch, Pool, Repo};

use crate::apply::apply;
use crate::branch::publish;
use crate::support::*;

/// Takes one edit through a worktree, onto the branch and into the checkout.
fn carry(project: &Project, path: &str, contents: &str) {
    let run = project.run(|dir| write(dir, &[(path, contents)]));
    assert!(matches!(publish(project, &run), Branch::Made { .. }));
    assert_eq!(apply(project, &run), (1, true));
    assert_eq!(read(&project.root, path), contents);
}

#[test]
fn no_commits_and_no_user_name() {
    let project = Project::unborn(&[]);
    project.git(&["config", "user.name", ""]);
    assert_eq!(project.repo().head().unwrap(), None);
    carry(&project, "first", "1");
    carry(&project, "second", "2");
    assert_eq!(
        project.git(&["log", "--format=%an", "--name-only", "baton/run"]),
        "baton\n\nsecond"
    );
    assert!(!project.root.join(".git/index").exists());
}

#[test]
fn a_detached_head_and_sha256() {
    let project = Project::unborn(&["--object-format=sha256"]);
    project.commit(&[("a", "0")]);
    project.git(&["checkout", "-q", "--detach"]);
    assert_eq!(project.repo().current_branch().unwrap(), None);
    assert_eq!(git(project.start("run").1.path(), &["log", "--format=%s"]), "work");
    carry(&project, "a", "1");
}

#[test]
fn autocrlf() {
    let project = Project::unborn(&[]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.commit(&[("a", "0\r\n"), ("b", "0\r\n")]);
    project.git(&["config", "core.safecrlf", "true"]);
    let (snapshot, lease) = project.start("run");
    assert_eq!(read(lease.path(), "a"), "0\r\n");
    write(lease.path(), &[("a", "0\n")]);
    assert_eq!(capture(&lease), snapshot.tree);
    carry(&project, "a", "1\r\n");
    assert_eq!(project.git(&["cat-file", "-s", "baton/run:a"]), "2");
}

#[test]
fn a_filter_like_lfs() {
    let project = Project::unborn(&[]);
    project.git(&["config", "filter.big.clean", "sed s/content/pointer/"]);
    project.git(&["config", "filter.big.smudge", "sed s/pointer/content/"]);
    project.commit(&[(".gitattributes", "*.bin filter=big\n"), ("a.bin", "content 0\n")]);
    let (_, lease) = project.start("run");
    assert_eq!(read(lease.path(), "a.bin"), "content 0\n");
    assert_eq!(git(lease.path(), &["status", "--short"]), "");
    carry(&project, "a.bin", "content 1\n");
    assert_eq!(project.git(&["show", "baton/run:a.bin"]), "pointer 1");
}

#[test]
fn a_sparse_partial_clone() {
    let origin = Project::with(&[("in/a", "in"), ("out/a", "out"), ("out/b", "out b")]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let project = Project::unborn(&[]);
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    let url = format!("file://{}", origin.root.display());
    project.git(&["clone", "-q", "--filter=blob:none", "--sparse", &url, "."]);
    project.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    drop(origin);

    let (snapshot, lease) = project.start("run");
    assert_eq!((names(lease.path()), capture(&lease)), (vec!["in/a".into()], snapshot.tree));
    assert_eq!(git(lease.path(), &["status", "--short"]), "");
    write(lease.path(), &[("in/a", "1"), ("out/new", "1")]);
    assert_eq!(changed(&lease, &snapshot.commit), ["M in/a", "A out/new"]);
    let result = accept(&lease, &snapshot.commit);
    lease.reset_to(&snapshot.commit).unwrap();
    lease.reset_to(&result).unwrap();
    assert_eq!(names(lease.path()), ["in/a", "out/new"]);
    assert_eq!(changed(&lease, &result), [""; 0]);

    project.write(&[("in/mine", "uncommitted")]);
    let run = (snapshot.commit, result);
    assert!(matches!(publish(&project, &run), Branch::Made { .. }));
    assert_eq!(apply(&project, &run), (2, false));
    assert_eq!(names(&project.root), ["in/a", "in/mine", "out/new"]);
}

#[test]
fn submodules_are_filled_from_the_checkout_and_watched() {
    let inner = Project::with(&[("deep", "0")]);
    let roles = Project::with(&[("agents/qa.md", "0")]);
    roles.git(&["submodule", "add", "-q", inner.root.to_str().unwrap(), "inner"]);
    roles.commit(&[]);
    let project = Project::with(&[("a", "0")]);
    project.git(&["submodule", "add", "-q", roles.root.to_str().unwrap(), ".claude"]);
    project.git(&["submodule", "update", "-q", "--init", "--recursive"]);
    project.commit(&[]);
    drop((inner, roles));
    project.write(&[(".claude/agents/qa.md", "as the user sees it")]);

    let (snapshot, lease) = project.start("run");
    assert_eq!(files(lease.path()), files(&project.root));
    assert_eq!((capture(&lease), lease.submodule_edits().unwrap()), (snapshot.tree, vec![]));
    assert_eq!(git(lease.path(), &["status", "--short"]), "");
    write(lease.path(), &[(".claude/agents/qa.md", "agent"), (".claude/inner/new", "agent")]);
    assert_eq!(lease.submodule_edits().unwrap(), [".claude/agents/qa.md", ".claude/inner/new"]);
    lease.reset_to(&snapshot.commit).unwrap();
    assert_eq!(files(lease.path()), files(&project.root));

    carry(&project, "a", "1");
    project.pool().release("run").unwrap();
    assert_eq!(files(project.start("next").1.path()), files(&project.root));
}

#[test]
fn a_run_from_a_linked_worktree_is_delivered_there() {
    let project = Project::with(&[("a", "0")]);
    let linked = project.outside("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    write(&linked, &[("mine", "1"), ("clone/x", "")]);
    git(&linked.join("clone"), &["init", "-q"]);
    let repo = Repo::discover(&linked).unwrap();
    let snapshot = repo.snapshot().unwrap();
    let lease = Pool::new(&repo, project.outside("home")).lease(request("run", &snapshot)).unwrap();
    assert_eq!(names(lease.path()), ["a", "mine"]);
    write(lease.path(), &[("a", "1")]);
    let applied = try_apply(&repo, &snapshot.commit, &capture(&lease)).unwrap();
    assert!(matches!(applied, Applied::Merged { is_result: true, .. }));
    assert_eq!(names(&linked), ["a", "clone/x", "mine"]);
    assert_eq!([read(&linked, "a"), read(&project.root, "a")], ["1", "0"]);
}

#[test]
fn odd_names_stay_names() {
    let mut odd =
        vec!["-rf", ":(top)a", "*", "$(touch x)", "<b>\u{1b}[31m", "a\nb", "\"q\"\\", " s "];
    if cfg!(target_os = "linux") {
        // Decomposed Hangul, and the byte 0xE9, which other systems refuse or rewrite.
        odd.extend(["\u{1112}\u{1161}\u{11ab}", "caf\u{10FEE9}"]);
    }
    let project = Project::with(&[("a", "0")]);
    let (snapshot, lease) = project.start("run");
    let (repo, base) = (lease.repo(), &snapshot.commit);
    odd.iter().for_each(|name| lease.write(&[(name, "word\n")]).unwrap());
    odd.sort_unstable();
    let result = accept(&lease, base);
    let changes = repo.changes(base, &result).unwrap();
    assert_eq!(changes.iter().map(|change| &change.path).collect::<Vec<_>>(), odd);
    assert_eq!(repo.files_holding(&result, "", &["word"]).unwrap().len(), odd.len());
    for name in &odd {
        let diff = repo.diff(base, &result, Some(&[name.to_string()]), 999).unwrap();
        assert_eq!(diff.text.matches("\n+word\n").count(), 1, "{name:?}");
        assert_eq!(blob(repo, &result, name), "word\n");
    }
    assert_eq!(apply(&project, &(base.clone(), result)), (odd.len(), true));
    assert_eq!(files(&project.root), files(lease.path()));
    assert_eq!(names(&project.root).contains(&"caf\u{FFFD}".into()), cfg!(target_os = "linux"));
    lease.restore(base, &odd).unwrap();
    assert_eq!(names(lease.path()), ["a"]);
}

#[test]
fn no_command_from_the_configuration_or_the_hooks_runs() {
    let project = Project::with(&[("a", TEN_LINES), (".gitattributes", "* diff=x merge=x\n")]);
    let (script, log) = (project.outside("script"), project.outside("ran"));
    fs::write(&script, format!("#!/bin/sh\necho \"$0 $*\" >> '{}'\n", log.display())).unwrap();
    make_executable(&script);
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    fs::create_dir_all(project.root.join(".git/hooks")).unwrap();
    for hook in
        "reference-transaction post-index-change post-checkout pre-push pre-commit".split(' ')
    {
        fs::copy(&script, project.root.join(".git/hooks").join(hook)).unwrap();
    }
    let commands = "core.fsmonitor core.pager gpg.program diff.external diff.x.command \
                    diff.x.textconv merge.x.driver";
    for key in commands.split(' ') {
        project.git(&["config", key, script.to_str().unwrap()]);
    }
    for key in ["commit.gpgSign", "push.gpgSign", "grep.textconv"] {
        project.git(&["config", key, "true"]);
    }

    let run = project.run(|dir| write(dir, &[("a", &TEN_LINES.replace('2', "two"))]));
    let repo = project.repo();
    assert!(repo.diff(&run.0, &run.1, None, 999).unwrap().text.contains("+two"));
    assert_eq!(repo.files_holding(&run.1, "", &["two"]).unwrap(), ["a"]);
    publish(&project, &run);
    let commit = repo.find_ref("refs/heads/baton/run").unwrap().unwrap();
    repo.outgoing("run", &commit, "../remote.git").unwrap();
    project.write(&[("a", &TEN_LINES.replace('9', "nine"))]);
    apply(&project, &run);
    assert_eq!(read(&project.root, "a"), TEN_LINES.replace('2', "two").replace('9', "nine"));
    assert_eq!(fs::read_to_string(&log).ok(), None);

    project.git(&["branch", "the-trap-works"]);
    assert!(log.exists());
}
