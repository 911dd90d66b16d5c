//! A run as its journal tells it, by a replay through the core.

use std::sync::Arc;

use baton_core::{Event, Revision, State};
use baton_documents::{Chronicle, Facts};
use baton_workspace::Oid;

use crate::store::{Chain, read_journal};
use crate::{Entry, JournalError, Project, Result, RunDir, Setup};

#[derive(Clone)]
pub struct Record {
    pub dir: RunDir,
    pub entries: Vec<Entry>,
    /// Shared with the threads that work on steps, and copied only if it changes under them.
    pub state: Arc<State>,
    pub setup: Arc<Setup>,
    pub chronicle: Chronicle,
    pub(crate) chain: Chain,
}

impl Record {
    pub fn read(dir: &RunDir) -> Result<Record> {
        let (entries, chain) = read_journal(&dir.journal())?;
        let mut entries = entries.into_iter();
        let mut record = Record::begin(dir, entries.next(), chain)?;
        entries.try_for_each(|entry| record.take_in(entry))?;
        Ok(record)
    }

    pub(crate) fn begin(dir: &RunDir, first: Option<Entry>, chain: Chain) -> Result<Record> {
        let Some(first @ Entry { event: Event::Started(start), .. }) = &first else {
            let cause = "it does not begin with the start of a run".into();
            return Err(JournalError::Damaged { path: dir.journal(), line: 1, cause }.into());
        };
        let state = State::new((**start).clone());
        let mut chronicle = Chronicle::default();
        chronicle.observe(&state, first.at, &first.event);
        Ok(Record {
            dir: dir.clone(),
            setup: Arc::new(Setup::load(dir, &state.rules.setup)?),
            state: Arc::new(state),
            entries: vec![first.clone()],
            chronicle,
            chain,
        })
    }

    /// The one path by which an event takes effect, live or in a replay.
    pub(crate) fn take_in(&mut self, entry: Entry) -> Result<()> {
        Arc::make_mut(&mut self.state).apply(&entry.event).map_err(|refusal| {
            JournalError::Illegal {
                path: self.dir.journal(),
                line: self.entries.len() + 1,
                refusal,
            }
        })?;
        if let Event::Reloaded { rules } = &entry.event {
            self.setup = Arc::new(Setup::load(&self.dir, &rules.setup)?);
        }
        self.chronicle.observe(&self.state, entry.at, &entry.event);
        self.entries.push(entry);
        Ok(())
    }

    /// The message of the commit that anchors the journal as it is now.
    pub(crate) fn anchor(&self) -> String {
        format!("journal {} {}", self.entries.len(), self.chain.hash)
    }

    /// The chain cannot show that its last lines are gone, or that all of it was replaced. A git
    /// ref, moved at each gate and at the end, can.
    pub(crate) fn check_anchor(&self, project: &Project) -> Result<()> {
        let Some(anchor) = project.repo.subject_of(&self.dir.reference("journal"))? else {
            return Ok(());
        };
        let mut words = anchor.split(' ').skip(1);
        let (line, hash) =
            (words.next().and_then(|line| line.parse().ok()).unwrap_or(1usize), words.next());
        let cause = match self.entries.get(line.saturating_sub(1)) {
            Some(entry) if Some(&*entry.hash) == hash => return Ok(()),
            Some(_) => "it is not the line that was anchored in git",
            None => "it ends early: this line was anchored in git, and is gone",
        };
        Err(JournalError::Damaged { path: self.dir.journal(), line, cause: cause.into() }.into())
    }

    /// Calls `visit` with each entry, and the state right after it.
    pub fn replay(&self, mut visit: impl FnMut(&State, &Entry)) -> Result<()> {
        let mut state: Option<State> = None;
        for entry in &self.entries {
            match (&mut state, &entry.event) {
                (Some(state), event) => state.apply(event)?,
                (None, Event::Started(start)) => state = Some(State::new((**start).clone())),
                (None, _) => {}
            }
            state.iter().for_each(|state| visit(state, entry));
        }
        Ok(())
    }

    /// The result of a finished run, or else its work so far.
    pub fn latest(&self) -> &Revision {
        self.state.result().unwrap_or(&self.state.head)
    }

    /// The files that baton writes into the repository, as they stand now.
    pub fn rendered(&self) -> Vec<(String, String)> {
        self.chronicle.repository_documents(&self.state, self.setup.language)
    }

    /// The final report, as Markdown.
    pub fn report(&self, project: &Project) -> Result<String> {
        let (state, setup) = (&self.state, &self.setup);
        let mut facts = Facts {
            protection: self.protection(),
            report_asked: setup.report_asked.clone(),
            ..Facts::default()
        };
        if state.changed.keys().any(|path| path.ends_with(".gitignore")) {
            let (base, head) = (Oid::from(&*state.base.tree), Oid::from(&*state.head.tree));
            let rules = project.repo.new_ignore_rules(&base, &head)?.into_iter();
            facts.new_ignore_rules = rules.map(|r| format!("{}: {}", r.file, r.pattern)).collect();
        }
        Ok(baton_documents::final_report(state, &self.chronicle, &facts, setup.language))
    }

    /// Every layer that held one of the run's attempts.
    pub fn protection(&self) -> String {
        let mut layers: Vec<&str> = Vec::new();
        for attempt in self.entries.iter().filter_map(|entry| entry.event.attempt()) {
            if !attempt.protection.is_empty() && !layers.contains(&attempt.protection.as_str()) {
                layers.push(&attempt.protection);
            }
        }
        layers.join("; ")
    }
}
