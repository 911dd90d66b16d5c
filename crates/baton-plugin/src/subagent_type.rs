//! Chooses the plugin's agent type and the model for a step's subagent.
//!
//! The role's prompt is sent in the brief. An agent type only selects tools, and every tool that
//! it leaves out makes each model request smaller.

use baton_agents::AllowedTools;

/// As in `plugin/agents`, narrowest first.
const AGENTS: [(&str, &[&str]); 4] = [
    ("baton:reader", &["Read", "Grep", "Glob"]),
    ("baton:writer", &["Read", "Grep", "Glob", "Write", "Edit"]),
    ("baton:tester", &["Read", "Grep", "Glob", "Bash"]),
    ("baton:builder", &["Read", "Grep", "Glob", "Write", "Edit", "Bash"]),
];
const AGENT_WITH_EVERY_TOOL: &str = "baton:role";
/// The Agent tool takes a family, not a model's id.
const FAMILIES: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];

/// The narrowest agent type that has every tool which the step could use.
pub(crate) fn narrowest(tools: &AllowedTools, read_only: bool) -> &'static str {
    let found = AGENTS.iter().find(|(_, offered)| tools.needs_only(offered, read_only));
    found.map_or(AGENT_WITH_EVERY_TOOL, |(agent, _)| agent)
}

pub(crate) fn model_family(model: &str) -> Option<&'static str> {
    FAMILIES.into_iter().find(|family| model.contains(family))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(tools: &[&str]) -> AllowedTools {
        AllowedTools::new(Some(tools.iter().map(|&tool| tool.into()).collect()), Vec::new())
    }

    #[test]
    fn a_role_gets_the_narrowest_agent_that_has_its_tools() {
        assert_eq!(narrowest(&listing(&["Read", "Task"]), false), "baton:reader");
        assert_eq!(narrowest(&listing(&["Read", "MultiEdit"]), false), "baton:writer");
        assert_eq!(narrowest(&listing(&["Write", "Bash(git diff:*)"]), true), "baton:tester");
        assert_eq!(narrowest(&listing(&["Write", "Bash"]), false), "baton:builder");
        for wide in
            [listing(&["*"]), listing(&["Read", "mcp__playwright"]), AllowedTools::default()]
        {
            assert_eq!(narrowest(&wide, false), "baton:role");
        }
    }
}
