//! The command protocol.

use std::time::Duration;

use baton_agents::{Agent, Environment, Failure, NotInstalled};
use baton_testkit::moves::*;
use baton_testkit::{Host, json};

use crate::rig::Rig;

#[test]
fn a_missing_stale_cut_huge_or_linked_report_is_no_report() {
    let rig = Rig::new(Host::Command);
    let first = rig.turn([spend(0.5), text("\u{feff}{\"summary\": \"a\"}\r\n")]);
    assert_eq!((first.report, first.usage.cost_usd), (Ok(json!({"summary": "a"})), Some(0.5)));
    let huge = json!({"summary": "x".repeat(2 << 20)});
    let link = shell("echo '{}' > real; ln -s \"$PWD/real\" ../../step/report.json");
    for moves in [
        vec![exit(0)],
        vec![text("")],
        vec![text("{\"summ")],
        vec![report(huge)],
        vec![link, exit(0)],
    ] {
        let ending = rig.turn(moves);
        assert!(matches!(ending.report, Err(Failure::NoReport(_))), "{:?}", ending.report);
        assert_eq!(ending.usage.cost_usd, None);
    }
}

#[test]
fn a_delivered_report_counts_though_the_agent_hangs() {
    let mut rig = Rig::new(Host::Command);
    rig.context.timeout = Some(Duration::from_secs(2));
    assert!(rig.turn([finish(), hang()]).report.is_ok());
    assert_eq!(rig.turn([flood(1), hang()]).report, Err(Failure::TimedOut));
}

#[test]
fn a_crash_shows_the_end_of_the_output_without_secrets() {
    let rig =
        Rig::on(baton_testkit::Scratch::new().with_env("MY_TOKEN", "very-secret"), Host::Command);
    let ending = rig.turn([shell("echo bad $MY_TOKEN >&2"), exit(9)]);
    assert_eq!(ending.report, Err(Failure::Crashed("it exited with code 9\nbad [secret]".into())));
    assert_eq!(rig.log(), "bad [secret]\n");
}

#[test]
fn a_missing_agent_is_named_with_the_fix() {
    let env = Environment::default();
    assert_eq!(Agent::detect(&env), Err(NotInstalled::Any));
    assert!(
        Agent::find("codex", &env)
            .unwrap_err()
            .to_string()
            .contains("npm install -g @openai/codex")
    );
    assert_eq!(Agent::find("claud", &env), Err(NotInstalled::Name("claud".into())));
    assert!(Agent::command(&[], &env).is_err() && Agent::acp(&["/no/such".into()], &env).is_err());
}
