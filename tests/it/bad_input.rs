//! Bad input gets its place and its fix, exit 2, and changes nothing.

use crate::rig::*;

#[track_caller]
fn assert_refused(project: &Scratch, arguments: &[&str], said: &[&str]) {
    let ran = project.baton(arguments);
    ran.assert_code(2);
    for text in said {
        ran.assert_says(text);
    }
    assert!(!project.exists(".git/baton") && project.calls().is_empty());
}

#[test]
fn a_bad_file_is_named_with_its_line_and_the_fix() {
    let workflow = "version = 1\n[[stage]]\nid = \"a\"\nkind = \"work\"\nrole = \"develper\"\n";
    for (path, text, said) in [
        (".baton/config.toml", "\nagnet = \"claude\"\n", ["config.toml:2", "`agent`"]),
        (".baton/config.toml", "[limits]\nstep_timeout = \"soon\"\n", ["config.toml:2", "30m"]),
        (
            ".baton/config.toml",
            "[roles.developer]\nuse = \"markpu\"\n",
            ["config.toml:2", "`markup`"],
        ),
        (".baton/workflows/quick.toml", workflow, ["quick.toml:5", "`developer`"]),
        (
            ".claude/agents/developer.md",
            "---\nname: developer\ntools: [Read\n",
            ["developer.md:1", "three dashes"],
        ),
    ] {
        let project = project();
        project.write(path, text);
        assert_refused(&project, &["run", "Fix it", "-w", "quick"], &said);
    }
}

#[test]
fn a_bad_command_says_what_to_do() {
    let project = project();
    for (arguments, said) in [
        (&["run"][..], "PROMPT.md"),
        (&["run", " "], "empty"),
        (&["run", "x", "-w", "featrue"], "`feature`"),
        (&["run", "x", "--name", "../x"], "name"),
        (&["run", "x", "--agent", "claude"], "npm install -g @anthropic-ai/claude-code"),
        (&["run", "x", "--attach", "nowhere.png"], "nowhere.png"),
        (&["run", "--file", "nowhere.md"], "nowhere.md"),
        (&["run", "-w", "docs-first"], "TRD.md"),
        (&["status"], "no run yet"),
        (&["resume", "demo"], "no run named"),
    ] {
        assert_refused(&project, arguments, &[said]);
    }
}

#[test]
fn no_repository_and_no_agent_are_said_plainly() {
    assert_refused(&Scratch::empty(), &["run", "x"], &["git init"]);
    assert_refused(&Scratch::new(), &["run", "x"], &["no agent was found"]);
}

#[test]
fn a_taken_name_is_refused_and_a_damaged_journal_is_reported_with_its_line() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    project.start("quick", &[]).assert_code(2).assert_says("already a run named");
    let journal = project.status()["journal"].as_str().unwrap().to_owned();
    let whole = project.read(&journal);
    project.write(&journal, whole.replacen("\"role\":\"pm\"", "\"role\":\"qa\"", 2));
    project.baton(&["approve"]).assert_code(1).assert_says("journal.jsonl:1");
    project.write(&journal, whole + "{\"hash\":\"torn");
    project.baton(&["approve"]).assert_code(0);
}

#[test]
fn roles_lists_the_projects_files_and_names_each_one_that_it_skipped() {
    let project = project();
    project.write(
        ".claude/agents/a.md",
        "---\r\nname: 검토자\r\ndescription: Covers: all\r\ntools: Read\r\n---\r\nLook.\r\n",
    );
    project.write(".claude/agents/plain.md", "# No frontmatter\n");
    let listing = project.baton(&["roles", "--json"]).assert_code(0).json();
    let own =
        listing["roles"].as_array().unwrap().iter().find(|role| role["name"] == "검토자").unwrap();
    assert_eq!(
        (&own["source"], &own["tools"], &own["model"]),
        (&json!("project"), &json!(["Read"]), &Value::Null)
    );
    assert!(listing["skipped"][0]["path"].as_str().unwrap().ends_with("plain.md"));
}

#[test]
fn in_a_subfolder_its_own_prompt_is_the_request_and_its_configuration_is_not_passed_over_silently()
{
    let project = project();
    project.write("PROMPT.md", "The root's request");
    project.write("sub/PROMPT.md", "The folder's request");
    project.write("sub/.baton/config.toml", "");
    let mut run = project.baton_command(&["run", "-w", "quick"]);
    let ran = Ran::from(run.current_dir(project.path("sub")).output().unwrap());
    ran.assert_code(0).assert_says("is not read");
    assert!(project.calls()[0].brief.contains("The folder's request"));
}

#[test]
fn a_command_that_cannot_apply_says_what_can() {
    let project = project();
    project.start("feature", &[]).assert_code(3);
    project.baton(&["answer", "로그인 화면이요"]).assert_code(2).assert_says("after -m");
    project.baton(&["abort"]);
    project.baton(&["apply", "demo"]).assert_code(2).assert_says("was aborted");
}
