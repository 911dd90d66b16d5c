//! `baton report`.

use anyhow::Result;
use baton_engine::{Record, Status, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;

/// Print a run's report: what was done, what was checked, and what was not
#[derive(Debug, Args)]
pub(crate) struct Report {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Report {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let record = Record::read(&dir)?;
        let (state, markdown) = (&record.state, record.report(&project)?);
        let data = json!({ "status": Status::read(&project, &dir)?, "changed_files": state.changed, "cases": state.cases, "findings": state.findings, "markdown": markdown });
        self.format.print(&data, || markdown)
    }
}
