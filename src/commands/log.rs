//! `baton log`.

use anyhow::Result;
use baton_core::State;
use baton_documents::{Language, describe};
use baton_engine::{Entry, Wanted};
use clap::Args;
use jiff::tz::TimeZone;

use super::{Format, Which};
use crate::exit::Exit;
use crate::terminal::follow::{self, Reader};
use crate::terminal::{self, Line, Stream, Tone, progress};

/// Show what happened in a run
#[derive(Debug, Args)]
pub(crate) struct Log {
    #[command(flatten)]
    which: Which,
    /// Keep printing until the run stops
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    format: Format,
}

impl Log {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let (zone, mut reader) = (TimeZone::system(), Reader::default());
        let print = |state: &State, entry: &Entry, language: Language| {
            if self.format.json {
                drop(terminal::print_json(&progress::event_line(&dir.name, entry)));
            } else if let Some(text) = describe(state, &entry.event, language) {
                let time = entry.at.to_zoned_datetime(zone.clone()).strftime("%T  ").to_string();
                let mark = progress::mark(state, &entry.event, Stream::Out);
                Stream::Out.item(&Line::of(time, Tone::Faint).then(&mark), &Line::plain(text));
            }
        };
        let mut poll = || reader.catch_up(&dir, print).map(drop);
        let is_complete = match self.follow {
            true => follow::until_stopped(&project, &dir, poll)?,
            false => poll().map(|()| true)?,
        };
        Ok(if is_complete { Exit::Done } else { Exit::Interrupted })
    }
}
