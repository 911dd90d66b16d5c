//! Reads a role's list of tools.

use super::Turn;

const DEFAULT: [&str; 4] = ["Read", "Edit", "Write", "Bash"];
/// The tools that a step can have. Naming them, rather than the ones that delegate, keeps new ones of that kind out too.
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

/// A role's tools, by Claude Code's names. An entry may carry a rule, as in `Bash(git diff:*)`.
pub(super) struct Tools<'a> {
    entries: Vec<&'a str>,
    given_servers: Vec<&'a str>,
}

impl<'a> Tools<'a> {
    pub(super) fn of(turn: &Turn<'a>) -> Self {
        let listed =
            turn.tools.map(|tools| tools.iter().map(|tool| tool.trim()).collect::<Vec<_>>());
        let mut entries = listed.unwrap_or_else(|| DEFAULT.into());
        if entries.contains(&"*") {
            entries.extend(DEFAULT);
        }
        Self {
            entries,
            given_servers: turn.mcp_servers.iter().map(|server| server.name.as_str()).collect(),
        }
    }

    /// The built-in tools that the role has, with a rule or without.
    pub(super) fn built_in(&self) -> Vec<&'static str> {
        OFFERED.into_iter().filter(|tool| self.has(tool)).collect()
    }

    pub(super) fn has(&self, tool: &str) -> bool {
        self.entries
            .iter()
            .any(|entry| current_name(entry.split('(').next().unwrap_or(entry)) == tool)
    }

    /// Whether the role has `tool` with no rule attached.
    pub(super) fn has_freely(&self, tool: &str) -> bool {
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
        let is_under =
            |server: &str| tool.strip_prefix(server).is_some_and(|rest| rest.starts_with("__"));
        let matches = |entry: &&str| match entry.strip_suffix('*') {
            Some(prefix) => prefix.starts_with("mcp__") && tool.starts_with(prefix),
            None => *entry == tool || is_under(entry),
        };
        self.entries.iter().any(matches)
            || self.given_servers.iter().any(|server| is_under(&format!("mcp__{server}")))
    }
}

/// Whether a role's list of tools gives it `tool`, built in or from an MCP server.
pub fn lists_tool(list: &[String], tool: &str) -> bool {
    let entries = list.iter().map(|entry| entry.trim()).collect();
    let tools = Tools { entries, given_servers: Vec::new() };
    tools.has("*") || tools.has(tool) || tools.has_mcp(tool)
}

/// Role files outlive tool names, and are typed in any letter case.
fn current_name(name: &str) -> &str {
    match name {
        "MultiEdit" => "Edit",
        "LS" => "Glob",
        "NotebookRead" => "Read",
        _ => OFFERED.into_iter().find(|tool| tool.eq_ignore_ascii_case(name)).unwrap_or(name),
    }
}
