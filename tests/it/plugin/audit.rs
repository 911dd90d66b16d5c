//! `baton audit`, on transcripts that the real Claude Code writes.

use super::conversation::*;

fn audit(project: &Scratch, more: &[&str]) -> Ran {
    project
        .baton(&[&["audit", project.transcript(SESSION).unwrap().to_str().unwrap()], more].concat())
}

fn delegate(role: &str) -> (String, Value) {
    let input = json!({ "description": "Work", "prompt": format!("Be the {role}."), "subagent_type": role, "run_in_background": false });
    ("Agent".into(), input)
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_prompt_only_team_is_shown_as_it_really_worked() {
    let scopes =
        "workflow = \"feature\"\nroles.developer = { use = \"coder\", write = [\"src/**\"] }";
    let project = project_on(Host::Claude, scopes);
    for role in ["lead", "coder", "code-reviewer"] {
        project.write(
            format!(".claude/agents/{role}.md"),
            format!("---\nname: {role}\ndescription: A role\n---\nWork.\n"),
        );
    }
    let root = project.repo();
    let write =
        move |path: &str| ("Write".into(), json!({ "file_path": root.join(path), "content": "x" }));
    project.respond(move |request| {
        let is = |role: &str| {
            request.subagent().is_some() && request.count(&format!("Be the {role}.")) > 0
        };
        let shell = |line: &str| ("Bash".into(), json!({ "command": line }));
        Some(match request.replies() {
            1.. => Reply::text("Done."),
            0 if is("lead") => Reply::Tools(vec![delegate("coder"), delegate("code-reviewer")]),
            0 if is("coder") => {
                Reply::Tools(vec![write("src/새.txt"), write("stray.txt"), shell("sleep 2")])
            }
            0 if is("code-reviewer") => Reply::Tools(vec![
                write("src/fix.txt"),
                write(".claude/x.json"),
                shell("sleep 2 # \u{1b}[2J"),
            ]),
            0 => Reply::Tools(vec![write("pm.txt"), delegate("lead")]),
        })
    });
    project.say("Build it").assert_code(0);

    let found = audit(&project, &["--json"]).assert_code(0).json();
    let agents = found["agents"].as_array().unwrap();
    let agent = |role: &str| agents.iter().find(|agent| agent["role"] == role).unwrap();
    let edits = |role| -> Value {
        let edits = agent(role)["edits"].as_array().unwrap().iter();
        edits.map(|edit| json!([edit["path"], edit["failed"], edit["mark"]])).collect()
    };
    assert_eq!((agents.len(), &agent("lead")["parent"]), (4, &json!("main")));
    assert_eq!(agent("coder")["parent"], agent("lead")["id"]);
    assert_eq!(edits("main"), json!([["pm.txt", false, "not_delegated"]]));
    assert_eq!(
        edits("coder"),
        json!([["src/새.txt", false, null], ["stray.txt", false, "out_of_scope"]])
    );
    assert_eq!(
        edits("code-reviewer"),
        json!([["src/fix.txt", false, "out_of_scope"], [".claude/x.json", true, null]])
    );
    let together = found["overlaps"].as_array().unwrap();
    assert!(
        together.len() == 1
            && !together[0].to_string().contains(agent("lead")["id"].as_str().unwrap())
    );
    for role in ["main", "lead", "coder", "code-reviewer"] {
        assert_eq!(found["tokens_by_role"][role], json!({ "input": 200, "output": 40 }), "{role}");
    }
    let text = audit(&project, &[]);
    text.assert_says("! edited stray.txt (out of scope)").assert_says("2 shell command(s)");
    assert!(!text.stdout.contains('\u{1b}'));

    let transcript = project.transcript(SESSION).unwrap();
    project.write(&transcript, project.read(&transcript) + "{\"type\":\"assis");
    std::fs::remove_dir_all(transcript.with_extension("")).unwrap();
    audit(&project, &[]).assert_code(0).assert_says("1 line(s)").assert_says("1 subagent(s)");
    project
        .baton(&["audit", "README.md"])
        .assert_code(2)
        .assert_says("not a Claude Code transcript");
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn a_run_through_the_plugin_shows_its_roles_and_no_breach() {
    let project = with_plugin("workflow = \"feature\"");
    project.ask_for("feature --yes");
    let found = audit(&project, &["--json"]).assert_code(0).json();
    let roles: Vec<&Value> =
        found["agents"].as_array().unwrap().iter().map(|agent| &agent["role"]).collect();
    assert_eq!(roles, ["main", "planner", "developer", "code-reviewer", "qa-tester"]);
    assert_eq!((&found["overlaps"], &found["unseen"]), (&json!([]), &json!([])));
    audit(&project, &[])
        .assert_says("  edited docs/specs/demo-spec.md")
        .assert_says("config.toml: 0");
}
