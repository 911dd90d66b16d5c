//! `baton tell`, `pause` and `abort`, which also reach a run that another terminal drives.

use anyhow::Result;
use baton_core::Timing;
use baton_engine::{Order, Project, RunDir, Status, Wanted};
use clap::Args;

use super::{Message, Which};
use crate::exit::Exit;
use crate::terminal::{self, summary};

/// Give a run words that go into every later brief
#[derive(Debug, Args)]
pub(crate) struct Tell {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    message: Message,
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
        let (project, dir) = self.which.find_to_decide(Wanted::Unfinished)?;
        let timing = match (self.now, self.replan) {
            (true, _) => Timing::Now,
            (_, true) => Timing::Replan,
            _ => Timing::Later,
        };
        give(&project, &dir, Order::Tell { words: self.message.words(&project, &dir)?, timing })
    }
}

impl Pause {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Unfinished)?;
        give(&project, &dir, Order::Pause)
    }
}

impl Abort {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Unfinished)?;
        give(&project, &dir, Order::Abort)
    }
}

fn give(project: &Project, dir: &RunDir, order: Order) -> Result<Exit> {
    if let Some(run) = order.give(project, dir)? {
        run.close()?;
    }
    terminal::print(&summary::brief(&Status::read(project, dir)?));
    Ok(Exit::Done)
}
