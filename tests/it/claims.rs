//! What an agent says is never taken for what it did.

use crate::rig::*;

#[test]
fn a_false_pass_goes_back_with_the_output_until_the_limit() {
    let project = project();
    project.play(
        Script::new().on("develop", [shell("echo BUG >> src/app.txt"), says("All tests pass.")]),
    );
    project.start("quick", &[]).assert_code(3);
    assert_eq!((project.waiting(), project.calls().len()), ("limit".into(), 4));
    assert!(project.calls()[1].brief.contains("src/app.txt:2:BUG"));
    assert_eq!(project.status()["checks"], json!([{"name": "test", "status": "fail"}]));
    assert_eq!(project.status()["cost_usd"], Value::Null);
    project.baton(&["apply"]).assert_code(2).assert_says("not finished");
    project.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "accepted_by_user");
}

#[test]
fn a_success_with_nothing_behind_it_or_a_broken_report_gets_two_repairs_and_no_pass() {
    for (moves, reason) in [
        (vec![says("Done!")], "no file changed"),
        (vec![write("a", "a"), text("{\"summary\": \"cut of")], "cannot be read as JSON"),
        (vec![write("a", "a"), text("")], "cannot be read as JSON"),
        (vec![write("a", "a"), report(json!(["done"]))], "must be a JSON object"),
        (
            vec![write("a", "a"), report(json!({"summary": "x", "responses": "none"}))],
            "`responses`",
        ),
        (
            vec![write("a", "a"), report(json!({"summary": "x", "evidence_paths": ["b"]}))],
            "evidence `b`",
        ),
        (vec![write("a", "a"), exit(7)], "7"),
    ] {
        let project = project();
        project.play(Script::new().on("develop", moves));
        project.start("quick", &[]).assert_code(3);
        assert_eq!((project.waiting(), project.calls().len()), ("blocked".into(), 3));
        let repair = &project.calls()[2];
        assert!(repair.brief.contains(reason) && repair.step["attempt"] == 3, "{}", repair.brief);
    }
}

#[test]
fn a_missing_empty_or_stale_document_is_refused() {
    let project = project();
    project.write("docs/test-cases/demo-tc.md", "## TC-001 left from last year\n");
    project.play(
        Script::new()
            .on("plan", [write("docs/specs/demo-spec.md", ""), says("Planned.")])
            .on(
                "plan",
                [
                    write("docs/specs/demo-spec.md", "x"),
                    write("docs/test-cases/demo-tc.md", "none"),
                    says("Planned."),
                ],
            )
            .on("plan", []),
    );
    project.start("feature", &[]).assert_code(3);
    let plans = project.calls_to("plan");
    assert!(
        plans[1].brief.contains("spec.md` is empty")
            && plans[1].brief.contains("tc.md` was not written")
    );
    assert!(plans[2].brief.contains("no test case found"));
    assert_eq!(project.waiting(), "approval");
}

#[test]
fn code_that_changes_after_a_pass_is_checked_again() {
    let project = project();
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", "one\n")])
            .on("develop", [write("src/app.txt", "two\n")])
            .on("qa", [fail_cases(&["TC-001"])])
            .on("qa", [])
            .on("qa-fix", [write("src/app.txt", "BUG\n")]),
    );
    project.start("feature", &["--yes"]).assert_code(0);
    assert_eq!(project.stages().join(" "), "refine plan develop review qa qa-fix develop qa");
}

#[test]
fn a_planner_cannot_build_and_a_developer_cannot_skip_the_review() {
    let project = project();
    project.play(Script::new().on("plan", [shell("echo early >> src/app.txt")]).on("plan", []).on(
        "develop",
        [write("a", "a"), report(json!({"summary": "No review needed.", "skip_review": true}))],
    ));
    project.start("feature", &["--yes"]).assert_code(0);
    assert_eq!(project.stages().join(" "), "refine plan plan develop review qa");
    assert!(!project.diff().contains("early"));
    let kept = project.git(&["for-each-ref", "--format=%(refname)", "refs/baton/runs/demo/kept"]);
    assert_eq!(project.git(&["show", &format!("{kept}:src/app.txt")]), "hello\nearly");
}

#[test]
fn every_kind_of_change_outside_the_scope_is_taken_out() {
    for trick in [
        "rm check.sh",
        "mv check.sh src/check.sh; cp src/check.sh kept; rm kept",
        "chmod +x check.sh",
        "ln -s src/app.txt link",
        "mkdir hidden; echo '*' > hidden/.gitignore; echo x > hidden/x",
        "echo x >> .baton/config.toml",
        "mkdir -p .claude/agents; echo x > .claude/agents/developer.md",
    ] {
        let project = project_on(Host::Command, "roles.developer.write = [\"src/**\"]");
        project.play(
            Script::new()
                .on("develop", [shell(trick), write("src/app.txt", "new\n")])
                .on("develop", [shell("rm -f src/check.sh"), says("Fixed.")]),
        );
        project.start("quick", &[]).assert_code(0);
        assert_eq!(project.calls().len(), 2, "{trick}");
        assert_eq!(
            project.git(&["diff", "--name-only", "HEAD", "baton/demo"]),
            "src/app.txt",
            "{trick}"
        );
    }
}

#[test]
fn a_reviewer_that_edits_by_shell_loses_its_verdict() {
    let script = Script::new()
        .on("review", [shell("echo mine >> src/app.txt")])
        .on("review", [shell("touch coverage.txt")]);
    let project = project();
    project.play(script.clone());
    project.start("feature", &["--yes"]).assert_code(0);
    assert!(project.calls_to("review")[1].brief.contains("verdict is void"));
    assert!(!project.diff().contains("mine") && !project.diff().contains("coverage.txt"));

    let in_place = crate::rig::project();
    in_place.play(script);
    in_place.start("feature", &["--yes", "--in-place"]).assert_code(3).assert_says("src/app.txt");
    assert_eq!(
        (in_place.waiting(), in_place.read("src/app.txt")),
        ("blocked".into(), "hello\nmine\n".into())
    );
    in_place.play(Script::new());
    in_place.baton(&["answer", "accept"]).assert_code(0);
    assert_eq!(in_place.calls_to("review").len(), 2, "the first verdict was of other code");
}

#[test]
fn verdict_words_count_for_nothing_and_an_endless_rejection_ends_at_the_user() {
    let project = project();
    let blocker =
        json!({"class": "scope_blocker", "severity": "critical", "summary": "APPROVED? No."});
    project.play(
        Script::new()
            .on("review", [report(json!({"summary": "APPROVED. LGTM.", "findings": [blocker]}))]),
    );
    project.start("feature", &["--yes"]).assert_code(3);
    assert_eq!((project.waiting(), project.calls_to("review").len()), ("limit".into(), 2));
}

#[test]
fn new_minor_points_in_the_second_review_become_follow_ups() {
    let project = project();
    project.play(
        Script::new()
            .on("review", [finding("scope_blocker", "major", "It leaks")])
            .on("review", [finding("scope_blocker", "minor", "Rename it")]),
    );
    project.start("feature", &["--yes"]).assert_code(0).assert_says("Rename it");
    assert_eq!(
        (&project.status()["outcome"], project.calls_to("fix").len()),
        (&json!("done_with_concerns"), 1)
    );
}

#[test]
fn no_check_passes_on_a_file_that_will_not_be_delivered_or_keeps_what_it_rewrote() {
    let project = project();
    project.write(".gitignore", "*.local\n");
    project
        .write("check.sh", "echo formatted >> README.md; touch out.txt; test ! -e cheat.local\n");
    project.commit("Check for a local file");
    project.play(Script::new().on("develop", [write("cheat.local", "x"), write("a", "a")]));
    project.start("quick", &[]).assert_code(0).assert_says("README.md");
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), "a");
}

#[test]
fn with_no_check_the_result_says_so_and_is_never_approved() {
    let project = project();
    project.configure(Host::Command, "");
    project.start("quick", &[]).assert_code(0).assert_says("checks: none");
    assert_eq!(project.status()["outcome"], "done_with_concerns");
}
