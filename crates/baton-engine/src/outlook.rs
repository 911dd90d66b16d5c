//! What the user should know before the first agent is paid for.

use std::collections::BTreeMap;

use baton_agents::{Agent, Billing};
use baton_core::{Driver, StageKind};

use crate::{Project, Record};

impl Record {
    /// A few lines: the most calls, the checks, who is billed, and what each agent cannot do.
    pub fn outlook(&self, project: &Project) -> Vec<String> {
        let (state, setup, workflow) = (&self.state, &self.setup, self.state.workflow());
        let most =
            |cards| workflow.flows().iter().map(|flow| flow.calls(cards).most).max().unwrap_or(0);
        let per_card = match workflow.has(StageKind::Build) {
            true => format!(", and {} for each card", most(2) - most(1)),
            false => String::new(),
        };
        let name = &state.rules.workflow_name;
        let mut lines =
            vec![format!("{}: {name}, at most {} agent calls{per_card}", state.name, most(0))];
        let commands: Vec<&str> = setup.toolchain.checks.iter().map(|check| &*check.run).collect();
        lines.push(match commands.is_empty() {
            true => "checks: none, so the result cannot be `approved`; add [checks] to .baton/config.toml".into(),
            false => format!("checks: {}", commands.join(" · ")),
        });
        if state.driver == Driver::Headless {
            let players = setup
                .roles
                .keys()
                .filter_map(|role| setup.player(role, workflow, &project.env).ok());
            let agents: BTreeMap<String, Agent> =
                players.map(|p| (p.agent_name, p.agent)).collect();
            lines.extend(agents.iter().map(|(name, agent)| self.about_agent(project, name, agent)));
        }
        lines.extend(setup.toolchain.notes.iter().cloned());
        lines.extend(setup.rules.warnings.iter().map(|warning| format!("warning: {warning}")));
        let secrets = crate::site::secrets(project, None);
        lines.iter().map(|line| secrets.mask(line)).collect()
    }

    fn about_agent(&self, project: &Project, name: &str, agent: &Agent) -> String {
        let (env, abilities) = (&project.env, agent.host().abilities());
        let layer = agent.layer(self.setup.layer(env), project.root(), env);
        let mut parts = vec![format!("confinement: {layer}")];
        parts.extend(match agent.host().billing(env) {
            Billing::ApiKey { variable, overrides_login: true } => {
                Some(format!("bills the API key in {variable}, not your subscription"))
            }
            Billing::ApiKey { variable, .. } => Some(format!("bills the API key in {variable}")),
            Billing::Cloud(variable) => {
                Some(format!("bills the cloud account chosen by {variable}"))
            }
            Billing::Login => Some("uses your login, so dollars are an estimate".into()),
            Billing::Unknown => None,
        });
        if !abilities.continues_conversations {
            parts.push("cannot share a conversation, so each step starts fresh".into());
        }
        if !abilities.reports_cost {
            let unheld = self.state.rules.budget.usd.map(|_| ", so `budget_usd` cannot hold it");
            parts.push(format!("may report no cost{}", unheld.unwrap_or_default()));
        }
        format!("{name}: {}", parts.join("; "))
    }
}
