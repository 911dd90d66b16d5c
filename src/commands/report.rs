//! `baton report`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use baton_engine::leaks::{LeakGate, is_report};
use baton_engine::{Project, Record, RunDir, Status, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::{Exit, usage};
use crate::terminal;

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
            write_html(&project, &dir, file)?;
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

fn write_html(project: &Project, dir: &RunDir, file: &Path) -> Result<()> {
    let cannot_write = |why: String| usage(format!("cannot write {}: {why}", file.display()));
    // An empty file, as from `mktemp`, or a device such as `/dev/stdout` has nothing to lose.
    let has_contents = file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    if has_contents && !fs::read(file).is_ok_and(|contents| is_report(&contents)) {
        return Err(cannot_write("it is not a report of baton's; choose another name".into()));
    }
    let record = Record::read(dir)?;
    let gate = LeakGate::new(project, &record)?;
    let html = baton_web::report(project, &record, &gate)?;
    fs::write(file, html).map_err(|cause| cannot_write(cause.to_string()))?;
    if gate.has_withheld() {
        terminal::note("Lines of your uncommitted and ignored files are shown as [private].");
    }
    Ok(())
}
