//! A run that this process may write to. Every change goes through [`Run::record`].

mod deliver;
mod driver;
mod edits;
mod finish;
mod launch;
mod outside;
mod refs;
mod steer;
mod steps;
mod sync;
mod takeover;

use std::sync::Arc;

use baton_core::{Effect, Event, Input, State, StepId, Usage};
use baton_workspace::{Oid, both};
pub use deliver::Delivery;
pub use launch::Launch;
pub use outside::SESSION_VARIABLE;
pub use steer::Order;

use crate::context::RunContext;
use crate::store::{Journal, Lock};
use crate::{Entry, Project, Record, Result, RunDir, Status};

pub struct Run {
    record: Record,
    context: Arc<RunContext>,
    journal: Journal,
    refs: refs::Refs,
    observer: Box<Observer>,
    /// Whether this process has already looked for the user's own edits.
    edits_seen: bool,
    /// Declared last, so that it is freed after the run's processes have ended.
    _lock: Lock,
}

type Observer = dyn FnMut(&Record, News) + Send;

/// What an observer of a live run hears.
#[derive(Debug, Clone, Copy)]
pub enum News<'a> {
    Recorded(&'a Entry),
    /// From a step, or with none from the checks.
    Activity(Option<StepId>, &'a Activity),
}

/// Passing news that the journal does not keep.
#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Doing(String),
    /// It is held up, and will go on by itself.
    Waiting(String),
    /// What the attempt has used so far.
    Spent(Usage),
}

impl Run {
    /// Takes the run's lock, and replays its journal.
    pub fn open(project: &Project, dir: &RunDir) -> Result<Run> {
        let lock = dir.lock()?;
        let record = Record::read(dir)?;
        outside::refuse_its_own_conversation(project, &record.state)?;
        record.check_anchor(project)?;
        let journal = Journal::open(dir.journal(), &record.chain)?;
        let mut run = Run::new(project, record, journal, lock)?;
        run.take_over_session()?;
        Ok(run)
    }

    fn new(project: &Project, record: Record, journal: Journal, lock: Lock) -> Result<Run> {
        let context = Arc::new(RunContext::new(project, &record)?);
        Ok(Run {
            record,
            context,
            journal,
            refs: refs::Refs::default(),
            observer: Box::new(|_, _| {}),
            edits_seen: false,
            _lock: lock,
        })
    }

    pub fn observe(&mut self, observer: impl FnMut(&Record, News) + Send + 'static) {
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

    /// Has the core decide, writes its event to the journal, and only then lets it take effect.
    fn record(&mut self, input: impl Into<Input>) -> Result<()> {
        let event = self.state().decide(input.into())?;
        self.write_remarks()?;
        self.write(event)
    }

    fn write_remarks(&mut self) -> Result<()> {
        for text in self.context.remarks.take() {
            if !self.state().remarks.contains(&text) {
                self.write(Event::Remarked { text })?;
            }
        }
        Ok(())
    }

    fn write(&mut self, event: Event) -> Result<()> {
        let was_over = self.state().end.is_some();
        let entry = self.journal.append(event, &mut self.record.chain)?;
        #[cfg(debug_assertions)]
        self.freeze_for_crash_test();
        self.record.take_in(entry)?;
        if self.state().end.is_none() {
            self.refs.follow(self.context.repo(), &self.record)?;
        }
        if was_over && self.state().end.is_none() {
            self.context.project.mark(&self.context.dir.name, true)?;
        }
        let entry = &self.record.entries[self.record.entries.len() - 1];
        (self.observer)(&self.record, News::Recorded(entry));
        Ok(())
    }

    /// Lets a test kill baton between writing a given entry and acting on it.
    #[cfg(debug_assertions)]
    fn freeze_for_crash_test(&self) {
        let entry = (self.record.entries.len() + 1).to_string();
        while self.project().env.get("BATON_FREEZE_AT_ENTRY").is_some_and(|at| *at == *entry) {
            std::thread::park();
        }
    }

    /// Does whatever is due that needs no agent and no check, and returns what is left.
    fn advance(&mut self) -> Result<Vec<Effect>> {
        loop {
            let pending = self.state().pending();
            let touches_files =
                matches!(pending[..], [Effect::Step(_) | Effect::Check | Effect::Finish(_), ..]);
            if touches_files && self.ask_about_stray_changes()? {
                continue;
            }
            match pending.first().cloned() {
                Some(Effect::Ask(question)) => self.record(Event::Asked { question })?,
                Some(Effect::ApproveAhead(documents)) => {
                    self.record(Event::ApprovedAhead { documents })?
                }
                Some(Effect::MapStructure) => self.map_structure()?,
                Some(Effect::Finish(outcome)) => self.finish(outcome)?,
                Some(Effect::Step(_) | Effect::Check) | None => return Ok(pending),
            }
        }
    }

    fn map_structure(&mut self) -> Result<()> {
        let entries = self.context.repo().list(&Oid::from(&*self.state().base.tree))?;
        let paths: Vec<String> = entries.into_iter().map(|entry| entry.path).collect();
        self.record(Event::StructureGiven { text: baton_project::rules::generate_map(&paths) })
    }

    /// Leaves the run tidy for whoever comes next, and frees it.
    pub fn close(mut self) -> Result<(Record, Status)> {
        self.write_remarks()?;
        let (refs, repo, record) =
            (std::mem::take(&mut self.refs), self.context.repo(), &self.record);
        let (tidied, flushed) = both(|| self.tidy_up(), || refs.flush(repo, record));
        tidied.and(flushed)?;
        let status = Status::of(self.project(), &self.record)?;
        status.clone().save(&self.context.dir)?;
        self.project().mark(&self.context.dir.name, self.state().end.is_none())?;
        Ok((self.record, status))
    }
}
