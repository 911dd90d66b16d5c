//! Where a run stands, in the form that `baton status --json` prints.

use std::fs;
use std::path::PathBuf;

use baton_core::{
    CardId, CheckStatus, Choice, Driver, End, Outcome, QuestionKind, ReportKind, StageId, Step,
    StepStatus,
};
use baton_documents::Language;
use baton_workspace::Pool;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::{Abandoned, read_disposable, write_json};
use crate::{Checkout, Project, Record, Result, RunDir};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub run: String,
    pub workflow: String,
    pub state: RunState,
    pub outcome: Option<Outcome>,
    pub branch: Option<String>,
    pub workdir: Option<PathBuf>,
    pub journal: PathBuf,
    pub waiting: Option<Waiting>,
    pub steps: Vec<StepLine>,
    pub checks: Vec<CheckLine>,
    pub cost_usd: Option<f64>,
    pub cost_is_estimate: bool,
    pub tokens: u64,
    pub agent_calls: u32,
    pub stage: Option<StageId>,
    pub route: Option<String>,
    pub driver: Driver,
    pub in_place: bool,
    pub applied: bool,
    pub paused: bool,
    /// Why a failed run stopped, or why an aborted one could not be read.
    pub error: Option<String>,
    pub language: Language,
    pub updated: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Waiting,
    Running,
    Interrupted,
    Failed,
    Done,
    Aborted,
}

impl std::fmt::Display for RunState {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiting {
    pub kind: QuestionKind,
    /// Markdown.
    pub message: String,
    pub options: Vec<Choice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepLine {
    pub id: String,
    pub stage: StageId,
    pub role: String,
    pub kind: ReportKind,
    pub card: Option<CardId>,
    /// `accepted`, `refused`, `blocked`, `running`, `interrupted` or `cancelled`.
    pub result: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckLine {
    pub name: String,
    pub status: CheckStatus,
}

/// A status that stands for as long as the journal is not touched.
#[derive(Serialize, Deserialize)]
struct Summary {
    journal: Stamp,
    checkout: Checkout,
    status: Status,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    baton: String,
    bytes: u64,
    modified: std::time::SystemTime,
}

impl Status {
    /// Reads the run's summary, or its journal if that has moved on.
    pub fn read(project: &Project, dir: &RunDir) -> Result<Status> {
        let summary = read_disposable::<Summary>(&dir.summary());
        let now = stamp(dir);
        let has_shrunk =
            matches!((&summary, &now), (Some(s), Some(now)) if now.bytes < s.journal.bytes);
        if has_shrunk && !dir.is_abandoned() {
            // Only the anchor in git can tell whether lines were lost.
            Record::read_whole(project, dir)?;
        }
        let status = match summary.filter(|s| now.as_ref() == Some(&s.journal)) {
            // Paths change with no trace in the journal: the repository is moved or copied, or the
            // pool gives an ended run's folder away.
            Some(Summary { status, checkout, .. }) => Status {
                journal: dir.journal(),
                workdir: match &status.workdir {
                    _ if status.in_place => checkout.find(&project.repo),
                    Some(path) if Pool::is_owners(path, &status.run) => {
                        project.pool()?.path_of(&status.run)?
                    }
                    _ => None,
                },
                ..status
            },
            None => match (Record::read(dir), dir.abandoned()) {
                (Err(_), Some(abandoned)) => Status {
                    workdir: project.pool()?.path_of(&dir.name)?,
                    ..Status::of_unreadable(dir, abandoned)
                },
                (record, _) => Status::of(project, &record?)?,
            },
        };
        Ok(status.checking_driver(dir))
    }

    /// Takes into account whether a process drives the run now.
    pub fn checking_driver(mut self, dir: &RunDir) -> Status {
        if self.state == RunState::Interrupted && dir.is_live() {
            self.state = RunState::Running;
        }
        if self.state == RunState::Interrupted {
            let cut_short = self.steps.iter_mut().filter(|step| step.result == "running");
            cut_short.for_each(|step| step.result = "interrupted".into());
        }
        self
    }

    /// The status that the record has while no process drives it.
    pub fn of(project: &Project, record: &Record) -> Result<Status> {
        let (state, language) = (&record.state, record.setup.language);
        let (run_state, outcome, branch) = match state.progress.end() {
            Some(End::Done { outcome, branch, .. }) => {
                (RunState::Done, Some(*outcome), branch.clone())
            }
            Some(End::Aborted) => (RunState::Aborted, None, None),
            None => {
                let run_state = match state.progress.driver() {
                    _ if state.questions.shown().is_some() => RunState::Waiting,
                    _ if state.progress.halted().is_some() => RunState::Failed,
                    Driver::External | Driver::Plugin { .. } if !state.progress.is_paused() => {
                        RunState::Running
                    }
                    _ => RunState::Interrupted,
                };
                (run_state, None, (!state.in_place()).then(|| format!("baton/{}", state.name())))
            }
        };
        let results = state.checks.last().into_iter().flat_map(|run| &run.results);
        Ok(Status {
            run: state.name().into(),
            workflow: state.policy().workflow_name.clone(),
            state: run_state,
            outcome,
            branch,
            workdir: match state.in_place() {
                true => record.setup.checkout.find(&project.repo),
                false => project.pool()?.path_of(state.name())?,
            },
            journal: record.dir.journal(),
            waiting: state.questions.shown().map(|question| Waiting {
                kind: question.cause.kind(),
                message: baton_documents::question(state, question, language),
                options: question.options.clone(),
            }),
            steps: state.steps.iter().filter(|step| step.has_started()).map(step_line).collect(),
            checks: results.map(|r| CheckLine { name: r.name.clone(), status: r.status }).collect(),
            cost_usd: state.spending.total().cost_usd,
            cost_is_estimate: state.spending.total().estimated,
            tokens: state.spending.total().tokens(),
            agent_calls: state.spending.total().calls,
            stage: state.progress.at().cloned(),
            route: state.progress.route().map(String::from),
            driver: state.progress.driver().clone(),
            in_place: state.in_place(),
            applied: state
                .progress
                .result()
                .is_some_and(|r| state.in_place() || state.work.applied() == Some(r)),
            paused: state.progress.is_paused(),
            error: match &record.abandoned {
                Some(abandoned) => Some(abandoned.explain(&record.dir)),
                None => state.progress.halted().map(String::from),
            },
            language,
            updated: record.entries.last().map(|entry| entry.at).unwrap_or_default(),
        })
    }

    /// The status of an aborted run of which not even the start can be read.
    fn of_unreadable(dir: &RunDir, abandoned: Abandoned) -> Status {
        Status {
            run: dir.name.clone(),
            workflow: String::new(),
            state: RunState::Aborted,
            outcome: None,
            branch: None,
            workdir: None,
            journal: dir.journal(),
            waiting: None,
            steps: Vec::new(),
            checks: Vec::new(),
            cost_usd: None,
            cost_is_estimate: false,
            tokens: 0,
            agent_calls: 0,
            stage: None,
            route: None,
            driver: Driver::Headless,
            in_place: false,
            applied: false,
            paused: false,
            error: Some(abandoned.explain(dir)),
            language: Language::English,
            updated: abandoned.at,
        }
    }

    pub(crate) fn save(self, record: &Record) -> Result<()> {
        let (dir, checkout) = (&record.dir, record.setup.checkout.clone());
        let Some(journal) = stamp(dir) else { return Ok(()) };
        write_json(&dir.summary(), &Summary { journal, checkout, status: self })
    }
}

fn step_line(step: &Step) -> StepLine {
    let result = match step.status {
        StepStatus::Accepted => "accepted",
        StepStatus::Running => "running",
        StepStatus::Cancelled => "cancelled",
        StepStatus::Queued | StepStatus::Blocked if !step.refusals.is_empty() => "refused",
        StepStatus::Queued if step.held.is_none() => "interrupted",
        StepStatus::Queued | StepStatus::Blocked => "blocked",
    };
    StepLine {
        id: step.id.to_string(),
        stage: step.stage.clone(),
        role: step.role.clone(),
        kind: step.kind,
        card: step.card.as_ref().map(|card| card.id.clone()),
        result: result.into(),
    }
}

fn stamp(dir: &RunDir) -> Option<Stamp> {
    let journal = fs::metadata(dir.journal()).ok()?;
    let baton = env!("CARGO_PKG_VERSION").into();
    Some(Stamp { baton, bytes: journal.len(), modified: journal.modified().ok()? })
}
