//! The user's uncommitted work is never touched.

use crate::rig::*;

/// A project with a stash, and staged, unstaged and untracked work.
fn busy_project() -> Scratch {
    let project = project();
    project.write("README.md", "stashed\n");
    project.git(&["stash"]);
    project.write("staged.txt", "staged\n");
    project.git(&["add", "staged.txt"]);
    project.write("staged.txt", "staged, then edited\r\n");
    project.write("notes/untracked.txt", "private\n");
    project.play(
        Script::new().on(
            "develop",
            [shell("cat notes/untracked.txt"), write("src/app.txt", "hello, world\n")],
        ),
    );
    project
}

fn users_work(project: &Scratch) -> impl PartialEq + std::fmt::Debug + use<> {
    let files = ["staged.txt", "notes/untracked.txt", ".git/index"]
        .map(|file| std::fs::read(project.path(file)).unwrap());
    (files, project.git(&["stash", "list"]), project.git(&["rev-parse", "HEAD"]))
}

#[test]
fn a_run_sees_uncommitted_work_and_neither_it_nor_apply_touches_that() {
    for place in [&[][..], &["--in-place"]] {
        let project = busy_project();
        let before = users_work(&project);
        project.start("quick", place).assert_code(0);
        assert!(project.calls()[0].results[0].contains("private"));
        assert_eq!(project.read("src/app.txt") == "hello\n", place.is_empty());
        project.baton(&["apply"]).assert_code(0);
        project.baton(&["apply", "demo"]).assert_code(0).assert_says("already");
        assert_eq!(project.read("src/app.txt"), "hello, world\n");
        assert_eq!(users_work(&project), before);
        assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), "src/app.txt");
    }
}

#[test]
fn a_conflicting_apply_changes_nothing_and_a_merged_one_says_it_was_not_checked() {
    let project = busy_project();
    project.play(
        Script::new().on("develop", [write("new.txt", "new\n"), write("src/app.txt", "theirs\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project.write("src/app.txt", "mine\n");
    let before = users_work(&project);
    project.baton(&["apply"]).assert_code(1).assert_says("src/app.txt");
    assert!(users_work(&project) == before && !project.exists("new.txt"));
    assert_eq!(project.read("src/app.txt"), "mine\n");

    project.write("src/app.txt", "hello\n");
    project.write("later.txt", "later\n");
    project.baton(&["apply"]).assert_code(0).assert_says("not the tree that was checked");
}

#[test]
fn abort_keeps_the_users_work_and_the_runs() {
    let project = busy_project();
    let before = users_work(&project);
    project.start("feature", &[]).assert_code(3);
    project.baton(&["abort"]).assert_code(0);
    assert_eq!((&project.status()["state"], users_work(&project)), (&json!("aborted"), before));
    assert!(project.diff().contains("demo-spec.md"));
    project.baton(&["resume"]).assert_code(1);
    project.baton(&["approve"]).assert_code(2);
}

#[test]
fn in_place_the_users_own_change_is_asked_about_and_never_undone() {
    let project = project();
    project.write("check.sh", "touch check-output.txt\n");
    project.start("feature", &["--in-place"]).assert_code(3);
    project.baton(&["run", "Another", "--in-place"]).assert_code(2).assert_says("`demo`");
    project.write("README.md", "mine\n");
    project.baton(&["approve"]).assert_code(3).assert_says("README.md");
    project.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(
        (&project.status()["outcome"], project.read("README.md")),
        (&json!("approved"), "mine\n".into())
    );
    assert!(
        project.exists("docs/reviews/demo-review.md")
            && !project.diff().contains("b/check-output.txt")
    );
}
