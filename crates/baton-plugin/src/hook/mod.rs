//! `baton hook`: one event from Claude Code in, at most one reply out.
//!
//! In a conversation with no run it costs a few `stat` calls and says nothing. In a run's own
//! conversation it fails closed.

mod policy;
mod tools;
mod turns;
mod wire;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use baton_agents::Environment;
use serde_json::Value;
use wire::{Details, Envelope, Moment, Reply};

use crate::board::{Board, Seat};
use crate::command::{Command, Response};
use crate::desk::{Desk, project_folder};
use crate::install;
use crate::tool::Tool;

/// One event in a conversation that has a run.
struct Hook {
    desk: Desk,
    board: Board,
    envelope: Envelope,
    details: Details,
}

/// The reply to print, if there is one. It fails only on input that is no hook event.
pub fn answer(input: &[u8], env: &Environment) -> serde_json::Result<Option<Value>> {
    let envelope: Envelope = serde_json::from_slice(input)?;
    if env.get("BATON_RUN").is_some() {
        return Ok(None);
    }
    let (moment, tool) = (envelope.hook_event_name, Tool::named(&envelope.tool_name));
    let folder = project_folder(env, &envelope.cwd);
    let desk = Desk::find(&folder, &envelope.session_id);
    let replied = catch_unwind(AssertUnwindSafe(|| match moment {
        Moment::UserPromptExpansion => command(desk, &folder, &envelope, input, env),
        _ => match desk.filter(Desk::has_a_run) {
            Some(desk) => {
                let (board, details) = (desk.board()?, serde_json::from_slice(input)?);
                Hook { desk, board, envelope, details }.reply()
            }
            None => Ok(Reply::Pass),
        },
    }));
    let replied = replied.unwrap_or_else(|_| Err(anyhow!("a fault of its own; please report it")));
    Ok(replied.unwrap_or_else(|error| closed(moment, tool, &error)).into_json(moment))
}

/// A guard that cannot tell refuses, but never keeps the conversation from reading or stopping.
fn closed(moment: Moment, tool: Tool, error: &anyhow::Error) -> Reply {
    let cause = format!("baton: {error:#}");
    match moment {
        Moment::UserPromptExpansion => Reply::Block(cause),
        Moment::PreToolUse if matches!(tool, Tool::Harmless | Tool::Handback) => Reply::Pass,
        Moment::PreToolUse => {
            Reply::Deny(format!("{cause}\nTell the user; /baton:abort ends the run."))
        }
        _ => Reply::to_the_user(cause),
    }
}

fn command(
    desk: Option<Desk>,
    folder: &Path,
    envelope: &Envelope,
    input: &[u8],
    env: &Environment,
) -> Result<Reply> {
    let name = match envelope.command_name.strip_prefix("baton:") {
        Some(name) => name,
        None if install::is_short_name(folder, &envelope.command_name) => "run",
        None => return Ok(Reply::Pass),
    };
    // The host sets it for a plugin's hooks, and not for the model's shell.
    if env.get("CLAUDE_PLUGIN_ROOT").is_none() {
        bail!("this command did not come through the plugin");
    }
    let Some(desk) = desk else { bail!("a run needs a git repository; make one with `git init`") };
    let details: Details = serde_json::from_slice(input)?;
    let command = Command { desk: &desk, cwd: &envelope.cwd, text: &details.command_args };
    Ok(match command.carry_out(name)? {
        Response::Show(text) => Reply::Block(text),
        Response::Direct { directions, mut for_the_user } => {
            for_the_user.extend(desk.news()?);
            let user = (!for_the_user.is_empty()).then(|| for_the_user.join("\n"));
            Reply::Inform { model: Some(directions), user }
        }
    })
}

impl Hook {
    fn reply(self) -> Result<Reply> {
        let is_pm = self.details.agent_id.is_none();
        match self.envelope.hook_event_name {
            Moment::PreToolUse => self.before_tool(),
            Moment::SubagentStop => self.subagent_stopped(),
            Moment::PostToolUse | Moment::PostToolUseFailure if is_pm => self.after_tool(),
            Moment::SessionStart if is_pm => self.session_started(),
            Moment::UserPromptSubmit if is_pm => self.prompted(),
            Moment::Stop if is_pm => self.pm_stopping(),
            _ => Ok(Reply::Pass),
        }
    }

    /// The calling subagent's seat among these. Until the host has given its id, the note that
    /// the host keeps beside its transcript names the call that started it.
    fn seat<'a>(&self, seats: &'a [Seat]) -> Option<&'a Seat> {
        let agent = self.details.agent_id.as_ref().filter(|_| !seats.is_empty())?;
        seats.iter().find(|seat| seat.agent.as_ref() == Some(agent)).or_else(|| {
            let call =
                crate::audit::Meta::read(&self.details.transcript_path, agent)?.tool_use_id?;
            seats.iter().find(|seat| seat.call == call)
        })
    }
}
