//! The commands that an agent may run where nothing can confine its shell.

use std::path::PathBuf;

use baton_agents::Layer;
use baton_core::Driver;

use crate::store::{read_disposable, write_json};
use crate::{Project, Record, Result, Setup};

impl Record {
    /// The project's build commands, if a role's shell will be restricted and the user has not
    /// yet said whether to allow them.
    pub fn commands_to_offer(&self, project: &Project) -> Vec<String> {
        let (setup, env) = (&self.setup, &project.env);
        let layer = setup.layer(env);
        let is_restricted = |role: &String| {
            let role_agent = setup.role_agent(role, self.state.workflow(), env);
            role_agent.is_ok_and(|role_agent| {
                role_agent.agent.layer(layer, project.root(), env) == Layer::RestrictedShell
            })
        };
        let due = layer == Layer::Unavailable
            && *self.state.progress.driver() == Driver::Headless
            && !project.allowed_file().exists()
            && setup.roles.keys().any(is_restricted);
        if due { setup.build_commands() } else { Vec::new() }
    }
}

impl Setup {
    /// The set-up command, and each check's program with its first word, such as `npm run`.
    fn build_commands(&self) -> Vec<String> {
        let tool = |line: &str| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
        let checks = self.toolchain.checks.iter().map(|check| tool(&check.run));
        let mut commands: Vec<String> =
            checks.chain(self.toolchain.setup.iter().map(|s| s.run.clone())).collect();
        commands.sort();
        commands.dedup();
        commands
    }
}

impl Project {
    /// Remembers the user's answer for this repository; an empty list is a no.
    pub fn allow_commands(&self, commands: &[String]) -> Result<()> {
        write_json(&self.allowed_file(), &commands)
    }

    pub(crate) fn allowed_commands(&self) -> Vec<String> {
        read_disposable(&self.allowed_file()).unwrap_or_default()
    }

    fn allowed_file(&self) -> PathBuf {
        self.store().join("allowed-commands.json")
    }
}
