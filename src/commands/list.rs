//! `baton list`.

use anyhow::Result;
use baton_engine::Status;
use clap::Args;
use serde_json::json;

use super::Format;
use crate::exit::Exit;
use crate::terminal::{self, summary};

/// List the runs, those that wait for you first
#[derive(Debug, Args)]
pub(crate) struct List {
    #[command(flatten)]
    format: Format,
}

impl List {
    pub(super) fn run(self) -> Result<Exit> {
        let project = super::project()?;
        let runs = project.statuses(|error| terminal::note(&error.to_string()));
        let row = |status: &Status| {
            let updated = status
                .updated
                .to_zoned_datetime(jiff::tz::TimeZone::system())
                .strftime("%F %H:%M")
                .to_string();
            vec![
                status.run.clone(),
                status.workflow.clone(),
                summary::state(status),
                updated,
                summary::cost(status),
            ]
        };
        self.format.print(&json!({ "runs": runs }), || match runs.is_empty() {
            true => "There is no run yet. Start one with `baton run \"…\"`.".into(),
            false => terminal::table(&runs.iter().map(row).collect::<Vec<_>>()),
        })
    }
}
