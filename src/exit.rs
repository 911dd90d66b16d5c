//! Exit codes, which scripts rely on.

use baton_engine::{Error, RunState, Status};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Waiting = 3,
    Interrupted = 130,
}

impl From<&Status> for Exit {
    fn from(status: &Status) -> Exit {
        match status.state {
            RunState::Interrupted if status.paused => Exit::Waiting,
            RunState::Done | RunState::Running => Exit::Done,
            RunState::Failed | RunState::Aborted => Exit::Failed,
            RunState::Waiting => Exit::Waiting,
            RunState::Interrupted => Exit::Interrupted,
        }
    }
}

impl From<&anyhow::Error> for Exit {
    fn from(error: &anyhow::Error) -> Exit {
        match error.downcast_ref::<Error>() {
            Some(Error::Cancelled) => Exit::Interrupted,
            Some(error) if error.is_bad_input() => Exit::BadInput,
            _ if error.is::<baton_project::FileError>() => Exit::BadInput,
            _ => Exit::Failed,
        }
    }
}

/// An error in how the command was given.
pub(crate) fn usage(message: impl Into<String>) -> anyhow::Error {
    Error::Usage(message.into()).into()
}
