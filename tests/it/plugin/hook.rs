//! `baton hook` on its own, with events as Claude Code sends them.

use super::conversation::*;

fn send(project: &Scratch, moment: &str, mut event: Value) -> String {
    event["hook_event_name"] = moment.into();
    (event["session_id"], event["cwd"]) = (SESSION.into(), json!(project.repo()));
    let file = project.root().join("event");
    project.write(&file, event.to_string().replace("LONE", r"\ud800"));
    let mut hook = project.baton_command(&["hook"]);
    hook.env("CLAUDE_PLUGIN_ROOT", "plugin").stdin(std::fs::File::open(file).unwrap());
    let ran = Ran::from(hook.output().unwrap());
    assert_eq!(ran.assert_code(0).stderr, "");
    ran.stdout
}

fn command(project: &Scratch, name: &str, arguments: &str) -> String {
    send(project, "UserPromptExpansion", json!({ "command_name": name, "command_args": arguments }))
}

fn edit_by(project: &Scratch, agent: Option<&str>, path: &str) -> String {
    let input = json!({ "file_path": project.path(path) });
    send(
        project,
        "PreToolUse",
        json!({ "tool_name": "Write", "tool_input": input, "agent_id": agent }),
    )
}

/// A run of `quick` whose developer is the subagent `a1`.
fn at_work() -> Scratch {
    at_work_with("")
}

fn at_work_with(config: &str) -> Scratch {
    let config = format!("roles.developer.write = [\"src/**\"]\n{config}");
    let project = project_on(Host::Command, &config);
    command(&project, "baton:run", "--name demo --workflow quick Add a cooldown");
    let mut call =
        json!({ "tool_name": "Agent", "tool_use_id": "t1", "tool_input": { "prompt": "step 1" } });
    assert!(send(&project, "PreToolUse", call.clone()).contains("Add a cooldown"));
    call["tool_response"] = json!({ "isAsync": true, "agentId": "a1" });
    send(&project, "PostToolUse", call);
    project
}

#[test]
fn with_no_run_it_says_nothing_and_writes_nothing() {
    for project in [project(), Scratch::empty()] {
        for moment in
            ["SessionStart", "UserPromptSubmit", "PostToolUse", "SubagentStop", "Stop", "New"]
        {
            assert_eq!(send(&project, moment, json!({ "prompt": "/baton:approve" })), "");
        }
        assert_eq!(edit_by(&project, None, "LONE") + &command(&project, "subagent", "Go"), "");
        assert!(!project.exists(".git/baton"));
    }
}

#[test]
fn it_judges_an_edit_by_where_it_lands_without_git_or_the_journal() {
    let project = at_work();
    std::os::unix::fs::symlink("../check.sh", project.path("src/link")).unwrap();
    std::fs::remove_file(project.root().join("bin/git")).unwrap();
    let journal = project.path(".git/baton/runs/demo/journal.jsonl");
    let before = journal.metadata().unwrap();
    project.write(&journal, " ".repeat(before.len() as usize));
    std::fs::File::open(journal).unwrap().set_modified(before.modified().unwrap()).unwrap();

    assert_eq!(edit_by(&project, Some("a1"), "src/새 파일.txt"), "");
    for path in ["check.sh", "src/link", "src/../check.sh", ".git/config", "src/LONE"] {
        assert!(edit_by(&project, Some("a1"), path).contains("deny"), "{path}");
    }
    assert!(edit_by(&project, Some("unknown"), "src/app.txt").contains("deny"));
}

#[test]
fn damage_shuts_the_guard_but_does_not_trap_the_conversation() {
    let project = at_work();
    project.write(format!(".git/baton/conversations/{SESSION}.json"), "{");
    assert!(edit_by(&project, None, "src/app.txt").contains("The PM edits no files"));

    project.write(".git/baton/runs/demo/journal.jsonl", "damaged\ndamaged\n");
    assert!(edit_by(&project, None, "src/app.txt").contains("deny"));
    assert!(!send(&project, "Stop", json!({})).contains("block"));
    assert!(command(&project, "baton:abort", "").contains("aborted when it could not be opened"));
    assert_eq!(edit_by(&project, None, "src/app.txt"), "");
}

#[test]
fn a_subagent_that_is_missing_when_the_pm_stops_is_started_again() {
    let project = at_work();
    assert!(
        !send(&project, "Stop", json!({ "background_tasks": [{ "id": "a1" }] })).contains("block")
    );
    assert!(send(&project, "Stop", json!({ "background_tasks": [] })).contains("call Agent"));
    assert!(edit_by(&project, Some("a1"), "src/app.txt").contains("deny"));
}

#[test]
fn the_user_is_warned_of_a_budget_that_cannot_hold() {
    let project = project_on(Host::Command, "limits.budget_usd = 5");
    assert!(command(&project, "baton:run", "--workflow quick Go").contains("cannot be enforced"));
}

#[test]
fn a_linked_worktree_is_guarded_too() {
    let project = project();
    std::fs::rename(project.repo(), project.root().join("first")).unwrap();
    let mut add = project.command("git");
    add.current_dir(project.root().join("first"))
        .args(["worktree", "add", "--detach"])
        .arg(project.repo());
    assert!(add.status().unwrap().success());
    assert!(command(&project, "baton:run", "--workflow quick Go").contains("call Agent"));
    assert!(edit_by(&project, None, "src/app.txt").contains("deny"));
}

#[test]
fn abort_reaches_the_checks_that_a_hook_is_waiting_for() {
    let project = at_work_with("checks.slow = \"touch checking; sleep 600\"");
    project.write("src/new.txt", "new\n");
    let stop = json!({ "agent_id": "a1", "last_assistant_message": r#"{"summary": "Done."}"# });
    std::thread::scope(|scope| {
        scope.spawn(|| send(&project, "SubagentStop", stop));
        wait_until("the check", || project.exists("checking"));
        let mut shell = project.baton_command(&["abort"]);
        let by_the_model = shell.env("CLAUDE_CODE_SESSION_ID", SESSION).output().unwrap();
        Ran::from(by_the_model).assert_code(2).assert_says("the user's to do");
        assert!(command(&project, "baton:tell", "--now Hurry").contains("every later brief"));
        assert!(command(&project, "baton:abort", "").contains("aborted"));
    });
    assert_eq!(project.status()["state"], "aborted");
}

#[test]
fn an_answer_that_is_refused_for_want_of_a_terminal_allows_no_file() {
    let project = at_work();
    let blocked = r#"{"summary": "I need the rules.", "blocked": {"kind": "scope"}}"#;
    send(&project, "SubagentStop", json!({ "agent_id": "a1", "last_assistant_message": blocked }));
    let journal = project.read(".git/baton/runs/demo/journal.jsonl");
    let refused = project.baton(&["answer", "retry", "--allow", "CLAUDE.md"]);
    refused.assert_code(2).assert_says("decide there");
    assert_eq!(project.read(".git/baton/runs/demo/journal.jsonl"), journal);
}

#[test]
fn a_subagent_stops_writing_when_its_damaged_run_is_aborted() {
    for damage in ["echo junk >> journal.jsonl", ": > journal.jsonl", "rm setup-*.json"] {
        let project = at_work();
        project.run("sh", &["-c", &format!("cd .git/baton/runs/demo && {damage}")]).assert_code(0);
        assert!(command(&project, "baton:abort", "").contains("aborted"), "{damage}");
        assert!(edit_by(&project, Some("a1"), "src/app.txt").contains("deny"), "{damage}");
        assert_eq!(edit_by(&project, None, "src/app.txt"), "", "{damage}");
    }
}
