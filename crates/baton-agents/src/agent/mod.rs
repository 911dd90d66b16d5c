//! One call for a turn of any agent.

mod acp;
mod answer;
mod claude;
mod codex;
mod command;
mod ending;
mod guard;
mod host;
mod sessions;
mod tools;
mod turn;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

pub use answer::report_in;
pub use ending::{Conversation, DeniedWrite, Ending, Failure, Usage};
pub use guard::REPORT_LIMIT;
pub use host::{Abilities, Billing, Host};
use serde_json::Value;
use tempfile::NamedTempFile;
pub use tools::{AllowedTools, ToolKind, edited_file};
pub use turn::{McpServer, Progress, Turn};

use crate::environment::is_executable;
use crate::{Confinement, Context, Environment, Layer};

/// The time that a host gets to save its conversation once the turn is over.
const EXIT_GRACE: Duration = Duration::from_secs(3);

/// An installed agent program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    host: Host,
    argv: Vec<OsString>,
}

/// An agent that cannot be found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotInstalled {
    #[error(
        "no agent was found on PATH; install Claude Code (`npm install -g @anthropic-ai/claude-code`), Codex, opencode or Gemini CLI"
    )]
    Any,
    #[error("`{}` is not on PATH; install it with `npm install -g {}`", .0.name(), .0.package().unwrap_or_default())]
    Host(Host),
    #[error(
        "there is no agent named `{0}`; use one of {known}, or define it under [agents]",
        known = Host::KNOWN.map(Host::name).join(", ")
    )]
    Name(String),
    #[error(
        "the agent's program `{0}` was not found; install it, or correct its entry under [agents]"
    )]
    Program(String),
}

impl Agent {
    /// Finds one of [`Host::KNOWN`] on `PATH`.
    pub fn find(name: &str, env: &Environment) -> Result<Self, NotInstalled> {
        let host = Host::named(name).ok_or_else(|| NotInstalled::Name(name.into()))?;
        Ok(Self { host, argv: vec![env.which(name).ok_or(NotInstalled::Host(host))?.into()] })
    }

    /// The first known host on `PATH`.
    pub fn detect(env: &Environment) -> Result<Self, NotInstalled> {
        Host::KNOWN
            .iter()
            .find_map(|host| Self::find(host.name(), env).ok())
            .ok_or(NotInstalled::Any)
    }

    /// A program that speaks the command protocol. A relative path is taken from each step's workspace.
    pub fn command(argv: &[String], env: &Environment) -> Result<Self, NotInstalled> {
        Self::custom(Host::Command, argv, env)
    }

    /// A program that speaks the Agent Client Protocol.
    pub fn acp(argv: &[String], env: &Environment) -> Result<Self, NotInstalled> {
        Self::custom(Host::Acp, argv, env)
    }

    fn custom(host: Host, argv: &[String], env: &Environment) -> Result<Self, NotInstalled> {
        let program = argv.first().map_or("", String::as_str);
        let found = match program.find('/') {
            Some(0) => is_executable(Path::new(program)),
            Some(_) => true,
            None => env.which(program).is_some(),
        };
        let agent = Self { host, argv: argv.iter().map(OsString::from).collect() };
        found.then_some(agent).ok_or_else(|| NotInstalled::Program(program.into()))
    }

    pub fn host(&self) -> Host {
        self.host
    }

    pub fn program(&self) -> &Path {
        Path::new(&self.argv[0])
    }

    /// The layer that confines this agent in `workdir`, given the one that confines plain commands.
    pub fn layer(&self, commands: Layer, workdir: &Path, env: &Environment) -> Layer {
        match (self.host, commands) {
            (_, Layer::Off) | (Host::Command, _) => commands,
            // Claude Code's sandbox cannot start under Landlock, so it replaces Landlock if the
            // user turned it on.
            (Host::Claude, Layer::Landlock) if !claude::sandbox_is_on(workdir, env) => commands,
            (Host::Claude, _) if claude::sandbox_works(env) => Layer::HostSandbox,
            (_, Layer::Landlock) => commands,
            (Host::Codex, _) => Layer::HostSandbox,
            _ => Layer::RestrictedShell,
        }
    }

    /// Runs one turn. It is never retried here: the caller decides from the [`Failure`].
    pub fn run(&self, turn: Turn<'_>) -> Ending {
        let Context { workdir, env, confinement, secrets, .. } = turn.context;
        let layer =
            self.layer(confinement.as_ref().map_or(Layer::Off, Confinement::layer), workdir, env);
        let mut env = env.clone().with("BATON_STEP", turn.step_file);
        let sessions = if layer == Layer::Landlock {
            sessions::prepare(self.host, &mut env)
        } else {
            Vec::new()
        };
        let confinement = confinement.as_ref().map(|base| base.for_host(layer, sessions));
        let context = Context { env, confinement, ..turn.context.clone() };
        let is_claude_alias =
            |model: &str| ["opus", "sonnet", "haiku"].contains(&model.to_lowercase().as_str());
        let model = turn.model.filter(|&model| {
            model != "inherit" && (self.host == Host::Claude || !is_claude_alias(model))
        });
        let turn = Turn { context: &context, model, ..turn };

        let result = match self.host {
            Host::Claude => claude::run(&self.argv, &turn),
            Host::Codex => codex::run(&self.argv, &turn),
            Host::Opencode | Host::Gemini | Host::Acp => acp::run(self.host, &self.argv, &turn),
            Host::Command => command::run(&self.argv, &turn),
        };
        let mut ending = result.unwrap_or_else(Ending::from);
        if let Err(failure) = &mut ending.report {
            failure.mask(secrets);
            if let Failure::Auth { confined, .. } = failure {
                *confined = layer == Layer::Landlock;
            }
        }
        ending.conversation = match ending.report {
            Err(Failure::LostConversation) => None,
            _ => ending.conversation.or_else(|| turn.conversation.cloned()),
        };
        ending
    }
}

/// A file for a host to read, which other users cannot, and which is deleted when it drops.
fn private_file(suffix: &str, contents: &str) -> Result<NamedTempFile, Failure> {
    let written = NamedTempFile::with_suffix(suffix)
        .and_then(|mut file| file.write_all(contents.as_bytes()).map(|()| file));
    written
        .map_err(|cause| Failure::Crashed(format!("cannot write a temporary file for it: {cause}")))
}

/// Hosts' streams are read leniently: a field that is missing, or of another type, is empty.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
