//! `baton clean`.

use anyhow::{Result, bail};
use baton_engine::{AfterFailure, Record};
use clap::Args;

use super::Format;
use crate::exit::Exit;

/// Remove the worktrees that no unfinished run needs
#[derive(Debug, Args)]
pub(crate) struct Clean {
    #[command(flatten)]
    format: Format,
}

impl Clean {
    pub(super) fn run(self) -> Result<Exit> {
        let project = super::project()?;
        let (pool, mut unfinished) = (project.pool()?, project.unfinished());
        // A run that was killed during its teardown has ended, but is still marked as unfinished.
        unfinished.retain(|run| !Record::read(run).is_ok_and(|run| run.state.progress.has_ended()));
        let is_done = |owner: &str| {
            let run = project.run_dir(baton_workspace::run_of_owner(owner));
            !unfinished.contains(&run) && !run.is_live()
        };
        baton_engine::tear_down(&project, &pool, is_done, AfterFailure::GiveUp, |failure| {
            log::warn!("{failure}")
        })?;
        pool.release_where(is_done)?;
        let cleaned = pool.clean()?;
        self.format.print(&cleaned, || {
            let megabytes = cleaned.bytes as f64 / 1e6;
            let freed = match cleaned.removed.len() {
                0 => "There is no worktree to remove.".into(),
                1 => format!("Removed 1 worktree, {megabytes:.1} MB."),
                count => format!("Removed {count} worktrees, {megabytes:.1} MB."),
            };
            let saved = cleaned.backups.iter().map(|backup| format!("\n{backup}"));
            let kept = cleaned
                .in_use
                .iter()
                .map(|owner| format!("\nKept the worktree of {owner}, which is still in use."));
            saved.chain(kept).fold(freed, |text, line| text + &line)
        })?;
        if !cleaned.failures.is_empty() {
            bail!("{}", cleaned.failures.join("\n"));
        }
        Ok(Exit::Done)
    }
}
