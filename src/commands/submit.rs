//! `baton submit`.

use std::path::PathBuf;

use anyhow::Result;
use baton_agents::REPORT_LIMIT;
use baton_core::{Driver, Event, StepId};
use baton_engine::{Oversight, Wanted};
use baton_project::text;
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::{Exit, usage};
use crate::session::{Session, drive};
use crate::terminal::summary;

/// Hand in a step's report; baton compares the tree, and accepts or refuses it
#[derive(Debug, Args)]
pub(crate) struct Submit {
    #[command(flatten)]
    which: Which,
    /// The step's id, from `baton next`
    #[arg(long, value_name = "ID")]
    step: usize,
    /// The report as JSON, or `-` for standard input
    #[arg(long, value_name = "FILE")]
    report: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Submit {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Unfinished)?;
        let report = match self.report.as_os_str() == "-" {
            true => text::read_from(&self.report, std::io::stdin(), REPORT_LIMIT)?,
            false => text::read(&self.report, REPORT_LIMIT)?,
        };
        let report = serde_json::from_str(&report)
            .map_err(|cause| format!("the report cannot be read as JSON: {cause}"));
        let mut run = Session::default().open(&project, &dir)?;
        if *run.state().progress.driver() != Driver::External {
            return Err(usage(format!(
                "this run is not driven from outside; take it over with `baton next {}`",
                dir.name
            )));
        }
        let event = run.submit(StepId(self.step), report, Oversight::AsUsual)?;
        let (_, status) = drive(run)?;
        let reasons = match &event {
            Event::StepRefused { reasons, .. } => reasons.clone(),
            Event::StepHeld { .. } => {
                status.waiting.iter().map(|waiting| waiting.message.clone()).collect()
            }
            _ => Vec::new(),
        };
        let data = json!({ "accepted": matches!(event, Event::StepAccepted { .. }), "reasons": reasons, "state": status.state });
        self.format.print(&data, || {
            reasons.iter().map(|reason| format!("- {reason}\n")).collect::<String>()
                + &summary::brief(&status)
        })?;
        Ok(if matches!(event, Event::StepRefused { .. } | Event::StepHeld { .. }) {
            Exit::Failed
        } else {
            Exit::Done
        })
    }
}
