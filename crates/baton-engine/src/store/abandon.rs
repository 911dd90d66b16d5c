//! Aborting a run whose journal cannot be written to. The abort is noted beside it, and the
//! journal and the run's refs stay as they are, since they may be all that is left of the work.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{RunDir, read_disposable, remove_if_present, write_json};
use crate::{Project, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Abandoned {
    pub(crate) at: Timestamp,
    /// Why the run could not be opened.
    pub(crate) cause: String,
}

impl Abandoned {
    /// What is wrong, and where the work is.
    pub(crate) fn explain(&self, dir: &RunDir) -> String {
        format!(
            "the run was aborted when it could not be opened: {}\nIts accepted work is at {}. A draft stays in `baton path {}`, and then under refs/baton/saved/.",
            self.cause,
            dir.reference("head"),
            dir.name
        )
    }
}

impl RunDir {
    pub(crate) fn abandon(&self, project: &Project, cause: String) -> Result<()> {
        let _lock = self.lock()?;
        write_json(&self.abandon_file(), &Abandoned { at: Timestamp::now(), cause })?;
        remove_if_present(&self.summary())?;
        project.mark(&self.name, false)?;
        Ok(project.pool()?.release_where(|owner| owner.split('/').next() == Some(&self.name))?)
    }

    /// For a run that had ended, and whose record is whole again.
    pub(crate) fn forget_abandon(&self) -> Result<()> {
        remove_if_present(&self.abandon_file())
    }

    /// Whether the run was aborted when it could not be opened.
    pub fn is_abandoned(&self) -> bool {
        self.abandon_file().exists()
    }

    pub(crate) fn abandoned(&self) -> Option<Abandoned> {
        read_disposable(&self.abandon_file())
    }

    pub(super) fn abandon_file(&self) -> PathBuf {
        self.path.join("aborted.json")
    }
}
