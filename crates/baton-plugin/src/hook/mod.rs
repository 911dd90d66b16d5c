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
use baton_agents::{Environment, ToolKind};
use serde_json::Value;
use wire::{Details, Envelope, HookEvent, Reply};

use crate::command::{Response, SlashCommand};
use crate::install;
use crate::session_state::{SessionState, SubagentBinding};
use crate::session_store::{SessionStore, project_folder};

/// One event in a conversation that has a run.
struct Hook {
    store: SessionStore,
    session: SessionState,
    envelope: Envelope,
    details: Details,
}

/// The reply to print, if there is one. It fails only on input that is no hook event.
pub fn answer(input: &[u8], env: &Environment) -> serde_json::Result<Option<Value>> {
    let envelope: Envelope = serde_json::from_slice(input)?;
    if env.get("BATON_RUN").is_some() {
        return Ok(None);
    }
    let (event, tool) = (envelope.hook_event_name, ToolKind::of(&envelope.tool_name));
    let folder = project_folder(env, &envelope.cwd);
    let store = SessionStore::find(&folder, &envelope.session_id);
    let replied = catch_unwind(AssertUnwindSafe(|| match event {
        HookEvent::UserPromptExpansion => command(store, &folder, &envelope, input, env),
        _ => match store.filter(SessionStore::has_a_run) {
            Some(store) => {
                let (session, details) = (store.load()?, serde_json::from_slice(input)?);
                Hook { store, session, envelope, details }.reply()
            }
            None => Ok(Reply::Pass),
        },
    }));
    let replied = replied.unwrap_or_else(|_| Err(anyhow!("an internal error; please report it")));
    Ok(replied.unwrap_or_else(|error| fail_closed(event, tool, &error)).into_json(event))
}

/// The reply after an error: it denies, except that reading and stopping stay possible.
fn fail_closed(event: HookEvent, tool: ToolKind, error: &anyhow::Error) -> Reply {
    let cause = format!("baton: {error:#}");
    match event {
        HookEvent::UserPromptExpansion => Reply::Block(cause),
        HookEvent::PreToolUse if matches!(tool, ToolKind::Harmless | ToolKind::Handback) => {
            Reply::Pass
        }
        HookEvent::PreToolUse => {
            Reply::Deny(format!("{cause}\nTell the user; /baton:abort ends the run."))
        }
        _ => Reply::to_the_user(cause),
    }
}

fn command(
    store: Option<SessionStore>,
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
    let Some(store) = store else {
        bail!("a run needs a git repository; make one with `git init`")
    };
    let details: Details = serde_json::from_slice(input)?;
    let command = SlashCommand { store: &store, cwd: &envelope.cwd, text: &details.command_args };
    Ok(match command.execute(name)? {
        Response::Show(text) => Reply::Block(text),
        Response::Instruct { instructions, mut for_the_user } => {
            for_the_user.extend(store.take_notice()?);
            let user = (!for_the_user.is_empty()).then(|| for_the_user.join("\n"));
            Reply::Inform { model: Some(instructions), user }
        }
    })
}

impl Hook {
    fn reply(self) -> Result<Reply> {
        let is_pm = self.details.agent_id.is_none();
        match self.envelope.hook_event_name {
            HookEvent::PreToolUse => self.before_tool(),
            HookEvent::SubagentStop => self.subagent_stopped(),
            HookEvent::PostToolUse | HookEvent::PostToolUseFailure if is_pm => self.after_tool(),
            HookEvent::SessionStart if is_pm => self.session_started(),
            HookEvent::UserPromptSubmit if is_pm => self.prompted(),
            HookEvent::Stop if is_pm => self.pm_stopping(),
            _ => Ok(Reply::Pass),
        }
    }

    /// The calling subagent's binding. One with no agent id yet is found by its Agent call, which
    /// the host records in the metadata beside the transcript.
    fn binding<'a>(&self, bindings: &'a [SubagentBinding]) -> Option<&'a SubagentBinding> {
        let agent = self.details.agent_id.as_ref().filter(|_| !bindings.is_empty())?;
        bindings.iter().find(|binding| binding.agent.as_ref() == Some(agent)).or_else(|| {
            let call =
                crate::audit::Meta::read(&self.details.transcript_path, agent)?.tool_use_id?;
            bindings.iter().find(|binding| binding.call == call)
        })
    }
}
