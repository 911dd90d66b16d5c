//! Which tools a role may use, both in a headless turn and in the Claude Code plugin.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Turn;

/// What a role with no list of tools gets in a headless turn.
const DEFAULT: [&str; 4] = ["Read", "Edit", "Write", "Bash"];
/// The built-in tools that a headless turn can have. An allowlist also keeps out delegation tools
/// that Claude Code adds later.
const OFFERED: [&str; 10] = [
    "Read",
    "Edit",
    "Write",
    "Bash",
    "Grep",
    "Glob",
    "NotebookEdit",
    "WebFetch",
    "WebSearch",
    "LSP",
];
const EDIT_TOOLS: [&str; 3] = ["Write", "Edit", "NotebookEdit"];
/// What Claude Code puts before the names of the tools of baton's own MCP server.
const BATON_MCP_PREFIX: &str = "mcp__plugin_baton_run__";

/// Claude Code's tools, by what they can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// Writes the file that its input names.
    Edit,
    Shell,
    Agent,
    /// Starts or resumes agents without a brief from baton, or leaves the checkout.
    Bypass,
    /// Carries a subagent's last message in auto mode.
    Handback,
    BatonMcp,
    /// Belongs to another MCP server, so it may do anything.
    OtherMcp,
    Harmless,
}

impl ToolKind {
    pub fn of(name: &str) -> ToolKind {
        match current_name(name) {
            name if EDIT_TOOLS.contains(&name) => ToolKind::Edit,
            "Bash" | "PowerShell" | "Monitor" => ToolKind::Shell,
            "Agent" | "Task" => ToolKind::Agent,
            "Workflow" | "SendMessage" | "EnterWorktree" => ToolKind::Bypass,
            "SubagentHandback" => ToolKind::Handback,
            _ if name.starts_with(BATON_MCP_PREFIX) => ToolKind::BatonMcp,
            _ if name.starts_with("mcp__") => ToolKind::OtherMcp,
            _ => ToolKind::Harmless,
        }
    }
}

/// The file that an edit tool's input names.
pub fn edited_file(input: &Value) -> Option<&str> {
    input["file_path"].as_str().or(input["notebook_path"].as_str())
}

/// A role's `tools` and `disallowedTools`, by Claude Code's names.
///
/// An entry may carry a rule, as in `Bash(git diff:*)`. A disallowed entry with a rule removes the
/// whole tool, since not every host can enforce the rule.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllowedTools {
    /// `None` if the role has no list.
    listed: Option<Vec<String>>,
    #[serde(rename = "withheld")]
    disallowed: Vec<String>,
}

impl AllowedTools {
    pub fn new(listed: Option<Vec<String>>, disallowed: Vec<String>) -> Self {
        Self { listed, disallowed }
    }

    pub fn without_edit_tools(mut self) -> Self {
        self.disallowed.extend(EDIT_TOOLS.map(String::from));
        self
    }

    /// Whether a subagent may call `tool`. With no list it has every tool, as in Claude Code.
    pub fn allows(&self, tool: &str) -> bool {
        // ToolSearch only loads the definitions of other tools.
        let is_listed = |listed: &Vec<String>| tool == "ToolSearch" || any_names(listed, tool);
        self.listed.as_ref().is_none_or(is_listed) && !any_names(&self.disallowed, tool)
    }

    /// Whether `offered` has each listed tool that a step could use. No step delegates.
    pub fn needs_only(&self, offered: &[&str], read_only: bool) -> bool {
        let is_usable = |entry: &&String| {
            let kind = ToolKind::of(entry);
            !(matches!(kind, ToolKind::Agent | ToolKind::Bypass)
                || read_only && kind == ToolKind::Edit)
        };
        self.listed.as_ref().is_some_and(|listed| {
            listed.iter().filter(is_usable).all(|entry| offered.contains(&tool_name(entry)))
        })
    }
}

/// The tools of one headless turn: the role's, with the defaults filled in, and the given servers'.
pub(super) struct Tools<'a> {
    entries: Vec<&'a str>,
    /// Kept for a single tool that is disallowed on a listed MCP server.
    disallowed: &'a [String],
    given_servers: Vec<&'a str>,
}

impl<'a> Tools<'a> {
    pub(super) fn of(turn: &Turn<'a>) -> Self {
        Self::new(turn.tools, turn.mcp_servers.iter().map(|server| server.name.as_str()).collect())
    }

    fn new(allowed: Option<&'a AllowedTools>, given_servers: Vec<&'a str>) -> Self {
        let disallowed = allowed.map_or(&[][..], |allowed| &allowed.disallowed);
        let mut entries: Vec<&str> = match allowed.and_then(|allowed| allowed.listed.as_ref()) {
            Some(listed) => listed.iter().map(|entry| entry.trim()).collect(),
            None => DEFAULT.into(),
        };
        if entries.contains(&"*") {
            entries.extend(DEFAULT);
        }
        entries.retain(|entry| !any_names(disallowed, tool_name(entry)));
        Self { entries, disallowed, given_servers }
    }

    /// The built-in tools that the role has, with a rule or without.
    pub(super) fn built_in(&self) -> Vec<&'static str> {
        OFFERED.into_iter().filter(|tool| self.has(tool)).collect()
    }

    pub(super) fn has(&self, tool: &str) -> bool {
        self.entries.iter().any(|entry| tool_name(entry) == tool)
    }

    /// Whether the role has `tool` with no rule attached.
    pub(super) fn has_unrestricted(&self, tool: &str) -> bool {
        self.entries.iter().any(|entry| current_name(entry) == tool)
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &'a str> {
        self.entries.iter().copied().filter(|entry| entry.contains('('))
    }

    /// The commands that the role's `Bash(…)` rules allow.
    pub(super) fn shell_prefixes(&self) -> impl Iterator<Item = &'a str> {
        let patterns =
            self.rules().filter_map(|rule| rule.strip_prefix("Bash(")?.strip_suffix(')'));
        patterns.map(|pattern| pattern.trim_end_matches([':', '*', ' ']))
    }

    /// The user's own MCP servers that the role names.
    pub(super) fn users_servers(&self) -> impl Iterator<Item = &'a str> {
        let named =
            self.entries.iter().filter_map(|entry| entry.strip_prefix("mcp__")?.split("__").next());
        named.filter(|server| !self.given_servers.contains(server))
    }

    /// Whether the role may call `mcp__SERVER__TOOL`.
    pub(super) fn has_mcp(&self, tool: &str) -> bool {
        let is_given = |server: &&str| names_mcp_tool(&format!("mcp__{server}"), tool);
        let is_listed = self.entries.iter().any(|entry| names_mcp_tool(entry, tool));
        (is_listed || self.given_servers.iter().any(is_given)) && !any_names(self.disallowed, tool)
    }
}

/// Whether any entry names `tool`, built in or from an MCP server.
fn any_names(entries: &[String], tool: &str) -> bool {
    let mut names = entries.iter().map(|entry| tool_name(entry));
    names.any(|name| name == "*" || name == tool || names_mcp_tool(name, tool))
}

/// An entry names an MCP tool in full, by its server, or by a prefix and `*`.
fn names_mcp_tool(entry: &str, tool: &str) -> bool {
    let is_in_server = |rest: &str| rest.is_empty() || rest.starts_with("__");
    match entry.strip_suffix('*') {
        Some(prefix) => prefix.starts_with("mcp__") && tool.starts_with(prefix),
        None => tool.starts_with("mcp__") && tool.strip_prefix(entry).is_some_and(is_in_server),
    }
}

/// An entry without its rule.
fn tool_name(entry: &str) -> &str {
    current_name(entry.split('(').next().unwrap_or(entry).trim())
}

/// Role files may use a tool's former name, or another letter case.
fn current_name(name: &str) -> &str {
    match name {
        "MultiEdit" => "Edit",
        "LS" => "Glob",
        "NotebookRead" => "Read",
        _ => OFFERED.into_iter().find(|tool| tool.eq_ignore_ascii_case(name)).unwrap_or(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed(listed: &[&str], disallowed: &[&str]) -> AllowedTools {
        let owned = |list: &[&str]| list.iter().map(|&entry| entry.into()).collect();
        AllowedTools::new(Some(owned(listed)), owned(disallowed))
    }

    #[test]
    fn a_headless_turn_and_a_subagent_lose_the_same_tools() {
        for (tools, kept, lost) in [
            (allowed(&["Read", "Write"], &["write"]), "Read", "Write"),
            (allowed(&["*"], &["MultiEdit"]), "Write", "Edit"),
            (allowed(&["Read", "Bash(git diff:*)"], &["Bash"]), "Read", "Bash"),
            (allowed(&["Read", "Bash"], &["Bash(rm:*)"]), "Read", "Bash"),
            (allowed(&["mcp__db"], &["mcp__db__drop"]), "mcp__db__query", "mcp__db__drop"),
            (allowed(&["mcp__db__*"], &[]), "mcp__db__query", "mcp__dbx__query"),
            (AllowedTools::default().without_edit_tools(), "Bash", "Write"),
        ] {
            let turn = Tools::new(Some(&tools), Vec::new());
            let in_turn = |tool| turn.has(tool) || turn.has_mcp(tool);
            assert!(tools.allows(kept) && in_turn(kept), "{tools:?}");
            assert!(!tools.allows(lost) && !in_turn(lost), "{tools:?}");
        }
    }
}
