//! `start`, `next` and `submit`: one table of scenarios, with the headless driver's verdicts.

use std::fs::File;

use crate::rig::*;

/// Plays every step that `next` gives with the scripted agent. Returns `next`'s last exit code.
fn play_outside(project: &Scratch) -> Option<i32> {
    for _ in 0..40 {
        let next = project.baton(&["next", "--json"]);
        let steps = next.json()["steps"].as_array().unwrap().clone();
        if steps.is_empty() {
            return next.code;
        }
        for step in steps {
            let field = |name: &str| step[name].as_str().unwrap();
            let step_file = std::path::Path::new(field("brief")).with_file_name("step.json");
            let mut agent = project.command("scripted-agent");
            agent.current_dir(field("workdir")).env("BATON_STEP", step_file);
            agent.stdin(File::open(field("brief")).unwrap()).output().unwrap();
            let submitted = project.baton(&[
                "submit",
                "--step",
                field("id"),
                "--report",
                field("report"),
                "--json",
            ]);
            let refused = submitted.json()["reasons"] != json!([]);
            submitted.assert_code(refused.into());
        }
    }
    panic!("the run does not end");
}

fn verdict(project: &Scratch) -> Value {
    let status = project.status();
    project.baton(&["verify"]).assert_code(0);
    json!([status["outcome"], status["waiting"]["kind"], status["steps"], status["checks"]])
}

fn scenarios() -> Vec<(&'static str, &'static str, Script, &'static str)> {
    let develop = |moves: Vec<Move>| Script::new().on("develop", moves);
    let objection = || finding("scope_blocker", "critical", "It divides by zero");
    let blocked =
        json!({ "blocked": { "kind": "other", "impact": "No key", "options": ["Wait"] } });
    let cards =
        [card("c1", "developer", &["src/a/**"], &[]), card("c2", "developer", &["src/b/**"], &[])];
    vec![
        ("all goes well", "feature --yes", Script::new(), "approved"),
        ("a plan needs the user", "feature", Script::new(), "approval"),
        ("cards side by side", "team", with_cards(&cards), "approved"),
        (
            "a false claim",
            "quick",
            develop(vec![shell("echo BUG >> src/app.txt"), says("Tests pass.")]),
            "limit",
        ),
        ("an empty diff", "quick", develop(vec![says("Done.")]), "blocked"),
        (
            "a report cut off",
            "quick",
            develop(vec![write("src/a", "a"), text("{\"summ")]).on("develop", [finish()]),
            "approved",
        ),
        ("a role is blocked", "quick", develop(vec![finish_with(blocked)]), "blocked"),
        (
            "a reviewer edits",
            "feature --yes",
            Script::new().on("review", [shell("echo x >> src/app.txt")]),
            "blocked",
        ),
        (
            "in place, a rule file",
            "quick --in-place",
            develop(vec![shell("echo x | tee -a CLAUDE.md src/a")]),
            "blocked",
        ),
        (
            "a review never ends",
            "feature --yes",
            Script::new().on("review", [objection()]),
            "limit",
        ),
        (
            "QA fails once",
            "feature --yes",
            Script::new().on("qa", [fail_cases(&["TC-001"])]).on("qa", []),
            "approved",
        ),
    ]
}

#[test]
fn the_headless_driver_and_next_and_submit_reach_the_same_verdicts() {
    for (name, options, script, expected) in scenarios() {
        let [headless, outside] = ["run", "start"].map(|command| {
            let project = project().with_tools(&["tee"]);
            project.play(script.clone());
            let line = format!("{command} Cooldown --name demo --workflow {options}");
            let started = project.baton(&line.split(' ').collect::<Vec<_>>());
            let code = if command == "run" { started.code } else { play_outside(&project) };
            (code, verdict(&project))
        });
        assert_eq!(headless, outside, "{name}");
        assert!(outside.1[0] == expected || outside.1[1] == expected, "{name}: {}", outside.1);
    }
}

#[test]
fn next_repeats_itself_and_submit_takes_only_a_running_step() {
    let project = project();
    project.baton(&["start", "Cooldown", "--name", "demo", "--workflow", "quick"]).assert_code(0);
    let next = || project.baton(&["next", "--json"]).assert_code(0).json();
    assert_eq!(next(), next());
    project.write(project.root().join("report"), r#"{"summary":"Done."}"#);
    let submit = |step| project.baton(&["submit", "--step", step, "--report", "../report"]);
    submit("2").assert_code(2).assert_says("step 2 is not running");
    submit("0").assert_code(2);
    submit("1").assert_code(1).assert_says("no file changed");
    assert_eq!(next()["steps"][0]["attempt"], 2);
}
