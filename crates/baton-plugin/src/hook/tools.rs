//! The events around a tool call, and a subagent's end.

use std::path::Path;

use anyhow::Result;
use baton_agents::{ToolKind, edited_file, report_in, resolve};
use baton_core::StepId;

use super::policy::{self, Action, Caller, Decision, Target};
use super::{Hook, Reply};
use crate::instructions;

/// More than the PM would make in one message.
const MAX_SEEN_CALLS: usize = 8;

impl Hook {
    pub(super) fn before_tool(&self) -> Result<Reply> {
        let (tool, call) = (&self.envelope.tool_name, &self.details.tool_use_id);
        Ok(match policy::decide(&self.session, self.caller(), tool, &self.action()) {
            Decision::Pass => Reply::Pass,
            Decision::Deny(reason) => Reply::Deny(reason),
            Decision::Dispatch(step) => self.dispatch(step)?,
            Decision::Submit(step) => {
                self.submit(step, self.input("message"))?.map_or(Reply::Pass, Reply::Deny)
            }
            Decision::RecordCall => self.store.update(|session| {
                session.seen_calls.insert(0, call.clone());
                session.seen_calls.truncate(MAX_SEEN_CALLS);
                Ok(Reply::Allow)
            })?,
        })
    }

    pub(super) fn subagent_stopped(&self) -> Result<Reply> {
        let Caller::StepAgent(step) = self.caller() else { return Ok(Reply::Pass) };
        let message = self.details.last_assistant_message.as_deref().unwrap_or_default();
        Ok(self.submit(step.id, message)?.map_or(Reply::Pass, Reply::Block))
    }

    pub(super) fn after_tool(&self) -> Result<Reply> {
        match ToolKind::of(&self.envelope.tool_name) {
            ToolKind::Agent => self.after_agent_call(),
            ToolKind::BatonMcp => {
                Ok(self.store.take_notice()?.map_or(Reply::Pass, Reply::to_the_user))
            }
            _ => Ok(Reply::Pass),
        }
    }

    /// The call returns at once for a subagent in the background, and otherwise when it has ended.
    fn after_agent_call(&self) -> Result<Reply> {
        let (call, response) = (&self.details.tool_use_id, &self.details.tool_response);
        let is_bound = self.session.bindings.iter().any(|binding| binding.call == *call);
        if is_bound && response["isAsync"] == true {
            return self.store.update(|session| {
                for binding in session.bindings.iter_mut().filter(|binding| binding.call == *call) {
                    binding.agent = response["agentId"].as_str().map(String::from);
                }
                // All that the PM could say now is that it waits, and that would cost a request.
                Ok(match session.bindings.is_empty() || session.needs_the_pm() {
                    true => Reply::Pass,
                    false => Reply::EndTurn(instructions::on_starting(session, call)),
                })
            });
        }
        match (is_bound, self.details.is_interrupt) {
            (true, true) => {
                self.store.with_run(|open_run| open_run.requeue(|binding| binding.call == *call))?
            }
            (true, false) => {
                self.store.with_run(|open_run| open_run.fail(|binding| binding.call == *call))?
            }
            (false, _) => {}
        }
        self.instructions()
    }

    fn dispatch(&self, step: StepId) -> Result<Reply> {
        let call = &self.details.tool_use_id;
        let Some(mut input) = self.store.with_run(|open_run| open_run.dispatch(step, call))? else {
            let instruction = self.store.instruct_pm(&self.store.load()?)?;
            return Ok(Reply::Deny(format!("That step is no longer due. {instruction}")));
        };
        if let Some(background) = self.details.tool_input.get("run_in_background") {
            input["run_in_background"] = background.clone();
        }
        Ok(Reply::Rewrite(input))
    }

    fn submit(&self, step: StepId, message: &str) -> Result<Option<String>> {
        let report = report_in(message).map_err(|failure| failure.to_string());
        self.store.with_run(|open_run| match self.binding(&open_run.session.bindings) {
            Some(_) => open_run.submit(step, report),
            None => Ok(None),
        })
    }

    fn caller(&self) -> Caller<'_> {
        let step = self
            .binding(&self.session.bindings)
            .and_then(|binding| self.session.step(binding.step));
        match step {
            Some(step) => Caller::StepAgent(step),
            None if self.details.agent_id.is_none() => Caller::Pm,
            None if self.binding(&self.session.revoked).is_some() => Caller::Revoked,
            None => Caller::OtherAgent,
        }
    }

    fn action(&self) -> Action<'_> {
        match ToolKind::of(&self.envelope.tool_name) {
            ToolKind::Edit => Action::Edit(self.target()),
            ToolKind::Shell => Action::Shell(self.input("command")),
            ToolKind::Agent => Action::Delegate {
                prompt: self.input("prompt"),
                agent: self.input("subagent_type"),
            },
            tool => Action::Other(tool),
        }
    }

    fn target(&self) -> Target {
        let Some(path) = edited_file(&self.details.tool_input) else {
            return Target::Forbidden;
        };
        let real = resolve(&self.envelope.cwd.join(path));
        let git_dir = resolve(self.store.dir.parent().unwrap_or(Path::new("/")));
        match real.strip_prefix(resolve(&self.store.checkout)) {
            _ if real.is_symlink() || real.starts_with(git_dir) => Target::Forbidden,
            Ok(path) => Target::Checkout(path.to_string_lossy().into()),
            Err(_) => Target::Elsewhere,
        }
    }

    fn input(&self, field: &str) -> &str {
        self.details.tool_input[field].as_str().unwrap_or_default()
    }
}
