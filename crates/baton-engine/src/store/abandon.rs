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

impl RunDir {
    pub(crate) fn abandon(&self, project: &Project, cause: String) -> Result<()> {
        let _lock = self.lock()?;
        write_json(&self.abandon_file(), &Abandoned { at: Timestamp::now(), cause })?;
        remove_if_present(&self.summary())?;
        project.mark(&self.name, false)?;
        Ok(project.pool()?.release_where(|owner| owner.split('/').next() == Some(&self.name))?)
    }

    pub(crate) fn abandoned(&self) -> Option<Abandoned> {
        read_disposable(&self.abandon_file())
    }

    pub(super) fn abandon_file(&self) -> PathBuf {
        self.path.join("aborted.json")
    }
}
