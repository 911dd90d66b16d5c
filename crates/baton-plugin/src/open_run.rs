//! Changes a conversation's run: opens it, has the core decide, and updates the session's state.

use std::fs;

use anyhow::{Result, bail};
use baton_agents::{Cancel, Host};
use baton_core::{Event, Refusal, ReportKind, StepId};
use baton_engine::{BriefFor, Command, Error, Oversight, Run};
use serde_json::{Value, json};

use crate::session_state::{Phase, SessionState, SubagentBinding};
use crate::session_store::{SessionStore, journal_stamp};
use crate::{instructions, subagent_type};

/// A locked run, with the session's state.
pub(crate) struct OpenRun<'a> {
    pub(crate) run: Run,
    pub(crate) session: &'a mut SessionState,
    store: &'a SessionStore,
}

impl SessionStore {
    pub(crate) fn with_run<T>(&self, change: impl FnOnce(&mut OpenRun) -> Result<T>) -> Result<T> {
        self.update(|session| {
            if session.phase == Phase::DrivenElsewhere {
                bail!("{}", instructions::for_the_user(session));
            }
            let run = Run::open_when_free(&self.project()?, &self.run_dir(&session.run))?;
            let mut open_run = OpenRun { run, session, store: self };
            let result = change(&mut open_run);
            open_run.sync();
            let closed = open_run.run.close();
            result.and_then(|value| Ok(closed.map(|_| value)?))
        })
    }

    /// Sends the user's command to the run. It takes no lock of the session's, so it also reaches
    /// a run whose checks a hook is waiting for.
    pub(crate) fn send(&self, command: &Command) -> Result<()> {
        let session = self.load()?;
        if session.phase == Phase::DrivenElsewhere {
            bail!("{}", instructions::for_the_user(&session));
        }
        let sent = command.send_only(&self.project()?, &self.run_dir(&session.run), &Cancel::new());
        sent.map_err(reword_for_plugin)
    }

    /// Runs what is due, and returns the PM's instructions.
    pub(crate) fn advance(&self) -> Result<String> {
        let intake = self.with_run(|open_run| {
            open_run.drive()?;
            let intake = open_run.session.intake().map(|step| step.id);
            intake.map(|id| open_run.brief(id, BriefFor::NewAgent)).transpose()
        })?;
        match intake {
            Some(brief) => Ok(format!("Do the intake yourself. Its brief:\n\n{brief}")),
            None => self.instruct_pm(&self.load()?),
        }
    }

    /// A question or ending that the user has not seen. The caller must show it, since it is now
    /// marked as shown. It bypasses the PM, who might reword it.
    pub(crate) fn take_notice(&self) -> Result<Option<String>> {
        if !self.load()?.has_notice() {
            return Ok(None);
        }
        self.update(|session| {
            session.shown_at = session.journal;
            Ok(Some(instructions::for_the_user(session)))
        })
    }

    /// What the PM is to do now. When the run has ended, the final report is appended.
    pub(crate) fn instruct_pm(&self, session: &SessionState) -> Result<String> {
        let instruction = instructions::for_the_pm(session);
        if !matches!(session.phase, Phase::Ended(_)) {
            return Ok(instruction);
        }
        self.update(|session| {
            session.final_report_sent = true;
            Ok(())
        })?;
        let report = self.run_dir(&session.run).documents().join("report.md");
        Ok(format!("{instruction}\n{}", fs::read_to_string(report).unwrap_or_default()))
    }
}

impl OpenRun<'_> {
    /// Does all the work that needs no agent, such as running the checks.
    pub(crate) fn drive(&mut self) -> Result<()> {
        // Hooks go on answering meanwhile, from what is saved here.
        self.sync();
        self.store.save(self.session)?;
        self.run.drive(&Cancel::new())?;
        self.sync();
        Ok(())
    }

    /// Starts a step for the Agent call `call`, and gives that call's input. None if it is no
    /// longer due, as when the checkout turns out to have changed.
    pub(crate) fn dispatch(&mut self, id: StepId, call: &str) -> Result<Option<Value>> {
        self.drive()?;
        let Some(step) = self.session.due().find(|step| step.id == id).cloned() else {
            return Ok(None);
        };
        let mut input = json!({
            "description": step.name,
            "prompt": self.brief(id, BriefFor::NewAgent)?,
            "subagent_type": subagent_type::narrowest(&step.tools, step.scope.is_read_only()),
        });
        let (setup, workflow) = (&self.run.read().setup, self.run.state().workflow());
        let model = setup.model(&step.role, workflow, Host::Claude.name(), Host::Claude);
        if let Some(family) = model.as_deref().and_then(subagent_type::model_family) {
            input["model"] = family.into();
        }
        self.session.bindings.push(SubagentBinding { step: id, call: call.into(), agent: None });
        Ok(Some(input))
    }

    /// Has the core judge a step. Returns the repair brief if the same agent is to try again.
    pub(crate) fn submit(
        &mut self,
        step: StepId,
        report: Result<Value, String>,
    ) -> Result<Option<String>> {
        let event = self.run.submit(step, report, Oversight::AsUsual)?;
        let restarted = self.run.state().steps.running().any(|running| running.id == step);
        if matches!(event, Event::StepRefused { .. }) && restarted {
            return self.brief(step, BriefFor::SameAgent).map(Some);
        }
        self.session.bindings.retain(|binding| binding.step != step);
        self.drive().map(|()| None)
    }

    /// Counts an attempt against each of these subagents, which ended with no stop event.
    pub(crate) fn fail(&mut self, is_dead: impl Fn(&SubagentBinding) -> bool) -> Result<()> {
        let dead: Vec<SubagentBinding> =
            self.session.bindings.extract_if(.., |binding| is_dead(binding)).collect();
        for binding in dead {
            self.run.submit(
                binding.step,
                Err("the subagent ended with no report".into()),
                Oversight::AsUsual,
            )?;
        }
        self.drive()
    }

    /// Requeues the steps of subagents that the user interrupted, or that ended with the host.
    pub(crate) fn requeue(&mut self, is_gone: impl Fn(&SubagentBinding) -> bool) -> Result<()> {
        let bindings: Vec<SubagentBinding> =
            self.session.bindings.extract_if(.., |binding| is_gone(binding)).collect();
        self.session.revoked.extend(bindings.iter().cloned());
        Ok(bindings.iter().try_for_each(|binding| self.run.suspend(binding.step))?)
    }

    /// Submits the active steps as unguarded, which makes the core ask the user about them.
    pub(crate) fn submit_without_hooks(&mut self, intake: Option<Value>) -> Result<()> {
        self.drive()?;
        let steps: Vec<StepId> = self.session.steps.iter().map(|step| step.id).collect();
        for &step in &steps {
            self.run.hand_out(step, BriefFor::NewAgent, &Cancel::new())?;
        }
        for step in steps {
            let is_intake =
                self.run.state().steps.get(step).is_some_and(|s| s.kind == ReportKind::Intake);
            let report = intake.clone().filter(|_| is_intake).ok_or_else(String::new);
            self.run.submit(step, report, Oversight::HooksMissing)?;
        }
        self.drive()
    }

    fn brief(&mut self, step: StepId, reader: BriefFor) -> Result<String> {
        let assignment = self.run.hand_out(step, reader, &Cancel::new())?;
        Ok(fs::read_to_string(assignment.brief)?)
    }

    fn sync(&mut self) {
        let record = self.run.read();
        self.session.sync(record, &self.store.session_id, journal_stamp(&record.dir));
    }
}

/// Replaces advice that names command-line options.
pub(crate) fn reword_for_plugin(error: Error) -> anyhow::Error {
    match error {
        Error::Refused(Refusal::NeedsWords) => anyhow::anyhow!("say what you want, in words"),
        error => error.into(),
    }
}
