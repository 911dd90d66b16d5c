//! `baton revise`.

use anyhow::Result;
use baton_engine::{Command, Wanted};
use clap::Args;

use super::{Which, Words};
use crate::exit::Exit;
use crate::session::Session;

/// Reopen a finished run for one more change
#[derive(Debug, Args)]
pub(crate) struct Revise {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    session: Session,
}

impl Revise {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Finished)?;
        let message = self.words.message(&project)?;
        self.session.send(&project, &dir, &Command::Revise { message })
    }
}
