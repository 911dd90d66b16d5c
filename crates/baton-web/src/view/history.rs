//! The times of a run's steps, checks and waits, which its state does not keep.

use std::collections::{BTreeMap, BTreeSet};

use baton_core::{CaseStatus, Cause, Effect, Event, StageId, State, StepId, TreeId, rules};
use baton_documents::{Language, describe, step_name};
use baton_engine::{Entry, Record, RunState};
use jiff::Timestamp;

use super::{Part, Tone};

/// An attempt at a step, a run of the checks, or a wait for the user.
pub(super) struct Span {
    /// None for a wait.
    pub(super) part: Option<Part>,
    pub(super) name: String,
    pub(super) start: Timestamp,
    pub(super) end: Timestamp,
    pub(super) tone: Tone,
}

/// A line in the list of steps.
pub(super) enum Item {
    Step(StepId, String),
    Checks(usize, String),
    /// What the user or baton said in between.
    Note(String),
}

#[derive(Default)]
pub(super) struct History {
    pub(super) spans: Vec<Span>,
    pub(super) items: Vec<(Timestamp, Item)>,
    pub(super) visited: BTreeSet<StageId>,
    /// How many attempts at each step were refused.
    pub(super) refusals: BTreeMap<StepId, usize>,
    /// The tree that the approval before the open one showed.
    pub(super) shown_before: Option<TreeId>,
    /// The indexes of the spans that have not ended.
    open: Vec<usize>,
    shown: Option<(Option<StageId>, TreeId)>,
    last: Timestamp,
}

impl History {
    pub(super) fn of(record: &Record, run_state: RunState) -> History {
        let (state, language) = (&record.state, record.setup.language);
        let mut history = History::default();
        record.replay(|state, entry| history.observe(state, entry, language));
        match run_state {
            RunState::Running => {
                if rules::pending(state).contains(&Effect::Check) {
                    history.begin_checks(state, state.checks.runs().len() + 1);
                }
                for &index in &history.open {
                    history.spans[index].end = Timestamp::now();
                }
            }
            RunState::Waiting => {}
            _ => history.end_all(history.last),
        }
        history
    }

    /// The steps and checks that are running now.
    pub(super) fn running(&self) -> impl Iterator<Item = &Span> {
        self.open.iter().map(|&index| &self.spans[index]).filter(|span| span.part.is_some())
    }

    fn observe(&mut self, state: &State, entry: &Entry, language: Language) {
        let (at, event) = (entry.at, &entry.event);
        let line = || describe(state, event, language).unwrap_or_default();
        if state.questions.shown().is_none() {
            self.end(None, at, Tone::Plain);
        }
        match event {
            Event::Started(_) => {
                // Stages before the starting one are preconditions that were already met.
                let stages = state.workflow().stages.iter().map(|stage| stage.id.clone());
                self.visited.extend(stages.take_while(|id| state.progress.at() != Some(id)));
            }
            Event::StepStarted { step, .. } => self.begin_step(state, *step, at),
            Event::StepAccepted { step, report, .. } => {
                let fails = report.results.iter().any(|result| result.status == CaseStatus::Fail)
                    || report.findings.iter().flatten().any(|finding| finding.class.blocks());
                self.end(Some(Part::Step(*step)), at, if fails { Tone::Warn } else { Tone::Good });
            }
            Event::StepRefused { step, .. } => {
                *self.refusals.entry(*step).or_default() += 1;
                self.end(Some(Part::Step(*step)), at, Tone::Bad);
            }
            Event::StepBlocked { step, .. } | Event::StepHeld { step, .. } => {
                self.end(Some(Part::Step(*step)), at, Tone::Warn);
            }
            Event::StepSuspended { step, .. } => self.end(Some(Part::Step(*step)), at, Tone::Plain),
            Event::Checked(run) => {
                let number = state.checks.runs().len();
                self.items.push((self.last, Item::Checks(number, line())));
                self.begin_checks(state, number);
                let tone = if run.failures().next().is_some() { Tone::Bad } else { Tone::Good };
                self.end(Some(Part::Checks(number)), at, tone);
            }
            Event::Asked { question } => {
                self.end(None, at, Tone::Plain);
                self.begin(None, line(), at, Tone::Warn);
                if matches!(question.cause, Cause::Approval { .. }) {
                    let earlier = self
                        .shown
                        .replace((state.progress.at().cloned(), state.work.head().tree.clone()));
                    self.shown_before = earlier
                        .filter(|(at, _)| at.as_ref() == state.progress.at())
                        .map(|(_, tree)| tree);
                }
            }
            // The process was killed, so end the open spans at the last entry that it wrote.
            Event::Resumed { .. }
                if state.steps.running().next().is_none() && state.questions.shown().is_none() =>
            {
                self.end_all(self.last);
            }
            Event::Migrated
            | Event::Resumed { .. }
            | Event::Unexplained { .. }
            | Event::StructureGiven { .. } => {}
            _ => self.items.push((at, Item::Note(line()))),
        }
        self.visited.extend(state.progress.at().cloned());
        self.last = at;
    }

    fn begin_step(&mut self, state: &State, id: StepId, at: Timestamp) {
        let Some(step) = state.steps.get(id) else { return };
        let (part, name) = (Some(Part::Step(id)), step_name(state, step));
        if !self.spans.iter().rev().any(|span| span.part == part) {
            self.items.push((at, Item::Step(id, name.clone())));
        }
        self.end(part, self.last, Tone::Plain);
        self.begin(part, name, at, Tone::Busy);
    }

    /// The journal has only the end of the checks. They began right after the entry before.
    fn begin_checks(&mut self, state: &State, number: usize) {
        let name = state.policy().checks.join(", ");
        self.begin(Some(Part::Checks(number)), name, self.last, Tone::Busy);
    }

    fn begin(&mut self, part: Option<Part>, name: String, at: Timestamp, tone: Tone) {
        self.open.push(self.spans.len());
        self.spans.push(Span { part, name, start: at, end: at, tone });
    }

    fn end(&mut self, part: Option<Part>, at: Timestamp, tone: Tone) {
        if let Some(position) = self.open.iter().position(|&index| self.spans[index].part == part) {
            let span = &mut self.spans[self.open.remove(position)];
            (span.end, span.tone) = (at, tone);
        }
    }

    fn end_all(&mut self, at: Timestamp) {
        while let Some(&index) = self.open.first() {
            self.end(self.spans[index].part, at, Tone::Plain);
        }
    }
}

impl Span {
    pub(super) fn millis(&self) -> i64 {
        self.end.as_millisecond() - self.start.as_millisecond()
    }
}
