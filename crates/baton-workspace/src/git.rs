//! The one place that starts git, isolated from variables and settings that could change its
//! results or run a command.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use crate::Oid;
use crate::path::{to_bytes, to_text};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}; baton needs git 2.38 or later on PATH")]
    Start(io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: &'static str, message: String },
    #[error("git {0} gave output that baton cannot read; baton needs git 2.38 or later")]
    Unreadable(&'static str),
    #[error(
        "a `git gc` or `git prune` deleted objects while baton was storing them; your files still have it all, so try again"
    )]
    Pruned,
    #[error("{0:?} is not a git object id")]
    NotAnId(String),
    #[error("{0:?} is not one of baton's refs, which start with refs/baton/")]
    ForeignRef(String),
}

/// Variables that a hook, an alias or a shell may have left behind.
const MISLEADING: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: &[&str] = &[
    // Run nothing that the repository names.
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "submodule.recurse=false",
    // Miss no change, and keep each private index in one self-contained file.
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.trustctime=true",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "index.sparse=false",
    "sparse.expectFilesOutsideOfPatterns=false",
    // The journal will name these objects, so they must outlive a power cut.
    "core.fsync=objects",
    "core.fsyncMethod=fsync",
    "core.quotePath=false",
];

/// The most that surely fits in a pipe, so that writing it cannot block.
const PIPE_BYTES: usize = 4096;

/// One git call, being put together.
pub(crate) struct Git {
    command: Command,
    name: &'static str,
    args: Vec<std::ffi::OsString>,
    input: Vec<u8>,
    lock: Option<std::sync::Arc<std::fs::File>>,
}

impl Git {
    pub(crate) fn new(name: &'static str, cwd: &Path) -> Self {
        let mut git = Self::as_user(name, cwd);
        let command = git.command.args(["--no-pager", "--no-replace-objects"]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0");
        // A partial clone would fetch what it lacks, through commands that its configuration names.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        // Ctrl-C is baton's to handle; it must not cut git short in the middle of a write.
        std::os::unix::process::CommandExt::process_group(command, 0);
        git
    }

    /// A call that talks to a remote, as if the user had typed it in `cwd`: with their hooks,
    /// settings and terminal.
    pub(crate) fn as_user(name: &'static str, cwd: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(cwd).env("PWD", cwd);
        for variable in MISLEADING {
            command.env_remove(variable);
        }
        Self { command, name, args: Vec::new(), input: Vec::new(), lock: None }
    }

    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// An option of git itself, such as `-c`, which goes before the command's name.
    pub(crate) fn global(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn config(self, setting: &str) -> Self {
        self.global(["-c", setting])
    }

    /// Batches the fsync of new objects, when there are enough of them for that to be faster.
    pub(crate) fn storing(self, objects: usize) -> Self {
        if objects > 8 { self.config("core.fsyncMethod=batch") } else { self }
    }

    /// Passes a lock to git as its standard output, so that it stays locked until git exits. Only
    /// for commands that print nothing.
    pub(crate) fn sharing_lock(self, lock: Option<std::sync::Arc<std::fs::File>>) -> Self {
        Self { lock, ..self }
    }

    pub(crate) fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Sends records on standard input, each ended by a NUL.
    pub(crate) fn records(self, records: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut input = Vec::new();
        for record in records {
            input.extend(to_bytes(record.as_ref()));
            input.push(0);
        }
        self.input(input)
    }

    /// Starts the command with its standard input left open, for a dialogue.
    pub(crate) fn start(&mut self) -> Result<Child, GitError> {
        self.command.arg(self.name).args(&self.args);
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(lock) = &self.lock {
            self.command.stdout(lock.try_clone().map_err(GitError::Start)?);
        }
        self.command.spawn().map_err(GitError::Start)
    }

    fn spawn(&mut self) -> Result<Child, GitError> {
        let mut child = self.start()?;
        if let Some(mut stdin) = child.stdin.take() {
            let input = std::mem::take(&mut self.input);
            let fits = input.len() <= PIPE_BYTES;
            // A write fails only when git has ended early, and then its status tells why.
            let mut feed = move || drop(stdin.write_all(&input));
            if fits { feed() } else { drop(thread::spawn(feed)) }
        }
        Ok(child)
    }

    /// Runs to the end, taking these exit codes as success.
    pub(crate) fn output(mut self, codes: &[i32]) -> Result<Output, GitError> {
        let output = self.spawn()?.wait_with_output().map_err(GitError::Start)?;
        self.judge(output, codes)
    }

    pub(crate) fn run(self) -> Result<Vec<u8>, GitError> {
        Ok(self.output(&[0])?.stdout)
    }

    /// Runs with all that git and its hooks print going to baton's standard error.
    pub(crate) fn run_aloud(mut self) -> Result<(), GitError> {
        let command = self.command.arg(self.name).args(&self.args).stdout(io::stderr());
        if command.status().map_err(GitError::Start)?.success() {
            return Ok(());
        }
        let message = "git or your hook has said why, above".into();
        Err(GitError::Failed { command: self.name, message })
    }

    /// Runs a command whose output is records, each ended by a NUL.
    pub(crate) fn list(self) -> Result<Vec<String>, GitError> {
        Ok(split_records(&self.run()?))
    }

    /// Runs a command that prints one object id.
    pub(crate) fn oid(self) -> Result<Oid, GitError> {
        let id = Oid::from(to_text(self.run()?.trim_ascii()));
        id.checked()?;
        Ok(id)
    }

    /// Hands the output to `read` as it comes, and ends git if `read` does not want it all.
    pub(crate) fn stream<T>(
        mut self,
        codes: &[i32],
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T, GitError> {
        let mut child = self.spawn()?;
        let (Some(stdout), Some(mut errors)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(GitError::Unreadable(self.name));
        };
        let stderr = thread::spawn(move || {
            let mut text = Vec::new();
            errors.read_to_end(&mut text).map(|_| text).unwrap_or_default()
        });
        let mut stdout = BufReader::new(stdout);
        let value = read(&mut stdout);
        let cut_short = !stdout.fill_buf().is_ok_and(<[u8]>::is_empty);
        if cut_short {
            child.kill().map_err(GitError::Start)?;
        }
        let status = child.wait().map_err(GitError::Start)?;
        if !cut_short {
            let stderr = stderr.join().unwrap_or_default();
            self.judge(Output { status, stdout: Vec::new(), stderr }, codes)?;
        }
        value.map_err(|_| GitError::Unreadable(self.name))
    }

    fn judge(&self, output: Output, codes: &[i32]) -> Result<Output, GitError> {
        let said = String::from_utf8_lossy(&output.stderr);
        // git skips a path that it will not store and still exits 0.
        let skipped = said.contains("Ignoring path");
        if !skipped && output.status.code().is_some_and(|code| codes.contains(&code)) {
            return Ok(output);
        }
        let message = match said.trim() {
            "" => output.status.to_string(),
            said => said.to_owned(),
        };
        Err(GitError::Failed { command: self.name, message })
    }
}

pub(crate) fn split_records(output: &[u8]) -> Vec<String> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty()).map(to_text).collect()
}

/// Runs two closures in parallel, since starting git takes longer than most git commands.
pub fn both<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let b = scope.spawn(b);
        (a(), b.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
