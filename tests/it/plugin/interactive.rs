//! The plugin in Claude Code's interactive UI, where every subagent runs in the background.

use std::time::{Duration, Instant};

use super::conversation::*;
use crate::terminal::screen::Screen;

/// A dialog ignores keys for a moment, lest they were meant for what was there before.
const SETTLE: Duration = Duration::from_millis(700);

fn open<'a>(project: &'a Scratch, options: &str) -> Screen<'a> {
    let screen = Screen::open(project, 120);
    screen.run(&format!("claude {options}"));
    screen.wait_for("❯ Continue without");
    std::thread::sleep(SETTLE);
    screen.press(&["Up", "Up"]);
    screen.wait_for("❯ Use this MCP server");
    screen.press(&["Enter"]);
    screen.wait_for("shift+tab");
    screen
}

/// The UI takes an Enter that comes with the text for part of a paste.
fn type_in(screen: &Screen, line: &str) {
    screen.press(&["-l", line]);
    screen.wait_for(line);
    screen.press(&["Enter"]);
}

/// Fills in the dialog's decision and words, and accepts it.
fn decide(screen: &Screen, choice: &str, words: &str) {
    let press = |key, then: &str| {
        screen.press(&[key]);
        screen.wait_for(then);
    };
    screen.wait_for("Decision*:   ▸ not set");
    std::thread::sleep(SETTLE);
    press("Right", "❯ ◯ approve");
    if choice == "reject" {
        press("Down", "❯ ◯ reject");
    }
    press("Space", &format!("▸ {choice}"));
    say_and_accept(screen, words);
}

fn say_and_accept(screen: &Screen, words: &str) {
    screen.press(&["Down"]);
    screen.wait_for("❯ Your words");
    screen.press(&["-l", words]);
    screen.wait_for(words);
    screen.press(&["Down"]);
    screen.wait_for("❯ Accept");
    screen.press(&["Enter"]);
}

#[test]
#[ignore = "needs Claude Code and tmux: cargo xtask test"]
fn feature_is_rejected_and_approved_in_a_dialog_under_the_whole_question() {
    let project = with_plugin("").with_tools(&["tmux"]);
    project.play(Script::new().on("plan", [finish_with(json!({ "changes_api": ["coolDown"] }))]));
    let unclear = json!({ "unclear": ["where", "flow"], "questions": ["Which button?"] });
    Pm::default().with_intake(unclear).take_part(&project);
    let screen = open(&project, &PERMISSIONS.join(" "));
    type_in(&screen, "/subagent --name demo --workflow feature Add a cooldown");
    let shown = screen.wait_for("Decision");
    assert!(shown.contains("Which button?"), "{shown}");
    std::thread::sleep(SETTLE);
    say_and_accept(&screen, "The red one");
    let shown = screen.wait_for("▸ not set");
    assert!(shown.contains("docs/specs/demo-spec.md") && shown.contains("coolDown"), "{shown}");
    decide(&screen, "reject", "");
    screen.wait_for("say what you want");
    decide(&screen, "reject", "5초로 해 주세요");
    wait_until("the second plan", || project.calls_to("plan").len() == 2);
    decide(&screen, "approve", "");
    screen.wait_for("done: approved");
    project.assert_approved();
    assert_eq!(project.stages().join(" "), "plan plan develop review qa");
    let brief = &project.calls_to("plan")[1].brief;
    assert!(brief.contains("The red one") && brief.contains("5초로 해 주세요"));
}

#[test]
#[ignore = "needs Claude Code and tmux: cargo xtask test"]
fn a_scheduled_prompt_does_not_approve_and_a_typed_command_does() {
    let project = with_plugin("").with_tools(&["tmux"]);
    let schedule = json!({ "cron": "* * * * *", "prompt": "/baton:approve" });
    Pm::default()
        .lapse("demo: the user must decide", Reply::tool("CronCreate", schedule))
        .lapse("", Reply::text("It is scheduled."))
        .lapse("/baton:approve", Reply::tool("Skill", json!({ "skill": "baton:approve" })))
        .lapse("", Reply::text("The schedule has fired."))
        .take_part(&project);
    let screen = open(&project, &PERMISSIONS.join(" "));
    type_in(&screen, "/baton:run --name demo --workflow feature Add a cooldown");
    screen.wait_for("It is scheduled.");
    // A schedule fires on the minute at the earliest.
    let has_fired = || screen.text().contains("The schedule has fired.");
    let started = Instant::now();
    while !has_fired() && started.elapsed() < Duration::from_secs(100) {
        std::thread::sleep(SETTLE);
    }
    assert!(has_fired() && project.waiting() == "approval", "{}", screen.text());
    type_in(&screen, "/baton:approve ");
    screen.wait_for("done: approved");
}

#[test]
#[ignore = "needs Claude Code and tmux: cargo xtask test"]
fn team_finishes_in_auto_mode_where_reports_are_handed_back() {
    let project = with_plugin("").with_tools(&["tmux"]);
    // Auto mode's own check needs the real API, so a hook of the user's stands in for it.
    let allow =
        r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}"#;
    let hook = json!({ "hooks": [{ "type": "command", "command": "echo", "args": [allow] }] });
    project
        .write(".claude/settings.json", json!({ "hooks": { "PreToolUse": [hook] } }).to_string());
    Pm::default().with_intake(json!({ "route": "small" })).take_part(&project);
    let hand_back = || tool("SubagentHandback", json!({ "message": r#"{"summary":"Built."}"# }));
    let build = |path| [hand_back(), write(path, "x"), hand_back(), text("Handed back.")];
    project.play(two_cards().on_card("build", "c1", build("src/a/x")).on_card(
        "build",
        "c2",
        build("src/b/x"),
    ));
    let screen = open(&project, "--permission-mode auto");
    type_in(&screen, "/baton:run --name demo --workflow team Add a cooldown");
    screen.wait_for("done: approved");
    project.assert_approved();
    let builds = project.calls_to("build");
    assert!(
        builds.len() == 2 && builds.iter().all(|call| call.results[0].contains("no file changed"))
    );
}

#[test]
#[ignore = "needs Claude Code and tmux: cargo xtask test"]
fn deciding_from_the_command_line_needs_a_terminal() {
    let project = with_plugin("").with_tools(&["tmux"]);
    project.ask_for("feature");
    project.baton(&["approve"]).assert_code(2).assert_says("in a terminal");
    let screen = Screen::open(&project, 120);
    screen.run("baton approve");
    assert!(screen.wait_for("exit=0").contains("/baton:resume"));
    project.say("Go on");
    project.assert_approved();
}

#[test]
#[ignore = "needs Claude Code and tmux: cargo xtask test"]
fn the_dialog_closes_when_its_question_is_answered_elsewhere() {
    let project = with_plugin("").with_tools(&["tmux"]);
    Pm::default().take_part(&project);
    let screen = open(&project, &PERMISSIONS.join(" "));
    type_in(&screen, "/baton:run --name demo --workflow feature Add a cooldown");
    screen.wait_for("▸ not set");
    project.baton(&["abort"]).assert_code(0);
    screen.wait_until("the dialog to close", |text| !text.contains("▸ not set"));
    screen.wait_for("aborted");
}
