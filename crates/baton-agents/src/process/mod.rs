//! Runs a command so that it keeps to its deadline, its output stays bounded and none of its processes outlive it.

mod capture;
mod child;
mod service;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, io};

pub(crate) use child::{Child, Streams};
pub use service::Service;

use crate::{Cancel, Confinement, Environment, Secrets};

/// Where a command or an agent runs, and under which limits.
#[derive(Clone, Debug)]
pub struct Context {
    pub workdir: PathBuf,
    pub env: Environment,
    /// Time that the machine spends asleep does not count.
    pub timeout: Option<Duration>,
    pub cancel: Cancel,
    pub confinement: Option<Confinement>,
    /// Masked in the log, in captured output and in agents' progress and failures.
    pub secrets: Secrets,
    /// A file, in an existing folder, that output is appended to: the first 8 MiB and the end.
    pub log: Option<PathBuf>,
}

impl Context {
    /// A context with no limits.
    pub fn new(workdir: impl Into<PathBuf>, env: Environment) -> Self {
        let (cancel, secrets) = Default::default();
        Self {
            workdir: workdir.into(),
            env,
            timeout: None,
            cancel,
            confinement: None,
            secrets,
            log: None,
        }
    }
}

/// A command to run.
#[derive(Clone, Debug)]
pub struct Job {
    argv: Vec<OsString>,
    stdin: Vec<u8>,
    warm: Option<Warm>,
}

impl Job {
    /// A program and its arguments.
    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), stdin: Vec::new(), warm: None }
    }

    /// A line for `sh -c`.
    pub fn shell(line: &str) -> Self {
        Self::new(["/bin/sh", "-c", "--", line])
    }

    #[must_use]
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: bytes.into(), ..self }
    }

    /// Lets what the command leaves running, such as a build daemon, live as long as `warm`.
    #[must_use]
    pub fn keep_warm(self, warm: &Warm) -> Self {
        Self { warm: Some(warm.clone()), ..self }
    }

    /// Runs the command to its end.
    pub fn run(self, context: &Context) -> Result<Finished, ProcessError> {
        Ok(Child::spawn(self, context, Streams::Merged)?.wait())
    }

    /// As [`Job::run`], and gives `observe` all the output as it comes, with no secret masked.
    pub fn run_observed(
        self,
        context: &Context,
        observe: impl FnMut(&[u8]),
    ) -> Result<Finished, ProcessError> {
        Ok(Child::spawn(self, context, Streams::Merged)?.wait_observed(observe))
    }

    /// Runs the command for its standard output, which is neither logged nor masked.
    pub(crate) fn query(self, context: &Context) -> Result<(Vec<u8>, Finished), ProcessError> {
        let mut child =
            Child::spawn(self, &Context { log: None, ..context.clone() }, Streams::Dialogue)?;
        child.end_input();
        let lines = std::iter::from_fn(|| child.next_line());
        Ok((lines.flatten().take(child::LINE_LIMIT).collect(), child.wait()))
    }

    /// Starts a command that runs until it is stopped.
    pub fn start(self, context: &Context) -> Result<Service, ProcessError> {
        Service::start(self, context)
    }
}

/// Owns the processes that [`Job::keep_warm`] commands leave running. They end when the last clone
/// drops, or baton dies.
#[derive(Clone, Debug, Default)]
pub struct Warm(Arc<Mutex<Vec<child::Supervisor>>>);

impl Warm {
    pub fn new() -> Self {
        Self::default()
    }

    fn keep(&self, supervisor: child::Supervisor) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain_mut(child::Supervisor::is_running);
        kept.push(supervisor);
    }
}

/// What a command did.
#[derive(Clone, Debug)]
pub struct Finished {
    pub exit: Exit,
    /// Standard output and error as they came, masked: the first 16 KiB and the last 48 KiB.
    pub output: String,
    pub duration: Duration,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
}

impl Exit {
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signal(status.signal().unwrap_or_default()), Self::Code)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

/// Why a command could not start.
#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("`{0}` was not found; install it, or put its folder on PATH")]
    NotFound(String),
    #[error("cannot start `{program}` in {}: {cause}", workdir.display())]
    Start { program: String, workdir: PathBuf, cause: io::Error },
    #[error("cannot write the log {}: {cause}", path.display())]
    Log { path: PathBuf, cause: io::Error },
    #[error(
        "cannot confine the command: {0}; `mode = \"off\"` under [sandbox] runs commands unconfined"
    )]
    Confine(io::Error),
}
