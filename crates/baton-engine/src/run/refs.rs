//! A run's git refs. They follow the journal, so the run does not wait for them: one that a
//! crash left behind is put right when the run is next closed.

use std::thread::{self, JoinHandle};

use baton_workspace::{Oid, RefUpdate, Repo};

use crate::{Record, Result};

#[derive(Default)]
pub(super) struct Refs {
    moving: Option<JoinHandle<baton_workspace::Result<()>>>,
    /// The commit that the `head` ref was last sent to.
    sent: String,
}

impl Refs {
    /// Sends the `head` ref after the run's latest commit, unless it is still on its way.
    pub(super) fn follow(&mut self, repo: &Repo, record: &Record) -> Result<()> {
        let commit = &record.latest().commit;
        if *commit != self.sent && self.moving.as_ref().is_none_or(JoinHandle::is_finished) {
            self.wait()?;
            self.sent = commit.clone();
            let (repo, update) = (repo.clone(), head_update(record));
            self.moving = Some(thread::spawn(move || repo.update_refs(&[update])));
        }
        Ok(())
    }

    /// Brings the refs up to date, and anchors the journal if the run waits or has ended.
    pub(super) fn settle(mut self, repo: &Repo, record: &Record) -> Result<()> {
        let mut updates = vec![head_update(record)];
        if record.state.waiting.is_some() || record.state.end.is_some() {
            let (latest, message) = (record.latest(), record.anchor());
            let anchor = repo.commit_tree(
                &Oid::from(&*latest.tree),
                &[Oid::from(&*latest.commit)],
                &message,
            )?;
            updates.push(RefUpdate::Set(record.dir.reference("journal"), anchor));
        }
        self.wait()?;
        Ok(repo.update_refs(&updates)?)
    }

    fn wait(&mut self) -> Result<()> {
        let moved = self.moving.take().map(JoinHandle::join).transpose();
        Ok(moved.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or(Ok(()))?)
    }
}

fn head_update(record: &Record) -> RefUpdate {
    RefUpdate::Set(record.dir.reference("head"), Oid::from(&*record.latest().commit))
}
