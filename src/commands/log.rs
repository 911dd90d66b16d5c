//! `baton log`.

use anyhow::Result;
use baton_engine::{Record, Wanted};
use clap::Args;

use super::{Format, Which};
use crate::exit::Exit;
use crate::terminal::{self, progress};

/// Show what happened in a run
#[derive(Debug, Args)]
pub(crate) struct Log {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Log {
    pub(super) fn run(self) -> Result<Exit> {
        let (_, dir) = self.which.find(Wanted::Any)?;
        let record = Record::read(&dir)?;
        let zone = jiff::tz::TimeZone::system();
        record.replay(|state, entry| {
            if self.format.json {
                drop(terminal::print_json(&progress::event_line(&dir.name, entry)));
            } else if let Some(line) =
                baton_documents::describe(state, &entry.event, record.setup.language)
            {
                terminal::print(&format!(
                    "{}  {line}",
                    entry.at.to_zoned_datetime(zone.clone()).strftime("%T")
                ));
            }
        })?;
        Ok(Exit::Done)
    }
}
