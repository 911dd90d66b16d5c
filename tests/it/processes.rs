//! Agents that hang, flood, fail or overspend, and a baton that is interrupted.

use std::time::{Duration, SystemTime};

use crate::rig::*;

/// Leaves a process behind in a session of its own, and notes its id in the workspace.
#[cfg(target_os = "linux")]
const LEAVES_A_DAEMON: &str =
    "stray detach sh -c 'echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600' >/dev/null 2>&1 &";

#[cfg(target_os = "linux")]
#[test]
fn however_baton_ends_no_process_of_a_step_outlives_it_and_the_draft_is_kept() {
    for (name, code) in
        [("INT", Some(130)), ("TERM", Some(130)), ("HUP", Some(130)), ("KILL", None)]
    {
        let project = project();
        project.play(
            Script::new()
                .on("develop", [shell(LEAVES_A_DAEMON), hang()])
                .on("develop", [write("done.txt", "done")]),
        );
        let run = project.spawn_run("quick", &[]);
        let pid = project.wait_for_call("develop").workdir().join("pid");
        wait_until("the daemon", || pid.exists());
        assert_eq!(project.status()["state"], "running");
        project.baton(&["resume"]).assert_code(2).assert_says(&format!("process {}", run.id()));
        signal(&project, &run, name);
        let ended = finished(run);
        assert_eq!(
            (ended.code, ended.stdout.contains("baton resume demo")),
            (code, code.is_some())
        );
        wait_until("the daemon to end", || !baton_testkit::is_alive(&project.read(&pid)));
        assert_eq!(project.status()["state"], "interrupted");
        project.baton(&["resume"]).assert_code(0);
        assert!(project.diff().contains("b/pid") && project.calls()[1].step["attempt"] == 1);
    }
}

#[test]
fn the_users_edit_beside_an_interrupted_draft_stays_theirs() {
    let project = project();
    project.play(
        Script::new()
            .on("develop", [write("half.txt", "half\n"), hang()])
            .on("develop", [write("done.txt", "done")]),
    );
    let run = project.spawn_run("quick", &[]);
    let half = project.wait_for_call("develop").workdir().join("half.txt");
    wait_until("the draft", || half.exists());
    signal(&project, &run, "INT");
    finished(run).assert_code(130);
    project.write(project.workdir().join("CLAUDE.md"), "The user's own edit.\n");
    project.baton(&["resume"]).assert_code(0);
    assert_eq!(project.calls().len(), 2);
    assert!(project.diff().contains("+half") && project.diff().contains("+The user's own edit."));
}

#[test]
fn the_deadline_ends_silent_and_chattering_agents_and_a_delivered_report_counts() {
    let project = project_on(Host::Command, "limits.step_timeout = \"1s\"");
    let delivers = plan(|call| {
        let report = call.step["report"].as_str().unwrap();
        vec![
            write("a", "a"),
            shell(format!("echo '{{\"summary\":\"in time\"}}' > '{report}'")),
            hang(),
        ]
    });
    let chatters = shell("while :; do echo still here >&2; sleep 0.01; done");
    project.play(
        Script::new().on("develop", [hang()]).on("develop", [chatters]).on("develop", [delivers]),
    );
    project.start("quick", &[]).assert_code(0);
    assert!(project.calls()[2].brief.contains("ran out of time"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_of_output_leaves_baton_small() {
    let project = project();
    let gate = Gate::new();
    project.play(Script::new().on("develop", [flood(1024), write("a", "a"), until(&gate)]));
    let run = project.spawn_run("quick", &[]);
    let after_the_flood = project.wait_for_call("develop").workdir().join("a");
    wait_until("the flood to pass", || after_the_flood.exists());
    let status = project.read(format!("/proc/{}/status", run.id()));
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u32>().unwrap() < 50 << 10, "{peak}");
    gate.open();
    finished(run).assert_code(0);
    assert!(
        project.path(".git/baton/runs/demo/steps/1/agent.log").metadata().unwrap().len() < 10 << 20
    );
}

#[test]
fn five_rate_limits_in_a_row_use_no_attempt() {
    let project = project();
    let limited = (0..5).fold(Script::new(), |script, _| script.on("develop", [rate_limit()]));
    project.play(limited.on("develop", [write("done.txt", "done")]));
    project.start("quick", &[]).assert_code(0).assert_says("trying again in 80ms");
    assert_eq!(
        (&project.calls()[5].step["attempt"], &project.status()["agent_calls"]),
        (&json!(1), &json!(1))
    );
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_usage_limit_waits_for_its_reset_and_a_subscriptions_dollars_are_an_estimate() {
    let project = project_on(Host::Claude, "").with_login();
    let reset = SystemTime::now() + Duration::from_secs(4);
    let seconds = reset.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs();
    project.play(
        Script::new()
            .on("develop", [fail(ApiError::UsageLimit(seconds))])
            .on("develop", [write("done.txt", "done")]),
    );
    project.start("quick", &[]).assert_code(0).assert_says("waiting until").assert_says("estimate");
    assert!(SystemTime::now() + Duration::from_secs(1) >= reset);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_bad_key_no_credit_or_a_missing_model_stops_at_once_with_the_cause_and_resumes() {
    let project = project_on(Host::Claude, "");
    let failures = [ApiError::BadKey, ApiError::NoCredit];
    project.play(
        failures
            .into_iter()
            .fold(Script::new(), |script, error| script.on("develop", [fail(error)]))
            .on(
                "develop",
                [plan(|call| match call.model.as_str() {
                    "claude-nonesuch" => vec![fail(ApiError::UnknownModel)],
                    _ => vec![write("done.txt", "done")],
                })],
            ),
    );
    let started = project.start("quick", &["--model", "claude-nonesuch"]);
    started
        .assert_code(1)
        .assert_says("could not sign in")
        .assert_says("bills the API key in ANTHROPIC_API_KEY");
    project.baton(&["resume"]).assert_code(1).assert_says("no credit");
    project.baton(&["resume"]).assert_code(1).assert_says("--model default");
    project.baton(&["resume", "--model", "default"]).assert_code(0);
    let last = project.calls().pop().unwrap();
    assert!(last.step["attempt"] == 1 && last.model != "claude-nonesuch");
    assert_eq!(project.run("grep", &["-r", "dummy-anthropic-key", ".git/baton"]).stdout, "");
}

#[test]
fn the_summed_budget_stops_parallel_agents_and_keeps_their_work() {
    let project = project_on(Host::Command, "limits.budget_usd = 1");
    let cards = [
        card("a", "markup", &["a"], &[]),
        card("b", "markup", &["b"], &[]),
        card("c", "markup", &["c"], &[]),
    ];
    let script = with_cards(&cards).on_card("build", "a", [write("a", "a"), spend(0.6)]).on_card(
        "build",
        "b",
        [write("b", "b"), spend(0.6)],
    );
    project.play(script.on_card("build", "c", [hang()]));
    project.start("team", &[]).assert_code(3).assert_says("at most");
    assert_eq!((project.waiting(), &project.status()["cost_usd"]), ("budget".into(), &json!(1.2)));
    assert!(project.diff().contains("b/a") && project.diff().contains("b/b"));
    project.play(Script::new());
    project.baton(&["answer", "retry"]).assert_code(0);
}

#[test]
fn a_full_disk_is_a_clear_error_and_the_run_resumes() {
    let project = project();
    project.play(Script::new().on("develop", [write("a", "a"), says(&"long ".repeat(2_000))]));
    project.start("feature", &[]).assert_code(3);
    let blocks =
        project.path(project.status()["journal"].as_str().unwrap()).metadata().unwrap().len() / 512
            + 12;
    let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec baton approve");
    project.run("sh", &["-c", &limited]).assert_code(1).assert_says("cannot write the journal");
    project.baton(&["resume"]).assert_code(0);
    project.baton(&["verify"]).assert_code(0);
}

#[test]
fn twenty_runs_at_once_all_finish_and_verify() {
    let project = project();
    let runs: Vec<_> = (0..20)
        .map(|_| project.spawn(&["run", "Same request", "-w", "feature", "--yes"]))
        .collect();
    for run in runs {
        finished(run).assert_code(0);
    }
    let listed = project.baton(&["list", "--json"]).json();
    assert_eq!(listed["runs"].as_array().unwrap().len(), 20);
    for run in listed["runs"].as_array().unwrap() {
        project.baton(&["verify", run["run"].as_str().unwrap()]).assert_code(0);
    }
}
