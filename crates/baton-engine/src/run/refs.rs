//! A run's git refs. They are derived from the journal, so the run does not wait for them:
//! one that is stale after a crash is corrected when the run is next closed.

use std::thread::{self, JoinHandle};

use baton_core::CommitId;
use baton_workspace::{Oid, RefUpdate, Repo};

use crate::{Record, Result};

#[derive(Default)]
pub(super) struct Refs {
    updating: Option<JoinHandle<baton_workspace::Result<()>>>,
    /// The commit that the latest update sets the `head` ref to.
    target: CommitId,
}

impl Refs {
    /// Moves the `head` ref to the latest commit in the background, unless an update is still running.
    pub(super) fn follow(&mut self, repo: &Repo, record: &Record) -> Result<()> {
        let commit = &record.latest().commit;
        if *commit != self.target && self.updating.as_ref().is_none_or(JoinHandle::is_finished) {
            self.wait()?;
            self.target = commit.clone();
            let (repo, update) = (repo.clone(), head_update(record));
            self.updating = Some(thread::spawn(move || repo.update_refs(&[update])));
        }
        Ok(())
    }

    /// Brings the refs up to date, and anchors the journal if the run waits or has ended.
    pub(super) fn flush(mut self, repo: &Repo, record: &Record) -> Result<()> {
        let mut updates = vec![head_update(record)];
        if record.state.questions.shown().is_some() || record.state.progress.has_ended() {
            let (latest, message) = (record.latest(), record.anchor());
            let anchor = repo.commit_tree(
                &Oid::from(&*latest.tree),
                &[Oid::from(&*latest.commit)],
                &message,
            )?;
            updates.push(RefUpdate::Set(record.dir.reference("journal"), anchor));
        }
        if let Err(error) = self.wait() {
            log::debug!("an earlier update of the refs failed, and is made again: {error}");
        }
        Ok(repo.update_refs(&updates)?)
    }

    fn wait(&mut self) -> Result<()> {
        let joined = self.updating.take().map(JoinHandle::join).transpose();
        Ok(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or(Ok(()))?)
    }
}

fn head_update(record: &Record) -> RefUpdate {
    RefUpdate::Set(record.dir.reference("head"), Oid::from(&*record.latest().commit))
}
