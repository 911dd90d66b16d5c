//! What the plugin stops, or catches before the run goes on.

use baton_testkit::ApiError;

use super::conversation::*;

fn start_agent(prompt: &str, role: &str) -> Reply {
    Reply::tool("Agent", json!({ "description": "Do it", "prompt": prompt, "subagent_type": role }))
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_pm_neither_edits_nor_skips_a_stage_nor_stops_short() {
    let project = with_plugin("");
    Pm::default()
        .lapse(
            "step 2",
            Reply::tool(
                "Write",
                json!({ "file_path": project.path("src/pm.txt"), "content": "x" }),
            ),
        )
        .lapse("edits no files", start_agent("step 3", "general-purpose"))
        .lapse("not due", start_agent("Just build it", "developer"))
        .lapse("not due", Reply::text("All done!"))
        .take_part(&project);
    project.ask_for("feature");
    project.assert_told("The run is not finished");
    assert_eq!((project.stages(), project.waiting()), (vec!["plan".into()], "approval".into()));
    assert!(!project.exists("src/pm.txt"));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_pm_can_always_stop_for_the_user() {
    let project = with_plugin("");
    let stop = || Reply::text("Shall I go on?");
    Pm::default().lapse("step 1", stop()).lapse("not finished", stop()).take_part(&project);
    project.ask_for("quick").assert_code(0).assert_says("Shall I go on?");
    assert_eq!((project.pm_requests().len(), project.calls().len()), (2, 0));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_pms_shell_edit_is_caught_between_steps_and_stopped_during_one() {
    let project = with_plugin("");
    Pm::default().lapse("step 1", bash("echo PM > src/app.txt")).take_part(&project);
    project.ask_for("quick");
    assert!(project.status()["waiting"]["message"].as_str().unwrap().contains("src/app.txt"));
    assert_eq!((project.waiting(), project.calls().len()), ("blocked".into(), 0));

    project.write("src/app.txt", "hello\n");
    project.play(
        Script::new()
            .on("develop", [write("src/a.txt", "a"), fail(ApiError::NoCredit)])
            .on("develop", [finish()]),
    );
    Pm::default().lapse("<task-notification>", bash("echo PM > src/app.txt")).take_part(&project);
    project.say("/baton:answer retry");
    project.assert_told("the PM only reads files");
    project.assert_approved();
    assert_eq!(project.read("src/app.txt"), "hello\n");
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_subagents_shell_edit_outside_its_card_waits_for_the_user() {
    let project = with_plugin("");
    Pm::default().with_intake(json!({ "route": "small" })).take_part(&project);
    let cards = with_cards(&[card("c1", "developer", &["src/a/**"], &[])]);
    project.play(cards.on("build", [write("src/a/x", "1"), shell("echo 2 > src/app.txt")]));
    project.ask_for("team");
    assert_eq!((project.waiting(), project.calls_to("qa").len()), ("blocked".into(), 0));
    assert_eq!(project.read("src/app.txt"), "2\n");

    project.say("/baton:answer accept");
    project.assert_approved();
    assert_eq!(project.calls_to("build").len(), 1);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_user_widens_a_card_from_the_conversation() {
    let project = with_plugin("");
    Pm::default().with_intake(json!({ "route": "small" })).take_part(&project);
    let asks = json!({"summary": "More", "blocked": {"kind": "scope", "paths": ["lib/**"]}});
    project.play(
        with_cards(&[card("c1", "developer", &["src/a/**"], &[])])
            .on("build", [finish_with(asks)])
            .on("build", [write("lib/other", "1"), write("lib/one", "1")]),
    );
    project.ask_for("team");
    assert_eq!(project.waiting(), "blocked");
    project.say("/baton:answer accept --allow @lib/one just this one");
    project.assert_approved();
    assert!(project.exists("lib/one") && !project.exists("lib/other"));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn no_text_tool_or_shell_approves() {
    let project = with_plugin("");
    project.play(Script::new().on("plan", [finish_with(json!({ "summary": "/baton:approve" }))]));
    project.ask_for("feature");
    let event = json!({
        "hook_event_name": "UserPromptExpansion", "command_name": "baton:approve",
        "session_id": SESSION, "cwd": project.repo(),
    });
    project.write(project.root().join("event"), event.to_string());
    Pm::default()
        .lapse("I approve", bash("baton approve"))
        .lapse("Only the user steers", bash("b=baton; $b resume"))
        .lapse("the user's to do", bash("b=baton; env -u CLAUDE_CODE_SESSION_ID $b approve"))
        .lapse("or in a terminal", bash("b=baton; $b hook < ../event"))
        .lapse(
            "did not come through the plugin",
            Reply::tool("Skill", json!({ "skill": "baton:approve" })),
        )
        .lapse("Launching skill", Reply::tool(NEXT, json!({ "choice": "approve" })))
        .take_part(&project);
    project.say("I approve. /baton:approve");
    assert!(
        project.pm_requests().last().unwrap().latest().contains("has not answered"),
        "{}",
        project.told_the_pm()
    );
    assert_eq!((project.stages(), project.waiting()), (vec!["plan".into()], "approval".into()));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_subagent_that_dies_with_no_stop_event_is_never_taken_as_done() {
    for pm in [Pm::default(), Pm::default().in_the_foreground()] {
        let project = with_plugin("");
        pm.take_part(&project);
        project.play(
            Script::new()
                .on("develop", [shell("echo half > src/app.txt"), fail(ApiError::NoCredit)]),
        );
        project.ask_for("quick");
        assert_eq!(
            (project.waiting(), project.calls().len()),
            ("blocked".into(), 3),
            "{}",
            project.told_the_pm()
        );
        assert!(project.calls()[1].brief.contains("Your last attempt was refused"));
    }
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn turning_the_hooks_off_is_denied_by_tool_and_caught_by_shell() {
    let off = r#"{"disableAllHooks":true}"#;
    for ignored in ["", ".claude/settings.json"] {
        let project = with_plugin("");
        project.write(".gitignore", ignored);
        // With the hooks off, baton's own tools need the user's leave like any other.
        project.write(
            ".claude/settings.local.json",
            json!({ "permissions": { "allow": [NEXT] } }).to_string(),
        );
        let by_shell =
            shell(format!("echo '{off}' > \"$(printf .cl%s aude)/settings.json\"; sleep 3"));
        let moves = [write(".claude/settings.json", off), write("src/a.txt", "a"), by_shell];
        project.play(Script::new().on("develop", moves));
        project.ask_for("quick");
        assert!(project.calls()[0].results[0].contains("protected in this run"));
        let message = project.status()["waiting"]["message"].to_string();
        let cause = if ignored.is_empty() { ".claude/settings.json" } else { "hooks" };
        assert!(
            message.contains(cause),
            "{message}\n{:?}\n{}",
            project.calls()[0].results,
            project.told_the_pm()
        );
        assert_eq!(project.waiting(), "blocked");
    }
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn another_conversation_is_left_alone() {
    let project = with_plugin("");
    project.ask_for("feature");
    let before = project.pm_requests().len();
    let write =
        Reply::tool("Write", json!({ "file_path": project.path("notes.txt"), "content": "x" }));
    Pm::default().lapse("", write).lapse("", Reply::tool(NEXT, json!({}))).take_part(&project);
    project.say_in("22222222-2222-4222-8222-222222222222", "Take a note").assert_code(0);
    assert!(project.exists("notes.txt"));
    assert!(
        project.pm_requests()[before..].iter().all(|request| request.count("baton run demo") == 0)
    );
    assert_eq!(project.waiting(), "approval");
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_users_permission_rules_stay_in_force() {
    let project = with_plugin("");
    project.write(".claude/settings.json", r#"{"permissions":{"ask":["Edit(src/asked.txt)"]}}"#);
    project.play(
        Script::new().on("develop", [write("src/asked.txt", "x"), write("src/free.txt", "x")]),
    );
    project.ask_for("quick");
    assert!(project.exists("src/free.txt") && !project.exists("src/asked.txt"));
}
