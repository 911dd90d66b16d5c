//! The events around a tool call, and a subagent's end.

use std::path::Path;

use anyhow::Result;
use baton_agents::{report_in, resolve};
use baton_core::StepId;

use super::policy::{self, Action, Caller, Ruling, Target};
use super::{Hook, Reply};
use crate::directions;
use crate::tool::Tool;

/// How many calls of baton's own tools are remembered: more than one message would hold.
const WITNESSED: usize = 8;

impl Hook {
    pub(super) fn before_tool(&self) -> Result<Reply> {
        let (tool, call) = (&self.envelope.tool_name, &self.details.tool_use_id);
        Ok(match policy::rule(&self.board, self.caller(), tool, &self.action()) {
            Ruling::Pass => Reply::Pass,
            Ruling::Deny(reason) => Reply::Deny(reason),
            Ruling::Dispatch(step) => self.dispatch(step)?,
            Ruling::HandIn(step) => {
                self.hand_in(step, self.input("message"))?.map_or(Reply::Pass, Reply::Deny)
            }
            Ruling::Witness => self.desk.update(|board| {
                board.witnessed.insert(0, call.clone());
                board.witnessed.truncate(WITNESSED);
                Ok(Reply::Allow)
            })?,
        })
    }

    pub(super) fn subagent_stopped(&self) -> Result<Reply> {
        let Caller::Player(part) = self.caller() else { return Ok(Reply::Pass) };
        let message = self.details.last_assistant_message.as_deref().unwrap_or_default();
        Ok(self.hand_in(part.step, message)?.map_or(Reply::Pass, Reply::Block))
    }

    pub(super) fn after_tool(&self) -> Result<Reply> {
        match Tool::named(&self.envelope.tool_name) {
            Tool::Agent => self.after_agent_call(),
            Tool::Own => Ok(self.desk.news()?.map_or(Reply::Pass, Reply::to_the_user)),
            _ => Ok(Reply::Pass),
        }
    }

    /// The call returns at once for a subagent in the background, and otherwise when it has ended.
    fn after_agent_call(&self) -> Result<Reply> {
        let (call, response) = (&self.details.tool_use_id, &self.details.tool_response);
        let is_seated = self.board.seats.iter().any(|seat| seat.call == *call);
        if is_seated && response["isAsync"] == true {
            return self.desk.update(|board| {
                for seat in board.seats.iter_mut().filter(|seat| seat.call == *call) {
                    seat.agent = response["agentId"].as_str().map(String::from);
                }
                // All that the PM could say now is that it waits, and that would cost a request.
                Ok(match board.seats.is_empty() || board.needs_the_pm() {
                    true => Reply::Pass,
                    false => Reply::EndTurn(directions::on_starting(board, call)),
                })
            });
        }
        match (is_seated, self.details.is_interrupt) {
            (true, true) => self.desk.conduct(|table| table.vacate(|seat| seat.call == *call))?,
            (true, false) => self.desk.conduct(|table| table.bury(|seat| seat.call == *call))?,
            (false, _) => {}
        }
        self.directions()
    }

    fn dispatch(&self, step: StepId) -> Result<Reply> {
        let call = &self.details.tool_use_id;
        let Some(mut input) = self.desk.conduct(|table| table.dispatch(step, call))? else {
            let direction = self.desk.direct(&self.desk.board()?)?;
            return Ok(Reply::Deny(format!("That step is no longer due. {direction}")));
        };
        if let Some(background) = self.details.tool_input.get("run_in_background") {
            input["run_in_background"] = background.clone();
        }
        Ok(Reply::Rewrite(input))
    }

    fn hand_in(&self, step: StepId, message: &str) -> Result<Option<String>> {
        let report = report_in(message).map_err(|failure| failure.to_string());
        self.desk.conduct(|table| match self.seat(&table.board.seats) {
            Some(_) => table.hand_in(step, report),
            None => Ok(None),
        })
    }

    fn caller(&self) -> Caller<'_> {
        let part = self.seat(&self.board.seats).and_then(|seat| self.board.part(seat.step));
        match part {
            Some(part) => Caller::Player(part),
            None if self.details.agent_id.is_none() => Caller::Pm,
            None if self.seat(&self.board.dismissed).is_some() => Caller::Dismissed,
            None => Caller::Stranger,
        }
    }

    fn action(&self) -> Action<'_> {
        match Tool::named(&self.envelope.tool_name) {
            Tool::Edit => Action::Edit(self.target()),
            Tool::Shell => Action::Shell(self.input("command")),
            Tool::Agent => Action::Delegate {
                prompt: self.input("prompt"),
                agent: self.input("subagent_type"),
            },
            tool => Action::Other(tool),
        }
    }

    fn target(&self) -> Target {
        let Some(path) = crate::tool::edited_file(&self.details.tool_input) else {
            return Target::Forbidden;
        };
        let real = resolve(&self.envelope.cwd.join(path));
        let git_dir = resolve(self.desk.store.parent().unwrap_or(Path::new("/")));
        match real.strip_prefix(resolve(&self.board.checkout)) {
            _ if real.is_symlink() || real.starts_with(git_dir) => Target::Forbidden,
            Ok(path) => Target::Checkout(path.to_string_lossy().into()),
            Err(_) => Target::Elsewhere,
        }
    }

    fn input(&self, field: &str) -> &str {
        self.details.tool_input[field].as_str().unwrap_or_default()
    }
}
