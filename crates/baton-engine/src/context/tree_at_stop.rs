//! The tree that the run's worktree had when baton stopped. What differs from it is the user's edit.
//!
//! It is cleared as soon as baton works there again. So after a crash there is none, and what an
//! agent or a check left behind is never mistaken for the user's edits.

use std::fs;
use std::path::PathBuf;

use crate::store::{read_disposable, write_json};
use crate::{Result, RunDir};

pub(crate) struct TreeAtStop {
    file: PathBuf,
}

impl TreeAtStop {
    pub(super) fn new(dir: &RunDir) -> TreeAtStop {
        TreeAtStop { file: dir.path.join("left.json") }
    }

    pub(crate) fn save(&self, tree: &str) -> Result<()> {
        write_json(&self.file, &tree)
    }

    pub(crate) fn read(&self) -> Option<String> {
        read_disposable(&self.file)
    }

    pub(crate) fn clear(&self) {
        // The file is missing after a crash, and before the first stop.
        let _ = fs::remove_file(&self.file);
    }
}
