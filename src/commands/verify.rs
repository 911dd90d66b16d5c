//! `baton verify`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use baton_documents::{Fault, Verdict};
use baton_engine::{Wanted, verify, workflows};
use baton_project::{Config, Roles};
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::{Exit, usage};

/// Check a run's record, or a project's hand-off documents
#[derive(Debug, Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    which: Which,
    /// Check the hand-offs in this project's docs/generated, whoever wrote them
    #[arg(long, value_name = "PROJECT", conflicts_with = "run")]
    dir: Option<PathBuf>,
    /// The workflow that those hand-offs follow
    #[arg(long, short, default_value = "docs-first", requires = "dir")]
    workflow: String,
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub(super) fn run(self) -> Result<Exit> {
        let verdict = match &self.dir {
            Some(dir) => self.folder(dir)?,
            None => self
                .which
                .find(Wanted::Any)
                .and_then(|(project, run)| Ok(verify::run(&project, &run)?))?,
        };
        let ok = verdict.findings.is_empty();
        let mut data = json!(verdict);
        data["ok"] = ok.into();
        self.format.print(&data, || describe(&verdict))?;
        Ok(if ok { Exit::Done } else { Exit::Failed })
    }

    fn folder(&self, dir: &Path) -> Result<Verdict> {
        let dir =
            dir.canonicalize().map_err(|cause| usage(format!("{}: {cause}", dir.display())))?;
        let workflow = workflows::find(&dir, &self.workflow)?
            .load(&Roles::discover(&dir, None)?, &Config::default())?;
        let Some(handoffs) = &workflow.handoffs else {
            return Err(usage(format!(
                "`{}` keeps no hand-offs in the project; verify its run",
                self.workflow
            )));
        };
        // People also name the folder of hand-offs itself.
        let above = dir.ancestors().nth(Path::new(handoffs).components().count());
        Ok(verify::folder(above.filter(|_| dir.ends_with(handoffs)).unwrap_or(&dir), &workflow))
    }
}

fn describe(verdict: &Verdict) -> String {
    let mut lines = vec![match verdict.findings.len() {
        0 => "Verified: no findings.".into(),
        1 => "Not verified: 1 finding.".into(),
        count => format!("Not verified: {count} findings."),
    }];
    lines.extend(verdict.findings.iter().map(|fault: &Fault| format!("  {fault}")));
    lines.extend(verdict.notes.iter().map(|note| format!("Note: {note}")));
    lines.extend(
        verdict.unfinished.iter().map(|next| format!("It is unfinished; next comes `{next}`.")),
    );
    lines.push("\nNot checked:".into());
    lines.extend(verdict.not_checked.iter().map(|what| format!("  - {what}")));
    lines.join("\n")
}
