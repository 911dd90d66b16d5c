//! `baton apply`.

use anyhow::Result;
use baton_engine::{Run, Wanted};
use baton_workspace::Applied;
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;

/// Bring a finished run's result into the checkout, uncommitted
#[derive(Debug, Args)]
pub(crate) struct Apply {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Apply {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Finished)?;
        let mut run = Run::open(&project, &dir)?;
        let applied = run.apply()?;
        run.close()?;
        match applied {
            Applied::Conflicts(paths) => {
                let (run, listed) = (dir.name, paths.join("\n  "));
                self.format.print(&json!({ "applied": false, "conflicts": paths }), || {
format!("Nothing was changed: the result conflicts with your checkout in\n  {listed}\n`baton sync {run}` has the run resolve that.")
})?;
                Ok(Exit::Failed)
            }
            Applied::Merged { changes, skipped, is_result, .. } => {
                let files: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
                let data = json!({ "applied": true, "files": files, "skipped": skipped, "checked_tree": is_result });
                self.format.print(&data, || {
let mut lines = vec![match files.is_empty() {
true => "The checkout already has the result.".into(),
false => format!("Applied, and left uncommitted:\n  {}", files.join("\n  ")),
}];
if !skipped.is_empty() {
lines.push(format!("Left for you to change by hand: {}", skipped.join(", ")));
}
if !is_result {
lines.push("The checkout has other changes too, so this is not the tree that was checked.".into());
}
lines.join("\n")
})
            }
        }
    }
}
