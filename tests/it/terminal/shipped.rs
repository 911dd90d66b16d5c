//! The command reference and the GitHub workflows.

use std::process::Command;

use super::{assert_generated, in_checkout};
use crate::rig::*;

const EXAMPLE: &str = "examples/github-actions/baton.yml";
const REFERENCE_OPENS: &str = "# Commands

This page is generated from `baton --help`. To bring it up to date:
`BATON_UPDATE_DOCS=1 cargo test -p baton --test it command_reference`.

`RUN` is a run's name. Results go to stdout and progress to stderr. With no terminal baton never
prompts: it prints the question and the command that answers it, and exits 3. [ci.md](ci.md) has the
exit codes and the JSON formats.
";

/// The help of a command, and of each of its subcommands.
fn sections(scratch: &Scratch, command: &[&str]) -> String {
    let help = scratch.baton(&[command, &["--help"]].concat()).assert_code(0).stdout.clone();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below: String = names.map(|name| sections(scratch, &[command, &[name]].concat())).collect();
    let text: String = help.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    format!("\n## {}\n\n```text\n{text}```\n{below}", [&["baton"], command].concat().join(" "))
}

#[test]
fn the_command_reference_is_current() {
    let page = REFERENCE_OPENS.to_owned() + &sections(&Scratch::empty(), &[]);
    assert_generated("docs/commands.md", &page);
}

#[test]
#[ignore = "needs actionlint: cargo xtask test"]
fn the_workflows_pass_actionlint() {
    let own =
        std::fs::read_dir(in_checkout(".github/workflows")).unwrap().map(|f| f.unwrap().path());
    let linted = Command::new("actionlint").args(own).arg(in_checkout(EXAMPLE)).output();
    Ran::from(linted.expect("`cargo xtask test` installs actionlint")).assert_code(0);
}

#[test]
fn the_example_turns_an_issue_into_a_pull_request() {
    let mut project = project();
    let (gh, remote) = (project.home().join("gh"), project.home().join("remote.git"));
    let stand_in = r#"#!/bin/sh
        case "$1 $2" in
          "issue view") echo '{"title": "Add a cooldown", "body": "$(touch ~/ran)"}' ;;
          "pr list") echo '[]' ;;
          "pr create") cat > ~/body; echo https://example.com/pull/1 ;;
        esac"#;
    project.write(&gh, stand_in);
    project.run("chmod", &["+x", gh.to_str().unwrap()]);
    project.link("gh", &gh);
    project.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    project.set_env("ISSUE", "7");
    project.set_env("GITHUB_STEP_SUMMARY", project.home().join("summary"));
    project.set_env("RUNNER_TEMP", project.home());

    let example = std::fs::read_to_string(in_checkout(EXAMPLE)).unwrap();
    let lines = example.lines().map(|line| line.trim().trim_start_matches("run: "));
    let script: Vec<&str> = lines.filter(|line| line.starts_with("baton ")).collect();
    project.run("sh", &["-ec", &script.join("\n")]).assert_code(0).assert_says("/pull/1");
    assert!(project.git(&["ls-remote", "origin"]).contains("refs/heads/baton/issue-7"));
    assert!(project.calls()[0].brief.contains("$(touch ~/ran)"));
    assert!(!project.exists(project.home().join("ran")));
}
