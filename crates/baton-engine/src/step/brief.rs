//! The brief: all that a role is told. A conversation that goes on is not told anything twice.

use std::fs;
use std::sync::LazyLock;

use baton_agents::Host;
use baton_core::{Driver, Mode, NoteKind, Reason, ReportKind, Stage, StageKind, Step};
use baton_project::rules::{self, RuleFile};
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::{Assignment, Work};
use crate::Result;
use crate::error::At;
use crate::site::Place;

/// A document up to this size is put in the brief, which saves the turn that would read it.
const INLINE_BYTES: u64 = 12_000;

static TEMPLATES: LazyLock<minijinja::Environment> = LazyLock::new(|| {
    let mut templates = minijinja::Environment::new();
    templates.add_filter("fenced", fenced);
    templates.set_loader(|name| {
        Ok((name == "brief").then(|| include_str!("../../templates/brief.md").to_owned()))
    });
    templates
});

/// Who reads the brief.
pub(crate) struct Reader<'a> {
    /// None for whoever calls `baton next`.
    pub(crate) host: Option<Host>,
    /// Whether it still has its earlier conversation.
    pub(crate) continued: bool,
    /// Whether the workspace may hold a draft of this step.
    pub(crate) begun: bool,
    /// The address of the app under test, or why it did not start.
    pub(crate) app: Option<Result<&'a str, &'a str>>,
}

impl Work<'_> {
    /// Writes the brief to the assignment's file, and returns it.
    pub(crate) fn brief(
        &self,
        place: &Place,
        assignment: &Assignment,
        reader: &Reader,
    ) -> Result<String> {
        let (state, step, setup) = (&self.state, &self.step, &self.site.setup);
        let Some(stage) = state.workflow().stage(&step.stage) else { return Ok(String::new()) };
        let in_plugin = matches!(state.driver, Driver::Plugin { .. });
        let rules =
            self.unloaded_rules(place, if in_plugin { Some(Host::Claude) } else { reader.host });
        let mut context = json!({
            "step": assignment,
            "step_file": Assignment::file(&self.site.dir, step.id),
            "refusals": step.refusals,
            "notes": self.notes(),
            "opening": !reader.continued,
            // The conversation has this step's brief, and needs only what is new.
            "again": reader.continued && reader.begun,
            "resumed": reader.begun,
            "widened": step.widened,
            "within": state.scope(step).narrower_bound(),
            "has_schema": reader.host.is_some_and(|host| host != Host::Command),
            "outside": reader.host.is_none() && !in_plugin,
            "own_env": step.kind != ReportKind::Intake && step.card.is_none() && !state.in_place && setup.toolchain.setup.is_some(),
            "plugin": in_plugin,
            "role_prompt": setup.roles.get(&step.role).map(|role| &role.prompt).filter(|_| reader.host.is_none()),
            "request": state.request.text,
            "rules": rules.iter().map(|file| json!({ "path": file.path, "text": file.text })).collect::<Value>(),
            "structure": state.structure.as_ref().filter(|_| stage.structure && state.rules.structure.is_none()),
            "required": state.workflow().required_files().map(|path| state.expand(path)).collect::<Value>(),
            "chain": state.mode == Mode::Chain,
            "strict": state.workflow().handoffs.is_some(),
            "unresolved": state.agreement.unresolved,
            "gaps": state.agreement.gaps.iter().map(|gap| {
                json!({ "id": gap.id, "summary": gap.summary, "agreed": gap.agreed, "undone": gap.undone })
            }).collect::<Value>(),
            "handoffs": self.handoffs(place, stage, reader),
            "task": stage.task,
            "asks_when": stage.ask_when_unclear,
            "routes": state.workflow().routes,
            "cases_file": stage.cases.as_ref().map(|path| state.expand(path)),
            "rejected": step.reason == Reason::Rejected,
            "checks": setup.toolchain.checks.iter().map(|check| check.run.as_str()).collect::<Value>(),
            "app": reader.app.and_then(Result::ok),
            "app_command": self.app_command().filter(|_| reader.host.is_none()),
            "app_port": setup.config.app.port.unwrap_or(assignment.port),
            "app_failure": reader.app.and_then(Result::err),
        });
        if !(reader.continued && reader.begun) {
            context["facts"] = self.facts(stage)?;
        }
        let brief = TEMPLATES.get_template("brief")?.render(Serde(&context))?;
        let brief =
            crate::site::secrets(&self.site.project, Some(place)).mask(brief.trim_start()) + "\n";
        fs::write(&assignment.brief, &brief).at(&assignment.brief)?;
        Ok(brief)
    }

    /// The project's rule files that the host will not load by itself.
    fn unloaded_rules(&self, place: &Place, host: Option<Host>) -> Vec<&RuleFile> {
        let rules = &self.site.setup.rules;
        match host {
            Some(Host::Claude) => rules.not_loaded_by(rules::Host::ClaudeCode, place.path()),
            Some(Host::Codex) => rules.not_loaded_by(rules::Host::Codex, place.path()),
            Some(Host::Opencode) => rules.not_loaded_by(rules::Host::Opencode, place.path()),
            Some(Host::Gemini | Host::Acp | Host::Command) | None => rules.files.iter().collect(),
        }
    }

    fn notes(&self) -> Value {
        let note = |note: &baton_core::Note| {
            let (label, questions) = match &note.kind {
                NoteKind::Answer { questions } => ("Answer", questions.as_slice()),
                NoteKind::Feedback => ("Feedback on the plan", &[][..]),
                NoteKind::Told => ("Note", &[][..]),
                NoteKind::Revision => ("Further request", &[][..]),
            };
            json!({ "label": label, "questions": questions, "text": note.words.text })
        };
        self.state.notes.iter().map(note).collect()
    }

    /// What the stages in `reads` handed over, less what this conversation has already seen.
    fn handoffs(&self, place: &Place, stage: &Stage, reader: &Reader) -> Value {
        let state = &self.state;
        let spoke = |other: &&Step| {
            let same = other.conversation.as_ref().zip(self.step.conversation.as_ref());
            reader.continued && same.is_some_and(|(a, b)| a.agent == b.agent && a.id == b.id)
        };
        let earlier: Vec<&Step> = state.accepted().filter(spoke).collect();
        let has_seen = |source: &Step| {
            earlier.iter().filter(|own| Some(own.id) > state.edited_after).any(|own| {
                let read = state
                    .workflow()
                    .stage(&own.stage)
                    .is_some_and(|s| s.reads.contains(&source.stage));
                own.id == source.id || (read && own.id > source.id)
            })
        };
        let mut handoffs = Vec::new();
        for source in stage.reads.iter().filter_map(|id| state.workflow().stage(id)) {
            let imported = state
                .imported
                .iter()
                .flat_map(|import| &import.history)
                .rfind(|p| p.stage == source.id);
            let latest = state.latest(&source.id);
            let report = latest.and_then(|step| step.report.as_ref());
            let Some(summary) = report.map(|r| &r.summary).or(imported.map(|past| &past.summary))
            else {
                continue;
            };
            if latest.is_some_and(has_seen) {
                continue;
            }
            let documents = source.documents.iter().map(|path| {
                let path = state.expand(path);
                let bytes = place.read(&path, INLINE_BYTES).ok().flatten();
                json!({ "path": path, "text": bytes.as_deref().map(String::from_utf8_lossy) })
            });
            handoffs.push(json!({
                "stage": source.id,
                "summary": summary,
                "claim": source.kind == StageKind::Work,
                "done_criteria": report.map(|r| &r.done_criteria).filter(|_| self.step.kind != ReportKind::Qa),
                "next_actions": report.map(|report| &report.next_actions),
                "evidence": report.map(|report| &report.evidence_paths),
                "documents": documents.collect::<Value>(),
            }));
        }
        handoffs.into()
    }
}

/// Text in a code fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
