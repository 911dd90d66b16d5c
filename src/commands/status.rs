//! `baton status`.

use anyhow::Result;
use baton_engine::Wanted;
use clap::Args;

use super::{Format, Which};
use crate::exit::Exit;
use crate::terminal::{self, summary};

/// Show where a run stands and what it needs
#[derive(Debug, Args)]
pub(crate) struct Status {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Status {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let status = baton_engine::Status::read(&project, &dir)?;
        match self.format.json {
            true => terminal::print_json(&status)?,
            false => summary::show_status(&status),
        }
        Ok(Exit::Done)
    }
}
