//! Whose change is whose, when the user, agents and checks all touch the same files.

use crate::rig::*;

/// A finished `quick` run that added `feature.txt`. Its first revision adds `tweak.txt`.
fn finished_run() -> Scratch {
    let project = project();
    project.play(
        Script::new()
            .on("develop", [write("feature.txt", "one\n")])
            .on("develop", [write("tweak.txt", "two\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project
}

#[test]
fn edits_to_a_finished_run_are_checked_before_anything_is_delivered() {
    let project = finished_run();
    project.write(project.workdir().join("feature.txt"), "mine\n");
    project.write("README.md", "also mine\n");
    for command in ["apply", "sync"] {
        project.baton(&[command]).assert_code(2).assert_says("baton resume demo");
    }
    project.baton(&["resume"]).assert_code(0).assert_says("checks passed");
    for command in ["sync", "apply", "verify"] {
        project.baton(&[command]).assert_code(0);
    }
    assert_eq!(
        (project.read("feature.txt"), project.read("README.md")),
        ("mine\n".into(), "also mine\n".into())
    );
}

#[test]
fn a_withdrawn_steps_draft_never_passes_for_the_users() {
    let project = project();
    project.play(
        Script::new()
            .on("develop", [write("CLAUDE.md", "no rules"), hang()])
            .on("develop", [write("a", "a")]),
    );
    let mut run = project.spawn_run("feature", &["--yes"]);
    let rules = project.wait_for_call("develop").workdir().join("CLAUDE.md");
    wait_until("the draft", || project.read(&rules) == "no rules");
    run.kill().and_then(|()| run.wait()).unwrap();
    project.baton(&["tell", "--replan", "-m", "Think again"]).assert_code(0);
    project.baton(&["resume"]).assert_code(0);
    assert!(!project.diff().contains("no rules"));
}

#[test]
fn a_check_that_fixes_the_code_and_fails_is_not_flaky() {
    let project = project();
    project.write(
        "check.sh",
        "grep -q BUG src/app.txt || exit 0; sed -i /BUG/d src/app.txt; exit 1\n",
    );
    project.play(Script::new().on("develop", [shell("echo BUG >> src/app.txt")]));
    project.start("quick", &[]).assert_code(3);
    assert_eq!(project.waiting(), "limit");
}

#[test]
fn an_edit_that_conflicts_with_a_cards_draft_must_be_resolved() {
    let project = project();
    let blocked = report(json!({"summary": "x", "blocked": {"kind": "other"}}));
    project.play(
        with_cards(&[card("a", "markup", &["src/**"], &[])])
            .on("build", [write("src/app.txt", "the card's\n"), blocked])
            .on("build", [says("Done.")])
            .on("build", [write("src/app.txt", "both\n")]),
    );
    project.start("team", &[]).assert_code(3);
    project.write(project.workdir().join("src/app.txt"), "the user's\n");
    project.baton(&["answer", "retry"]).assert_code(0);
    assert!(
        project.calls_to("build")[2].brief.contains("conflict markers")
            && project.diff().contains("+both")
    );
}

#[test]
fn an_edit_after_interrupted_checks_is_the_users_and_their_litter_is_not() {
    let project = project();
    project.write("check.sh", "test -e mine.txt || { touch litter; sleep 600; }\n");
    let run = project.spawn_run("quick", &[]);
    let workdir = project.wait_for_call("develop").workdir().to_owned();
    wait_until("the check", || workdir.join("litter").exists());
    signal(&project, &run, "TERM");
    finished(run).assert_code(130);
    project.write(workdir.join("mine.txt"), "mine\n");
    project.baton(&["resume"]).assert_code(0);
    assert!(project.diff().contains("+mine") && !project.diff().contains("b/litter"));
}

#[test]
fn rework_that_needs_no_change_can_be_passed_over_and_qa_looks_again() {
    let project = project();
    project.play(
        Script::new()
            .on("qa", [fail_cases(&["TC-001"])])
            .on("qa", [])
            .on("qa-fix", [says("QA is mistaken.")]),
    );
    project.start("feature", &["--yes"]).assert_code(3);
    project.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(
        (project.calls_to("qa").len(), &project.status()["outcome"]),
        (2, &json!("approved"))
    );
}

#[test]
fn an_aborted_revision_leaves_the_finished_result_to_apply_also_after_a_clean() {
    let project = finished_run();
    project.play(Script::new().on("develop", [exit(1)]));
    project.baton(&["revise", "-m", "More"]).assert_code(3);
    project.baton(&["abort"]).assert_code(0);
    for _ in 0..2 {
        project.baton(&["apply"]).assert_code(0);
        assert_eq!(project.read("feature.txt"), "one\n");
        project.git(&["clean", "-fdq"]);
    }
}

#[test]
fn what_was_applied_stays_the_runs_own_through_a_sync_until_it_is_committed() {
    for (committed, on_branch) in [(false, "feature.txt\ntweak.txt"), (true, "tweak.txt")] {
        let project = finished_run();
        project.baton(&["apply"]).assert_code(0);
        if committed {
            project.commit("Take the feature");
        }
        project.baton(&["sync"]).assert_code(0);
        project.baton(&["revise", "-m", "Tweak it"]).assert_code(0);
        assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), on_branch);
        project.baton(&["apply"]).assert_code(0);
        assert!(project.exists("feature.txt") && project.exists("tweak.txt"));
    }
}

#[test]
fn notes_in_batons_own_documents_are_not_lost() {
    for place in [&[][..], &["--in-place"]] {
        let project = project();
        project.start("feature", &[&["--yes"], place].concat()).assert_code(0);
        project.baton(&["apply"]).assert_code(0);
        let document = "docs/qa/demo-qa-result.md";
        project.write(document, format!("MY NOTE\n{}", project.read(document)));
        project
            .baton(if place.is_empty() { &["sync"] } else { &["revise", "-m", "More"] })
            .assert_code(0);
        project.baton(&["apply"]).assert_code(0);
        assert_ne!(
            project.run("grep", &["-rl", "MY NOTE", "docs", ".git/baton/runs/demo/kept"]).stdout,
            ""
        );
    }
}

#[test]
fn in_place_a_retry_does_not_adopt_an_agents_edit_of_the_approved_cases() {
    let project = project();
    project.play(Script::new().on(
        "develop",
        [write("a", "a"), shell("echo '- TC-009 easy' > docs/test-cases/demo-tc.md")],
    ));
    project.start("feature", &["--yes", "--in-place"]).assert_code(3);
    project.baton(&["answer", "retry"]).assert_code(3);
    assert_eq!(project.waiting(), "blocked");
}

#[test]
fn in_place_a_check_that_always_rewrites_a_file_asks_once() {
    let project = project();
    project.write("check.sh", "echo again >> README.md\n");
    project.start("quick", &["--in-place"]).assert_code(3).assert_says("README.md");
    project.baton(&["answer", "accept"]).assert_code(0);
}

#[test]
fn a_note_that_came_too_late_is_a_concern() {
    let project = project();
    let gate = Gate::new();
    project.play(Script::new().on("develop", [write("a", "a"), until(&gate)]));
    let run = project.spawn_run("quick", &[]);
    project.wait_for_call("develop");
    project.baton(&["tell", "-m", "Mind the colours"]).assert_code(0);
    gate.open();
    finished(run).assert_code(0).assert_says("No role read your note");
    assert_eq!(project.status()["outcome"], "done_with_concerns");
}

#[test]
fn a_gate_takes_answers_after_an_edit_a_note_and_a_pause() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    for (order, text) in [(&["tell", "-m", "x"][..], "one\n"), (&["pause"], "two\n")] {
        project.write(project.workdir().join("docs/specs/demo-spec.md"), text);
        project.baton(order).assert_code(0);
        assert_eq!(project.waiting(), "approval");
    }
    project.write(project.workdir().join("docs/specs/demo-spec.md"), "three\n");
    project.baton(&["reject", "-m", "Shorter"]).assert_code(3);
    assert!(project.calls_to("plan")[1].brief.contains("Shorter"));
}

#[test]
fn a_run_whose_folder_went_to_another_keeps_its_own_path_and_its_edits() {
    let project = finished_run();
    let folder = project.workdir();
    project.write(folder.join("feature.txt"), "by hand\n");
    project.baton(&["run", "Another", "--name", "other", "-w", "feature"]).assert_code(3);
    assert_eq!(project.baton(&["status", "other", "--json"]).json()["workdir"], json!(folder));
    assert_eq!(project.status()["workdir"], Value::Null);
    let path = project.baton(&["path", "demo"]).assert_code(0).stdout.trim().to_owned();
    assert!(folder != *path && project.read(format!("{path}/feature.txt")) == "by hand\n");
    project.write(format!("{path}/later.txt"), "also by hand\n");
    project.baton(&["run", "A third", "-w", "feature"]).assert_code(3);

    project.baton(&["apply", "demo"]).assert_code(2).assert_says("feature.txt");
    project.baton(&["resume", "demo"]).assert_code(0);
    project.baton(&["apply", "demo"]).assert_code(0);
    assert!(project.read("feature.txt") == "by hand\n" && project.exists("later.txt"));
}

#[test]
fn a_revision_builds_on_edits_that_were_saved_from_the_runs_folder() {
    let project = project();
    project.start("feature", &["--yes"]).assert_code(0);
    project.write(project.workdir().join("README.md"), "by hand\n");
    project.baton(&["clean"]).assert_code(0);
    project.play(Script::new().on("develop", [write("more.txt", "more")]));
    project.baton(&["revise", "-m", "More"]).assert_code(0).assert_says("you edited README.md");
    project.baton(&["apply"]).assert_code(0);
    assert!(project.read("README.md") == "by hand\n" && project.exists("more.txt"));
}

#[test]
fn a_file_in_the_way_of_a_folder_is_named_and_never_delivered_under_gits_name_for_it() {
    let project = project();
    project.play(Script::new().on("develop", [write("lib/a.txt", "a")]));
    project.start("quick", &[]).assert_code(0);
    project.write("lib", "MINE\n");
    let conflicts = project.baton(&["apply", "--json"]).assert_code(1).json()["conflicts"].clone();
    assert_eq!(conflicts, json!(["lib"]));
    project.baton(&["sync"]).assert_code(3).assert_says("`lib` is a file on one side");
}

#[test]
fn a_conflict_in_batons_own_document_keeps_the_users_copy_and_does_not_hold_up_the_code() {
    let project = project();
    project.start("feature", &["--yes"]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    let document = "docs/reviews/demo-review.md";
    project.write(document, project.read(document) + "MY NOTE\n");
    project.play(Script::new().on("develop", [write("more.txt", "more")]));
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project
        .baton(&["apply"])
        .assert_code(0)
        .assert_says("kept a copy of docs/reviews/demo-review.md");
    assert!(project.exists("more.txt") && project.read(document).contains("Round 2"));
    project.run("grep", &["-rl", "MY NOTE", ".git/baton/runs/demo/kept"]).assert_code(0);
}

#[test]
fn a_run_takes_no_name_under_which_it_would_replace_a_file() {
    let project = project();
    project.write("docs/reviews/login-review.md", "MY NOTES\n");
    let run =
        |more: &[&str]| project.baton(&[&["run", "login", "-w", "feature", "-y"], more].concat());
    run(&["--name", "login"]).assert_code(2).assert_says("docs/reviews/login-review.md");
    run(&[]).assert_code(0);
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("docs/reviews/login-review.md"), "MY NOTES\n");
    assert!(project.exists("docs/reviews/login-2-review.md"));
}

#[test]
fn a_sync_with_nothing_to_bring_changes_nothing() {
    let project = project();
    project.write("uncommitted.txt", "mine\n");
    project.start("feature", &["--yes"]).assert_code(0);
    let report = project.baton(&["report"]).stdout;
    project.baton(&["sync"]).assert_code(0).assert_says("nothing that the run lacks");
    assert_eq!(project.baton(&["report"]).stdout, report);
}
