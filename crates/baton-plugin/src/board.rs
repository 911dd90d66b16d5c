//! The board: all that a hook needs to know of a run, in a size that does not grow with it.

use std::path::PathBuf;
use std::time::SystemTime;

use baton_core::{Choice, Driver, Effect, End, ReportKind, Scope, Step, StepId, StepStatus};
use baton_engine::Record;
use serde::{Deserialize, Serialize};

use crate::cast::Kit;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Board {
    pub(crate) run: String,
    pub(crate) checkout: PathBuf,
    /// The journal's size and time when the next three fields were worked out from it.
    pub(crate) journal: Option<Stamp>,
    pub(crate) phase: Phase,
    /// The steps that are running, or may start now.
    pub(crate) parts: Vec<Part>,
    /// Whether the checkout holds a step's unjudged work, among which another's edit would hide.
    pub(crate) holds_a_draft: bool,

    pub(crate) seats: Vec<Seat>,
    /// Subagents whose step was taken from them, and which may still be running.
    pub(crate) dismissed: Vec<Seat>,
    /// The latest calls of baton's own tools that the hook saw.
    pub(crate) witnessed: Vec<String>,
    /// Where the journal stood when the PM was last kept from stopping.
    pub(crate) nudged_at: Option<Stamp>,
    /// Where the journal stood when the user was last shown a question or the ending.
    pub(crate) shown_at: Option<Stamp>,
    /// Whether the PM has had the final report.
    pub(crate) ending_told: bool,
}

pub(crate) type Stamp = (u64, SystemTime);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Steps,
    /// Checks or other work of baton's own are due.
    Unsettled,
    /// A process is doing that work now.
    Settling,
    Waiting {
        question: String,
        options: Vec<Choice>,
    },
    /// Paused or halted, for this reason.
    Stopped(String),
    Over(String),
    /// Another conversation or a terminal has taken the run.
    Released,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) step: StepId,
    /// Such as `build c1 (frontend)`.
    pub(crate) name: String,
    pub(crate) role: String,
    /// The PM plays the intake itself.
    pub(crate) is_intake: bool,
    pub(crate) is_running: bool,
    pub(crate) scope: Scope,
    pub(crate) kit: Kit,
}

/// Binds a subagent to a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) step: StepId,
    /// The id of the Agent call that started it.
    pub(crate) call: String,
    /// Its own id, which the host gives at once only for one in the background.
    pub(crate) agent: Option<String>,
}

impl Board {
    /// Brings the board up to the record. A subagent whose step no longer runs is dismissed.
    pub(crate) fn follow(&mut self, record: &Record, session: &str, journal: Option<Stamp>) {
        let (state, pending) = (&record.state, record.state.pending());
        let was_active = self.is_active();
        let is_ours = matches!(&state.driver, Driver::Plugin { session: own } if own == session);
        let in_play = |step: &&Step| {
            step.status == StepStatus::Running
                || (step.held.is_none() && pending.contains(&Effect::Step(step.id)))
        };
        let steps = state.current_steps().iter().filter(|_| is_ours && state.end.is_none());
        self.parts = steps.clone().filter(in_play).map(|step| Part::of(record, step)).collect();
        self.holds_a_draft = steps
            .filter(|step| step.is_open() && step.has_started())
            .any(|step| !state.scope(step).is_read_only());
        self.phase = match (&state.end, &state.waiting, &state.halted) {
            _ if !is_ours => Phase::Released,
            (Some(End::Done { outcome, .. }), ..) => Phase::Over(format!("done: {outcome}")),
            (Some(End::Aborted), ..) => Phase::Over("aborted".into()),
            (_, Some(question), _) => Phase::Waiting {
                question: baton_documents::question(state, question, record.setup.language),
                options: question.options.clone(),
            },
            (.., Some(cause)) => Phase::Stopped(format!("stopped: {cause}")),
            _ if state.paused => Phase::Stopped("paused".into()),
            _ if self.parts.is_empty() => Phase::Unsettled,
            _ => Phase::Steps,
        };
        let runs = |step| self.parts.iter().any(|part| part.step == step && part.is_running);
        self.dismissed.extend(self.seats.extract_if(.., |seat| !runs(seat.step)));
        if self.is_active() != was_active {
            (self.ending_told, self.shown_at) = (false, None);
        }
        (self.run, self.checkout) = (state.name.clone(), record.setup.checkout.clone());
        self.journal = journal;
    }

    /// Whether the conversation is under the run's rules.
    pub(crate) fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Over(_) | Phase::Released)
    }

    /// Whether there is a question or an ending that the user has not been shown.
    pub(crate) fn has_news(&self) -> bool {
        match self.phase {
            Phase::Waiting { .. } => self.shown_at != self.journal,
            Phase::Over(_) => self.shown_at.is_none(),
            _ => false,
        }
    }

    pub(crate) fn part(&self, step: StepId) -> Option<&Part> {
        self.parts.iter().find(|part| part.step == step)
    }

    pub(crate) fn intake(&self) -> Option<&Part> {
        self.parts.iter().find(|part| part.is_intake)
    }

    /// The steps that wait for the PM to start a subagent.
    pub(crate) fn due(&self) -> impl Iterator<Item = &Part> {
        let is_seated = |part: &Part| self.seats.iter().any(|seat| seat.step == part.step);
        self.parts.iter().filter(move |part| !part.is_intake && !is_seated(part))
    }

    /// Whether the run will stand still until the PM does something.
    pub(crate) fn needs_the_pm(&self) -> bool {
        match self.phase {
            Phase::Steps => self.intake().is_some() || self.due().next().is_some(),
            Phase::Unsettled => true,
            _ => false,
        }
    }
}

impl Part {
    fn of(record: &Record, step: &Step) -> Part {
        Part {
            step: step.id,
            name: baton_documents::step_name(&record.state, step),
            role: step.role.clone(),
            is_intake: step.kind == ReportKind::Intake,
            is_running: step.status == StepStatus::Running,
            scope: record.state.scope(step),
            kit: record.setup.roles.get(&step.role).map(Kit::of).unwrap_or_default(),
        }
    }
}
