//! `baton watch`.

use anyhow::Result;
use baton_engine::Wanted;
use clap::Args;

use super::Which;
use crate::exit::Exit;
use crate::terminal::summary::Closing;
use crate::terminal::{follow, summary};

/// Follow a run that another process drives; Ctrl-C leaves it going
#[derive(Debug, Args)]
pub(crate) struct Watch {
    #[command(flatten)]
    which: Which,
    /// Print each event, and then the status, as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let Some((record, status)) = follow::show(&project, &dir, self.json, 0)? else {
            return Ok(Exit::Interrupted);
        };
        summary::print_closing(&project, &record, &status, Closing::from_json_flag(self.json))?;
        Ok(Exit::from(&status))
    }
}
