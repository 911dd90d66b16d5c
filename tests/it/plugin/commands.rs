//! The user's commands inside a conversation.

use super::conversation::*;

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_user_answers_rejects_tells_and_revises_with_attachments() {
    let project = with_plugin("");
    let unclear = json!({ "unclear": ["where", "flow"], "questions": ["Which button?"] });
    Pm::default().with_intake(unclear).take_part(&project);
    project.write(project.home().join("화면 1.png"), "picture");
    project.ask_for("feature");
    project.assert_told("Which button?");
    project.say("/baton:answer abort is the button");
    project.say("/baton:reject").assert_says("say what you want");
    project.say("/baton:reject --attach \"~/화면 1.png\" Make it \"5 s\", $(not) 3");
    let plan = &project.calls_to("plan")[1];
    assert!(
        plan.brief.contains("abort is the button")
            && plan.brief.contains("Make it \"5 s\", $(not) 3")
    );
    assert_eq!(project.read(plan.step["attachments"][0].as_str().unwrap()), "picture");

    let requests = project.requests().len();
    project.say("/baton:tell Use no timers").assert_says("every later brief");
    project
        .say("/baton:status")
        .assert_says("plan (planner): accepted")
        .assert_says("/baton:approve");
    assert_eq!(project.requests().len(), requests);
    project.say("/baton:tell --replan Cover the menu too");
    assert!(project.calls_to("plan")[2].brief.contains("Cover the menu too"));
    project.say("/baton:approve");
    assert!(project.calls_to("develop")[0].brief.contains("Use no timers"));

    project.say("/baton:revise Make it blue");
    assert!(project.calls().iter().any(|call| call.brief.contains("Make it blue")));
    project.assert_approved();
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn pause_holds_the_run_and_abort_frees_the_conversation() {
    let project = with_plugin("");
    let stop = || Reply::text("Later.");
    Pm::default().lapse("", stop()).lapse("", stop()).take_part(&project);
    project.ask_for("feature");
    project.say("/baton:pause").assert_says("paused");
    project.say("Go on");
    assert!(project.calls().is_empty());
    project.say("/baton:resume");
    assert_eq!(project.waiting(), "approval");

    project.say("/baton:abort").assert_says("aborted");
    let write =
        Reply::tool("Write", json!({ "file_path": project.path("notes.txt"), "content": "x" }));
    Pm::default().lapse("", write).take_part(&project);
    project.say("Take a note");
    assert!(project.exists("notes.txt") && project.status()["state"] == "aborted");
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn telling_now_withdraws_the_step_from_its_subagent() {
    let (project, told) = (with_plugin(""), Gate::new());
    let late = [until(&told), write("src/old.txt", "x")];
    project.play(Script::new().on("develop", late).on("develop", [write("src/new.txt", "x")]));
    std::thread::scope(|threads| {
        threads.spawn(|| project.ask_for("quick"));
        project.wait_for_call("develop");
        project.baton(&["tell", "--now", "-m", "Call it new"]).assert_code(0);
        told.open();
    });
    project.assert_approved();
    assert!(project.calls()[0].results[0].contains("withdrawn") && !project.exists("src/old.txt"));
    assert!(project.calls()[1].brief.contains("Call it new"));
}
