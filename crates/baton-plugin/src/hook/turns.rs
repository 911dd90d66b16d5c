//! The events around the PM's turns: where it is told what to do, and kept from stopping short.

use anyhow::Result;

use super::{Hook, Reply};
use crate::board::{Phase, Seat};
use crate::directions::{self, STANDING};
use crate::install;

impl Hook {
    pub(super) fn session_started(&self) -> Result<Reply> {
        if !self.board.is_active() {
            return Ok(Reply::Pass);
        }
        if self.details.source != "compact" && !self.board.seats.is_empty() {
            self.desk.conduct(|table| table.vacate(|_| true))?;
        }
        let board = self.desk.board()?;
        Ok(Reply::Inform {
            model: Some(format!("{STANDING}\n{}", directions::for_the_pm(&board))),
            user: self.desk.news()?.or_else(|| Some(directions::for_the_user(&board))),
        })
    }

    /// A prompt may be the user's, a schedule's or a subagent's, so its text decides nothing.
    pub(super) fn prompted(&self) -> Result<Reply> {
        let prompt = self.details.prompt.trim_start();
        let command = prompt.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
        let is_ours = |name: &str| {
            name.starts_with("baton:") || install::is_short_name(&self.desk.folder, name)
        };
        if command.is_some_and(is_ours) {
            return Ok(Reply::Pass);
        }
        let header = prompt
            .strip_prefix("<task-notification>")
            .and_then(|rest| rest.split("<summary>").next());
        self.bury(|seat| {
            let names = |agent| header.is_some_and(|h| h.contains(&format!("<task-id>{agent}<")));
            seat.agent.as_ref().is_some_and(names)
        })?;
        self.directions()
    }

    /// The PM is sent back once for each place that the run stands at, and can then always stop.
    pub(super) fn pm_stopping(&self) -> Result<Reply> {
        if let Some(alive) = &self.details.background_tasks {
            self.bury(|seat| !alive.iter().any(|task| Some(&task.id) == seat.agent.as_ref()))?;
        }
        let board = self.desk.board()?;
        if !board.is_active() {
            return Ok(self.desk.news()?.map_or(Reply::Pass, Reply::to_the_user));
        }
        let was_sent_back = self.details.stop_hook_active && board.nudged_at == board.journal;
        if was_sent_back || !board.needs_the_pm() {
            return Ok(Reply::to_the_user(directions::for_the_user(&board)));
        }
        self.desk.update(|board| {
            board.nudged_at = board.journal;
            Ok(Reply::Block(format!(
                "The run is not finished. {} If you need the user first, say so and stop again.",
                directions::for_the_pm(board)
            )))
        })
    }

    pub(super) fn directions(&self) -> Result<Reply> {
        let board = self.desk.board()?;
        if board.phase == Phase::Released || board.ending_told {
            return Ok(Reply::Pass);
        }
        Ok(Reply::Inform { model: Some(self.desk.direct(&board)?), user: self.desk.news()? })
    }

    fn bury(&self, is_dead: impl Fn(&Seat) -> bool) -> Result<()> {
        if !self.board.seats.iter().any(&is_dead) {
            return Ok(());
        }
        self.desk.conduct(|table| table.bury(is_dead))
    }
}
