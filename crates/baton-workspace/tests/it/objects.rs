//! Trees, commits and refs.

use std::fs;

use baton_workspace::{Mode, Oid, RefUpdate, Repo};

use crate::support::*;

fn start(files: &[(&str, &str)]) -> (Project, Repo, Oid) {
    let project = Project::with(files);
    let repo = project.repo();
    let head = repo.head().unwrap().unwrap();
    (project, repo, head)
}

#[test]
fn diffs_are_bounded_and_can_be_narrowed() {
    let (_project, repo, old) = start(&[("a", TEN_LINES), ("dir/b", "0\n")]);
    let long = "한글\n".repeat(100_000);
    let new = repo.overlay(&old, &[("a", "1\n"), ("dir/b", &long), ("bin", "\0")]).unwrap();

    let only_a = repo.diff(&old, &new, Some(&["a".into()]), usize::MAX).unwrap();
    assert!(only_a.text.contains("\n-10\n") && !only_a.text.contains("dir/b") && !only_a.truncated);
    let cut = repo.diff(&old, &new, None, 1000).unwrap();
    assert!(cut.truncated && cut.text.len() <= 1000 && cut.text.ends_with("+한글\n"));
    assert_eq!(repo.diff(&old, &new, Some(&[]), 1000).unwrap().text, "");

    let stats = repo.stat(&old, &new, None).unwrap();
    let stats: Vec<_> = stats.iter().map(|s| (&*s.path, s.added, s.removed, s.binary)).collect();
    assert_eq!(stats, [("a", 0, 9, false), ("bin", 0, 0, true), ("dir/b", 100_000, 1, false)]);
    assert_eq!(repo.stat(&old, &new, Some(&["dir".into()])).unwrap().len(), 1);
}

#[test]
fn blobs_come_back_in_order() {
    let (_project, repo, head) = start(&[("a", "a\n"), ("dir/b", ""), ("big", "12345")]);
    let blobs = repo.read_blobs_up_to(&head, &["no\nsuch", "dir", "big", "dir/b", "a"], 4).unwrap();
    assert_eq!(blobs, [None, None, None, Some(vec![]), Some(b"a\n".to_vec())]);
    assert_eq!(repo.read_blobs(&head, &["a"; 5000]).unwrap().len(), 5000);
    assert!(repo.read_blobs(&"1".repeat(40).into(), &["a"]).is_err());
}

#[test]
fn grep_finds_whole_fixed_words() {
    let (_project, repo, head) =
        start(&[("a:b", "no\nsend(x)\nsender\n-v a.b\naxb\n"), ("z", "\0send")]);
    let found = repo.grep(&head, &["send", "a.b", ""], 10).unwrap();
    let found: Vec<_> = found.iter().map(|m| (&*m.path, m.line, &*m.text)).collect();
    assert_eq!(found, [("a:b", 2, "send(x)"), ("a:b", 4, "-v a.b")]);
    assert_eq!(repo.grep(&head, &["send", "a.b"], 1).unwrap().len(), 1);
    assert_eq!(repo.grep(&head, &["absent"], 1).unwrap(), []);
}

#[test]
fn trees_are_composed_from_others() {
    let project = Project::unborn(&[]);
    project.write(&[("run.sh", "0")]);
    make_executable(&project.root.join("run.sh"));
    project.commit(&[("run.sh", "0"), ("src/a", "0"), ("tests/a", "0")]);
    let repo = project.repo();
    let old = repo.head().unwrap().unwrap();
    let edits = [("run.sh", "1"), ("src/a", "1"), ("tests/a", "1"), ("tests/new", "1")];
    let new = repo.overlay(&old, &edits).unwrap();
    assert_eq!(repo.list(&new).unwrap()[0].mode, Mode::Executable);

    let mixed = repo.take_paths(&new, &old, &["tests"]).unwrap();
    assert_eq!(paths(&repo, &mixed), ["run.sh", "src/a", "tests/a"]);
    assert_eq!([blob(&repo, &mixed, "src/a"), blob(&repo, &mixed, "tests/a")], ["1", "0"]);
    assert!(repo.overlay(&old, &[("../a", "")]).is_err());
}

#[test]
fn a_merge_joins_edits_or_marks_conflicts() {
    let (_project, repo, base) = start(&[("a", TEN_LINES)]);
    let edit = |from, to| repo.overlay(&base, &[("a", TEN_LINES.replace(from, to))]).unwrap();
    let clean = repo.merge(&base, &edit("2", "two"), &edit("9", "nine")).unwrap();
    assert_eq!(blob(&repo, &clean.tree, "a"), TEN_LINES.replace('2', "two").replace('9', "nine"));
    assert!(clean.conflicts.is_empty());

    let clash = repo.merge(&base, &edit("2", "two"), &edit("2", "deux")).unwrap();
    assert_eq!(clash.conflicts, ["a"]);
    assert!(blob(&repo, &clash.tree, "a").contains("two\n"));
    assert!(blob(&repo, &clash.tree, "a").contains("=======\ndeux\n>>>>>>>"));
}

#[test]
fn only_batons_refs_move_and_a_stale_lock_does_not_stop_them() {
    let (project, repo, head) = start(&[]);
    let set = |name: &str| RefUpdate::Set(name.into(), head.clone());
    repo.update_refs(&[set("refs/baton/한글/a"), set("refs/baton/한글/b")]).unwrap();
    assert_eq!(repo.find_ref("refs/baton/한글/a").unwrap(), Some(head.clone()));
    assert_eq!(repo.find_ref("refs/baton/한글").unwrap(), None);

    fs::write(project.root.join(".git/refs/baton/한글/a.lock"), "").unwrap();
    repo.update_refs(&[RefUpdate::Delete("refs/baton/한글/a".into())]).unwrap();
    assert_eq!(
        repo.refs_under("refs/baton").unwrap(),
        [("refs/baton/한글/b".into(), head.clone())]
    );
    assert!(repo.update_refs(&[RefUpdate::Delete("refs/heads/main".into())]).is_err());
    assert!(repo.changes(&"--output=x".into(), &head).is_err());
}
