//! One folder that a run works in: the user's checkout, or a worktree from the pool.

use std::ops::Deref;

use baton_core::State;
use baton_workspace::{CaptureOptions, Folder, Lease, Oid};

use super::revisions::is_generated;
use crate::Result;
use crate::origin::refuse_other_branch;

#[derive(Clone)]
pub(crate) struct WorkDir {
    /// The pool's name for it.
    owner: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Checkout(Folder),
    Worktree(Lease),
}

impl Deref for WorkDir {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        match &self.kind {
            Kind::Checkout(folder) => folder,
            Kind::Worktree(lease) => lease,
        }
    }
}

impl WorkDir {
    pub(super) fn checkout(owner: String, folder: Folder) -> WorkDir {
        WorkDir { owner, kind: Kind::Checkout(folder) }
    }

    pub(super) fn worktree(owner: String, lease: Lease) -> WorkDir {
        WorkDir { owner, kind: Kind::Worktree(lease) }
    }

    pub(super) fn owner(&self) -> &str {
        &self.owner
    }

    pub(crate) fn lease(&self) -> Option<&Lease> {
        match &self.kind {
            Kind::Checkout(_) => None,
            Kind::Worktree(lease) => Some(lease),
        }
    }

    /// The tree in the folder now.
    pub(crate) fn snapshot(&self, state: &State) -> Result<Oid> {
        self.snapshot_with(state, &[])
    }

    /// The tree in the folder now, including the paths in `force` even if git ignores them.
    pub(crate) fn snapshot_with(&self, state: &State, force: &[String]) -> Result<Oid> {
        if self.is_in_place() {
            refuse_other_branch(state, self.repo())?;
        }
        // The run's base includes the workflow's inputs even if ignored; the checkout's index does not.
        let inputs = if self.is_in_place() { state.workflow().inputs() } else { Vec::new() };
        let force = &[force, &inputs].concat();
        Ok(self.capture(CaptureOptions { leave: &is_generated(state), force })?)
    }

    /// `None` unless `path` is a regular file inside the folder. A failed read is an error.
    pub(crate) fn read_if_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.read(path, u64::MAX) {
            Err(baton_workspace::Error::Path(_)) => Ok(None),
            read => Ok(read?),
        }
    }
}
