//! `baton path`.

use anyhow::Result;
use baton_engine::{Run, RunState, Status, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;

/// Print the folder that holds a run's work
#[derive(Debug, Args)]
pub(crate) struct Path {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Path {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let status = Status::read(&project, &dir)?;
        let was_killed = status.state == RunState::Interrupted && !status.in_place;
        let path = match status.workdir.filter(|path| path.exists() && !was_killed) {
            Some(path) => path,
            None => {
                let run = Run::open(&project, &dir)?;
                let path = run.folder()?;
                run.close().map(|_| path)?
            }
        };
        self.format.print(&json!({ "path": path }), || path.display().to_string())
    }
}
