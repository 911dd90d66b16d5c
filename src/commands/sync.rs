//! `baton sync`.

use anyhow::Result;
use baton_documents::say;
use baton_engine::{BaseBranch, Wanted};
use clap::Args;

use super::Which;
use crate::exit::Exit;
use crate::session::Session;

/// Bring the checkout's newer changes into a finished run, and check it again
#[derive(Debug, Args)]
pub(crate) struct Sync {
    #[command(flatten)]
    which: Which,
    /// Move the run to the branch that is checked out, whose commits `pr` then pushes too
    #[arg(long)]
    new_base: bool,
    #[command(flatten)]
    session: Session,
}

impl Sync {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Finished)?;
        let mut run = self.session.open(&project, &dir)?;
        let branch = if self.new_base { BaseBranch::CheckedOut } else { BaseBranch::Keep };
        if !run.sync(branch)? {
            crate::terminal::note(&say!(
                run.read().setup.language,
                "The checkout has nothing that the run lacks.",
                "작업 폴더에서 새로 가져올 변경이 없습니다."
            ));
        }
        self.session.continue_run(run)
    }
}
