//! `baton list`.

use anyhow::Result;
use baton_documents::Language;
use baton_engine::Status;
use clap::Args;
use jiff::tz::TimeZone;
use serde_json::json;

use super::Format;
use crate::exit::Exit;
use crate::terminal::{self, Line, Stream, Tone, columns, summary};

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
        if self.format.json || (runs.is_empty() && project.runs().is_empty()) {
            let none = || "There is no run yet. Start one with `baton run \"…\"`.".into();
            return self.format.print(&json!({ "runs": runs }), none);
        }
        let zone = TimeZone::system();
        let row = |status: &Status| {
            let updated = status.updated.to_zoned_datetime(zone.clone()).strftime("%F %H:%M");
            vec![
                Line::of(&status.run, Tone::Strong),
                Line::plain(&status.workflow),
                summary::state(status, Language::English),
                Line::of(updated.to_string(), Tone::Faint),
                Line::of(summary::cost(status, Language::English), Tone::Faint),
            ]
        };
        // A name that is wrapped could not be copied.
        Stream::Out.lines(&columns(&runs.iter().map(row).collect::<Vec<_>>(), None));
        Ok(Exit::Done)
    }
}
