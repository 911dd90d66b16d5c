//! A run as its journal tells it.

use std::sync::Arc;

use baton_core::{
    Consequence, Event, ProgressChange, Question, QuestionsChange, Revision, State, StepsChange,
    Transition, rules,
};
use baton_documents::{Facts, RunHistory};
use baton_workspace::Oid;
use serde::{Deserialize, Serialize};

use crate::store::{Abandoned, Chain, Lines, complete_old_entries, read_journal};
use crate::{DocumentDigests, Entry, JournalError, Project, Result, RunDir, Setup, digest};

#[derive(Clone)]
pub struct Record {
    pub dir: RunDir,
    pub entries: Vec<Entry>,
    /// Shared with the threads that work on steps, and copied only if it changes under them.
    pub state: Arc<State>,
    pub setup: Arc<Setup>,
    pub history: RunHistory,
    pub(crate) chain: Chain,
    /// Set if the run was aborted when it could not be opened. `entries` are then the sound ones.
    pub(crate) abandoned: Option<Abandoned>,
}

/// Names one asking of a question: the hash of the line that asked it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuestionId(pub String);

impl Record {
    /// Folds the journal into a state. No rule is consulted, so no line is refused.
    pub fn read(dir: &RunDir) -> Result<Record> {
        Record::fold(dir, dir.abandoned()).map_err(|error| dir.explain_if_abandoned(error))
    }

    /// The record, only if nothing is missing from it. An abort that it lacks is not applied.
    pub(crate) fn read_whole(project: &Project, dir: &RunDir) -> Result<Record> {
        let record = Record::fold(dir, None)?;
        record.check_anchor(project).map(|()| record)
    }

    fn fold(dir: &RunDir, mut abandoned: Option<Abandoned>) -> Result<Record> {
        let Lines { mut entries, chain, fault } = read_journal(&dir.journal());
        let is_whole = fault.is_none();
        if let Some(fault) = fault.filter(|_| abandoned.is_none() || entries.is_empty()) {
            return Err(fault.into());
        }
        complete_old_entries(&mut entries);
        let Some((mut state, history)) = fold_entries(&entries) else {
            let cause = "it does not begin with the start of a run".into();
            return Err(JournalError::Damaged { path: dir.journal(), line: 1, cause }.into());
        };
        // A run that had ended anyway is as it was, once its record is restored.
        abandoned.take_if(|abandoned| {
            is_whole
                && state.progress.has_ended()
                && abandoned.last_hash.as_ref() != Some(&chain.hash)
        });
        if abandoned.is_some() {
            state.apply(&Event::Aborted, &abort_consequences(&state));
        }
        Ok(Record { entries, history, chain, abandoned, ..Record::new(dir, state)? })
    }

    /// This record as other lines would tell it.
    pub(crate) fn with_entries(&self, entries: Vec<Entry>) -> Record {
        let mut record = Record { entries, ..self.clone() };
        let Some((mut state, history)) = fold_entries(&record.entries) else { return record };
        if self.abandoned.is_some() {
            state.apply(&Event::Aborted, &abort_consequences(&state));
        }
        (record.state, record.history) = (Arc::new(state), history);
        record
    }

    /// A record with no lines yet.
    pub(crate) fn new(dir: &RunDir, state: State) -> Result<Record> {
        Ok(Record {
            dir: dir.clone(),
            setup: Arc::new(Setup::load(dir, &state.policy().setup)?),
            state: Arc::new(state),
            entries: Vec::new(),
            history: RunHistory::default(),
            chain: Chain::default(),
            abandoned: None,
        })
    }

    /// Moves the state on by an event, and gives the line that must now be appended.
    pub(crate) fn decide(&mut self, event: Event) -> Result<Entry> {
        let transition = rules::decide(Arc::make_mut(&mut self.state), event.into())?;
        if let Event::Reloaded { policy } = &transition.event {
            self.setup = Arc::new(Setup::load(&self.dir, &policy.setup)?);
        }
        Ok(self.observe(transition))
    }

    /// Gives the line for a transition that the state has made.
    pub(crate) fn observe(&mut self, transition: Transition) -> Entry {
        let mut entry = Entry::new(transition);
        self.history.observe(&self.state, entry.at, &entry.event, &entry.consequences);
        let has_stopped = self.state.questions.shown().is_some() || self.state.progress.has_ended();
        if has_stopped && !entry.event.is_annotation() {
            let digests = |documents: Vec<(String, String)>| {
                documents.into_iter().map(|(path, text)| (path, text_digest(&text))).collect()
            };
            let (repository, beside) = (digests(self.rendered()), digests(self.side_documents()));
            entry.documents = Some(DocumentDigests { repository, beside });
        }
        entry
    }

    /// The question that the run waits on.
    pub fn question(&self) -> Option<(QuestionId, &Question)> {
        let question = self.state.questions.shown()?;
        let asked =
            self.entries.iter().rfind(|entry| matches!(entry.event, Event::Asked { .. }))?;
        Some((QuestionId(asked.hash.clone()), question))
    }

    /// What the documents were when the run stopped. None while it moves, and in journal version 1.
    pub(crate) fn recorded_documents(&self) -> Option<&DocumentDigests> {
        self.entries.iter().rfind(|entry| !entry.event.is_annotation())?.documents.as_ref()
    }

    /// The message of the commit that anchors the journal as it is now.
    pub(crate) fn anchor(&self) -> String {
        format!("journal {} {}", self.entries.len(), self.chain.hash)
    }

    /// The chain cannot show that its last lines are gone, or that all of it was replaced. A git
    /// ref, moved at each question and at the end, can.
    fn check_anchor(&self, project: &Project) -> Result<()> {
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
    pub fn replay(&self, mut visit: impl FnMut(&State, &Entry)) {
        let Some(Entry { event: Event::Started(start), .. }) = self.entries.first() else { return };
        let mut state = State::new((**start).clone());
        for entry in &self.entries {
            state.apply(&entry.event, &entry.consequences);
            visit(&state, entry);
        }
    }

    /// The result of a finished run, or else its work so far.
    pub fn latest(&self) -> &Revision {
        self.state.progress.result().unwrap_or(self.state.work.head())
    }

    /// The files that baton writes into the repository, as they stand now.
    pub fn rendered(&self) -> Vec<(String, String)> {
        self.history.repository_documents(&self.state, self.setup.language)
    }

    /// The documents that baton writes beside the journal, as they stand now.
    pub(crate) fn side_documents(&self) -> Vec<(String, String)> {
        self.history.side_documents(&self.state, self.setup.language)
    }

    /// The final report, as Markdown.
    pub fn report(&self, project: &Project) -> Result<String> {
        let (state, setup) = (&self.state, &self.setup);
        let mut facts = Facts {
            protection: self.protection(),
            report_asked: setup.report_asked.clone(),
            ..Facts::default()
        };
        if state.work.changed().keys().any(|path| path.ends_with(".gitignore")) {
            let (base, head) =
                (Oid::from(&*state.work.base().tree), Oid::from(&*state.work.head().tree));
            let rules = project.repo.new_ignore_rules(&base, &head)?.into_iter();
            facts.new_ignore_rules = rules.map(|r| format!("{}: {}", r.file, r.pattern)).collect();
        }
        Ok(baton_documents::final_report(state, &self.history, &facts, setup.language))
    }

    /// Every layer that confined one of the run's attempts.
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

/// None unless the entries begin with the start of a run.
fn fold_entries(entries: &[Entry]) -> Option<(State, RunHistory)> {
    let Event::Started(start) = &entries.first()?.event else { return None };
    let (mut state, mut history) = (State::new((**start).clone()), RunHistory::default());
    for Entry { at, event, consequences, .. } in entries {
        state.apply(event, consequences);
        history.observe(&state, *at, event, consequences);
    }
    Some((state, history))
}

/// A document's digest. Line endings do not count, since git may convert them.
pub(crate) fn text_digest(text: &str) -> String {
    digest(text.lines().flat_map(|line| [line, "\n"]))
}

/// What an abort that could not be recorded does, whatever state the sound lines end in.
fn abort_consequences(state: &State) -> Vec<Consequence> {
    let cancelled = state.steps.running().map(|step| StepsChange::Cancelled(step.id).into());
    cancelled
        .chain([QuestionsChange::AllWithdrawn.into(), ProgressChange::Aborted.into()])
        .collect()
}
