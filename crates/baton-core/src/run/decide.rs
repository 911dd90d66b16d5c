//! Turns what happened into the event that records it.

use super::*;
use crate::{Change, Report, ReportKind};

#[derive(Debug, Clone)]
pub enum Input {
    Start(StepId),
    Submit(Box<Submission>),
    /// Anything that needs no judging beyond whether it is allowed now.
    Record(Box<Event>),
}

/// How an attempt ended: what the role claims, and what baton found in its workspace.
#[derive(Debug, Clone)]
pub struct Submission {
    pub step: StepId,
    /// The report, or why there is none.
    pub report: Result<Report, String>,
    /// The changes that [`State::sort_changes`] allowed.
    pub landing: Landing,
    pub forbidden: Vec<Change>,
    /// Evidence paths that do not exist in the workspace.
    pub absent: Vec<String>,
    /// Files that still hold conflict markers.
    pub conflicted: Vec<String>,
    /// False when a host's hooks should have watched the step and left no record.
    pub witnessed: bool,
    pub attempt: Attempt,
}

impl From<Event> for Input {
    fn from(event: Event) -> Input {
        Input::Record(Box::new(event))
    }
}

impl State {
    pub fn decide(&self, input: Input) -> Result<Event, Refusal> {
        let event = match input {
            Input::Start(id) => {
                let step = self.step(id).ok_or(Refusal::StepNotDue(id))?;
                let (stage, role) = (step.stage.clone(), step.role.clone());
                Event::StepStarted { step: id, stage, role, attempt: step.attempt }
            }
            Input::Submit(submission) => self.judge(*submission)?,
            Input::Record(event) => *event,
        };
        self.admit(&event)?;
        Ok(event)
    }

    fn judge(&self, submission: Submission) -> Result<Event, Refusal> {
        let Submission { step: id, report, landing, forbidden, attempt, .. } = submission;
        let step = self.running_step(id)?;
        let hold = if self.in_place && !forbidden.is_empty() {
            Some(Cause::Unexplained { paths: forbidden.iter().map(|c| c.path.clone()).collect() })
        } else {
            (!submission.witnessed).then_some(Cause::Unwitnessed)
        };
        if let Some(cause) = hold {
            return Ok(Event::StepHeld {
                step: id,
                report: report.ok().map(Box::new),
                cause,
                attempt,
            });
        }

        let mut reasons = match &report {
            Ok(report) => self.report_faults(step, report),
            Err(why) => vec![why.clone()],
        };
        let report = Box::new(report.unwrap_or_default());
        reasons.extend(
            submission.absent.iter().map(|path| {
                format!("the evidence `{path}` is not a file or folder in the workspace")
            }),
        );
        // The user may let a blocked verdict stand, so it must be as clean as any other.
        let is_clean = forbidden.is_empty() || step.kind == ReportKind::Work;
        if report.blocked.is_some() && reasons.is_empty() && is_clean {
            return Ok(Event::StepBlocked { step: id, report, attempt });
        }
        if !forbidden.is_empty() {
            reasons.push(judge::scope_fault(step, &forbidden));
        }
        reasons.extend(self.change_faults(step, &landing));
        reasons.extend(submission.conflicted.iter().map(|path| judge::conflict_fault(path)));
        Ok(if reasons.is_empty() {
            Event::StepAccepted { step: id, report, landing, attempt }
        } else {
            Event::StepRefused { step: id, reasons, attempt }
        })
    }
}
