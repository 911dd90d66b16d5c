//! Reads a run's journal as another process writes it. It takes no lock and changes nothing.

use std::time::Duration;

use anyhow::Result;
use baton_core::State;
use baton_documents::{Language, say};
use baton_engine::{Entry, Project, Record, RunDir, RunState, Status};
use jiff::{SignedDuration, Timestamp};

use super::progress::View;
use crate::session::INTERRUPT;

const POLL: Duration = Duration::from_millis(100);
/// How long a stopped run still counts as active, because the page records an answer before it
/// starts the next driver.
const HANDOVER: SignedDuration = SignedDuration::from_secs(2);

/// Shows the run's progress after its first `seen` lines, until it stops. None if Ctrl-C came first.
pub(crate) fn show(
    project: &Project,
    dir: &RunDir,
    json: bool,
    seen: usize,
) -> Result<Option<(Record, Status)>> {
    let (mut view, mut reader) = (View::new(json), Reader { seen, bytes: 0 });
    let stopped = until_stopped(project, dir, || {
        let record = reader.catch_up(dir, |state, entry, lang| view.event(state, entry, lang))?;
        record.iter().for_each(|record| view.show_active(record));
        view.read_activity(dir);
        Ok(())
    })?;
    drop(view);
    let status = Status::read(project, dir)?;
    if !stopped {
        super::note(&say!(
            status.language,
            "The run goes on. `baton watch {}` follows it again.",
            "실행은 계속됩니다. `baton watch {}` 명령으로 다시 볼 수 있습니다.",
            dir.name
        ));
        return Ok(None);
    }
    Ok(Some((Record::read(dir)?, status)))
}

/// Passes each entry to `visit` once, with the state after it.
#[derive(Default)]
pub(crate) struct Reader {
    seen: usize,
    bytes: u64,
}

impl Reader {
    /// Visits what is new. Gives the record, unless the journal is as it was.
    pub(crate) fn catch_up(
        &mut self,
        dir: &RunDir,
        mut visit: impl FnMut(&State, &Entry, Language),
    ) -> Result<Option<Record>> {
        let bytes = std::fs::metadata(dir.journal())?.len();
        if std::mem::replace(&mut self.bytes, bytes) == bytes {
            return Ok(None);
        }
        let (record, mut index) = (Record::read(dir)?, 0);
        record.replay(|state, entry| {
            index += 1;
            if index > self.seen {
                visit(state, entry, record.setup.language);
            }
        });
        self.seen = index;
        Ok(Some(record))
    }
}

/// Calls `poll` again and again, a last time once the run has stopped. False if Ctrl-C came first.
pub(crate) fn until_stopped(
    project: &Project,
    dir: &RunDir,
    mut poll: impl FnMut() -> Result<()>,
) -> Result<bool> {
    let interrupt = &*INTERRUPT;
    loop {
        // While its driver is still tidying up, the run could not yet take an answer.
        let stopped = !dir.is_live() && !is_active(&Status::read(project, dir)?);
        poll()?;
        if stopped || !interrupt.sleep(POLL) {
            return Ok(stopped);
        }
    }
}

fn is_active(status: &Status) -> bool {
    let is_recent = Timestamp::now().duration_since(status.updated).abs() < HANDOVER;
    status.state == RunState::Running
        || (status.state == RunState::Interrupted && !status.paused && is_recent)
}
