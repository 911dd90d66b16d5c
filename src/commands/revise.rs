//! `baton revise`.

use anyhow::Result;
use baton_engine::Wanted;
use clap::Args;

use super::{Message, Which};
use crate::exit::Exit;
use crate::session::Session;

/// Reopen a finished run for one more change
#[derive(Debug, Args)]
pub(crate) struct Revise {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    message: Message,
    #[command(flatten)]
    session: Session,
}

impl Revise {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Finished)?;
        let mut run = self.session.open(&project, &dir)?;
        run.revise(self.message.words(&project, &dir)?)?;
        self.session.carry_on(run)
    }
}
