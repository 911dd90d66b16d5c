//! `baton watch`.

use anyhow::Result;
use baton_documents::say;
use baton_engine::{Record, Status, Wanted};
use clap::Args;

use super::Which;
use crate::exit::Exit;
use crate::terminal::follow::{self, Reader};
use crate::terminal::progress::View;
use crate::terminal::{self, summary};

/// Follow a run that another process drives; Ctrl-C leaves it going
#[derive(Debug, Args)]
pub(crate) struct Watch {
    #[command(flatten)]
    which: Which,
    /// Print each event, and then the status, as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let (mut view, mut reader) = (View::new(self.json), Reader::default());
        let stopped = follow::until_stopped(&project, &dir, || {
            let record =
                reader.catch_up(&dir, |state, entry, lang| view.event(state, entry, lang))?;
            record.iter().for_each(|record| view.show_active(record));
            view.listen(&dir);
            Ok(())
        })?;
        drop(view);

        let status = Status::read(&project, &dir)?;
        if !stopped {
            terminal::note(&say!(
                status.language,
                "The run goes on. `baton watch {}` follows it again.",
                "실행은 계속됩니다. `baton watch {}` 명령으로 다시 볼 수 있습니다.",
                dir.name
            ));
            return Ok(Exit::Interrupted);
        }
        let record = Record::read(&dir)?;
        summary::closing(&project, &record, &status, self.json, false)?;
        Ok(Exit::from(&status))
    }
}
