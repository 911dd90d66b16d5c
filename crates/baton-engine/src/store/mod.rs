//! A run's folder under the git directory.
//!
//! The journal and the frozen settings that it names are the run. Everything else in the folder
//! is for people to read, or can be made again from them.

mod abandon;
mod inbox;
mod journal;
mod lock;
mod migration;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use abandon::Abandoned;
use baton_core::StepId;
use baton_workspace::write_whole;
pub(crate) use journal::{Chain, Journal, Lines, read as read_journal};
pub use journal::{DocumentDigests, Entry, JournalError};
pub(crate) use lock::Lock;
pub(crate) use migration::{complete_old_entries, migration_entry};

use crate::Result;
use crate::error::At;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunDir {
    pub name: String,
    pub path: PathBuf,
}

impl RunDir {
    pub fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    /// Holds the step's JSON, briefs and agent log.
    pub fn step(&self, id: StepId) -> PathBuf {
        self.path.join("steps").join(id.to_string())
    }

    /// Holds the logs of the `number`th run of the checks, counted from 1.
    pub fn checks(&self, number: usize) -> PathBuf {
        self.path.join("checks").join(number.to_string())
    }

    /// Holds the final report, and the hand-offs of a workflow that names no folder for them.
    pub fn documents(&self) -> PathBuf {
        self.path.join("documents")
    }

    pub fn attachments(&self) -> PathBuf {
        self.path.join("attachments")
    }

    /// Holds links to the run's newest git objects, until refs are sure to keep them.
    pub(crate) fn pins(&self) -> PathBuf {
        self.path.join("pins")
    }

    /// The name of one of the run's git refs.
    pub fn reference(&self, leaf: &str) -> String {
        format!("refs/baton/runs/{}/{leaf}", self.name)
    }

    /// What `status` last printed.
    pub(crate) fn summary(&self) -> PathBuf {
        self.path.join("summary.json")
    }

    /// Whether a run has begun here, even if its journal is gone. A start that was killed before
    /// its first line leaves none of these.
    pub fn exists(&self) -> bool {
        fs::metadata(self.journal()).is_ok_and(|journal| journal.len() > 0)
            || [self.summary(), self.path.join("steps"), self.abandon_file()]
                .iter()
                .any(|p| p.exists())
    }
}

pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_whole(path, serde_json::to_vec(value).at(path)?)?;
    Ok(())
}

/// Reads a file that can be made again, so a missing or damaged one is simply absent.
pub(crate) fn read_disposable<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}
