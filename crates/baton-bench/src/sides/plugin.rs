//! baton inside Claude Code, with a scripted PM that does what baton tells it and no more.

use baton_testkit::{Host, Reply, Request, json};

use super::{Baton, FIVE_STEPS, script};
use crate::project::{REQUEST, SMALL};
use crate::{Bench, work};

/// Plays the five steps, and returns every request to the model.
pub(crate) fn play(bench: &Bench) -> Vec<Request> {
    let mut scratch = Baton::on(bench, Host::Claude, SMALL).scratch;
    // In the foreground, as the baseline's subagents are.
    scratch.set_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    let trust = json!({ scratch.repo().to_string_lossy(): { "hasTrustDialogAccepted": true } });
    scratch.write(scratch.home().join(".claude.json"), json!({ "projects": trust }).to_string());
    scratch.run("baton", &["init", "--claude"]).assert_code(0);
    scratch.commit("Install the plugin");
    scratch.play(script(FIVE_STEPS, 0));
    scratch.respond(|request| {
        let is_pm = request.subagent().is_none() && !request.tools.is_empty();
        is_pm.then(|| obey(&request.latest()))
    });

    let prompt = format!("/baton:run --name demo --workflow common {REQUEST}");
    scratch.run("claude", &["-p", "--permission-mode=acceptEdits", &prompt]).assert_code(0);
    assert_eq!(scratch.stages(), ["plan", "implement", "review", "implement", "review"]);
    assert_eq!(scratch.read(work::CODE_FILE), work::code(FIVE_STEPS));
    assert_eq!(scratch.run("baton", &["status", "--json"]).json()["outcome"], "approved");
    scratch.requests()
}

fn obey(heard: &str) -> Reply {
    let direction = heard.rsplit_once("baton run demo: ").and_then(|(_, rest)| rest.lines().next());
    let direction = direction.unwrap_or_default();
    match direction.split('"').collect::<Vec<_>>()[..] {
        [_, description, _, prompt, _] if direction.starts_with("call Agent") => {
            Reply::tool("Agent", json!({ "description": description, "prompt": prompt }))
        }
        _ if direction.contains("`next`") => Reply::tool("mcp__plugin_baton_run__next", json!({})),
        _ => Reply::text("The review approved the change, and the check passes."),
    }
}
