//! The brief: all that a role is told. A continued conversation is not told anything twice.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use baton_agents::Host;
use baton_core::{
    Driver, Item, Mode, NoteKind, Reason, ReportKind, Stage, StageKind, State, Step, rules,
};
use minijinja::UndefinedBehavior;
use minijinja::value::Serde;
use serde::Serialize;

use super::facts::Facts;
use super::{Assignment, Work};
use crate::Result;
use crate::context::WorkDir;
use crate::error::At;

/// A document up to this size is put in the brief, which saves the turn that would read it.
const INLINE_BYTES: u64 = 12_000;

static TEMPLATES: LazyLock<minijinja::Environment> = LazyLock::new(|| {
    let mut templates = minijinja::Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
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

/// The context of `templates/brief.md`. No field may be skipped, because the template is strict.
#[derive(Serialize)]
struct Brief<'a> {
    step: &'a Assignment,
    step_file: PathBuf,
    /// This brief starts a conversation.
    opening: bool,
    /// The conversation already has this step's brief, and needs only what is new.
    again: bool,
    resumed: bool,
    /// The host asks for the report by its schema, so the brief need not describe it.
    has_schema: bool,
    /// The reader called `baton next`.
    outside: bool,
    plugin: bool,
    /// `baton try` gives this step's worktree with its dependencies.
    own_env: bool,
    chain: bool,
    /// The workflow keeps hand-off files.
    strict: bool,

    role_prompt: Option<&'a str>,
    rules: Vec<RuleFile<'a>>,
    request: &'a str,
    required: Vec<String>,
    structure: Option<&'a str>,
    gaps: Vec<Gap<'a>>,
    unresolved: &'a [Item],
    handoffs: Vec<Handoff<'a>>,
    notes: Vec<Note<'a>>,

    task: &'a str,
    rejected: bool,
    asks_when: Option<usize>,
    routes: Vec<Route<'a>>,
    cases_file: Option<String>,
    /// Absent with `again`.
    facts: Option<Facts<'a>>,
    checks: Vec<&'a str>,
    within: &'a [String],
    widened: &'a [String],
    refusals: &'a [String],

    app: Option<&'a str>,
    app_command: Option<&'a str>,
    app_port: u16,
    app_failure: Option<&'a str>,
}

#[derive(Serialize)]
struct RuleFile<'a> {
    path: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct Gap<'a> {
    id: &'a str,
    summary: &'a str,
    agreed: bool,
    undone: Option<&'a str>,
}

#[derive(Serialize)]
struct Route<'a> {
    name: &'a str,
    description: &'a str,
}

#[derive(Serialize)]
struct Note<'a> {
    label: &'static str,
    questions: &'a [String],
    text: &'a str,
}

#[derive(Serialize)]
struct Handoff<'a> {
    stage: &'a str,
    summary: &'a str,
    /// A developer's own account, which the reader must not take as evidence.
    claim: bool,
    done_criteria: &'a [String],
    next_actions: &'a [String],
    evidence: &'a [String],
    documents: Vec<Document>,
}

#[derive(Serialize)]
struct Document {
    path: String,
    /// Without it, the role is told to read the file.
    text: Option<String>,
}

/// Writes the brief to the assignment's file, and returns it.
pub(crate) fn write_brief(
    work: &Work,
    workdir: &WorkDir,
    assignment: &Assignment,
    reader: &Reader,
) -> Result<String> {
    let (state, step, setup) = (&work.state, &work.step, &work.context.setup);
    let Some(stage) = state.workflow().stage(&step.stage) else { return Ok(String::new()) };
    let plugin = matches!(state.progress.driver(), Driver::Plugin { .. });
    let again = reader.continued && reader.begun;
    let scope = rules::scope(state, step);
    let gaps = state.agreement.gaps().iter().map(|gap| Gap {
        id: &gap.id,
        summary: &gap.summary,
        agreed: gap.agreed,
        undone: gap.undone.as_deref(),
    });
    let routes = assignment.routes.iter().map(|name| Route {
        name,
        description: state.workflow().routes.get(name).map_or("", String::as_str),
    });
    let brief = Brief {
        step: assignment,
        step_file: Assignment::file(&work.context.dir, step.id),
        opening: !reader.continued,
        again,
        resumed: reader.begun,
        has_schema: reader.host.is_some_and(|host| host != Host::Command),
        outside: reader.host.is_none() && !plugin,
        plugin,
        own_env: step.kind != ReportKind::Intake
            && step.card.is_none()
            && !state.in_place()
            && setup.toolchain.setup.is_some(),
        chain: state.mode() == Mode::Chain,
        strict: state.workflow().handoffs.is_some(),
        role_prompt: setup
            .roles
            .get(&step.role)
            .map(|role| &*role.prompt)
            .filter(|_| reader.host.is_none()),
        rules: unloaded_rules(work, workdir, if plugin { Some(Host::Claude) } else { reader.host }),
        request: &state.request().text,
        required: state.workflow().required_files().map(|path| state.expand(path)).collect(),
        structure: state
            .structure()
            .filter(|_| stage.structure && state.policy().structure.is_none()),
        gaps: gaps.collect(),
        unresolved: state.agreement.unresolved(),
        handoffs: handoffs(work, workdir, stage, reader),
        notes: notes(state),
        task: &stage.task,
        rejected: step.reason == Reason::Rejected,
        asks_when: stage.ask_when_unclear,
        routes: routes.collect(),
        cases_file: stage.cases.as_ref().map(|path| state.expand(path)),
        facts: (!again).then(|| Facts::gather(work, stage)).transpose()?,
        checks: setup.toolchain.checks.iter().map(|check| check.run.as_str()).collect(),
        within: scope.narrower_bound(),
        widened: &step.widened,
        refusals: &step.refusals,
        app: reader.app.and_then(Result::ok),
        app_command: work.app_command().filter(|_| reader.host.is_none()),
        app_port: setup.config.app.port.unwrap_or(assignment.port),
        app_failure: reader.app.and_then(Result::err),
    };
    let text = TEMPLATES.get_template("brief")?.render(Serde(&brief))?;
    let text =
        work.context.secrets.mask_except(text.trim_start(), &acted_on(work, assignment)) + "\n";
    fs::write(&assignment.brief, &text).at(&assignment.brief)?;
    Ok(text)
}

/// The paths and ids that a role has to use exactly as they are.
fn acted_on(work: &Work, step: &Assignment) -> Vec<String> {
    let folders = [&step.workdir, &work.context.dir.path].map(|path| path.display().to_string());
    let mut kept =
        [&folders[..], &step.write, &step.documents, &step.routes, &work.step.widened].concat();
    kept.extend(work.state.work.changed().keys().cloned());
    kept.extend(
        step.card.iter().flat_map(|card| card.files.iter().cloned().chain([card.id.to_string()])),
    );
    kept.extend(
        [&step.cases, &step.gaps, &step.in_scope]
            .into_iter()
            .flatten()
            .map(|item| item.id.to_string()),
    );
    kept
}

/// The project's rule files that the host will not load by itself.
fn unloaded_rules<'a>(work: &'a Work, workdir: &WorkDir, host: Option<Host>) -> Vec<RuleFile<'a>> {
    let rules = &work.context.setup.rules;
    let files = match host {
        Some(host) => rules.not_loaded_by(host, workdir.path()),
        None => rules.files.iter().collect(),
    };
    files.into_iter().map(|file| RuleFile { path: &file.path, text: &file.text }).collect()
}

fn notes(state: &State) -> Vec<Note<'_>> {
    let notes = state.notes.iter().map(|note| {
        let (label, questions) = match &note.kind {
            NoteKind::Answer { questions } => ("Answer", questions.as_slice()),
            NoteKind::Feedback => ("Feedback on the plan", &[][..]),
            NoteKind::Told => ("Note", &[][..]),
            NoteKind::Revision => ("Further request", &[][..]),
        };
        Note { label, questions, text: &note.words.text }
    });
    notes.collect()
}

/// What the stages in `reads` handed over, less what this conversation has already seen.
fn handoffs<'a>(
    work: &'a Work,
    workdir: &WorkDir,
    stage: &Stage,
    reader: &Reader,
) -> Vec<Handoff<'a>> {
    let state = &work.state;
    let in_this_conversation = |other: &&Step| {
        let same = other.conversation.as_ref().zip(work.step.conversation.as_ref());
        reader.continued && same.is_some_and(|(a, b)| a.agent == b.agent && a.id == b.id)
    };
    let earlier: Vec<&Step> = state.steps.accepted().filter(in_this_conversation).collect();
    let has_seen = |source: &Step| {
        earlier.iter().filter(|own| Some(own.id) > state.steps.edited_after()).any(|own| {
            let read =
                state.workflow().stage(&own.stage).is_some_and(|s| s.reads.contains(&source.stage));
            own.id == source.id || (read && own.id > source.id)
        })
    };
    let mut handoffs = Vec::new();
    for source in stage.reads.iter().filter_map(|id| state.workflow().stage(id)) {
        let imported = state
            .imported()
            .iter()
            .flat_map(|import| &import.history)
            .rfind(|p| p.stage == source.id);
        let latest = state.steps.latest(&source.id);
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
            let bytes = workdir.read(&path, INLINE_BYTES).ok().flatten();
            Document { path, text: bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()) }
        });
        handoffs.push(Handoff {
            stage: &source.id,
            summary,
            claim: source.kind == StageKind::Work,
            done_criteria: report
                .filter(|_| work.step.kind != ReportKind::Qa)
                .map_or(&[], |report| &report.done_criteria),
            next_actions: report.map_or(&[], |report| &report.next_actions),
            evidence: report.map_or(&[], |report| &report.evidence_paths),
            documents: documents.collect(),
        });
    }
    handoffs
}

/// Text in a code fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Strict rendering notices a misspelt name only in a branch that is taken.
    #[test]
    fn the_template_names_only_facts_that_exist() {
        let facts = serde_json::to_value(Facts::default()).unwrap();
        let names = TEMPLATES.get_template("brief").unwrap().undeclared_variables(true);
        let used: Vec<&str> = names
            .iter()
            .filter_map(|name| name.strip_prefix("facts.")?.split('.').next())
            .collect();
        assert!(!used.is_empty());
        for name in used {
            assert!(facts.get(name).is_some(), "facts.{name}");
        }
    }
}
