//! `baton tell`, `pause` and `abort`, which also reach a run that another terminal drives.

use anyhow::Result;
use baton_core::{Event, Timing};
use baton_engine::{Command, Entry, Project, Record, Run, RunDir, RunUpdate, Status, Wanted};
use clap::Args;

use super::{Which, Words};
use crate::exit::Exit;
use crate::session::INTERRUPT;
use crate::terminal::{self, summary};

/// Give a run words that go into every later brief
#[derive(Debug, Args)]
pub(crate) struct Tell {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    words: Words,
    /// Restart the active steps with them
    #[arg(long)]
    now: bool,
    /// Return to planning; the approval is void
    #[arg(long, conflicts_with = "now")]
    replan: bool,
}

/// Stop a run once its active steps have ended
#[derive(Debug, Args)]
pub(crate) struct Pause {
    #[command(flatten)]
    which: Which,
}

/// End a run; its work stays under a git ref
#[derive(Debug, Args)]
pub(crate) struct Abort {
    #[command(flatten)]
    which: Which,
}

impl Tell {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Unfinished)?;
        let timing = match (self.now, self.replan) {
            (true, _) => Timing::Now,
            (_, true) => Timing::Replan,
            _ => Timing::Later,
        };
        send(&project, &dir, Command::Tell { message: self.words.message(&project)?, timing })
    }
}

impl Pause {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Unfinished)?;
        send(&project, &dir, Command::Pause)
    }
}

impl Abort {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Unfinished)?;
        send(&project, &dir, Command::Abort)
    }
}

fn send(project: &Project, dir: &RunDir, command: Command) -> Result<Exit> {
    let show_remarks = |record: &Record, update: RunUpdate| {
        if let RunUpdate::Recorded(Entry { event, .. }) = update
            && matches!(event, Event::Remarked { .. } | Event::BackedUp { .. })
            && let Some(line) =
                baton_documents::describe(&record.state, event, record.setup.language)
        {
            terminal::note(&line);
        }
    };
    command.send(project, dir, &INTERRUPT, show_remarks)?.map(Run::close).transpose()?;
    terminal::print(&summary::brief(&Status::read(project, dir)?));
    Ok(Exit::Done)
}
