//! The workflow language. Doc comments here become the JSON Schema that editors show.

mod calls;
mod flow;
mod lint;
mod load;
mod rounds;

use std::collections::BTreeMap;

pub use calls::Calls;
pub use flow::{Flow, Move};
pub use load::Problem;
pub use rounds::{Rounds, RoundsChange};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ReportKind, StageId};

pub const VERSION: u32 = 1;

/// What `next` says to end the run.
pub const DONE: &str = "done";

// The file names, in a workflow's `handoffs` folder, that belong to the conductor.
pub const SESSION_DOCUMENT: &str = "session-context.md";
pub const CONDUCTOR_HANDOFF: &str = "orchestrator-handoff.md";

/// What stands for the run's name in a path.
pub(crate) const NAME: &str = "{name}";

/// A baton workflow: stages that run in the order written, unless `next` or `on_fail` says otherwise.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    /// The version of this language: 1.
    pub version: u32,
    #[serde(default)]
    pub description: String,
    /// The routes that intake picks from, each with the requests that it suits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub routes: BTreeMap<String, String>,
    /// The model for each role whose file names none; `*` stands for the other roles.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<String, String>,
    /// A folder in the repository for the session document and hand-offs.
    /// Reports must then give `evidence_paths`, and `next_actions` when a role follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoffs: Option<String>,
    /// Where `tell --replan` returns to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replan: Option<StageId>,
    /// The work stage that `revise` and `sync` start at. Default: the first one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revise: Option<StageId>,
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
}

/// One stage. In paths, `{name}` stands for the run's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub id: StageId,
    pub kind: StageKind,
    /// Who plays the stage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// What the role is to do here. It goes into the brief.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub task: String,
    /// The routes that this stage is on. Default: all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<String>,
    /// The stage above, to run at the same time as it. That stage's `next` and `on_fail` hold for both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside: Option<StageId>,
    /// The stage that follows, or `done`. Default: the next one in the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<StageId>,
    /// Where a failed check, a blocking finding or a failed case goes. Default: to the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_fail: Option<BackEdge>,
    /// The escalation stage that lays out impact and options before the user is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escalate: Option<StageId>,
    /// Earlier stages whose hand-offs and documents this one gets. An approval shows their documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<StageId>,
    /// Files that a document stage must write, or that a precondition needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub documents: Vec<String>,
    /// The one of `documents` that holds the QA cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<String>,
    /// What a document or QA stage may also write. For a work stage, a bound on its role's scope.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
    /// Where baton writes every round of a review or QA stage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub render: Option<String>,
    /// The file name of this stage's hand-off. Default: `ID-handoff.md`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoff: Option<String>,
    /// Stages that give the same name share one conversation. Default: one for each role.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// A precondition needs the project's structure section; any other stage gets it in its brief.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub structure: bool,
    /// An intake asks the user when at least this many of where, flow and relation are unclear.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ask_when_unclear: Option<usize>,
    /// The roles that cards may name, besides the project's own that have a write scope.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub card_roles: Vec<String>,
    /// This work goes to the role whose cards own the faulty files, and to `role` when that is unclear.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub to_owner: bool,
    /// A review that narrows: the first sends back every finding, later ones only critical ones,
    /// and `on_fail.limit` is the most reviews.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub converge: bool,
    /// For each route named, the stage runs only when the change spans more files than this.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub above_files: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StageKind {
    /// Something that must exist before any agent is paid for.
    Precondition,
    /// A role clarifies the request and picks the route.
    Intake,
    /// A role writes documents; with none listed, its summary is the document.
    Document,
    /// The user approves the documents of the stages in `reads`.
    Approval,
    /// A role splits the work into cards.
    Cards,
    /// Each card's role builds it, as many at once as their order and files allow.
    Build,
    /// A role changes the code.
    Work,
    /// baton runs the checks and compares the public API, structure rules and tests.
    Checks,
    /// A role reports findings, and changes nothing.
    Review,
    /// A role answers each case, and changes nothing.
    Qa,
    /// A role lays out impact and options for the user. Reached only through `escalate`.
    Escalation,
}

/// A way back, and how often it may be taken.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackEdge {
    pub to: StageId,
    /// How many times. After that the user decides.
    pub limit: Option<u32>,
    /// Count only failures in a row: a pass starts the count again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_a_row: bool,
    /// Edges that give the same name share one count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<String>,
}

impl StageKind {
    /// The report that the stage's steps owe, if agents play it.
    pub fn report(self) -> Option<ReportKind> {
        match self {
            StageKind::Intake => Some(ReportKind::Intake),
            StageKind::Document => Some(ReportKind::Document),
            StageKind::Cards => Some(ReportKind::Cards),
            StageKind::Build | StageKind::Work => Some(ReportKind::Work),
            StageKind::Review => Some(ReportKind::Review),
            StageKind::Qa => Some(ReportKind::Qa),
            StageKind::Escalation => Some(ReportKind::Escalation),
            StageKind::Precondition | StageKind::Approval | StageKind::Checks => None,
        }
    }

    /// Whether the stage judges the code, and so can fail.
    pub fn judges(self) -> bool {
        matches!(self, StageKind::Checks | StageKind::Review | StageKind::Qa)
    }
}

impl Stage {
    /// The stage that it runs beside, or else itself.
    pub fn leader(&self) -> &StageId {
        self.beside.as_ref().unwrap_or(&self.id)
    }

    /// The name of the count that this stage's back edge uses.
    pub fn counter(&self) -> &str {
        self.on_fail.as_ref().and_then(|edge| edge.counter.as_deref()).unwrap_or(&self.id)
    }

    /// How often the back edge may be taken before the user decides.
    pub fn limit(&self) -> u32 {
        self.on_fail.as_ref().and_then(|edge| edge.limit).unwrap_or(0)
    }

    pub fn handoff_file(&self) -> String {
        self.handoff.clone().unwrap_or_else(|| format!("{}-handoff.md", self.id))
    }
}

impl Workflow {
    pub fn stage(&self, id: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.id == id)
    }

    /// Every role that the workflow names, with the stage that names it.
    pub fn roles(&self) -> impl Iterator<Item = (&str, &Stage)> {
        self.stages.iter().flat_map(|stage| {
            stage.role.iter().chain(&stage.card_roles).map(move |role| (role.as_str(), stage))
        })
    }

    /// The files that must exist before a run starts.
    pub fn required_files(&self) -> impl Iterator<Item = &String> {
        let preconditions = self.stages.iter().filter(|s| s.kind == StageKind::Precondition);
        preconditions.flat_map(|stage| &stage.documents)
    }

    /// The files and folders that it reads from the project, even where git ignores them.
    pub fn inputs(&self) -> Vec<String> {
        self.required_files().chain(&self.handoffs).cloned().collect()
    }

    /// The reviews and QA results that are named after the run, for a run of this name.
    pub fn rendered_for(&self, name: &str) -> impl Iterator<Item = String> {
        let paths = self.stages.iter().filter_map(|stage| stage.render.as_ref());
        paths.filter(|path| path.contains(NAME)).map(move |path| path.replace(NAME, name))
    }

    /// The files in the repository that baton itself writes from the journal of a run of this name.
    pub fn rendered_paths(&self, name: &str) -> Vec<String> {
        let mut paths: Vec<String> = self.stages.iter().filter_map(|s| s.render.clone()).collect();
        if let Some(folder) = &self.handoffs {
            let played = self.stages.iter().filter(|stage| stage.kind.report().is_some());
            let files = played
                .map(Stage::handoff_file)
                .chain([SESSION_DOCUMENT, CONDUCTOR_HANDOFF].map(String::from));
            paths.extend(files.map(|file| format!("{folder}/{file}")));
        }
        paths.iter().map(|path| path.replace(NAME, name)).collect()
    }

    pub fn has(&self, kind: StageKind) -> bool {
        self.stages.iter().any(|stage| stage.kind == kind)
    }

    /// The JSON Schema of workflow files.
    pub fn json_schema() -> serde_json::Value {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        generator.into_root_schema_for::<Workflow>().to_value()
    }
}
