//! Changing one's mind, without a new run.

use crate::rig::*;

fn wait_for_state(project: &Scratch, state: &str) {
    wait_until(state, || project.status()["state"] == state);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn one_story_with_claude_code_from_a_detached_start_to_a_second_apply() {
    let project = project_on(Host::Claude, "");
    let screenshot = project.home().join("screen shot.txt");
    project.write(&screenshot, "a red button");
    let gate = Gate::new();
    let opens_attachment = plan(|call| vec![read(call.step["attachments"][0].as_str().unwrap())]);
    project.play(
        Script::new()
            .on("develop", [opens_attachment, shell("echo theirs > src/app.txt"), until(&gate)])
            .on("develop", [shell("cat src/app.txt; printf 'mine\\ntheirs\\n' > src/app.txt")])
            .on("develop", [write("src/blue.css", "a { color: blue }\n")]),
    );
    project
        .start("feature", &["--yes", "--detach", "--attach", screenshot.to_str().unwrap()])
        .assert_code(0);
    project.wait_for_call("develop");
    project.baton(&["tell", "-m", "Mind the dark theme"]).assert_code(0);
    project.write("src/app.txt", "mine\n");
    project.commit("Change the app meanwhile");
    gate.open();
    wait_for_state(&project, "done");
    wait_until("the driver to leave", || project.baton(&["try", "--", "true"]).code == Some(0));
    assert!(project.calls_to("develop")[0].results[0].contains("a red button"));
    assert!(project.calls_to("review")[0].brief.contains("Mind the dark theme"));
    project
        .baton(&["try", "--", "sh", "-c", "cat src/app.txt; exit 7"])
        .assert_code(7)
        .assert_says("theirs");

    project.baton(&["apply"]).assert_code(1).assert_says("baton sync demo");
    project.baton(&["sync"]).assert_code(0);
    assert!(project.calls_to("develop")[1].results[0].contains("<<<<<<<"));
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("src/app.txt"), "mine\ntheirs\n");

    project.write("src/app.txt", "edited after the apply\n");
    project.baton(&["revise", "-m", "Make it blue"]).assert_code(0);
    let review = project.calls_to("review").pop().unwrap().brief;
    assert!(review.contains("+a { color: blue }"), "{review}");
    assert_eq!(project.calls_to("qa")[1].step["cases"][0]["summary"], "Make it blue");
    project.baton(&["apply"]).assert_code(0).assert_says("src/blue.css");
    assert_eq!(project.read("src/app.txt"), "edited after the apply\n");
    assert_eq!(
        project.stages().join(" "),
        "refine plan develop review qa develop develop review qa"
    );
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn tell_now_restarts_the_step_and_replan_voids_the_approval() {
    let project = project();
    project.play(Script::new().on("develop", [write("draft.txt", "half"), hang()]));
    project.start("feature", &[]).assert_code(3);
    let run = project.spawn(&["approve"]);
    let draft = project.wait_for_call("develop").workdir().join("draft.txt");
    wait_until("the draft", || draft.exists());
    project.baton(&["tell", "--now", "-m", "Use a queue"]).assert_code(0);
    wait_until("the restart", || project.calls_to("develop").len() == 2);
    let again = project.calls_to("develop").pop().unwrap();
    assert!(again.brief.contains("Use a queue") && again.step["attempt"] == 1 && draft.exists());

    project.baton(&["tell", "--replan", "-m", "No, a timer"]).assert_code(0);
    finished(run).assert_code(3);
    assert!(
        project.waiting() == "approval"
            && project.calls_to("plan")[1].brief.contains("No, a timer")
    );
    let kept = project.git(&["for-each-ref", "--format=%(refname)", "refs/baton/runs/demo/kept"]);
    assert!(!draft.exists() && project.git(&["show", &format!("{kept}:draft.txt")]) == "half");
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn pause_stops_after_the_active_step_and_edits_by_hand_are_checked_not_reverted() {
    let project = project();
    let gate = Gate::new();
    project.play(
        Script::new()
            .on("develop", [write("a", "a"), until(&gate)])
            .on("develop", [shell("sed -i s/BUG/fine/ src/app.txt")]),
    );
    let run = project.spawn_run("feature", &["--yes"]);
    project.wait_for_call("develop");
    project.baton(&["pause"]).assert_code(0);
    gate.open();
    finished(run).assert_code(3).assert_says("baton resume demo");
    assert_eq!(project.status()["steps"][2]["result"], "accepted");

    project.write(project.workdir().join("src/app.txt"), "my BUG\n");
    project.baton(&["resume"]).assert_code(0);
    assert!(
        project.calls_to("develop")[1].brief.contains("my BUG")
            && project.diff().contains("+my fine")
    );
    project.baton(&["log", "--json"]).assert_says("user_edited");
}

#[test]
fn abort_from_a_second_terminal_ends_a_live_run() {
    let project = project();
    project.play(Script::new().on("develop", [hang()]));
    let run = project.spawn_run("quick", &[]);
    project.wait_for_call("develop");
    project.baton(&["tell", "--replan", "-m", "x"]).assert_code(2).assert_says("no planning stage");
    project.baton(&["abort"]).assert_code(0).assert_says("aborted");
    finished(run).assert_code(1);
}

#[test]
fn a_sync_that_leaves_conflict_markers_is_refused() {
    let project = project();
    project.play(
        Script::new()
            .on("develop", [write("src/app.txt", "theirs\n")])
            .on("develop", [write("other.txt", "x")])
            .on("develop", [write("src/app.txt", "both\n")]),
    );
    project.start("quick", &[]).assert_code(0);
    project.write("src/app.txt", "mine\n");
    project.baton(&["sync"]).assert_code(0);
    assert!(project.calls()[2].brief.contains("`src/app.txt` has conflict markers"));
}

#[test]
fn the_user_is_notified_when_a_run_waits_and_when_it_ends() {
    let project = project_on(
        Host::Command,
        "notify = 'echo \"$BATON_RUN $BATON_STATE $(cat | wc -l)\" >> ~/told'",
    );
    let desktop = project.home().join("notifier");
    project.write(&desktop, "#!/bin/sh\necho \"$@\" >> ~/desktop\n");
    project.run("chmod", &["+x", desktop.to_str().unwrap()]);
    project.link(baton_agents::notification("", "")[0], &desktop);
    project.start("feature", &[]).assert_code(3);
    project.baton(&["resume"]).assert_code(3);
    project.baton(&["approve"]).assert_code(0);
    assert_eq!(project.read(project.home().join("told")), "demo waiting 0\ndemo done 0\n");
    assert_eq!(project.read(project.home().join("desktop")).matches("baton: demo").count(), 2);
}

#[test]
fn the_json_stream_has_a_line_for_each_event_and_ends_with_the_status() {
    let project = project();
    let ran = project.start("quick", &["--json"]);
    let lines: Vec<Value> =
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (status, events) = lines.split_last().unwrap();
    let types: Vec<&str> =
        events.iter().map(|line| line["event"]["type"].as_str().unwrap()).collect();
    assert_eq!(types, ["step_started", "step_accepted", "checked", "finished"]);
    assert_eq!(status["outcome"], "approved");
}
