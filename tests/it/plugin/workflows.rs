//! Whole runs through the plugin, under `claude -p`.

use super::conversation::*;

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn feature_runs_in_place_with_the_projects_own_roles_and_one_pm_request_a_step() {
    let project = with_plugin("app.run = \"serve-it\"");
    let role = "---\nname: developer\ntools: Read, Write\nmodel: haiku\n---\nYou indent with three spaces.\n";
    project.write(".claude/agents/developer.md", role);
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", "BUG\n")])
            .on("develop", [write("src/app.txt", "cooled\n")])
            .on("review", [text("APPROVED")])
            .on("review", []),
    );
    project.say("/subagent --name demo --workflow feature 쿨다운을 추가해 주세요").assert_code(0);
    assert_eq!(project.waiting(), "approval", "{}", project.told_the_pm());
    project.say("/baton:approve").assert_code(0);

    project.assert_approved();
    assert_eq!(project.stages().join(" "), "plan develop develop review review qa");
    assert_eq!(project.read("src/app.txt"), "cooled\n");
    assert!(project.exists("docs/qa/demo-qa-result.md"));
    let (develop, repair) = (&project.calls_to("develop")[1], &project.calls_to("review")[1]);
    assert!(develop.brief.contains("three spaces") && develop.brief.contains("src/app.txt:1:BUG"));
    assert!(develop.model.contains("haiku") && develop.brief.contains("쿨다운"));
    assert!(repair.continued && repair.brief.contains("refused"));
    assert!(project.calls_to("qa")[0].brief.contains(" serve-it`"));
    // The intake, five subagents, asking at the gate and stopping there, and the last word.
    assert_eq!(project.pm_requests().len(), 9, "{}", project.told_the_pm());
    assert!(!project.told_the_pm().contains("three spaces"));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn team_builds_cards_side_by_side_each_bound_to_its_own_files() {
    for pm in [Pm::default(), Pm::default().in_the_foreground()] {
        let project = with_plugin("");
        pm.with_intake(json!({ "route": "large" })).take_part(&project);
        let (first, second) = (Gate::new(), Gate::new());
        let meet = |own: &Gate, other: &Gate| {
            let (own, other) = (own.clone(), other.clone());
            plan(move |_| {
                own.open();
                vec![until(&other)]
            })
        };
        project.play(
            two_cards()
                .on_card(
                    "build",
                    "c1",
                    [meet(&first, &second), write("src/b/x", "1"), write("src/a/x", "1")],
                )
                .on_card(
                    "build",
                    "c2",
                    [meet(&second, &first), write("src/a/y", "2"), write("src/b/y", "2")],
                ),
        );
        project.ask_for("team --yes").assert_code(0);

        project.assert_approved();
        assert_eq!(project.stages().join(" "), "impact design architecture cards build build qa");
        for build in project.calls_to("build") {
            assert!(build.results[0].contains("outside your write scope"), "{:?}", build.results);
        }
        assert!(project.exists("src/a/x") && project.exists("src/b/y"));
        assert!(!project.exists("src/b/x") && !project.exists("src/a/y"));
        project.assert_told("done: approved");
    }
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_long_request_reaches_the_intake_and_the_roles_whole() {
    let project = with_plugin("");
    project.write("PROMPT.md", "Add a cooldown. ".repeat(1_000) + "And mind the last line.");
    project.say("/baton:run --name demo --workflow feature").assert_code(0);
    project.assert_told("And mind the last line.");
    project.assert_told("You are the PM of a run");
    assert_eq!(project.waiting(), "approval");

    project.say("/baton:abort");
    project.write("PROMPT.md", "쿨다운 추가. ".repeat(12_000) + "And mind the last line.");
    project.say("/baton:run --workflow quick --name demo2");
    assert!(project.calls_to("develop")[0].brief.contains("And mind the last line."));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_run_passes_between_the_plugin_and_the_terminal_both_ways() {
    let project = with_plugin("");
    project.ask_for("feature");
    project.baton(&["resume", "--agent", "scripted"]).assert_code(3);
    project.baton(&["approve"]).assert_code(0);
    project.assert_approved();
    Pm::default().lapse("", bash("echo mine > mine.txt")).take_part(&project);
    project.say("Write a note");
    assert!(project.exists("mine.txt"));

    let project = with_plugin("");
    project.start("feature", &["--in-place", "--agent", "scripted"]).assert_code(3);
    project.say("/baton:approve").assert_says("/baton:resume");
    project.say("/baton:resume");
    project.say("/baton:approve");
    project.assert_approved();
    assert_eq!(project.calls_to("develop")[0].host, Host::Claude);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn after_a_kill_and_after_compaction_the_pm_is_told_where_the_run_stands() {
    let project = with_plugin("");
    project.play(Script::new().on("plan", [hang()]).on("plan", []));
    let mut host =
        project.begin_in(SESSION, "/baton:run --name demo --workflow feature Add a cooldown");
    project.wait_for_call("plan");
    wait_until("the transcript", || project.transcript(SESSION).is_some());
    host.kill().and_then(|()| host.wait()).unwrap();

    project.say("Where were we?").assert_code(0);
    assert_eq!(project.waiting(), "approval", "{}", project.told_the_pm());
    assert_eq!(project.calls_to("plan")[1].step["attempt"], 1);

    project.say("/compact").assert_code(0);
    let before = project.pm_requests().len();
    project.say("And now?");
    let first = &project.pm_requests()[before];
    assert_eq!(first.count("Where were we?"), 0);
    assert!(first.count("You are the PM of a run") > 0 && first.count("the user must decide") > 0);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_headless_step_meets_neither_the_hooks_nor_the_tools() {
    let project = with_plugin("");
    project.start("quick", &["--in-place"]).assert_code(0);
    assert!(project.requests().iter().all(|request| !request.offers(NEXT)));
}
