//! `baton resume`.

use anyhow::Result;
use baton_core::Driver;
use baton_engine::{Overrides, Wanted};
use clap::Args;

use super::Which;
use crate::exit::Exit;
use crate::session::Session;

/// Go on with a stopped run, headless
#[derive(Debug, Args)]
pub(crate) struct Resume {
    #[command(flatten)]
    which: Which,
    /// Take the workflow, roles and configuration as they are now, not as the run froze them
    #[arg(long)]
    reload: bool,
    /// Go on with another agent
    #[arg(long)]
    agent: Option<String>,
    /// Go on with another model; `default` means the agent's own
    #[arg(long)]
    model: Option<String>,
    #[command(flatten)]
    session: Session,
}

impl Resume {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Unfinished)?;
        let mut run = self.session.open(&project, &dir)?;
        let (frozen, is_overridden) =
            (run.read().setup.overrides.clone(), self.agent.is_some() || self.model.is_some());
        let overrides = Overrides {
            agent: self.agent.or(frozen.agent),
            model: self.model.or(frozen.model),
            ..frozen
        };
        if self.reload {
            run.reload(overrides)?;
        } else if is_overridden {
            run.set_overrides(overrides)?;
        }
        run.resume(Driver::Headless)?;
        self.session.continue_run(run)
    }
}
