//! `baton next`.

use anyhow::Result;
use baton_core::Driver;
use baton_engine::{Assignment, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;
use crate::session::{INTERRUPT, Session};
use crate::terminal::summary::Closing;
use crate::terminal::{self, summary};

/// Run what baton can, and print the steps that are yours to play
#[derive(Debug, Args)]
pub(crate) struct Next {
    #[command(flatten)]
    which: Which,
    /// Go on with a paused run
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    format: Format,
}

impl Next {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Unfinished)?;
        let mut run = Session::default().open(&project, &dir)?;
        let progress = &run.state().progress;
        let stays_paused = progress.is_paused() && !self.resume;
        let steps = match stays_paused && *progress.driver() != Driver::External {
            true => Ok(Vec::new()),
            false if stays_paused => run.next(&INTERRUPT),
            false => run.resume(Driver::External).and_then(|()| run.next(&INTERRUPT)),
        };
        let (record, status) = run.close()?;
        let steps = steps?;
        if self.format.json {
            terminal::print_json(
                &json!({ "steps": steps, "state": status.state, "waiting": status.waiting }),
            )?;
        } else if steps.is_empty() {
            summary::print_closing(&project, &record, &status, Closing::Text)?;
        } else {
            let line = |step: &Assignment| {
                format!(
                    "Step {}: {} as {}. Its brief is {}",
                    step.id,
                    step.stage,
                    step.role,
                    step.brief.display()
                )
            };
            terminal::print(&steps.iter().map(line).collect::<Vec<_>>().join("\n"));
        }
        Ok(Exit::from(&status))
    }
}
