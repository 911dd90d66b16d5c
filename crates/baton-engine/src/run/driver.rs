//! The drive loop, under the terminal, `next` and `submit`, the plugin and the page.
//!
//! One thread owns the run. Steps and checks work on others and report back, and commands from
//! other processes come through the inbox. The drivers differ only in who starts the agents.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use baton_agents::Cancel;
use baton_core::{CheckRun, Driver, Effect, Event, StepId, Timing, Usage, rules};

use super::{Activity, Oversight, Run, RunUpdate};
use crate::checks::Checking;
use crate::step::{AttemptOutcome, setup_queue};
use crate::{Command, Error, Result};
use baton_workspace::Oid;

/// How often the driver looks for commands from other processes.
const INBOX_POLL: Duration = Duration::from_millis(50);

/// A step, or with none the checks.
type JobId = Option<StepId>;

enum JobUpdate {
    Activity(JobId, Activity),
    Attempted(StepId, AttemptOutcome),
    Checked(Result<Box<CheckRun>>),
}

struct Job {
    cancel: Cancel,
    spent: Usage,
}

struct DriveLoop<'a> {
    run: &'a mut Run,
    interrupt: &'a Cancel,
    jobs: BTreeMap<JobId, Job>,
    sender: Sender<JobUpdate>,
    updates: Receiver<JobUpdate>,
}

impl Run {
    /// Does all that is baton's to do, until the run ends or needs the user, or `interrupt` is
    /// cancelled. Unless the run is headless, it also stops at the steps for its driver to start,
    /// and returns them.
    pub fn drive(&mut self, interrupt: &Cancel) -> Result<Vec<StepId>> {
        self.take_user_edits()?;
        let (sender, updates) = mpsc::channel();
        let mut driver = DriveLoop { run: self, interrupt, jobs: BTreeMap::new(), sender, updates };
        if let Err(error) = driver.drive() {
            // Nothing more can be recorded, but no agent may be left writing.
            driver.jobs.values().for_each(|job| job.cancel.cancel());
            let endings = driver.updates.iter().filter(|m| !matches!(m, JobUpdate::Activity(..)));
            endings.take(driver.jobs.len()).for_each(drop);
            return Err(error);
        }
        // The run has just ended on a checkout that held no stray change.
        self.edits_seen |= self.state().in_place() && self.state().progress.has_ended();
        // Only a headless run's status can say that it was interrupted.
        if interrupt.is_cancelled() && *self.state().progress.driver() != Driver::Headless {
            return Err(Error::Cancelled);
        }
        let ready = rules::pending(self.state()).into_iter().filter_map(|effect| match effect {
            Effect::Step(id) => Some(id),
            _ => None,
        });
        Ok(ready.collect())
    }
}

impl DriveLoop<'_> {
    fn drive(&mut self) -> Result<()> {
        let mut inbox_read = Instant::now();
        self.start_what_is_due()?;
        while !self.jobs.is_empty() {
            let mut moved = match self.updates.recv_timeout(INBOX_POLL) {
                Ok(update) => self.take(update)?,
                Err(_) => false,
            };
            if inbox_read.elapsed() >= INBOX_POLL {
                moved |= self.read_inbox()?;
                inbox_read = Instant::now();
            }
            if moved {
                self.start_what_is_due()?;
            }
        }
        Ok(())
    }

    /// Does whatever is due that needs no agent and no check, and returns what is left.
    fn advance(&mut self) -> Result<Vec<Effect>> {
        let run = &mut *self.run;
        loop {
            let pending = rules::pending(run.state());
            let touches_files =
                matches!(pending[..], [Effect::Step(_) | Effect::Check | Effect::Finish(_), ..]);
            if touches_files && run.ask_about_stray_changes()? {
                continue;
            }
            match pending.first().cloned() {
                Some(Effect::Ask(question)) => run.record(Event::Asked { question })?,
                Some(Effect::ApproveAhead(documents)) => {
                    run.record(Event::ApprovedAhead { documents })?
                }
                Some(Effect::MapStructure) => {
                    let files =
                        run.context.repo().list(&Oid::from(&*run.state().work.base().tree))?;
                    let paths: Vec<String> = files.into_iter().map(|file| file.path).collect();
                    let text = baton_project::rules::generate_map(&paths);
                    run.record(Event::StructureGiven { text })?;
                }
                Some(Effect::Finish(outcome)) => run.finish(outcome)?,
                Some(Effect::Step(_) | Effect::Check) | None => return Ok(pending),
            }
        }
    }

    /// A step with a held report needs no agent, so it is baton's to finish under every driver.
    fn is_ours_to_start(&self, id: StepId) -> bool {
        let state = self.run.state();
        *state.progress.driver() == Driver::Headless
            || state.steps.get(id).is_some_and(|step| step.held.is_some())
    }

    fn start_what_is_due(&mut self) -> Result<()> {
        if self.interrupt.is_cancelled() || self.jobs.contains_key(&None) {
            return Ok(());
        }
        let mut works = Vec::new();
        for effect in self.advance()? {
            let cancel = self.interrupt.child();
            if effect == Effect::Check {
                let (context, state) = (self.run.context.clone(), self.run.record.state.clone());
                let notify = Box::new(self.notifier(None));
                let checking = Checking { context, state, cancel: cancel.clone(), notify };
                self.spawn(None, cancel, move || JobUpdate::Checked(checking.run().map(Box::new)));
            } else if let Effect::Step(id) = effect
                && self.is_ours_to_start(id)
            {
                works.push(self.run.begin(id, cancel, self.notifier(Some(id)))?);
            }
        }
        for (work, slot) in works.into_iter().zip(setup_queue::slots()) {
            let id = work.step.id;
            self.spawn(Some(id), work.cancel.clone(), move || {
                JobUpdate::Attempted(
                    id,
                    work.run_attempt(slot).unwrap_or_else(AttemptOutcome::from_error),
                )
            });
        }
        Ok(())
    }

    fn notifier(&self, job: JobId) -> impl Fn(Activity) + Send + Sync + use<> {
        let sender = self.sender.clone();
        move |activity| drop(sender.send(JobUpdate::Activity(job, activity)))
    }

    fn spawn(
        &mut self,
        id: JobId,
        cancel: Cancel,
        job: impl FnOnce() -> JobUpdate + Send + 'static,
    ) {
        self.jobs.insert(id, Job { cancel, spent: Usage::default() });
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            // Without this, a panic would leave the driver waiting for ever.
            let update = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job))
                .unwrap_or_else(|_| {
                    let error =
                        Error::Environment("baton met a fault of its own; please report it".into());
                    match id {
                        Some(step) => JobUpdate::Attempted(step, AttemptOutcome::from_error(error)),
                        None => JobUpdate::Checked(Err(error)),
                    }
                });
            let _ = sender.send(update);
        });
    }

    /// Returns whether the run moved.
    fn take(&mut self, update: JobUpdate) -> Result<bool> {
        let halt = match update {
            JobUpdate::Activity(id, activity) => {
                if let (Activity::Spent(spent), Some(job)) = (&activity, self.jobs.get_mut(&id)) {
                    job.spent = *spent;
                    self.guard_budget();
                }
                (self.run.observer)(&self.run.record, RunUpdate::Activity(id, &activity));
                return Ok(false);
            }
            JobUpdate::Attempted(step, outcome) => {
                self.jobs.remove(&Some(step));
                match outcome {
                    AttemptOutcome::Ended(changes) => {
                        self.run.conclude(*changes, Oversight::AsUsual).map(|_| None)?
                    }
                    AttemptOutcome::Suspended { attempt, cause } => self
                        .run
                        .record(Event::StepSuspended { step, attempt: *attempt })
                        .map(|_| cause)?,
                }
            }
            JobUpdate::Checked(checked) => {
                self.jobs.remove(&None);
                match checked {
                    Ok(run) => self.run.record(Event::Checked(run)).map(|_| None)?,
                    Err(Error::Cancelled) => None,
                    Err(error) => Some(error.to_string()),
                }
            }
        };
        if let Some(cause) = halt.filter(|_| self.run.state().progress.halted().is_none()) {
            self.run.record(Event::Halted { cause })?;
        }
        self.guard_budget();
        Ok(true)
    }

    /// Stops the agents once they have spent the budget between them. Their drafts are kept.
    fn guard_budget(&self) {
        let in_flight = self.jobs.values().fold(Usage::default(), |sum, job| sum + job.spent);
        if rules::is_over_budget(self.run.state(), in_flight) {
            self.jobs
                .iter()
                .filter(|(id, _)| id.is_some())
                .for_each(|(_, job)| job.cancel.cancel());
        }
    }

    /// Executes the commands that other processes have left. Returns whether there were any.
    fn read_inbox(&mut self) -> Result<bool> {
        let mut any = false;
        while let Some(message) = self.run.context.dir.next_message() {
            let refusal = match &message.command {
                Ok(command) => match self.execute(command) {
                    Err(error) if error.is_bad_input() => Some(error.to_string()),
                    executed => executed.map(|()| None)?,
                },
                Err(cause) => Some(format!("the run's driver cannot read the command: {cause}")),
            };
            message.reply(refusal)?;
            any = true;
        }
        Ok(any)
    }

    fn execute(&mut self, command: &Command) -> Result<()> {
        self.run.check(command)?;
        match command {
            Command::Tell { timing: Timing::Now, .. } => self.stop_jobs(|id| id.is_some())?,
            Command::Tell { timing: Timing::Replan, .. } | Command::Abort => {
                self.stop_jobs(|_| true)?;
            }
            Command::Tell { timing: Timing::Later, .. }
            | Command::Answer(_)
            | Command::Revise { .. }
            | Command::Pause => {}
        }
        self.run.record_command(command)
    }

    fn stop_jobs(&mut self, which: fn(&JobId) -> bool) -> Result<()> {
        self.jobs.iter().filter(|(id, _)| which(id)).for_each(|(_, job)| job.cancel.cancel());
        while self.jobs.keys().any(which)
            && let Ok(update) = self.updates.recv()
        {
            self.take(update)?;
        }
        Ok(())
    }
}
