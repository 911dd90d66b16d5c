//! What the hooks know of a conversation's run: a summary that does not grow with the journal.
//!
//! It is stored as JSON. The serde renames keep the files of earlier versions readable.

use std::time::SystemTime;

use baton_agents::AllowedTools;
use baton_core::{Choice, Driver, Effect, End, ReportKind, Scope, Step, StepId, StepStatus, rules};
use baton_engine::Record;
use baton_project::Role;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SessionState {
    pub(crate) run: String,
    /// The journal's size and time when the next three fields were worked out from it.
    pub(crate) journal: Option<JournalStamp>,
    pub(crate) phase: Phase,
    /// The steps that are running, or may start now.
    #[serde(rename = "parts")]
    pub(crate) steps: Vec<ActiveStep>,
    /// Whether a step that may write is open. Anyone else's edit would be taken for that step's.
    #[serde(rename = "holds_a_draft")]
    pub(crate) has_unjudged_edits: bool,

    #[serde(rename = "seats")]
    pub(crate) bindings: Vec<SubagentBinding>,
    /// Subagents whose step was taken from them, and which may still be running.
    #[serde(rename = "dismissed")]
    pub(crate) revoked: Vec<SubagentBinding>,
    /// The ids of the latest calls of baton's MCP tools. A call that is missing means the hooks are off.
    #[serde(rename = "witnessed")]
    pub(crate) seen_calls: Vec<String>,
    /// Where the journal stood when the PM was last kept from stopping.
    #[serde(rename = "nudged_at")]
    pub(crate) reminded_at: Option<JournalStamp>,
    /// Where the journal stood when the user was last shown a question or the ending.
    pub(crate) shown_at: Option<JournalStamp>,
    /// Whether the PM has had the final report.
    #[serde(rename = "ending_told")]
    pub(crate) final_report_sent: bool,
}

pub(crate) type JournalStamp = (u64, SystemTime);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Steps,
    /// Checks or other work of baton's own are due.
    #[serde(rename = "Unsettled")]
    ChecksDue,
    /// A process is doing that work now.
    #[serde(rename = "Settling")]
    ChecksRunning,
    Waiting {
        question: String,
        options: Vec<Choice>,
    },
    /// Paused or halted, for this reason.
    Stopped(String),
    #[serde(rename = "Over")]
    Ended(String),
    /// Another conversation or a terminal has taken the run.
    #[serde(rename = "Released")]
    DrivenElsewhere,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActiveStep {
    #[serde(rename = "step")]
    pub(crate) id: StepId,
    /// Such as `build c1 (frontend)`.
    pub(crate) name: String,
    pub(crate) role: String,
    /// The PM does the intake itself, with no subagent.
    pub(crate) is_intake: bool,
    pub(crate) is_running: bool,
    pub(crate) scope: Scope,
    #[serde(rename = "kit")]
    pub(crate) tools: AllowedTools,
}

/// Binds a subagent to a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SubagentBinding {
    pub(crate) step: StepId,
    /// The id of the Agent call that started it.
    pub(crate) call: String,
    /// The subagent's id. The host gives it at the start only for a background subagent.
    pub(crate) agent: Option<String>,
}

impl SessionState {
    /// For a run that was aborted without its record, which therefore cannot say so.
    pub(crate) fn mark_aborted(&mut self, journal: Option<JournalStamp>) {
        if self.is_active() {
            (self.final_report_sent, self.shown_at) = (false, None);
        }
        self.revoked.append(&mut self.bindings);
        (self.steps, self.has_unjudged_edits) = (Vec::new(), false);
        (self.phase, self.journal) = (Phase::Ended("aborted".into()), journal);
    }

    /// Updates the summary from the record, and revokes the bindings of steps that no longer run.
    pub(crate) fn sync(
        &mut self,
        record: &Record,
        session_id: &str,
        journal: Option<JournalStamp>,
    ) {
        let (state, pending) = (&record.state, rules::pending(&record.state));
        let was_active = self.is_active();
        let is_ours =
            matches!(state.progress.driver(), Driver::Plugin { session: own } if own == session_id);
        let is_active = |step: &&Step| {
            step.status == StepStatus::Running
                || (step.held.is_none() && pending.contains(&Effect::Step(step.id)))
        };
        let steps = state.steps.current().iter().filter(|_| is_ours && !state.progress.has_ended());
        self.steps =
            steps.clone().filter(is_active).map(|step| ActiveStep::of(record, step)).collect();
        self.has_unjudged_edits = steps
            .filter(|step| step.is_in_progress())
            .any(|step| !rules::scope(state, step).is_read_only());
        self.phase = match (state.progress.end(), state.questions.shown(), state.progress.halted())
        {
            _ if !is_ours => Phase::DrivenElsewhere,
            (Some(End::Done { outcome, .. }), ..) => Phase::Ended(format!("done: {outcome}")),
            (Some(End::Aborted), ..) => Phase::Ended("aborted".into()),
            (_, Some(question), _) => Phase::Waiting {
                question: baton_documents::question(state, question, record.setup.language),
                options: question.options.clone(),
            },
            (.., Some(cause)) => Phase::Stopped(format!("stopped: {cause}")),
            _ if state.progress.is_paused() => Phase::Stopped("paused".into()),
            _ if self.steps.is_empty() => Phase::ChecksDue,
            _ => Phase::Steps,
        };
        let is_running = |id| self.steps.iter().any(|step| step.id == id && step.is_running);
        self.revoked.extend(self.bindings.extract_if(.., |binding| !is_running(binding.step)));
        if self.is_active() != was_active {
            (self.final_report_sent, self.shown_at) = (false, None);
        }
        self.run = state.name().into();
        self.journal = journal;
    }

    /// Whether the conversation is under the run's rules.
    pub(crate) fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Ended(_) | Phase::DrivenElsewhere)
    }

    /// Whether there is a question or an ending that the user has not been shown.
    pub(crate) fn has_notice(&self) -> bool {
        match self.phase {
            Phase::Waiting { .. } => self.shown_at != self.journal,
            Phase::Ended(_) => self.shown_at.is_none(),
            _ => false,
        }
    }

    pub(crate) fn step(&self, id: StepId) -> Option<&ActiveStep> {
        self.steps.iter().find(|step| step.id == id)
    }

    pub(crate) fn intake(&self) -> Option<&ActiveStep> {
        self.steps.iter().find(|step| step.is_intake)
    }

    /// The steps that wait for the PM to start a subagent.
    pub(crate) fn due(&self) -> impl Iterator<Item = &ActiveStep> {
        let is_bound =
            |step: &ActiveStep| self.bindings.iter().any(|binding| binding.step == step.id);
        self.steps.iter().filter(move |step| !step.is_intake && !is_bound(step))
    }

    /// Whether the run cannot continue until the PM does something.
    pub(crate) fn needs_the_pm(&self) -> bool {
        match self.phase {
            Phase::Steps => self.intake().is_some() || self.due().next().is_some(),
            Phase::ChecksDue => true,
            _ => false,
        }
    }
}

impl ActiveStep {
    fn of(record: &Record, step: &Step) -> ActiveStep {
        let role = record.setup.roles.get(&step.role);
        let tools =
            |role: &Role| AllowedTools::new(role.tools.clone(), role.disallowed_tools.clone());
        ActiveStep {
            id: step.id,
            name: baton_documents::step_name(&record.state, step),
            role: step.role.clone(),
            is_intake: step.kind == ReportKind::Intake,
            is_running: step.status == StepStatus::Running,
            scope: rules::scope(&record.state, step),
            tools: role.map(tools).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_file_of_version_0_1_is_read_whole() {
        let stamp = json!([812, { "secs_since_epoch": 1, "nanos_since_epoch": 2 }]);
        let mut stored = json!({
            "run": "fix", "checkout": "/repo", "journal": stamp, "phase": "Steps",
            "parts": [{
                "step": 3, "name": "build (dev)", "role": "dev",
                "is_intake": false, "is_running": true,
                "scope": { "allow": ["**"], "within": [], "rules": [], "named": [], "sealed": [] },
                "kit": { "listed": ["Read", "Bash"], "withheld": ["Bash"] },
            }],
            "holds_a_draft": true,
            "seats": [{ "step": 3, "call": "toolu_2", "agent": "a2" }],
            "dismissed": [{ "step": 2, "call": "toolu_1", "agent": null }],
            "witnessed": ["toolu_0"], "nudged_at": stamp, "shown_at": null, "ending_told": false,
        });
        let phases = ["Steps", "Unsettled", "Settling", "Released"].map(Value::from);
        for phase in phases.into_iter().chain([json!({ "Over": "aborted" })]) {
            stored["phase"] = phase;
            let session: SessionState = serde_json::from_value(stored.clone()).unwrap();
            let mut written = serde_json::to_value(session).unwrap();
            // It goes stale when the checkout is moved, so it is no longer used.
            written["checkout"] = "/repo".into();
            assert_eq!(written, stored);
        }
    }
}
