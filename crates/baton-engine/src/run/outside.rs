//! Driving a run from outside: someone else plays each step, and baton does everything between.

use std::fs;

use baton_agents::Cancel;
use baton_core::{Attempt, Driver, Effect, Event, Report, StepId, Usage, rules};
use serde_json::Value;

use super::Run;
use crate::context::free_port;
use crate::context::masked_report;
use crate::step::{AttemptChanges, Reader, write_brief};
use crate::store::read_disposable;
use crate::{Activity, Assignment, Error, Result};

/// Whether a step went as its driver promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Oversight {
    AsUsual,
    /// A host's hooks should have watched it, and did not.
    HooksMissing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BriefFor {
    NewAgent,
    /// It still has the earlier brief, and is told only what is new.
    SameAgent,
}

impl Run {
    /// Runs the checks that are due, starts the steps that are ready, and gives all that are running.
    pub fn next(&mut self, interrupt: &Cancel) -> Result<Vec<Assignment>> {
        let ready = self.drive(interrupt)?;
        ready
            .into_iter()
            .try_for_each(|id| self.hand_out(id, BriefFor::NewAgent, interrupt).map(drop))?;
        let running: Vec<StepId> = self.state().steps.running().map(|step| step.id).collect();
        let mut assignments = Vec::new();
        for id in running {
            let stored: Option<Assignment> =
                read_disposable(&Assignment::file(&self.context.dir, id));
            let attempt = self.state().steps.get(id).map(|step| step.attempt);
            match stored.filter(|stored| Some(stored.attempt) == attempt && stored.brief.exists()) {
                Some(assignment) => assignments.push(assignment),
                None => assignments.push(self.hand_out(id, BriefFor::NewAgent, interrupt)?),
            }
        }
        Ok(assignments)
    }

    /// Judges a step's work. A refused step with a repair left is started again at once.
    pub fn submit(
        &mut self,
        id: StepId,
        report: Result<Value, String>,
        oversight: Oversight,
    ) -> Result<Event> {
        let report = report.and_then(|report| masked_report(&self.context.secrets, report));
        let usage = Usage { calls: 1, ..Usage::default() };
        let protection = match self.state().progress.driver() {
            Driver::Plugin { .. } => "the plugin's hooks, with no confinement",
            _ => "none (the steps were played outside baton)",
        };
        let attempt = Attempt { usage, protection: protection.into(), ..Attempt::default() };
        let event = self.judge(id, report, attempt, oversight)?;
        self.edits_seen = true;
        if matches!(event, Event::StepRefused { .. })
            && rules::pending(self.state()).contains(&Effect::Step(id))
        {
            self.hand_out(id, BriefFor::NewAgent, &Cancel::new())?;
        }
        Ok(event)
    }

    /// Puts back a step whose agent is gone through no fault of its own. The attempt does not count.
    pub fn suspend(&mut self, step: StepId) -> Result<()> {
        self.record(Event::StepSuspended { step, attempt: Attempt::default() })
    }

    fn judge(
        &mut self,
        id: StepId,
        report: Result<Report, String>,
        attempt: Attempt,
        oversight: Oversight,
    ) -> Result<Event> {
        let work = self.running_work(id, Cancel::new(), drop)?;
        let changes = AttemptChanges::collect(
            &work,
            &self.context.workspaces.for_step(&work.state, &work.step)?,
            report,
            attempt,
        )?;
        drop(work);
        self.conclude(changes, oversight)
    }

    /// Starts the step unless it is running, and writes its brief.
    pub fn hand_out(
        &mut self,
        id: StepId,
        reader: BriefFor,
        interrupt: &Cancel,
    ) -> Result<Assignment> {
        let is_running = self.state().steps.running().any(|step| step.id == id);
        let notify = |activity| {
            if let Activity::Waiting(what) = activity {
                log::warn!("{what}");
            }
        };
        let work = match is_running {
            true => self.running_work(id, interrupt.clone(), notify)?,
            false => self.begin(id, interrupt.clone(), notify)?,
        };
        let file = Assignment::file(&self.context.dir, id);
        let continued = reader == BriefFor::SameAgent;
        let assign = || {
            let workdir = work.prepare()?;
            let port = free_port()?.number();
            let assignment = work.assign(&workdir, port, file.with_file_name("report.json"))?;
            write_brief(
                &work,
                &workdir,
                &assignment,
                &Reader { host: None, continued, begun: work.resumed, app: None },
            )?;
            Ok::<_, Error>(assignment)
        };
        assign().inspect_err(|_| drop(fs::remove_file(&file)))
    }
}
