//! `baton diff`.

use anyhow::Result;
use baton_engine::{Record, Wanted};
use baton_workspace::Oid;
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;
use crate::terminal::{self, Line, Stream, Tone, columns};

/// Show what a run has changed
#[derive(Debug, Args)]
pub(crate) struct Diff {
    #[command(flatten)]
    which: Which,
    /// Only the files, with their added and removed lines
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    format: Format,
}

impl Diff {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let record = Record::read(&dir)?;
        let (base, latest) =
            (Oid::from(&*record.state.work.base().tree), Oid::from(&*record.latest().tree));
        let patch =
            || Ok::<_, anyhow::Error>(project.repo.diff(&base, &latest, None, usize::MAX)?.text);
        if self.format.json {
            let diff = (!self.stat).then(patch).transpose()?;
            terminal::print_json(
                &json!({ "files": project.repo.stat(&base, &latest, None)?, "diff": diff }),
            )?;
        } else if self.stat {
            let files = project.repo.stat(&base, &latest, None)?.into_iter();
            let rows = files.map(|file| {
                let (added, removed) = (format!("+{}", file.added), format!("-{}", file.removed));
                vec![
                    Line::plain(file.path),
                    Line::of(added, Tone::Good),
                    Line::of(removed, Tone::Bad),
                ]
            });
            Stream::Out.lines(&columns(&rows.collect::<Vec<_>>(), None));
        } else if Stream::Out.width().is_some() {
            Stream::Out.lines(&terminal::patch::lines(&patch()?));
        } else {
            terminal::print_data(&patch()?);
        }
        Ok(Exit::Done)
    }
}
