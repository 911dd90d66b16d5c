//! `baton report`.

use std::path::PathBuf;

use anyhow::Result;
use baton_engine::{Record, Status, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::{Exit, usage};

/// Print a run's report: what was done, what was checked, and what was not
#[derive(Debug, Args)]
pub(crate) struct Report {
    #[command(flatten)]
    which: Which,
    /// Write the run's web page as one self-contained file, to attach to a review
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Report {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        if let Some(file) = &self.html {
            std::fs::write(file, baton_web::report(&project, &dir)?)
                .map_err(|cause| usage(format!("cannot write {}: {cause}", file.display())))?;
            return self
                .format
                .print(&json!({ "html": file }), || format!("Wrote {}.", file.display()));
        }
        let record = Record::read(&dir)?;
        let (state, markdown) = (&record.state, record.report(&project)?);
        let data = json!({ "status": Status::read(&project, &dir)?, "changed_files": state.work.changed(), "cases": state.cases.iter().as_slice(), "findings": state.reviews.findings(), "markdown": markdown });
        self.format.print(&data, || markdown)
    }
}
