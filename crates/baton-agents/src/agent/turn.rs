//! What an agent is given for one turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{AllowedTools, Conversation, Usage};
use crate::{Confinement, Context, Layer};

/// One message to an agent, with all that it needs to answer by a report. [`Turn::new`] gives the defaults.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub context: &'a Context,
    /// The role's prompt. Give it on every turn: it is sent again only to a conversation that had another role.
    pub role: &'a str,
    /// The brief or follow-up.
    pub message: &'a str,
    /// The report's JSON Schema: draft-07, with no references.
    pub schema: &'a Value,
    /// The step's JSON file, which every agent gets as `BATON_STEP`.
    pub step_file: &'a Path,
    /// Where a command agent writes its report. Its folder must be writable under the confinement.
    pub report_file: &'a Path,
    /// `None` is the host's default, and so are `opus`, `sonnet` and `haiku` on hosts other than Claude Code.
    pub model: Option<&'a str>,
    /// The role's tools. With no list they are Read, Edit, Write and Bash. Delegation tools are dropped.
    pub tools: Option<&'a AllowedTools>,
    /// Servers to start besides the user's own ones that `tools` names.
    pub mcp_servers: &'a [McpServer],
    pub conversation: Option<&'a Conversation>,
    /// Folders outside the workspace that the agent must be able to read.
    pub readable: &'a [PathBuf],
    /// The commands that a restricted shell runs, with any further arguments.
    pub allowed_commands: &'a [String],
    /// What is left of the run's budget.
    pub budget_usd: Option<f64>,
    /// Asked before an edit tool writes, with the path relative to the workspace. The reason goes to the model.
    pub may_write: &'a dyn Fn(&Path) -> Result<(), String>,
    /// Lets the model fix its report within the turn, twice at most. The final report may still be
    /// invalid.
    pub check_report: &'a dyn Fn(&Value) -> Result<(), Vec<String>>,
    pub progress: &'a dyn Fn(Progress),
}

impl<'a> Turn<'a> {
    /// A turn with no role, that may write anywhere in the workspace and takes any report.
    pub fn new(
        context: &'a Context,
        message: &'a str,
        schema: &'a Value,
        step_file: &'a Path,
        report_file: &'a Path,
    ) -> Self {
        Self {
            context,
            role: "",
            message,
            schema,
            step_file,
            report_file,
            model: None,
            tools: None,
            mcp_servers: &[],
            conversation: None,
            readable: &[],
            allowed_commands: &[],
            budget_usd: None,
            may_write: &|_| Ok(()),
            check_report: &|_| Ok(()),
            progress: &|_| {},
        }
    }

    /// The host's running totals before this turn.
    pub(super) fn earlier_totals(&self) -> Usage {
        self.conversation.map(|conversation| conversation.totals).unwrap_or_default()
    }

    pub(super) fn layer(&self) -> Layer {
        self.context.confinement.as_ref().map_or(Layer::Off, Confinement::layer)
    }

    /// The message with the role in front, unless the conversation already has this role.
    pub(super) fn message_with_role(&self) -> String {
        match self.conversation {
            _ if self.role.is_empty() => self.message.to_owned(),
            Some(conversation) if conversation.has_role(self.role) => self.message.to_owned(),
            Some(_) => format!(
                "Your role has changed. From here on it is this:\n\n{}\n\n{}",
                self.role, self.message
            ),
            None => format!("{}\n\n{}", self.role, self.message),
        }
    }

    /// The message for a host that takes the role as its system prompt, which is fixed when a conversation starts.
    pub(super) fn message_beside_system_prompt(&self) -> String {
        if self.conversation.is_some() { self.message_with_role() } else { self.message.to_owned() }
    }

    /// Reports what the agent is doing, as one short masked line.
    pub(super) fn doing(&self, activity: &str) {
        let workdir = format!("{}/", self.context.workdir.display());
        let activity = self.context.secrets.mask(activity).replace(&workdir, "");
        let line = activity.trim().lines().next().unwrap_or_default();
        (self.progress)(Progress::Doing(
            line.chars().filter(|c| !c.is_control()).take(160).collect(),
        ));
    }
}

/// An MCP server: a command that speaks over standard input and output, or else a `url`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct McpServer {
    pub name: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
}

/// An update from a running turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// The conversation exists, and can be continued if the turn is cut short.
    Conversation(Conversation),
    /// What the agent is doing now, in one line.
    Doing(String),
    /// This turn's usage so far.
    Usage(Usage),
}
