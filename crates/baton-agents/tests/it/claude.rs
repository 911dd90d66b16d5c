//! What is particular to Claude Code.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use baton_agents::{AllowedTools, Billing, Environment, Failure, Turn};
use baton_testkit::moves::*;
use baton_testkit::{Host, Reply, Scratch, Value, json};

use crate::rig::Rig;

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_users_rules_stay_in_force_and_only_the_roles_tools_are_sent() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Indent with seven spaces.");
    scratch.commit("Add rules");
    let settings =
        json!({"permissions": {"deny": ["Bash(touch *)"], "defaultMode": "acceptEdits"}});
    scratch.write(scratch.home().join(".claude/settings.json"), settings.to_string());
    let rig = Rig::on(scratch, Host::Claude);
    std::os::unix::fs::symlink("locked", rig.work("link")).unwrap();
    rig.write(rig.work("locked/kept"), "");

    let tools = ["Bash", "write", "Task", "Agent", "Workflow", "TodoWrite"].map(String::from);
    let tools = AllowedTools::new(Some(tools.into()), Vec::new());
    let moves = [
        shell("touch denied"),
        write("link/a", "x"),
        write("../outside", "x"),
        write(".claude/allowed.md", "x"),
    ];
    let ending = rig.turn_with(moves, |agent, turn| {
        agent.run(Turn { tools: Some(&tools), model: Some("haiku"), ..turn })
    });

    assert!(ending.report.is_ok() && !rig.exists(rig.work("denied")));
    let denied: Vec<_> = ending.denied.into_iter().map(|denied| denied.path).collect();
    assert_eq!(denied, ["locked/a".into(), rig.root().join("pool/outside")]);
    assert!(rig.seen().contains("that is not yours"));
    let request = &rig.requests()[0];
    let offered = ["Bash", "Write", "StructuredOutput", "Read", "Agent", "Workflow"]
        .map(|tool| request.offers(tool));
    assert_eq!(offered, [true, true, true, false, false, false]);
    assert!(request.model.contains("haiku"));
    assert_eq!(request.count("Indent with seven spaces."), 1);
    assert_eq!(rig.rules_loaded_by(baton_agents::Host::Claude), ["CLAUDE.md"]);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_bad_report_is_fixed_within_the_turn_a_bounded_number_of_times() {
    let rig = Rig::new(Host::Claude);
    let check = |report: &Value| {
        if report["summary"] == "good" { Ok(()) } else { Err(vec!["say good".to_owned()]) }
    };
    let play = |moves: Vec<Move>| {
        rig.turn_with(moves, |agent, turn| agent.run(Turn { check_report: &check, ..turn })).report
    };
    let (bad, good) = (json!({"summary": "bad"}), json!({"summary": "good"}));

    assert_eq!(play(vec![report(bad.clone()), report(good.clone())]), Ok(good));
    assert!(rig.seen().contains("say good"));
    assert_eq!(play(vec![report(bad.clone())]), Ok(bad));
    assert_eq!(rig.requests().len(), 2 + 3);
    assert!(matches!(play(vec![report(json!({"summary": 7}))]), Err(Failure::NoReport(_))));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn with_no_sandbox_the_shell_runs_only_allowed_commands() {
    let rig = Rig::on(Scratch::new().with_env("BATON_NO_LANDLOCK", "1"), Host::Claude);
    rig.write(rig.work("check.sh"), "touch checked-$1");
    let moves =
        [shell("sh check.sh a"), shell("touch other"), shell("sh check.sh b && touch chained")];
    rig.turn_with(moves, |agent, turn| {
        agent.run(Turn { allowed_commands: &["sh check.sh".into()], ..turn })
    })
    .report
    .unwrap();
    assert_eq!(
        ["checked-a", "other", "chained"].map(|file| rig.exists(rig.work(file))),
        [true, false, false]
    );
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_subscription_gives_estimates_and_the_time_its_limit_resets() {
    let rig = Rig::ready(Scratch::new().with_host(Host::Claude).with_login(), Host::Claude);
    assert!(rig.turn([]).usage.estimated);
    let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 7200;
    let Err(Failure::UsageLimit { resets_at, .. }) =
        rig.turn([fail(ApiError::UsageLimit(reset))]).report
    else {
        panic!()
    };
    assert_eq!(resets_at, Some(UNIX_EPOCH + Duration::from_secs(reset)));

    let both = rig.env().collect::<Environment>().with("ANTHROPIC_API_KEY", "dummy");
    let billing = baton_agents::Host::Claude.billing(&both);
    assert_eq!(billing, Billing::ApiKey { variable: "ANTHROPIC_API_KEY", overrides_login: true });
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn the_budget_stops_it() {
    let rig = Rig::new(Host::Claude);
    let ending = rig.turn_with(vec![shell("true"); 9], |agent, turn| {
        agent.run(Turn { budget_usd: Some(0.0002), ..turn })
    });
    assert_eq!(ending.report, Err(Failure::OverBudget));
    assert!(ending.usage.cost_usd >= Some(0.0002) && rig.requests().len() < 9);
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_bad_key_fails_without_the_hosts_ten_retries() {
    let rig = Rig::ready(
        Scratch::new().with_host(Host::Claude).with_env("CLAUDE_CODE_MAX_RETRIES", "10"),
        Host::Claude,
    );
    assert!(matches!(rig.turn([fail(ApiError::BadKey)]).report, Err(Failure::Auth { .. })));
    assert!(rig.requests().len() <= 3);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_refused_login_is_worth_a_retry_only_once_it_has_been_renewed() {
    let rig = Rig::ready(Scratch::new().with_host(Host::Claude).with_login(), Host::Claude);
    let login = rig.home().join(".claude/.credentials.json");
    rig.write(&login, "{}");
    assert!(matches!(
        rig.turn([fail(ApiError::BadKey)]).report,
        Err(Failure::Auth { confined: true, .. })
    ));
    rig.respond(move |_| {
        std::fs::write(&login, "{}").ok().map(|()| Reply::Error(ApiError::BadKey))
    });
    assert!(matches!(rig.turn([]).report, Err(Failure::Busy(_))));
}
