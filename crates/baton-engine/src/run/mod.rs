//! A run that this process may write to. Every change goes through [`Run::record`].

mod apply;
mod backups;
mod driver;
mod edits;
mod execute;
mod finish;
mod launch;
mod outside;
mod push;
mod refs;
mod resume;
mod steps;
mod sync;
mod takeover;
mod trying;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use apply::Application;
use backups::{backup_event, log_backups};
use baton_core::{Event, Input, State, StepId, Usage, rules};
use baton_documents::say;
use baton_workspace::{Oid, both};
pub use launch::Launch;
pub use outside::{BriefFor, Oversight};
pub use push::{Delivery, PushRequest};

use crate::context::RunContext;
use crate::store::{Journal, Lock, migration_entry};
use crate::{Entry, Error, Project, Record, Result, RunDir, Status};

/// Long enough for another command to finish with the run. A driver keeps it for much longer.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

pub struct Run {
    record: Record,
    context: Arc<RunContext>,
    journal: Journal,
    refs: refs::Refs,
    observer: Box<Observer>,
    /// Whether this process has already looked for the user's own edits.
    edits_seen: bool,
    /// How long the journal was when this process opened it.
    opened_at: usize,
    /// Declared last, so that it is freed after the run's processes have ended.
    _lock: Lock,
}

type Observer = dyn FnMut(&Record, RunUpdate) + Send;

/// What an observer of a live run is told.
#[derive(Debug, Clone, Copy)]
pub enum RunUpdate<'a> {
    Recorded(&'a Entry),
    /// From a step, or with none from the checks.
    Activity(Option<StepId>, &'a Activity),
}

/// Progress that the journal does not keep.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Doing(String),
    /// It waits for something other than the agent, and will go on by itself.
    Waiting(String),
    /// What the attempt has used so far.
    Spent(Usage),
}

impl Run {
    /// Takes the run's lock, and reads its journal.
    pub fn open(project: &Project, dir: &RunDir) -> Result<Run> {
        let lock = dir.lock()?;
        project.repo.with_pins(dir.pins()).restore_pinned()?;
        let (record, head) = both(
            || Record::read_whole(project, dir),
            || project.repo.find_ref(&dir.reference("head")),
        );
        let record = record.map_err(|error| dir.explain_if_abandoned(error))?;
        project.refuse_own_conversation(&record.state)?;
        let journal = Journal::open(dir.journal(), &record.chain)?;
        let mut run = Run::new(project, record, journal, lock)?;
        head?.into_iter().try_for_each(|head| run.keep_if_unrecorded(&head))?;
        if dir.is_abandoned() {
            // The record has been restored, so it can now hold the abort itself.
            if !run.state().progress.has_ended() {
                run.record(Event::Aborted)?;
            }
            dir.forget_abandon()?;
        }
        run.take_over_session()?;
        Ok(run)
    }

    /// As [`Run::open`], but gives another command a moment to finish with the run.
    pub fn open_when_free(project: &Project, dir: &RunDir) -> Result<Run> {
        let started = Instant::now();
        loop {
            match Run::open(project, dir) {
                Err(Error::Busy { .. }) if started.elapsed() < LOCK_PATIENCE => {}
                opened => return opened,
            }
        }
    }

    /// The `head` ref follows the journal. If it names a commit that no line does, lines were
    /// lost, and moving the ref back would lose their work too.
    fn keep_if_unrecorded(&self, head: &Oid) -> Result<()> {
        let mut recorded = self.record.entries.iter().filter_map(|entry| entry.event.revision());
        if recorded.any(|revision| revision.commit == head.as_str()) {
            return Ok(());
        }
        let reference = self.context.revisions.keep_commit(head)?;
        self.context.remarks.add(say!(
            self.record.setup.language,
            "The journal has lost its last lines. The work that they recorded is kept at {reference}.",
            "기록의 마지막 줄이 사라졌습니다. 거기 기록됐던 작업은 {reference}에 보관했습니다."
        ));
        Ok(())
    }

    fn new(project: &Project, record: Record, journal: Journal, lock: Lock) -> Result<Run> {
        let context = Arc::new(RunContext::new(project, &record)?);
        Ok(Run {
            opened_at: record.entries.len(),
            record,
            context,
            journal,
            refs: refs::Refs::default(),
            observer: Box::new(log_backups),
            edits_seen: false,
            _lock: lock,
        })
    }

    pub fn observe(&mut self, observer: impl FnMut(&Record, RunUpdate) + Send + 'static) {
        self.observer = Box::new(observer);
    }

    pub fn state(&self) -> &State {
        &self.record.state
    }

    pub fn read(&self) -> &Record {
        &self.record
    }

    pub fn project(&self) -> &Project {
        &self.context.project
    }

    /// Has the core decide, and writes the line to the journal before anything acts on it.
    fn record(&mut self, input: impl Into<Input>) -> Result<()> {
        let event = rules::judge(self.state(), input.into())?;
        self.write_remarks()?;
        self.write(event)
    }

    fn write_remarks(&mut self) -> Result<()> {
        for backup in self.context.backups.take() {
            let event = backup_event(self.project(), backup);
            // Each run of the checks may leave the same files.
            if !self.record.entries[self.opened_at..].iter().any(|entry| entry.event == event) {
                self.write(event)?;
            }
        }
        for text in self.context.remarks.take() {
            if !self.state().notes.remarks().contains(&text) {
                self.write(Event::Remarked { text })?;
            }
        }
        Ok(())
    }

    fn write(&mut self, event: Event) -> Result<()> {
        if let Some(migration) = migration_entry(&self.record.entries) {
            self.append(migration)?;
        }
        let was_over = self.state().progress.has_ended();
        let result = self.state().progress.result().cloned();
        let written = self.record.decide(event).and_then(|entry| {
            // The `head` ref is about to leave this result, which `apply` and `verify` still need.
            if let Some(result) = result.filter(|_| self.state().progress.result().is_none()) {
                let commit = Oid::from(&*result.commit);
                self.context.revisions.set_ref(&format!("results/{}", commit.short()), &commit)?;
            }
            self.append(entry)
        });
        if let Err(error) = written {
            // The state in memory must not stay ahead of the journal.
            self.record = Record::read(&self.context.dir)?;
            return Err(error);
        }
        #[cfg(debug_assertions)]
        self.freeze_for_crash_test();
        if !self.state().progress.has_ended() {
            self.refs.follow(self.context.repo(), &self.record)?;
            if was_over {
                self.project().mark(&self.context.dir.name, true)?;
            }
        }
        let entry = &self.record.entries[self.record.entries.len() - 1];
        (self.observer)(&self.record, RunUpdate::Recorded(entry));
        Ok(())
    }

    fn append(&mut self, entry: Entry) -> Result<()> {
        let entry = self.journal.append(entry, &mut self.record.chain)?;
        self.record.entries.push(entry);
        Ok(())
    }

    /// Whether this process has added to the journal.
    pub fn has_recorded(&self) -> bool {
        self.record.entries.len() > self.opened_at
    }

    /// Lets a test kill baton between writing a given entry and acting on it.
    #[cfg(debug_assertions)]
    fn freeze_for_crash_test(&self) {
        let entry = self.record.entries.len().to_string();
        while self.project().env.get("BATON_FREEZE_AT_ENTRY").is_some_and(|at| *at == *entry) {
            std::thread::park();
        }
    }

    /// Leaves the run tidy for whoever comes next, and frees it.
    pub fn close(mut self) -> Result<(Record, Status)> {
        self.write_remarks()?;
        self.context.repo().restore_pinned()?;
        let (refs, repo, record) =
            (std::mem::take(&mut self.refs), self.context.repo(), &self.record);
        let (tidied, flushed) = both(|| self.tidy_up(), || refs.flush(repo, record));
        match tidied.and(flushed) {
            // What is broken in git or the worktree may be the very reason for the abort.
            Err(error) if self.state().progress.is_aborted() => {
                log::warn!("the run is aborted, but could not be tidied up: {error}");
                self.context.workspaces.release(self.state())?;
            }
            closed => closed.and_then(|()| Ok(repo.unpin()?))?,
        }
        // Tidying up may have put a draft aside, which the user must hear of.
        self.write_remarks()?;
        let status = Status::of(self.project(), &self.record)?;
        status.clone().save(&self.record)?;
        self.project().mark(&self.context.dir.name, !self.state().progress.has_ended())?;
        Ok((self.record, status))
    }
}
