//! `baton clean`.

use anyhow::Result;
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
        let (pool, unfinished) = (project.pool()?, project.unfinished());
        pool.release_where(|owner| {
            let run = project.run_dir(baton_engine::run_of_owner(owner));
            !unfinished.contains(&run) && !run.is_live()
        })?;
        let cleaned = pool.clean()?;
        self.format.print(&cleaned, || {
            let megabytes = cleaned.bytes as f64 / 1e6;
            let freed = match cleaned.removed.len() {
                0 => "There is no worktree to remove.".into(),
                1 => format!("Removed 1 worktree, {megabytes:.1} MB."),
                count => format!("Removed {count} worktrees, {megabytes:.1} MB."),
            };
            let saved = cleaned.saved.iter().map(|work| {
                format!("\nUnmerged work of {} is kept at {}.", work.owner, work.reference)
            });
            let kept = cleaned
                .in_use
                .iter()
                .map(|owner| format!("\nKept the worktree of {owner}, which is unfinished."));
            saved.chain(kept).fold(freed, |text, line| text + &line)
        })
    }
}
