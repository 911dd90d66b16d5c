//! Why the engine could not do what was asked. A rejected review or a failed check is no error.

use std::io;
use std::path::{Path, PathBuf};

use baton_project::FileError;

use crate::JournalError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command cannot be carried out as given. The text says what to do instead.
    #[error("{0}")]
    Usage(String),
    #[error("{}", .0.iter().map(FileError::to_string).collect::<Vec<_>>().join("\n"))]
    Files(Vec<FileError>),
    #[error(transparent)]
    Refused(#[from] baton_core::Refusal),
    #[error(transparent)]
    NoAgent(#[from] baton_agents::NotInstalled),
    #[error(transparent)]
    UnsafeFolder(#[from] baton_agents::UnsafeFolder),
    #[error("the run `{run}` is being driven by process {pid}; follow it with `baton watch {run}`")]
    Busy { run: String, pid: String },
    #[error("the documents have changed since they were shown, so look at them again")]
    DocumentsChanged,
    #[error("that question is no longer open; the answer was not recorded")]
    QuestionGone,

    /// Something outside the run is wrong. The run stops, and can be resumed once it is fixed.
    #[error("{0}")]
    Environment(String),
    #[error("stopped")]
    Cancelled,
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Workspace(#[from] baton_workspace::Error),
    #[error(transparent)]
    Process(#[from] baton_agents::ProcessError),
    #[error(transparent)]
    Inspect(#[from] baton_inspect::ReadError),
    #[error("cannot write the brief: {0}")]
    Template(#[from] minijinja::Error),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    /// Whether the user's command, configuration or input is at fault, rather than the machinery.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Error::Workspace(error) => error.is_not_a_repository(),
            Error::Usage(_)
            | Error::Files(_)
            | Error::Refused(_)
            | Error::QuestionGone
            | Error::NoAgent(_)
            | Error::UnsafeFolder(_)
            | Error::Busy { .. } => true,
            _ => false,
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        Error::Files(vec![error])
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.as_ref().into(), cause: cause.into() })
    }
}
