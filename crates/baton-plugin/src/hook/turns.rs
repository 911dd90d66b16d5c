//! The events around the PM's turns: where it is told what to do, and kept from stopping early.

use anyhow::Result;

use super::{Hook, Reply};
use crate::install;
use crate::instructions::{self, PM_RULES};
use crate::session_state::{Phase, SubagentBinding};

impl Hook {
    pub(super) fn session_started(&self) -> Result<Reply> {
        if !self.session.is_active() {
            return Ok(Reply::Pass);
        }
        if self.details.source != "compact" && !self.session.bindings.is_empty() {
            self.store.with_run(|open_run| open_run.requeue(|_| true))?;
        }
        let session = self.store.load()?;
        Ok(Reply::Inform {
            model: Some(format!("{PM_RULES}\n{}", instructions::for_the_pm(&session))),
            user: self.store.take_notice()?.or_else(|| Some(instructions::for_the_user(&session))),
        })
    }

    /// A prompt may be the user's, a schedule's or a subagent's, so its text decides nothing.
    pub(super) fn prompted(&self) -> Result<Reply> {
        let prompt = self.details.prompt.trim_start();
        let command = prompt.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
        let is_ours = |name: &str| {
            name.starts_with("baton:") || install::is_short_name(&self.store.folder, name)
        };
        if command.is_some_and(is_ours) {
            return Ok(Reply::Pass);
        }
        let header = prompt
            .strip_prefix("<task-notification>")
            .and_then(|rest| rest.split("<summary>").next());
        self.fail(|binding| {
            let names = |agent| header.is_some_and(|h| h.contains(&format!("<task-id>{agent}<")));
            binding.agent.as_ref().is_some_and(names)
        })?;
        self.instructions()
    }

    /// Blocks the stop once per journal position, so that the PM is reminded but never trapped.
    pub(super) fn pm_stopping(&self) -> Result<Reply> {
        if let Some(alive) = &self.details.background_tasks {
            self.fail(|binding| {
                !alive.iter().any(|task| Some(&task.id) == binding.agent.as_ref())
            })?;
        }
        let session = self.store.load()?;
        if !session.is_active() {
            return Ok(self.store.take_notice()?.map_or(Reply::Pass, Reply::to_the_user));
        }
        let was_reminded = self.details.stop_hook_active && session.reminded_at == session.journal;
        if was_reminded || !session.needs_the_pm() {
            return Ok(Reply::to_the_user(instructions::for_the_user(&session)));
        }
        self.store.update(|session| {
            session.reminded_at = session.journal;
            Ok(Reply::Block(format!(
                "The run is not finished. {} If you need the user first, say so and stop again.",
                instructions::for_the_pm(session)
            )))
        })
    }

    pub(super) fn instructions(&self) -> Result<Reply> {
        let session = self.store.load()?;
        if session.phase == Phase::DrivenElsewhere || session.final_report_sent {
            return Ok(Reply::Pass);
        }
        Ok(Reply::Inform {
            model: Some(self.store.instruct_pm(&session)?),
            user: self.store.take_notice()?,
        })
    }

    fn fail(&self, is_dead: impl Fn(&SubagentBinding) -> bool) -> Result<()> {
        if !self.session.bindings.iter().any(&is_dead) {
            return Ok(());
        }
        self.store.with_run(|open_run| open_run.fail(is_dead))
    }
}
