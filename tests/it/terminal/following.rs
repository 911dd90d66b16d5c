//! `watch` and `log --follow`.

use std::io::{BufRead, BufReader};

use crate::rig::*;

/// A detached `feature` run, held in its first step.
fn held() -> (Scratch, Gate) {
    let (project, gate) = (project(), Gate::new());
    project.play(Script::new().on("refine", [until(&gate)]));
    project.start("feature", &["--detach"]).assert_code(0);
    project.wait_for_call("refine");
    (project, gate)
}

#[test]
fn followers_see_each_event_once_and_watch_exits_as_the_driver_does() {
    let (project, gate) = held();
    let mut log = project.spawn(&["log", "--follow", "--json"]);
    let mut events = BufReader::new(log.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = events.next();
    let watch = project.spawn(&["watch"]);
    gate.open();

    let followed: Vec<String> = first.into_iter().chain(events).collect();
    finished(log).assert_code(0);
    assert_eq!(followed, project.baton(&["log", "--json"]).stdout.lines().collect::<Vec<_>>());
    let watched = finished(watch);
    watched.assert_code(3).assert_says("TC-001").assert_says("baton approve demo");
    assert_eq!(watched.stderr.matches("plan (planner) done").count(), 1);

    project.baton(&["approve", "--detach"]).assert_code(0);
    let watched = project.baton(&["watch", "--json"]);
    let last = watched.assert_code(0).stdout.lines().last().unwrap();
    assert_eq!(serde_json::from_str::<Value>(last).unwrap()["outcome"], "approved");
}

#[test]
fn ctrl_c_leaves_the_run_going() {
    let (project, gate) = held();
    let mut watch = project.spawn(&["watch"]);
    let mut progress = BufReader::new(watch.stderr.take().unwrap()).lines();
    progress.next();
    signal(&project, &watch, "INT");
    assert!(progress.any(|line| line.unwrap().contains("The run goes on")));
    finished(watch).assert_code(130);
    assert_eq!(project.status()["state"], "running");
    gate.open();
    project.baton(&["watch"]).assert_code(3);
}
