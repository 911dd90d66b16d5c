//! Which of the plugin's agents plays a role.
//!
//! The role's prompt travels in the brief, as the run froze it. An agent only brings tools, and
//! every tool that it leaves out is bytes saved on each model request.

use baton_agents::lists_tool;
use baton_project::Role;
use serde::{Deserialize, Serialize};

use crate::tool::Tool;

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

/// The tools that a role's file gives it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kit {
    /// None for every tool.
    listed: Option<Vec<String>>,
    withheld: Vec<String>,
}

impl Kit {
    pub(crate) fn of(role: &Role) -> Kit {
        Kit { listed: role.tools.clone(), withheld: role.disallowed_tools.clone() }
    }

    pub(crate) fn has(&self, tool: &str) -> bool {
        let is_listed = |listed: &Vec<String>| tool == "ToolSearch" || lists_tool(listed, tool);
        self.listed.as_ref().is_none_or(is_listed) && !lists_tool(&self.withheld, tool)
    }

    /// The narrowest agent that has every tool which the step could use.
    pub(crate) fn agent(&self, read_only: bool) -> &'static str {
        let is_of_use = |entry: &&String| match Tool::named(entry) {
            Tool::Agent | Tool::Detour => false,
            Tool::Edit => !read_only,
            _ => true,
        };
        let covers = |tools: &[&str]| {
            self.listed.as_ref().is_some_and(|listed| {
                listed.iter().filter(is_of_use).map(std::slice::from_ref).all(|entry| {
                    !entry[0].ends_with('*') && tools.iter().any(|tool| lists_tool(entry, tool))
                })
            })
        };
        let narrowest = AGENTS.iter().find(|(_, tools)| covers(tools));
        narrowest.map_or(AGENT_WITH_EVERY_TOOL, |(agent, _)| agent)
    }
}

pub(crate) fn model_family(model: &str) -> Option<&'static str> {
    FAMILIES.into_iter().find(|family| model.contains(family))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kit(tools: &[&str]) -> Kit {
        Kit { listed: Some(tools.iter().map(|&tool| tool.into()).collect()), withheld: Vec::new() }
    }

    #[test]
    fn a_role_gets_the_narrowest_agent_that_has_its_tools() {
        assert_eq!(kit(&["Read", "Task"]).agent(false), "baton:reader");
        assert_eq!(kit(&["Read", "MultiEdit"]).agent(false), "baton:writer");
        assert_eq!(kit(&["Write", "Bash(git diff:*)"]).agent(true), "baton:tester");
        assert_eq!(kit(&["Write", "Bash"]).agent(false), "baton:builder");
        for wide in [kit(&["*"]), kit(&["Read", "mcp__playwright"]), Kit::default()] {
            assert_eq!(wide.agent(false), "baton:role");
        }
    }
}
