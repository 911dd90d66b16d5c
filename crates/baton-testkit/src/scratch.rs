//! A git repository with a home folder, a `PATH` and agents of its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::api::Api;
use crate::player::Player;
use crate::server::Server;
use crate::{Call, Host, Reply, Request, SECOND_TIER, Script, command, host, wait_until, wire};

/// What every scratch `PATH` holds.
const TOOLS: &str = "sh env git cat cp mv rm ln ls mkdir chmod touch sleep test true false echo printf \
                     grep sed head tail tr wc sort cut find dirname basename uname id nohup yes tee";

/// Everything is deleted when it drops. Its methods panic on failure.
pub struct Scratch {
    root: PathBuf,
    env: BTreeMap<String, OsString>,
    player: Arc<Player>,
    api: Arc<Api>,
    api_server: Server,
    _agent_server: Server,
    _folder: TempDir,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// A repository on branch `main`, with `README.md` committed. Its path holds a space.
    pub fn new() -> Self {
        let scratch = Self::empty();
        scratch.git(&["init", "--quiet", "--initial-branch=main", "--template="]);
        scratch.write("README.md", "# A project\n");
        scratch.commit("Start the project");
        scratch
    }

    /// As [`new`](Self::new), but the project's folder is empty and no repository.
    pub fn empty() -> Self {
        let folder =
            tempfile::Builder::new().prefix("baton-test-").tempdir().expect("a temp folder");
        let root = folder.path().canonicalize().expect("the temp folder exists");
        let player = Arc::new(Player::default());
        let api = Arc::new(Api::new(player.clone()));
        let (for_agent, for_api) = (player.clone(), api.clone());
        let agent_server = Server::start(move |stream| command::serve(&for_agent, stream));
        let api_server = Server::start(move |stream| for_api.serve(stream));
        let address = agent_server.address.to_string();
        let mut scratch = Self {
            root,
            env: BTreeMap::new(),
            player,
            api,
            api_server,
            _agent_server: agent_server,
            _folder: folder,
        };
        fs::create_dir(scratch.repo()).expect("the temp folder is writable");
        for (name, folder) in
            [("HOME", "home"), ("TMPDIR", "tmp"), ("BATON_HOME", "baton"), ("PATH", "bin")]
        {
            fs::create_dir(scratch.root.join(folder)).expect("the temp folder is writable");
            scratch.set_env(name, scratch.root.join(folder));
        }
        // Java finds the real home folder whatever HOME says.
        scratch.set_env("GRADLE_USER_HOME", scratch.home().join(".gradle"));
        scratch.set_env("LANG", "C.UTF-8");
        scratch.set_env("GIT_CONFIG_NOSYSTEM", "1");
        scratch.set_env(wire::ADDRESS_VARIABLE, address);
        scratch.write(
            scratch.home().join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        TOOLS.split(' ').for_each(|tool| scratch.link_tool(tool));
        scratch.link("stray", concat!(env!("OUT_DIR"), "/stray").as_ref());
        scratch.with_host(Host::Command)
    }

    /// Adds a pinned agent program, pointed at the scripted API. Several can be added.
    #[must_use]
    pub fn with_host(mut self, host: Host) -> Self {
        host.install(&mut self);
        self
    }

    /// Gives Claude Code a dummy subscription in place of its key.
    #[must_use]
    pub fn with_login(mut self) -> Self {
        self.env.remove("ANTHROPIC_API_KEY");
        self.with_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-subscription-token")
    }

    /// Adds ordinary programs from this machine's `PATH`.
    #[must_use]
    pub fn with_tools(self, tools: &[&str]) -> Self {
        tools.iter().for_each(|tool| self.link_tool(tool));
        self
    }

    /// Adds a program from `xtask/hosts/package.json` that is no agent, such as an MCP server.
    #[must_use]
    pub fn with_pinned(self, program: &str) -> Self {
        self.link(program, &host::pinned(program));
        self.with_tools(&["node"])
    }

    #[must_use]
    pub fn with_env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set_env(name, value);
        self
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    /// Puts `program` on the scratch `PATH` as `name`.
    pub fn link(&self, name: &str, program: &Path) {
        let link = self.root.join("bin").join(name);
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(program, link).expect("the scratch PATH is writable");
    }

    pub(crate) fn link_tool(&self, tool: &str) {
        assert!(
            Host::REAL.iter().all(|host| host.name() != tool),
            "only pinned agents run here: use `with_host`"
        );
        let path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&path)
            .map(|folder| folder.join(tool))
            .find(|path| path.is_file());
        let found = found.unwrap_or_else(|| panic!("`{tool}` is not on PATH. {SECOND_TIER}"));
        self.link(tool, &found);
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn repo(&self) -> PathBuf {
        self.root.join("my project")
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// `path` within the repository. An absolute one stays as it is, here and in every method that takes a path.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.repo().join(path)
    }

    pub fn env(&self) -> impl Iterator<Item = (&String, &OsString)> {
        self.env.iter()
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, contents));
        written.unwrap_or_else(|cause| panic!("cannot write {}: {cause}", path.display()));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path)
            .unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Commits every change.
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// Runs git, which must succeed, and returns its output without the last line break.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.run("git", arguments).assert_code(0).stdout.trim_end_matches('\n').to_owned()
    }

    /// A command that runs in the repository, with the scratch environment alone and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.repo()).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Ran {
        self.command(program).args(arguments).output().expect("the program starts").into()
    }

    /// Sets what agents do from now on. Calls count from the first again, and apart for each run.
    pub fn play(&self, script: Script) {
        self.player.set(script);
    }

    /// Answers model requests ahead of the script, which gets those for which `respond` gives `None`.
    pub fn respond(&self, respond: impl FnMut(&Request) -> Option<Reply> + Send + 'static) {
        self.api.set_responder(Box::new(respond));
    }

    /// Makes every model request take this long.
    pub fn delay_model(&self, delay: Duration) {
        self.api.set_delay(delay);
    }

    pub fn api_url(&self) -> String {
        format!("http://{}", self.api_server.address)
    }

    /// Every model request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.api.requests()
    }

    /// Every call so far, in the order they began.
    pub fn calls(&self) -> Vec<Call> {
        self.player.calls()
    }

    pub fn calls_to(&self, stage: &str) -> Vec<Call> {
        self.calls().into_iter().filter(|call| call.stage() == stage).collect()
    }

    /// The stage of every call so far.
    pub fn stages(&self) -> Vec<String> {
        self.calls().iter().map(|call| call.stage().to_owned()).collect()
    }

    /// Waits until the stage has been called, and returns its first call.
    #[track_caller]
    pub fn wait_for_call(&self, stage: &str) -> Call {
        wait_until(&format!("{stage} is called"), || !self.calls_to(stage).is_empty());
        self.calls_to(stage).remove(0)
    }
}

/// What a program printed, and its exit code.
#[derive(Clone, Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn assert_code(&self, code: i32) -> &Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n--- stdout\n{}\n--- stderr\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        let Self { stdout, stderr, .. } = self;
        assert!(
            stdout.contains(text) || stderr.contains(text),
            "no {text:?} in\n--- stdout\n{stdout}\n--- stderr\n{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|cause| panic!("stdout is not JSON ({cause}): {self:#?}"))
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
