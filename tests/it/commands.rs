//! The user's commands reach a run whoever drives it, and a refused one leaves no trace.

use std::process::Child;

use crate::rig::*;

const RUN: &str = ".git/baton/runs/demo";
const JOURNAL: &str = ".git/baton/runs/demo/journal.jsonl";

/// A `quick` run that is driven from outside, with its first step handed out.
fn started_outside(project: &Scratch) {
    project.baton(&["start", "Add a cooldown", "--name", "demo", "-w", "quick"]).assert_code(0);
    project.baton(&["next"]).assert_code(0);
}

/// A headless run whose developer never ends.
fn at_work(project: &Scratch) -> Child {
    project.play(Script::new().on("develop", [hang()]));
    let driver = project.spawn_run("quick", &[]);
    project.wait_for_call("develop");
    driver
}

#[test]
fn ctrl_c_and_abort_stop_the_checks_under_submit_and_next() {
    let project = project();
    project.write("check.sh", "touch checking; sleep 600\n");
    started_outside(&project);
    let workdir = project.workdir();
    project.write(workdir.join("src/new.txt"), "new\n");
    project.write("report.json", r#"{"summary": "Done."}"#);
    let submit = project.spawn(&["submit", "--step", "1", "--report", "report.json"]);
    wait_until("the check", || workdir.join("checking").exists());
    signal(&project, &submit, "INT");
    finished(submit).assert_code(130);

    // What a check leaves behind is removed when it ends.
    assert!(!workdir.join("checking").exists());
    let next = project.spawn(&["next"]);
    wait_until("the check again", || workdir.join("checking").exists());
    project.baton(&["abort"]).assert_code(0);
    finished(next).assert_code(1).assert_says("aborted");
    assert_eq!(project.status()["state"], "aborted");
}

#[test]
fn next_leaves_a_pause_alone_until_told_to_resume() {
    let project = project();
    project.baton(&["start", "Add a cooldown", "--name", "demo", "-w", "quick"]).assert_code(0);
    project.baton(&["pause"]).assert_code(0);
    let paused = project.baton(&["next", "--json"]);
    assert_eq!(paused.assert_code(3).json()["steps"], json!([]));
    assert_eq!(project.status()["paused"], true);
    let resumed = project.baton(&["next", "--resume", "--json"]);
    assert_eq!(resumed.assert_code(0).json()["steps"][0]["stage"], "develop");
}

#[test]
fn a_refused_command_records_nothing() {
    let project = project();
    let blocked = json!({ "blocked": { "kind": "scope", "paths": ["CLAUDE.md"] } });
    project.play(Script::new().on("develop", [finish_with(blocked)]));
    project.start("quick", &[]).assert_code(3);
    project.write("shot.png", "a picture");
    let before = project.read(JOURNAL);
    for refused in [
        &["answer", "abort", "--allow", "CLAUDE.md"][..],
        &["answer", "retry", "--allow", "CLAUDE.md", "--allow", ".baton/config.toml"],
        &["answer", "retry", "--allow", "CLAUDE.md", "--attach", "missing.png"],
        &["reject", "-m", "No", "--attach", "shot.png"],
        &["revise", "-m", "More", "--attach", "shot.png"],
        &["tell", "--replan", "-m", "Again", "--attach", "shot.png"],
        &["tell"],
        &["resume", "--agent", "codex"],
        &["submit", "--step", "1", "--report", "check.sh"],
        &["apply"],
    ] {
        project.baton(refused).assert_code(2);
        assert_eq!(project.read(JOURNAL), before, "{refused:?}");
        assert!(!project.exists(format!("{RUN}/attachments")), "{refused:?}");
    }
}

#[test]
fn a_run_is_aborted_whatever_is_wrong_with_its_record_and_its_work_stays() {
    for damage in [
        "echo >> journal.jsonl",
        ": > journal.jsonl",
        "rm journal.jsonl",
        "sed s/Scripted/Edited/ journal.jsonl > new; mv new journal.jsonl",
        "head -n 3 journal.jsonl > new; mv new journal.jsonl",
        "rm setup-*.json",
    ] {
        let project = project();
        project.start("feature", &[]).assert_code(3);
        let head = project.git(&["rev-parse", "refs/baton/runs/demo/head"]);
        project.run("sh", &["-c", &format!("cd {RUN} && {damage}")]).assert_code(0);
        let journal = std::fs::read(project.path(JOURNAL)).ok();

        project.baton(&["abort"]).assert_code(0);
        let status = project.status();
        assert!(status["state"] == "aborted" && status["error"].is_string(), "{damage}: {status}");
        assert_eq!(project.git(&["rev-parse", "refs/baton/runs/demo/head"]), head, "{damage}");
        assert_eq!(std::fs::read(project.path(JOURNAL)).ok(), journal, "{damage}");
        project.baton(&["path"]).assert_code(0);
        project.baton(&["list"]).assert_code(0).assert_says("aborted");
        project.baton(&["verify", "demo"]).assert_code(1);
        assert_ne!(project.baton(&["resume", "demo"]).code, Some(0), "{damage}");
    }
}

#[test]
fn a_suspended_driver_is_named_and_abort_wakes_it() {
    let project = project();
    let driver = at_work(&project);
    signal(&project, &driver, "STOP");
    let waiting = format!("waiting for process {}", driver.id());
    project.baton(&["abort"]).assert_code(0).assert_says(&waiting);
    finished(driver).assert_code(1);
    assert_eq!(project.status()["state"], "aborted");
}

#[test]
fn an_unreadable_message_blocks_no_later_one() {
    let project = project();
    let driver = at_work(&project);
    project.write(format!("{RUN}/inbox/0-0.order"), "{");
    project.baton(&["abort"]).assert_code(0);
    finished(driver).assert_code(1);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_killed_attempt_keeps_its_conversation_and_its_usage() {
    let project = project_on(Host::Claude, "");
    let develop = [shell("touch src/up; sleep 600")];
    project.play(Script::new().on("develop", develop).on("develop", [write("src/a.txt", "a")]));
    let mut driver = project.spawn_run("quick", &[]);
    let workdir = project.wait_for_call("develop").workdir().to_owned();
    wait_until("the shell", || workdir.join("src/up").exists());
    driver.kill().and_then(|()| driver.wait()).unwrap();

    project.baton(&["resume"]).assert_code(0);
    assert!(project.calls_to("develop")[1].continued);
    assert_eq!(project.status()["agent_calls"], 2);
    let lines = project.read(JOURNAL);
    let killed = lines.lines().find(|line| line.contains("step_suspended")).unwrap();
    let killed: Value = serde_json::from_str(killed).unwrap();
    assert!(killed["event"]["attempt"]["usage"]["input_tokens"].as_u64().unwrap() > 0);
}

#[test]
fn a_run_whose_commits_are_gone_is_aborted() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    let head = project.git(&["rev-parse", "refs/baton/runs/demo/head"]);
    project.run("sh", &["-c", "rm -r .git/refs/baton && git prune --expire now"]).assert_code(0);
    assert_ne!(project.run("git", &["cat-file", "-e", &head]).code, Some(0));
    project.baton(&["abort"]).assert_code(0);
    assert_eq!(project.status()["state"], "aborted");
}

#[test]
fn work_whose_lines_are_lost_is_kept_before_the_head_moves_back() {
    let project = project();
    project.play(Script::new().on("review", [hang()]));
    let mut driver = project.spawn_run("feature", &["--yes"]);
    project.wait_for_call("review");
    let head = || project.git(&["rev-parse", "refs/baton/runs/demo/head"]);
    wait_until("the ref", || {
        project.git(&["log", "-1", "--format=%s", &head()]).contains("develop")
    });
    driver.kill().and_then(|()| driver.wait()).unwrap();
    let (work, journal) = (head(), project.read(JOURNAL));
    project.write(JOURNAL, journal.split_inclusive('\n').take(2).collect::<String>());

    project.baton(&["abort"]).assert_code(0).assert_says("has lost its last lines");
    let kept =
        project.git(&["for-each-ref", "--format=%(objectname)", "refs/baton/runs/demo/kept"]);
    assert!(head() != work && kept.contains(&work), "{kept}");
}

#[test]
fn a_finished_run_is_whole_again_once_its_journal_is_restored() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    let journal = project.read(JOURNAL);
    project.write(JOURNAL, journal.replace('\n', "\r\n"));
    project.baton(&["abort"]).assert_code(0).assert_says("CRLF");
    project.write(JOURNAL, journal);
    project.baton(&["apply"]).assert_code(0);
    project.baton(&["verify", "demo"]).assert_code(0);
    assert!(!project.exists(format!("{RUN}/aborted.json")));
}

#[test]
fn a_live_run_whose_journal_was_edited_is_aborted() {
    let project = project();
    let driver = at_work(&project);
    project.write(JOURNAL, project.read(JOURNAL).replace("cooldown", "warmdown"));
    project.baton(&["abort"]).assert_code(0).assert_says("aborted");
    finished(driver).assert_code(1);
}

#[test]
fn the_earlier_result_is_applied_after_a_damaged_revision_is_aborted_and_restored() {
    let project = project();
    let blocked = finish_with(json!({ "blocked": { "kind": "other" } }));
    project.play(Script::new().on("develop", [write("a.txt", "a")]).on("develop", [blocked]));
    project.start("quick", &[]).assert_code(0);
    project.baton(&["revise", "-m", "More"]).assert_code(3);
    let journal = project.read(JOURNAL);
    project.write(JOURNAL, journal.clone() + "\n");
    project.baton(&["abort"]).assert_code(0);
    project.write(JOURNAL, journal);
    project.baton(&["apply"]).assert_code(0);
    assert_eq!(project.read("a.txt"), "a");
    let status = project.status();
    assert!(status["state"] == "aborted" && status["error"].is_null(), "{status}");
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn a_journal_that_went_on_after_the_ending_it_shows_is_aborted() {
    let project = project();
    project.start("quick", &[]).assert_code(0);
    let before_the_revision = project.read(JOURNAL);
    project.baton(&["revise", "-m", "More"]).assert_code(0);
    project.write(JOURNAL, before_the_revision);
    project.baton(&["apply"]).assert_code(1).assert_says("baton abort");
    project.baton(&["abort"]).assert_code(0).assert_says("refs/baton/runs/demo/head");
    assert_eq!(project.status()["state"], "aborted");
}
