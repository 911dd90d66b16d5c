//! Making a stopped run ready to go on.

use std::sync::Arc;

use baton_core::{Cause, Driver, Event, Policy, StepId};

use super::Run;
use crate::context::RunContext;
use crate::origin::refuse_other_branch;
use crate::step::Checkpoint;
use crate::{Overrides, Result, Setup};

impl Run {
    /// Makes a stopped run ready for `driver` to go on with. That ends a pause.
    pub fn resume(&mut self, driver: Driver) -> Result<()> {
        let progress = &self.state().progress;
        if progress.has_ended() {
            return self.take_user_edits();
        }
        self.refuse_out_of_place()?;
        let was_killed = driver == Driver::Headless && self.state().steps.any_running();
        let is_stopped = progress.is_paused() || progress.halted().is_some();
        if was_killed || is_stopped || *progress.driver() != driver {
            self.recover_killed_attempts()?;
            self.record(Event::Resumed { driver })?;
        }
        self.take_user_edits()?;
        if self.state().questions.shown().is_some_and(|q| q.cause == Cause::NoStructure)
            && let Some(structure) = baton_project::Rules::load(self.project().root())?.structure()
        {
            let text = self.context.secrets.mask(&structure.text);
            self.record(Event::StructureGiven { text })?;
        }
        Ok(())
    }

    /// An in-place run goes on only in its own checkout, and with its own branch's files.
    pub(super) fn refuse_out_of_place(&self) -> Result<()> {
        let (state, repo) = (self.state(), self.context.repo());
        if !state.in_place() {
            return Ok(());
        }
        self.record.setup.checkout.refuse_another(repo, state.name())?;
        refuse_other_branch(state, repo)
    }

    /// Records the conversation and the usage of each attempt that ended with its driver.
    pub(super) fn recover_killed_attempts(&mut self) -> Result<()> {
        let running: Vec<StepId> = self.state().steps.running().map(|step| step.id).collect();
        for step in running {
            if let Some(attempt) = Checkpoint::new(&self.context.dir, step).read() {
                self.record(Event::StepSuspended { step, attempt })?;
            }
        }
        Ok(())
    }

    /// Replaces the frozen settings with the project's as they are now.
    pub fn reload(&mut self, overrides: Overrides) -> Result<()> {
        let (setup, policy) = Setup::read(self.project(), overrides)?;
        self.replace_settings(setup, policy)
    }

    /// Keeps the frozen settings, but for the choices made on the command line.
    pub fn set_overrides(&mut self, overrides: Overrides) -> Result<()> {
        let setup = Setup { overrides, ..(*self.record.setup).clone() };
        self.replace_settings(setup, (**self.state().policy()).clone())
    }

    fn replace_settings(&mut self, setup: Setup, mut policy: Policy) -> Result<()> {
        self.project().refuse_inside_a_run("changing a run's rules")?;
        self.refuse_out_of_place()?;
        setup.find_agents(&policy.workflow, &self.project().env)?;
        let Setup { checkout, ignore, language, report_asked, .. } = (*self.record.setup).clone();
        policy.setup =
            Setup { checkout, ignore, language, report_asked, ..setup }.save(&self.context.dir)?;
        policy.structure = policy.structure.map(|structure| self.context.secrets.mask(&structure));
        self.record(Event::Reloaded { policy: Box::new(policy) })?;
        self.context = Arc::new(RunContext::new(self.project(), &self.record)?);
        Ok(())
    }
}
