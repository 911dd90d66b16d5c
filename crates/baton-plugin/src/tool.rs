//! Claude Code's tools, by what they can do.

/// What the host calls the tools of baton's MCP server, less the tool's own name.
const OWN_PREFIX: &str = "mcp__plugin_baton_run__";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    /// Writes the file that its input names.
    Edit,
    Shell,
    /// Another MCP server's, so it may do anything.
    Foreign,
    Agent,
    /// Starts or resumes agents, or leaves the checkout, by a way that no brief passes through.
    Detour,
    /// Carries a subagent's last message in auto mode.
    Handback,
    Own,
    Harmless,
}

impl Tool {
    pub(crate) fn named(name: &str) -> Tool {
        match name {
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Tool::Edit,
            "Bash" | "PowerShell" | "Monitor" => Tool::Shell,
            "Agent" | "Task" => Tool::Agent,
            "Workflow" | "SendMessage" | "EnterWorktree" => Tool::Detour,
            "SubagentHandback" => Tool::Handback,
            _ if name.starts_with(OWN_PREFIX) => Tool::Own,
            _ if name.starts_with("mcp__") => Tool::Foreign,
            _ => Tool::Harmless,
        }
    }
}

/// The file that an edit tool's input names.
pub(crate) fn edited_file(input: &serde_json::Value) -> Option<&str> {
    input["file_path"].as_str().or(input["notebook_path"].as_str())
}
