//! What is particular to agents that speak ACP.

use baton_agents::{Agent, Failure, Turn};
use baton_testkit::moves::*;
use baton_testkit::{Host, Scratch, Value, json};

use crate::rig::Rig;

/// The user's own rules deny `touch denied`, which baton would allow.
fn keeps_deny_rules_and_restricts_the_shell(rig: &Rig, model: &str) {
    let attachment = rig.root().join("attached/note.txt");
    rig.write(&attachment, "An attached note");
    let (allowed, readable) = (["touch".to_owned()], [rig.root().join("attached")]);
    let check = |report: &Value| {
        if report["summary"] == "good" { Ok(()) } else { Err(vec!["say good".to_owned()]) }
    };
    let moves = [
        read(attachment.to_str().unwrap()),
        shell("touch allowed"),
        shell("touch denied"),
        shell("touch a && mkdir chained"),
        report(json!({"summary": "bad"})),
        report(json!({"summary": "good"})),
    ];
    let ending = rig.turn_with(moves, |agent, turn| {
        agent.run(Turn {
            allowed_commands: &allowed,
            readable: &readable,
            check_report: &check,
            model: Some(model),
            ..turn
        })
    });
    assert_eq!(ending.report, Ok(json!({"summary": "good"})));
    assert_eq!(
        ["allowed", "denied", "chained"].map(|file| rig.work(file).exists()),
        [true, false, false],
        "{}",
        rig.seen()
    );
    assert!(
        rig.seen().contains("An attached note") && rig.seen().contains("say good"),
        "{}",
        rig.seen()
    );
    assert!(model.ends_with(&rig.calls()[0].model));
}

#[test]
#[ignore = "needs opencode: cargo xtask test"]
fn opencode_keeps_deny_rules_and_restricts_the_shell() {
    let rig = Rig::on(Scratch::new().with_env("BATON_NO_LANDLOCK", "1"), Host::Opencode);
    rig.write(
        rig.work("opencode.jsonc"),
        "// Ours\n{\"permission\": {\"bash\": {\"touch denied\": \"deny\"}}}",
    );
    keeps_deny_rules_and_restricts_the_shell(&rig, "scripted/m2");
    assert!(!rig.log().contains("apiKey"));
}

#[test]
#[ignore = "needs Gemini CLI: cargo xtask test"]
fn gemini_keeps_deny_rules_and_restricts_the_shell() {
    let rig = Rig::on(Scratch::new().with_env("BATON_NO_LANDLOCK", "1"), Host::Gemini);
    let rule = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch denied'\ndecision = 'deny'\npriority = 5\n";
    rig.write(rig.home().join(".gemini/policies/mine.toml"), rule);
    keeps_deny_rules_and_restricts_the_shell(&rig, "gemini-2.5-flash-lite");
}

#[test]
#[ignore = "needs opencode: cargo xtask test"]
fn any_other_agent_runs_with_no_profile() {
    let mut rig = Rig::new(Host::Opencode);
    rig.context.confinement = None;
    let agent = Agent::acp(&["opencode".into(), "acp".into()], &rig.context.env).unwrap();
    let rig = rig.with_agent(agent);
    assert!(rig.turn([write("a.txt", "a")]).report.is_ok() && rig.work("a.txt").exists());
    let ending =
        rig.turn_with([], |agent, turn| agent.run(Turn { model: Some("scripted/none"), ..turn }));
    assert!(matches!(ending.report, Err(Failure::UnknownModel(_))));
}

#[test]
fn a_report_counts_though_the_agent_never_ends_the_turn() {
    let rig = Rig::new(Host::Command);
    let answer =
        |id: u32, result: Value| format!("read _; echo '{}'", json!({"id": id, "result": result}));
    let chunk = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "{}"}});
    let update = json!({"method": "session/update", "params": {"update": chunk}});
    let lines = [
        answer(1, json!({})),
        answer(2, json!({"sessionId": "s"})),
        format!("read _; echo '{update}'"),
    ];
    let agent =
        Agent::acp(&["sh".into(), "-c".into(), lines.join("\n")], &rig.context.env).unwrap();
    let ending = rig.with_agent(agent).turn([]);
    assert_eq!((ending.report, ending.conversation), (Ok(json!({})), None));
}
