//! A run's folder under the git directory.
//!
//! The journal and the frozen settings that it names are the run. Everything else in the folder
//! is for people to read, or can be made again from them.

mod inbox;
mod journal;
mod lock;

use std::fs;
use std::path::{Path, PathBuf};

use baton_core::StepId;
use baton_workspace::write_whole;
pub(crate) use journal::{Chain, Journal, read as read_journal};
pub use journal::{Entry, JournalError};
pub(crate) use lock::Lock;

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

    /// The name of one of the run's git refs.
    pub fn reference(&self, leaf: &str) -> String {
        format!("refs/baton/runs/{}/{leaf}", self.name)
    }

    /// Whether a run has begun here. A start that was killed early leaves an empty folder.
    pub fn exists(&self) -> bool {
        fs::metadata(self.journal()).is_ok_and(|journal| journal.len() > 0)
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
