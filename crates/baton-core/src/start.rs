//! What a run starts with, and keeps to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Origin, Revision, Workflow};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub name: String,
    pub request: Request,
    pub mode: Mode,
    /// Whether the run works in the user's checkout, where a change may be the user's own.
    pub in_place: bool,
    pub driver: Driver,
    /// What the user saw when the run began, uncommitted work included.
    pub base: Revision,
    /// The first release did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(rename = "rules")]
    pub policy: Policy,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Word for word.
    pub text: String,
    pub existing_behaviour: Vec<String>,
    pub done_criteria: Vec<String>,
    pub attachments: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Everything requested is in scope.
    #[default]
    Delivery,
    /// One representative path is built, to test the hand-offs themselves.
    Chain,
}

/// Who starts the agents. The rules are the same for all three.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    Headless,
    /// Whoever calls `baton next` and `baton submit`.
    External,
    /// One Claude Code conversation.
    Plugin {
        session: String,
    },
}

/// The workflow, scopes and limits of one run. Frozen at the start; only the user can replace it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub workflow_name: String,
    pub workflow: Workflow,
    /// The write scope of each role that has one configured.
    pub scopes: BTreeMap<String, Vec<String>>,
    /// The project's rule files and their imports.
    pub rule_files: Vec<String>,
    /// The project's section on its structure.
    pub structure: Option<String>,
    /// The names of the checks.
    pub checks: Vec<String>,
    pub parallel: usize,
    pub budget: Budget,
    /// Whether the user approved plans in advance.
    pub approve_ahead: bool,
    /// A digest of what the engine froze for its own use: prompts, commands and agents.
    pub setup: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub usd: Option<f64>,
    pub tokens: Option<u64>,
}
