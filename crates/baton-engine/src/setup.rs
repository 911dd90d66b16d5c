//! What a run freezes at its start besides the core's policy: prompts, commands and agents.
//!
//! It lies beside the journal, which names it by digest. Commands and MCP settings may hold
//! secrets that masking would break, so they stay out of the journal itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use baton_agents::{Agent, Environment, Host, Layer};
use baton_core::{Budget, Policy, Workflow};
use baton_documents::Language;
use baton_project::config::SandboxMode;
use baton_project::{Config, FileError, Role, Toolchain};
use baton_workspace::{IgnoreRules, write_whole};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Checkout, Error, JournalError, Project, Result, RunDir, digest, workflows};

/// The format of the frozen settings. A new field needs a default; any other change needs a new
/// version, and a migration in [`Setup::load`].
const VERSION: u32 = 1;

/// What `--model` takes to mean each agent's own default.
const DEFAULT_MODEL: &str = "default";

/// The user's choices on the command line, which win over the configuration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    pub workflow: Option<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub approve_ahead: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    #[serde(flatten)]
    pub checkout: Checkout,
    pub overrides: Overrides,
    pub config: Config,
    pub toolchain: Toolchain,
    pub rules: baton_project::Rules,
    pub roles: BTreeMap<String, Role>,
    pub ignore: IgnoreRules,
    pub language: Language,
    /// What the request says the final report must cover.
    pub report_asked: Option<String>,
}

/// The agent and the model that a role runs on.
pub struct RoleAgent<'a> {
    pub role: &'a Role,
    pub agent_name: String,
    pub agent: Agent,
    pub model: Option<String>,
}

impl Setup {
    /// Reads the project as it is now. Nothing is written.
    pub fn read(project: &Project, mut overrides: Overrides) -> Result<(Setup, Policy)> {
        let root = project.root();
        let config = Config::load(root)?;
        let roles = project.roles()?;
        roles.check_config(&config)?;
        let name = overrides.workflow.as_ref().or(config.workflow.as_ref());
        let source = match workflows::find(root, name.map_or(workflows::DEFAULT, String::as_str)) {
            Err(Error::Usage(message)) if overrides.workflow.is_none() => {
                let fix = "name one from `baton workflow list`".into();
                return Err(Config::error_at(root, &["workflow"], message, fix).into());
            }
            found => found?,
        };
        let workflow = source.load(&roles, &config)?;
        overrides.workflow = Some(source.name.clone());

        let scopes = config.write_scopes();
        let needed =
            workflow.roles().map(|(role, _)| role).chain(scopes.keys().map(String::as_str));
        let resolved = needed.map(|name| Ok((name.to_owned(), roles.resolve(name, &config)?)));
        let setup = Setup {
            checkout: Checkout::of(&project.repo),
            roles: resolved.collect::<Result<_, FileError>>()?,
            toolchain: Toolchain::detect(root, &config)?,
            rules: baton_project::Rules::load(root)?,
            ignore: IgnoreRules::default(),
            language: Language::English,
            report_asked: None,
            overrides,
            config,
        };
        let policy = setup.policy(source.name, workflow, scopes);
        Ok((setup, policy))
    }

    fn policy(
        &self,
        name: String,
        workflow: Workflow,
        scopes: BTreeMap<String, Vec<String>>,
    ) -> Policy {
        let limits = &self.config.limits;
        Policy {
            workflow_name: name,
            workflow,
            scopes,
            rule_files: self.rules.paths(),
            structure: self.rules.structure().map(|structure| structure.text),
            checks: self.toolchain.checks.iter().map(|check| check.name.clone()).collect(),
            parallel: limits.parallel,
            budget: Budget { usd: limits.budget_usd, tokens: limits.budget_tokens },
            approve_ahead: self.overrides.approve_ahead || !self.config.approve_plans,
            setup: String::new(),
        }
    }

    /// Stores it durably, and gives the digest that the journal names it by.
    pub(crate) fn save(&self, dir: &RunDir) -> Result<String> {
        #[derive(Serialize)]
        struct Versioned<'a> {
            version: u32,
            #[serde(flatten)]
            setup: &'a Setup,
        }
        let bytes =
            serde_json::to_vec(&Versioned { version: VERSION, setup: self }).at(&dir.path)?;
        let name = digest([&bytes]);
        let path = Setup::file(dir, &name);
        write_whole(&path, bytes)?.sync_all().at(&path)?;
        Ok(name)
    }

    pub(crate) fn load(dir: &RunDir, name: &str) -> Result<Setup> {
        /// The first release wrote version 1 without saying so.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let path = Setup::file(dir, name);
        let unchanged = |bytes: Vec<u8>| match digest([&bytes]) == name {
            true => Ok(bytes),
            false => Err(std::io::Error::other("it was changed after the run froze it")),
        };
        let bytes = fs::read(&path)
            .and_then(unchanged)
            .map_err(|cause| JournalError::Read { path: path.clone(), cause })?;
        if serde_json::from_slice::<Versioned>(&bytes).at(&path)?.version > Some(VERSION) {
            return Err(JournalError::Newer { path }.into());
        }
        serde_json::from_slice(&bytes).at(&path)
    }

    fn file(dir: &RunDir, name: &str) -> PathBuf {
        dir.path.join(format!("setup-{}.json", name.get(..12).unwrap_or(name)))
    }

    /// Fails unless every role's agent is installed.
    pub(crate) fn find_agents(&self, workflow: &Workflow, env: &Environment) -> Result<()> {
        self.roles.keys().try_for_each(|role| self.role_agent(role, workflow, env).map(drop))
    }

    /// Finds the agent and the model for one of the run's roles.
    pub fn role_agent(
        &self,
        name: &str,
        workflow: &Workflow,
        env: &Environment,
    ) -> Result<RoleAgent<'_>> {
        let role = self.roles.get(name);
        let role = role.ok_or_else(|| Error::Usage(format!("the run has no role `{name}`")))?;
        let settings = self.config.roles.get(name);
        let chosen = (settings.and_then(|settings| settings.agent.as_ref()))
            .or(self.overrides.agent.as_ref())
            .or(self.config.agent.as_ref());
        let defined = chosen.and_then(|chosen| self.config.agents.get(chosen));
        let agent = match (chosen, defined.map(|agent| (&agent.command, &agent.acp))) {
            (_, Some((Some(command), _))) => Agent::command(command, env)?,
            (_, Some((_, Some(acp)))) => Agent::acp(acp, env)?,
            (Some(known), _) => Agent::find(known, env)?,
            (None, _) => Agent::detect(env)?,
        };
        let agent_name = chosen.cloned().unwrap_or_else(|| agent.host().name().into());
        let model = self.model(name, workflow, &agent_name, agent.host());
        Ok(RoleAgent { role, agent_name, agent, model })
    }

    /// The model that a role gets on an agent; none for the agent's own default.
    pub fn model(
        &self,
        role: &str,
        workflow: &Workflow,
        agent: &str,
        host: Host,
    ) -> Option<String> {
        let configured = self.config.roles.get(role).and_then(|settings| settings.model.as_ref());
        let from_file = self.roles.get(role).and_then(|role| role.model.as_ref());
        let model = (self.overrides.model.as_ref().or(configured))
            // A role file is written for Claude Code, so its model ids mean nothing elsewhere.
            .or(from_file.filter(|model| host == Host::Claude || !model.starts_with("claude")))
            .or(workflow.models.get(role))
            .or(workflow.models.get("*"))?;
        let mapped = self.config.agents.get(agent).and_then(|agent| agent.models.get(model));
        Some(mapped.unwrap_or(model).clone()).filter(|model| model != DEFAULT_MODEL)
    }

    pub fn is_confined(&self) -> bool {
        self.config.sandbox.mode == SandboxMode::Auto
    }

    /// What confines checks and other plain commands on this machine.
    pub fn layer(&self, env: &Environment) -> Layer {
        Layer::for_commands(self.is_confined(), env)
    }
}
