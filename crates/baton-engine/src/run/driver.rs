//! The headless driver. One thread owns the run; steps and checks work on others and report back.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use baton_agents::Cancel;
use baton_core::{CheckRun, Effect, Event, StepId, Timing, Usage};

use super::{Activity, News, Order, Run};
use crate::checks::Checking;
use crate::step::{AttemptOutcome, setup_queue};
use crate::{Error, Result};

/// How often the driver looks for orders from another terminal.
const INBOX_POLL: Duration = Duration::from_millis(50);

/// A step, or with none the checks.
type JobId = Option<StepId>;

enum Message {
    Activity(JobId, Activity),
    Attempted(StepId, AttemptOutcome),
    Checked(Result<Box<CheckRun>>),
}

struct Job {
    cancel: Cancel,
    spent: Usage,
}

struct Driver<'a> {
    run: &'a mut Run,
    interrupt: &'a Cancel,
    jobs: BTreeMap<JobId, Job>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
}

impl Run {
    /// Plays the run until it ends, needs the user, or `interrupt` is cancelled.
    pub fn drive(&mut self, interrupt: &Cancel) -> Result<()> {
        let (sender, messages) = mpsc::channel();
        let mut driver = Driver { run: self, interrupt, jobs: BTreeMap::new(), sender, messages };
        let driven = driver.drive();
        if driven.is_err() {
            // Nothing more can be recorded, but no agent may be left writing.
            driver.jobs.values().for_each(|job| job.cancel.cancel());
            let endings = driver.messages.iter().filter(|m| !matches!(m, Message::Activity(..)));
            endings.take(driver.jobs.len()).for_each(drop);
        }
        driven
    }
}

impl Driver<'_> {
    fn drive(&mut self) -> Result<()> {
        let mut inbox_read = Instant::now();
        self.start_what_is_due()?;
        while !self.jobs.is_empty() {
            let mut moved = match self.messages.recv_timeout(INBOX_POLL) {
                Ok(message) => self.take(message)?,
                Err(_) => false,
            };
            if inbox_read.elapsed() >= INBOX_POLL {
                moved |= self.obey_letters()?;
                inbox_read = Instant::now();
            }
            if moved {
                self.start_what_is_due()?;
            }
        }
        Ok(())
    }

    fn start_what_is_due(&mut self) -> Result<()> {
        if self.interrupt.is_cancelled() || self.jobs.contains_key(&None) {
            return Ok(());
        }
        let due = self.run.advance()?;
        let mut works = Vec::new();
        for effect in due {
            let cancel = self.interrupt.child();
            match effect {
                Effect::Step(id) => {
                    works.push(self.run.begin(id, cancel, self.notifier(Some(id)))?)
                }
                _ => {
                    let (context, state) =
                        (self.run.context.clone(), self.run.record.state.clone());
                    let checking =
                        Checking { context, state, cancel, notify: Box::new(self.notifier(None)) };
                    let cancel = checking.cancel.clone();
                    self.spawn(None, cancel, move || {
                        Message::Checked(checking.run().map(Box::new))
                    });
                }
            }
        }
        for (work, slot) in works.into_iter().zip(setup_queue::slots()) {
            let id = work.step.id;
            self.spawn(Some(id), work.cancel.clone(), move || {
                Message::Attempted(
                    id,
                    work.run_attempt(slot).unwrap_or_else(AttemptOutcome::from_error),
                )
            });
        }
        Ok(())
    }

    fn notifier(&self, job: JobId) -> impl Fn(Activity) + Send + Sync + use<> {
        let sender = self.sender.clone();
        move |activity| drop(sender.send(Message::Activity(job, activity)))
    }

    fn spawn(&mut self, id: JobId, cancel: Cancel, job: impl FnOnce() -> Message + Send + 'static) {
        self.jobs.insert(id, Job { cancel, spent: Usage::default() });
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            // Without this, a panic would leave the driver waiting for ever.
            let message = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job))
                .unwrap_or_else(|_| {
                    let error =
                        Error::Environment("baton met a fault of its own; please report it".into());
                    match id {
                        Some(step) => Message::Attempted(step, AttemptOutcome::from_error(error)),
                        None => Message::Checked(Err(error)),
                    }
                });
            let _ = sender.send(message);
        });
    }

    /// Returns whether the run moved.
    fn take(&mut self, message: Message) -> Result<bool> {
        let halt = match message {
            Message::Activity(id, activity) => {
                if let (Activity::Spent(spent), Some(job)) = (&activity, self.jobs.get_mut(&id)) {
                    job.spent = *spent;
                    self.guard_budget();
                }
                (self.run.observer)(&self.run.record, News::Activity(id, &activity));
                return Ok(false);
            }
            Message::Attempted(step, outcome) => {
                self.jobs.remove(&Some(step));
                match outcome {
                    AttemptOutcome::Ended(changes) => {
                        self.run.conclude(*changes, true).map(|_| None)?
                    }
                    AttemptOutcome::Suspended { attempt, cause } => self
                        .run
                        .record(Event::StepSuspended { step, attempt: *attempt })
                        .map(|_| cause)?,
                }
            }
            Message::Checked(checked) => {
                self.jobs.remove(&None);
                match checked {
                    Ok(run) => self.run.record(Event::Checked(run)).map(|_| None)?,
                    Err(Error::Cancelled) => None,
                    Err(error) => Some(error.to_string()),
                }
            }
        };
        if let Some(cause) = halt.filter(|_| self.run.state().halted.is_none()) {
            self.run.record(Event::Halted { cause })?;
        }
        self.guard_budget();
        Ok(true)
    }

    /// Stops the agents once they have spent the budget between them. Their drafts are kept.
    fn guard_budget(&self) {
        let in_flight = self.jobs.values().fold(Usage::default(), |sum, job| sum + job.spent);
        if self.run.state().is_over_budget(in_flight) {
            self.jobs
                .iter()
                .filter(|(id, _)| id.is_some())
                .for_each(|(_, job)| job.cancel.cancel());
        }
    }

    /// Returns whether there were any.
    fn obey_letters(&mut self) -> Result<bool> {
        let mut any = false;
        while let Some(letter) = self.run.context.dir.next_letter() {
            let allowed = self.run.state().decide(letter.order.event().into());
            match (&letter.order, &allowed) {
                (Order::Tell { timing: Timing::Now, .. }, Ok(_)) => {
                    self.stop_jobs(|id| id.is_some())?
                }
                (Order::Tell { timing: Timing::Replan, .. } | Order::Abort, Ok(_)) => {
                    self.stop_jobs(|_| true)?
                }
                _ => {}
            }
            let refusal = match self.run.record(letter.order.event()) {
                Err(Error::Refused(refusal)) => Some(refusal.to_string()),
                recorded => recorded.map(|_| None)?,
            };
            letter.reply(refusal)?;
            any = true;
        }
        Ok(any)
    }

    fn stop_jobs(&mut self, which: fn(&JobId) -> bool) -> Result<()> {
        self.jobs.iter().filter(|(id, _)| which(id)).for_each(|(_, job)| job.cancel.cancel());
        while self.jobs.keys().any(which)
            && let Ok(message) = self.messages.recv()
        {
            self.take(message)?;
        }
        Ok(())
    }
}
