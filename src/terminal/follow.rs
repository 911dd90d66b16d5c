//! Reads a run's journal as another process writes it. It takes no lock and changes nothing.

use std::time::Duration;

use anyhow::Result;
use baton_core::State;
use baton_documents::Language;
use baton_engine::{Entry, Project, Record, RunDir, RunState, Status};

use crate::session::INTERRUPT;

const POLL: Duration = Duration::from_millis(100);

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
        })?;
        self.seen = index;
        Ok(Some(record))
    }
}

/// Calls `look` again and again, a last time once the run has stopped. False if Ctrl-C came first.
pub(crate) fn until_stopped(
    project: &Project,
    dir: &RunDir,
    mut look: impl FnMut() -> Result<()>,
) -> Result<bool> {
    let interrupt = &*INTERRUPT;
    loop {
        // While its driver is still tidying up, the run could not yet take an answer.
        let stopped = !dir.is_live() && Status::read(project, dir)?.state != RunState::Running;
        look()?;
        if stopped || !interrupt.sleep(POLL) {
            return Ok(stopped);
        }
    }
}
