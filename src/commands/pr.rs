//! `baton pr`.

use anyhow::{Result, bail};
use baton_engine::{Activity, Delivery, PushRequest, Run, Wanted};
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
    /// Push a file or a commit that was refused as a leak, named as the refusal names it
    #[arg(long, value_name = "PLACE")]
    allow: Vec<String>,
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
        let (remote, base) = (&*self.remote, self.base.as_deref());
        let request = PushRequest { remote, base, allowed: &self.allow };
        let pushed = run.push(request, &INTERRUPT, show_activity);
        run.close()?;
        let sync = format!("`baton sync {}` brings your newer work into the run", dir.name);
        let (branch, url) = match pushed? {
            Delivery::Pushed { branch, base, title, body, ancestors } => {
                if ancestors > 0 {
                    terminal::note(&format!(
                        "Unpushed commits of yours that went with it: {ancestors}."
                    ));
                }
                let url = gh::pull_request(&project, &branch, base.as_deref(), &title, &body)?;
                (branch, url)
            }
            Delivery::Leaks(leaks) => bail!(
                "nothing was pushed, since it would give away:\n{}\
                 Have the run take it out with `baton revise {name} -m …`, or edit it in `baton path {name}` and \
                 resume. If it comes from work that \
                 may be published, commit that; {sync}. If it is in a commit of yours, amend that \
                 and sync. If it is harmless, name the file or commit: `baton pr {name} --allow PLACE`.",
                leaks.iter().map(|leak| format!("  {leak}\n")).collect::<String>(),
                name = dir.name
            ),
            Delivery::Conflicts(paths) => bail!(
                "nothing was pushed: the changes to {} rest on uncommitted work, or resemble an untracked file\n\
                 Commit what they need, or stash that file; {sync}.",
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
        self.format.print(&json!({ "branch": branch, "url": url }), || url.clone())
    }
}
