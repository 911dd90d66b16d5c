//! Aborting a run whose journal cannot be written to. The abort is noted beside it, and the
//! journal and the run's refs stay as they are, since they may be all that is left of the work.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{RunDir, read_disposable, remove_if_present, write_json};
use crate::{AfterFailure, Error, Project, Result, tear_down};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Abandoned {
    pub(crate) at: Timestamp,
    /// Why the run could not be opened.
    pub(crate) cause: String,
    /// The last hash, if the record could be read and only git showed it to be incomplete.
    pub(crate) last_hash: Option<String>,
}

impl Abandoned {
    /// What is wrong, and where the work is.
    pub(crate) fn explain(&self, dir: &RunDir) -> String {
        let (cause, run) = (&self.cause, &dir.name);
        let (head, kept) = (dir.reference("head"), dir.reference("kept"));
        format!(
            "the run was aborted when it could not be opened: {cause}\n\
             Its accepted work is at {head}. A draft is in `baton path {run}`, or else listed by \
             `git for-each-ref {kept} refs/baton/saved`."
        )
    }
}

impl RunDir {
    pub(crate) fn abandon(
        &self,
        project: &Project,
        cause: String,
        last_hash: Option<String>,
    ) -> Result<()> {
        let _lock = self.lock()?;
        write_json(&self.abandon_file(), &Abandoned { at: Timestamp::now(), cause, last_hash })?;
        remove_if_present(&self.summary())?;
        project.mark(&self.name, false)?;
        let (pool, is_done) =
            (project.pool()?, |owner: &str| baton_workspace::run_of_owner(owner) == self.name);
        tear_down(project, &pool, is_done, AfterFailure::KeepForRetry, |failure| {
            log::warn!("{failure}")
        })?;
        Ok(pool.release_where(is_done)?)
    }

    /// For a run whose record is whole again, and says that it has ended.
    pub(crate) fn forget_abandon(&self) -> Result<()> {
        remove_if_present(&self.abandon_file())
    }

    /// Whether the run was aborted when it could not be opened.
    pub fn is_abandoned(&self) -> bool {
        self.abandon_file().exists()
    }

    /// An aborted run's damage no longer calls for advice on how to go on.
    pub(crate) fn explain_if_abandoned(&self, error: Error) -> Error {
        self.abandoned().map_or(error, |abandoned| Error::Usage(abandoned.explain(self)))
    }

    pub(crate) fn abandoned(&self) -> Option<Abandoned> {
        read_disposable(&self.abandon_file())
    }

    pub(super) fn abandon_file(&self) -> PathBuf {
        self.path.join("aborted.json")
    }
}
