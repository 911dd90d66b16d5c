//! The kit's own rules: which moves a call gets, the default reports, and hand-written model replies.
#![expect(clippy::unwrap_used, reason = "helpers of tests may panic too")]

use std::process::Child;

use baton_testkit::moves::*;
use baton_testkit::{Host, Reply, Scratch, Script, Value, json};

fn start(scratch: &Scratch, name: &str, mut step: Value) -> Child {
    let file = scratch.root().join(format!("{name}.json"));
    step["workdir"] = json!(scratch.repo());
    step["report"] = json!(scratch.path(name));
    scratch.write(&file, step.to_string());
    scratch.command("scripted-agent").env("BATON_STEP", file).spawn().unwrap()
}

fn report_of(scratch: &Scratch, step: Value) -> Value {
    assert!(start(scratch, "report", step).wait().unwrap().success());
    scratch.read("report").parse().unwrap()
}

#[test]
fn calls_are_counted_for_each_card_and_the_last_repeats() {
    let scratch = Scratch::new();
    let says = |text: &str| [report(json!(text))];
    scratch.play(Script::new().on("build", says("first")).on("build", says("last")).on_card(
        "build",
        "c",
        says("own"),
    ));
    let reports = ["a", "b", "a", "c", "a"]
        .map(|card| report_of(&scratch, json!({"stage": "build", "card": {"id": card}})));
    assert_eq!(reports, ["first", "first", "last", "own", "last"]);
}

#[test]
fn each_kind_of_step_does_its_job_by_default() {
    let scratch = Scratch::new();
    scratch.play(Script::new().on("qa", [fail_cases(&["TC-002"])]));
    report_of(&scratch, json!({"stage": "plan", "kind": "document", "documents": ["docs/tc.md"]}));
    assert!(scratch.read("docs/tc.md").contains("\n- TC-002 "));

    let work = report_of(
        &scratch,
        json!({"stage": "fix", "kind": "work", "write": ["src/**"], "findings": [{"id": "F1"}]}),
    );
    assert!(scratch.exists("src/fix.txt"));
    assert_eq!(
        [&work["responses"][0]["finding"], &work["responses"][0]["action"]],
        ["F1", "fixed"]
    );

    let qa = report_of(
        &scratch,
        json!({"stage": "qa", "kind": "qa", "cases": [{"id": "TC-001"}, {"id": "TC-002"}]}),
    );
    assert_eq!([&qa["results"][0]["status"], &qa["results"][1]["status"]], ["pass", "fail"]);
    assert_eq!(scratch.stages(), ["plan", "fix", "qa"]);
}

#[test]
fn a_gate_holds_one_call_while_another_runs() {
    let (scratch, gate) = (Scratch::new(), Gate::new());
    scratch.play(Script::new().on("slow", [until(&gate)]));
    let mut slow = start(&scratch, "slow", json!({"stage": "slow"}));
    scratch.wait_for_call("slow");
    report_of(&scratch, json!({"stage": "quick"}));
    assert!(!scratch.exists("slow"));
    gate.open();
    assert!(slow.wait().unwrap().success());
    report_of(&scratch, json!({"stage": "after"}));
    let calls = scratch.calls();
    assert!(calls[0].overlaps(&calls[1]) && !calls[0].overlaps(&calls[2]));
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_closure_plays_the_main_conversation_and_the_script_its_subagent() {
    let scratch = Scratch::new()
        .with_host(Host::Claude)
        .with_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    let step_file = scratch.root().join("step.json");
    scratch.write(&step_file, json!({"stage": "develop", "workdir": scratch.repo()}).to_string());
    scratch.play(Script::new().on("develop", [write("a.txt", "a"), text("from the subagent")]));
    let prompt = format!("Work.\nStep file: {}", step_file.display());
    scratch.respond(move |request| match (request.subagent(), request.replies()) {
        (Some(_), _) => None,
        (None, 0) => Some(Reply::tool(
            "Agent",
            json!({"description": "Work", "prompt": prompt, "subagent_type": "general-purpose"}),
        )),
        (None, _) => Some(Reply::text(request.latest())),
    });
    let ran = scratch.run("claude", &["-p", "--permission-mode=acceptEdits", "Go"]);
    ran.assert_code(0).assert_says("from the subagent");
    assert_eq!(scratch.read("a.txt"), "a");
}
