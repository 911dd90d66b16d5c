//! Driving a run from outside: someone else plays each step, and baton does everything between.

use std::fs;

use baton_agents::Cancel;
use baton_core::{Attempt, Driver, Effect, Event, Report, State, StepId, Usage};
use serde_json::Value;

use super::Run;
use crate::checks::Checking;
use crate::context::free_port;
use crate::step::{AttemptChanges, Reader, write_brief};
use crate::store::read_disposable;
use crate::{Assignment, Error, Project, Result};

/// Claude Code names the conversation in this variable, for every process that it starts.
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

/// A model's shell may not steer its own run, nor take it to a driver that asks for no terminal.
pub(super) fn refuse_its_own_conversation(project: &Project, state: &State) -> Result<()> {
    let caller = project.env.get(SESSION_VARIABLE);
    match &state.driver {
        Driver::Plugin { session } if state.end.is_none() && caller == Some(session.as_ref()) => {
            Err(Error::Usage(
                "this is the user's to do, with a /baton: command or in a terminal".into(),
            ))
        }
        _ => Ok(()),
    }
}

impl Run {
    /// Runs the checks that are due, starts the steps that are ready, and gives all that are running.
    pub fn next(&mut self, interrupt: &Cancel) -> Result<Vec<Assignment>> {
        let ready = self.settle(interrupt)?;
        ready.into_iter().try_for_each(|id| self.hand_out(id, false, interrupt).map(drop))?;
        let running: Vec<StepId> = self.state().running().map(|step| step.id).collect();
        let mut assignments = Vec::new();
        for id in running {
            let stored: Option<Assignment> =
                read_disposable(&Assignment::file(&self.context.dir, id));
            let attempt = self.state().step(id).map(|step| step.attempt);
            match stored.filter(|stored| Some(stored.attempt) == attempt && stored.brief.exists()) {
                Some(assignment) => assignments.push(assignment),
                None => assignments.push(self.hand_out(id, false, interrupt)?),
            }
        }
        Ok(assignments)
    }

    /// Judges a step's work. A refused step with a repair left is started again at once.
    /// `witnessed` is false when a host's hooks should have watched the step and did not.
    pub fn submit(
        &mut self,
        id: StepId,
        report: Result<Value, String>,
        witnessed: bool,
    ) -> Result<Event> {
        let report = report.and_then(|mut report| {
            self.context.secrets.mask_json(&mut report);
            Report::parse(report)
        });
        let usage = Usage { calls: 1, ..Usage::default() };
        let protection = match self.state().driver {
            Driver::Plugin { .. } => "the plugin's hooks, with no confinement",
            _ => "none (the steps were played outside baton)",
        };
        let attempt = Attempt { usage, protection: protection.into(), ..Attempt::default() };
        let event = self.judge(id, report, attempt, witnessed)?;
        self.edits_seen = true;
        if matches!(event, Event::StepRefused { .. })
            && self.state().pending().contains(&Effect::Step(id))
        {
            self.hand_out(id, false, &Cancel::new())?;
        }
        Ok(event)
    }

    /// Puts back a step whose player is gone through no fault of its own. The attempt does not count.
    pub fn suspend(&mut self, step: StepId) -> Result<()> {
        self.record(Event::StepSuspended { step, attempt: Attempt::default() })
    }

    /// Does everything that needs no role: checks, questions, the ending. Gives the steps that are ready.
    pub fn settle(&mut self, interrupt: &Cancel) -> Result<Vec<StepId>> {
        loop {
            let due = self.advance()?;
            let ready: Vec<StepId> = due
                .iter()
                .filter_map(|e| if let Effect::Step(id) = e { Some(*id) } else { None })
                .collect();
            let held =
                ready.iter().find_map(|id| Some((*id, self.state().step(*id)?.held.clone()?)));
            if let Some((id, report)) = held {
                self.begin(id, interrupt.clone(), drop)?;
                self.judge(id, Ok(report), Attempt::default(), true)?;
            } else if due == [Effect::Check] {
                let (context, state) = (self.context.clone(), self.record.state.clone());
                let checked =
                    Checking { context, state, cancel: interrupt.clone(), notify: Box::new(drop) }
                        .run()?;
                self.record(Event::Checked(Box::new(checked)))?;
            } else {
                // The run has just ended on a checkout that held no stray change.
                self.edits_seen |= self.state().in_place && self.state().end.is_some();
                return Ok(ready);
            }
        }
    }

    fn judge(
        &mut self,
        id: StepId,
        report: Result<Report, String>,
        attempt: Attempt,
        witnessed: bool,
    ) -> Result<Event> {
        let work = self.running_work(id, Cancel::new(), drop)?;
        let changes = AttemptChanges::collect(
            &work,
            &self.context.workspaces.for_step(&work.state, &work.step)?,
            report,
            attempt,
        )?;
        drop(work);
        self.conclude(changes, witnessed)
    }

    /// Starts the step unless it is running, and writes its brief. With `continued`, the brief is
    /// for a player that still has the earlier one.
    pub fn hand_out(
        &mut self,
        id: StepId,
        continued: bool,
        interrupt: &Cancel,
    ) -> Result<Assignment> {
        let is_running = self.state().running().any(|step| step.id == id);
        let work = match is_running {
            true => self.running_work(id, interrupt.clone(), drop)?,
            false => self.begin(id, interrupt.clone(), drop)?,
        };
        let file = Assignment::file(&self.context.dir, id);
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
