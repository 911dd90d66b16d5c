//! `.baton/config.toml`: what a project tells baton. Every key is optional.

mod checks;
mod validate;
mod values;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use baton_agents::Host;
use serde::{Deserialize, Serialize};

pub use self::checks::Check;
use crate::{FileError, limits, text, toml_file};

/// Where the file is, from the project's root.
pub const PATH: &str = ".baton/config.toml";
/// The newest format that this build reads.
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub version: u32,
    pub workflow: Option<String>,
    pub agent: Option<String>,
    /// `false` approves plans in advance, as `--yes` does.
    pub approve_plans: bool,
    /// A shell command, run when a run needs the user or ends.
    pub notify: Option<String>,
    pub agents: BTreeMap<String, Agent>,
    /// In the file's order. `None` asks for detection; an empty `[checks]` turns it off.
    #[serde(with = "checks", skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Check>>,
    pub roles: BTreeMap<String, RoleSettings>,
    pub workspace: Workspace,
    pub app: App,
    pub limits: Limits,
    pub sandbox: Sandbox,
    pub contract: Contract,
    pub structure: Vec<StructureRule>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// A program that speaks the command protocol.
    pub command: Option<Vec<String>>,
    /// A program that speaks the Agent Client Protocol.
    pub acp: Option<Vec<String>>,
    /// What a role file's `opus`, `sonnet` or `haiku` means on this agent.
    pub models: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RoleSettings {
    /// The name or path of the role file to use for this role.
    #[serde(rename = "use")]
    pub uses: Option<String>,
    #[serde(deserialize_with = "values::optional_globs")]
    pub write: Option<Vec<String>>,
    pub agent: Option<String>,
    pub model: Option<String>,
    /// Replaces the role file's `tools`.
    pub tools: Option<Vec<String>>,
    pub mcp: BTreeMap<String, McpServer>,
}

/// Has either a `command` or a `url`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workspace {
    /// `None` asks for detection; an empty command turns it off.
    pub setup: Option<String>,
    pub teardown: Option<String>,
    #[serde(deserialize_with = "values::globs")]
    pub copy: Vec<String>,
}

impl Workspace {
    /// The command that frees what a worktree started outside itself. An empty one is none.
    pub fn teardown(&self) -> Option<&str> {
        self.teardown.as_deref().filter(|command| !command.trim().is_empty())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// A shell command that gets `PORT`. `None` asks for detection; an empty one turns it off.
    pub run: Option<String>,
    /// A fixed port, on which steps take turns.
    pub port: Option<u16>,
    /// The URL path that answers once the app is up. Without it an open port is enough.
    pub ready: Option<String>,
    #[serde(with = "values::duration")]
    pub ready_timeout: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub parallel: usize,
    #[serde(with = "values::duration")]
    pub step_timeout: Duration,
    pub budget_usd: Option<f64>,
    pub budget_tokens: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub mode: SandboxMode,
    /// Further writable folders, as written: absolute, or starting with `~/`.
    pub write: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    #[default]
    Auto,
    Off,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// Files whose exports are public. `None` means the package's entry points.
    #[serde(deserialize_with = "values::optional_globs")]
    pub api: Option<Vec<String>>,
    #[serde(deserialize_with = "values::globs")]
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StructureRule {
    #[serde(deserialize_with = "values::globs")]
    pub files: Vec<String>,
    #[serde(deserialize_with = "values::import_patterns")]
    pub must_not_import: Vec<String>,
}

impl Config {
    /// Reads the project's configuration; the defaults if it has none.
    pub fn load(root: &Path) -> Result<Self, FileError> {
        let file = root.join(PATH);
        match text::read_optional(&file, limits::CONFIG_BYTES)? {
            Some(source) => Self::parse(&file, &source),
            None => Ok(Self::default()),
        }
    }

    pub fn parse(file: &Path, source: &str) -> Result<Self, FileError> {
        toml_file::check_version(file, source, VERSION)?;
        let config: Self = toml_file::parse(file, source)?;
        validate::validate(&config, file, source)?;
        Ok(config)
    }

    /// An error about a key, such as `["workflow"]`, that is found to be wrong after loading.
    pub fn error_at(root: &Path, keys: &[&str], message: String, fix: String) -> FileError {
        let file = root.join(PATH);
        let source = text::read_optional(&file, limits::CONFIG_BYTES).ok().flatten();
        let line = source.and_then(|source| toml_file::line_of(&source, keys));
        FileError::new(file, message, fix).at(line)
    }

    /// The `write` of each role that has one.
    pub fn write_scopes(&self) -> BTreeMap<String, Vec<String>> {
        let roles = self.roles.iter();
        roles.filter_map(|(name, role)| Some((name.clone(), role.write.clone()?))).collect()
    }

    /// The built-in agents, then the project's own.
    pub fn agent_names(&self) -> impl Iterator<Item = &str> {
        let own = self.agents.keys().map(String::as_str);
        Host::KNOWN
            .map(Host::name)
            .into_iter()
            .chain(own.filter(|name| Host::named(name).is_none()))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: VERSION,
            workflow: None,
            agent: None,
            approve_plans: true,
            notify: None,
            agents: BTreeMap::new(),
            checks: None,
            roles: BTreeMap::new(),
            workspace: Workspace::default(),
            app: App::default(),
            limits: Limits::default(),
            sandbox: Sandbox::default(),
            contract: Contract::default(),
            structure: Vec::new(),
        }
    }
}

impl Default for App {
    fn default() -> Self {
        Self { run: None, port: None, ready: None, ready_timeout: Duration::from_secs(60) }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let step_timeout = Duration::from_secs(30 * 60);
        Self { parallel: 4, step_timeout, budget_usd: None, budget_tokens: None }
    }
}
