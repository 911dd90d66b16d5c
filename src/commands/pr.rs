//! `baton pr`.

use anyhow::{Result, bail};
use baton_engine::{Activity, Delivery, Run, Wanted};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;
use crate::session::INTERRUPT;
use crate::{gh, terminal};

/// Push a finished run's branch, and open a pull request with its report
#[derive(Debug, Args)]
pub(crate) struct Pr {
    #[command(flatten)]
    which: Which,
    /// The remote to push to
    #[arg(long, default_value = "origin")]
    remote: String,
    /// The branch to merge into; by default, the one that the run started on
    #[arg(long)]
    base: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Pr {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Finished)?;
        gh::require(&project)?;
        let mut run = Run::open(&project, &dir)?;
        let show_activity = |activity| {
            if let Activity::Doing(what) = activity {
                terminal::note(&what);
            }
        };
        let (pushed, title) = (run.push(&self.remote, &INTERRUPT, show_activity), run.title());
        let (record, _) = run.close()?;
        let sync = format!("`baton sync {}` brings your newer work into the run", dir.name);
        let branch = match pushed? {
            Delivery::Pushed { branch } => branch,
            Delivery::Conflicts(paths) => bail!(
                "nothing was pushed: the changes to {} rest on uncommitted work\n\
                 Commit what they need; {sync}.",
                paths.join(", ")
            ),
            Delivery::ChecksFail(failures) => {
                let outputs = failures
                    .iter()
                    .map(|failure| format!("\n$ {}\n{}", failure.command, failure.output));
                bail!(
                    "nothing was pushed: without your uncommitted work, the run's changes fail the checks{}\n\
                     Commit what they need; {sync}.",
                    outputs.collect::<String>()
                )
            }
        };
        let started_on = record.base_branch(&project.repo)?;
        let base = self.base.as_deref().or(started_on.as_deref());
        let url = gh::pull_request(&project, &branch, base, &title, &record.report(&project)?)?;
        self.format.print(&json!({ "branch": branch, "url": url }), || url.clone())
    }
}
