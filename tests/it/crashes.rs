//! Kills baton anywhere in each built-in workflow. `resume` must reach the same tree, repeat no
//! accepted step, and verify. `BATON_FULL_SWEEP=1` tries every entry and 200 random moments.

use std::time::Instant;

use crate::rig::*;

const WORKFLOWS: [&str; 4] = ["quick", "feature", "team", "docs-first"];

fn is_full() -> bool {
    std::env::var_os("BATON_FULL_SWEEP").is_some()
}

/// A run with a failed check, a rejection and a failed case. What an agent does depends on its
/// step alone, so that playing a step twice gives the same files.
fn prepared() -> Scratch {
    let project = project();
    project.write("docs/PRD.md", "# Cooldown\n");
    project.write("docs/TRD.md", "# Timers\n");
    let acts = plan(|call| {
        let (id, stage) = (call.step["id"].as_str().unwrap(), call.stage());
        let is_first = |marker: &str| !call.workdir().join(marker).exists();
        match call.step["kind"].as_str().unwrap() {
            "intake" => vec![finish_with(json!({"route": "large"}))],
            "cards" => {
                let cards =
                    [card("a", "markup", &["src/**"], &[]), card("b", "frontend", &["b"], &[])];
                vec![finish_with(json!({ "cards": cards }))]
            }
            "document" => {
                let documents = call.step["documents"].as_array().unwrap().iter();
                let writes =
                    documents.map(|path| write(path.as_str().unwrap(), "## TC-001 It waits\n"));
                let fields = json!({"summary": "x", "evidence_paths": ["check.sh"], "next_actions": ["go on"]});
                writes.chain([report(fields)]).collect()
            }
            "work" if call.card() == Some("b") => vec![write("b", "b"), says("Built.")],
            "work" => {
                let fixes = call.brief.contains("they fail")
                    || call.brief.contains("[last time")
                    || call.step["findings"] != json!([]);
                let marker = if call.brief.contains("they fail") {
                    "checked"
                } else if call.step["cases"] != json!([]) {
                    "tried"
                } else {
                    "reviewed"
                };
                let text = if fixes { format!("{stage} {id}\n") } else { "BUG\n".into() };
                let marks = fixes.then(|| write(format!("src/{marker}"), id));
                [write("src/app.txt", text)].into_iter().chain(marks).collect()
            }
            "review" if is_first("src/reviewed") => {
                vec![finding("scope_blocker", "major", "It leaks")]
            }
            "qa" if is_first("src/tried") => vec![fail_cases(&["TC-001", "DC-1"])],
            _ => vec![],
        }
    });
    let stages = "refine plan develop review fix qa qa-fix intake impact design architecture cards build rework document-review guide-generation implementation";
    project.play(
        stages.split(' ').fold(Script::new(), |script, stage| script.on(stage, [acts.clone()])),
    );
    project
}

fn journal(project: &Scratch) -> Vec<Value> {
    let text = std::fs::read_to_string(project.path(".git/baton/runs/demo/journal.jsonl"))
        .unwrap_or_default();
    text.split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The tree before baton's own documents, which hold times, are laid over it.
fn final_tree(project: &Scratch) -> Value {
    journal(project).iter().rev().find(|line| line["event"]["type"] == "checked").unwrap()["event"]
        ["tree"]
        .clone()
}

fn assert_recovers(project: &Scratch, workflow: &str, expected: &Value, moment: &str) {
    let before = journal(project);
    let accepted = before.iter().filter(|line| line["event"]["type"] == "step_accepted");
    let accepted: Vec<String> = accepted.map(|line| line["event"]["step"].to_string()).collect();
    let calls_to_accepted = || {
        project
            .calls()
            .iter()
            .filter(|call| accepted.iter().any(|id| call.step["id"] == **id))
            .count()
    };
    let calls = calls_to_accepted();
    let resumed = if before.is_empty() {
        project.start(workflow, &["--yes"])
    } else {
        project.baton(&["resume", "demo"])
    };
    assert_eq!(resumed.code, Some(0), "{workflow}, {moment}: {}{}", resumed.stdout, resumed.stderr);
    assert_eq!(
        (&final_tree(project), calls_to_accepted()),
        (expected, calls),
        "{workflow}, {moment}"
    );
    let verified = project.baton(&["verify", "demo"]);
    assert_eq!(verified.code, Some(0), "{workflow}, {moment}: {}", verified.stdout);
    assert!(
        !journal(project).iter().any(|line| line["event"]["type"] == "user_edited"),
        "{workflow}, {moment}"
    );
}

#[test]
fn a_kill_right_after_any_journal_entry_loses_nothing() {
    for (offset, workflow) in WORKFLOWS.into_iter().enumerate() {
        let whole = prepared();
        whole.start(workflow, &["--yes"]).assert_code(0);
        for entry in (2..=journal(&whole).len()).filter(|entry| is_full() || entry % 4 == offset) {
            let project = prepared();
            let mut command = project.baton_command(&[
                "run",
                "Add a cooldown",
                "--name",
                "demo",
                "-w",
                workflow,
                "--yes",
            ]);
            command
                .env("BATON_FREEZE_AT_ENTRY", entry.to_string())
                .stderr(std::process::Stdio::null());
            let mut run = command.spawn().unwrap();
            wait_until("the entry", || journal(&project).len() == entry);
            run.kill().and_then(|()| run.wait()).unwrap();
            assert_recovers(&project, workflow, &final_tree(&whole), &format!("entry {entry}"));
        }
    }
}

#[test]
#[ignore = "slow: cargo xtask test"]
fn a_kill_at_a_random_moment_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(7);
    for workflow in WORKFLOWS {
        let (whole, began) = (prepared(), Instant::now());
        whole.start(workflow, &["--yes"]).assert_code(0);
        let duration = began.elapsed();
        for _ in 0..if is_full() { 50 } else { 3 } {
            let (project, moment) = (prepared(), duration.mul_f64(random.f64()));
            let mut run = project.spawn_run(workflow, &["--yes"]);
            std::thread::sleep(moment);
            run.kill().and_then(|()| run.wait()).unwrap();
            assert_recovers(&project, workflow, &final_tree(&whole), &format!("{moment:?}"));
        }
    }
}
