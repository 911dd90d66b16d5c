//! Merging a result into the checkout, whole or not at all.

use std::collections::{BTreeSet, HashSet};

use super::swap::Swap;
use crate::git::both;
use crate::path::parents;
use crate::{CaptureOptions, Change, ChangeKind, Mode, Oid, Repo, Result, disk};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    Merged {
        /// What was written to the checkout: nothing, if the result was already there.
        changes: Vec<Change>,
        /// Changes that no file can express, left to the user: a submodule's commit, or a
        /// deletion outside a sparse checkout.
        skipped: Vec<String>,
        tree: Oid,
        /// Whether the checkout now has exactly the result's tree.
        is_result: bool,
    },
    /// Nothing was changed. These paths conflict, or an ignored file is in the way there.
    Conflicts(Vec<String>),
}

impl Repo {
    /// Brings what `result` changed since `base` into the checkout as it is now, uncommitted.
    /// HEAD, the index and the stash stay as they are.
    pub fn apply(&self, base: &Oid, result: &Oid) -> Result<Applied> {
        let _lock = disk::lock(&self.git_dir().join("baton-apply"))?;
        let ours = self.checkout_beside(base, result)?;
        let merge = self.merge(base, &ours, result)?;
        if !merge.conflicts.is_empty() {
            return Ok(Applied::Conflicts(merge.conflicts));
        }
        let (skipped, changes): (Vec<_>, Vec<_>) =
            self.changes(&ours, &merge.tree)?.into_iter().partition(|change| {
                let is_absent = || disk::look(self.root(), &change.path).is_none();
                change.mode == Mode::Submodule || change.kind == ChangeKind::Deleted && is_absent()
            });
        let obstacles = self.obstacles(&changes)?;
        if !obstacles.is_empty() {
            return Ok(Applied::Conflicts(obstacles));
        }
        if !changes.is_empty() {
            Swap::prepare(self, &merge.tree, &changes)?.perform(&changes)?;
        }
        let is_result = skipped.is_empty() && merge.tree == self.tree_of(result)?;
        let skipped = skipped.into_iter().map(|change| change.path).collect();
        Ok(Applied::Merged { changes, skipped, tree: merge.tree, is_result })
    }

    /// The checkout's tree, with its ignored files wherever `base` or `result` has a file. The
    /// merge then treats those as the user's side, like any other.
    fn checkout_beside(&self, base: &Oid, result: &Oid) -> Result<Oid> {
        let state = disk::scratch()?;
        let (folder, seen) = self.view(state.path())?;
        let (in_base, in_result) =
            both(|| self.changes(&seen, base), || self.changes(&seen, result));
        let unseen = in_base?.into_iter().chain(in_result?).filter(|c| c.kind == ChangeKind::Added);
        let mut force: Vec<_> = unseen.map(|change| change.path).collect();
        force.retain(|path| disk::look(self.root(), path).is_some_and(|found| !found.is_dir()));
        if force.is_empty() {
            return Ok(seen);
        }
        folder.capture(CaptureOptions { force: &force, ..CaptureOptions::default() })
    }

    /// Files that the merge did not know of, and that writing `changes` would destroy.
    fn obstacles(&self, changes: &[Change]) -> Result<Vec<String>> {
        let deleted = changes.iter().filter(|change| change.kind == ChangeKind::Deleted);
        let deleted: HashSet<_> = deleted.map(|change| change.path.as_str()).collect();
        let mut obstacles = BTreeSet::new();
        for Change { path, kind, .. } in changes.iter().filter(|c| c.kind != ChangeKind::Deleted) {
            let is_file = |path: &&str| disk::look(self.root(), path).is_some_and(|f| !f.is_dir());
            obstacles.extend(parents(path).filter(is_file).map(str::to_owned));
            if *kind == ChangeKind::Added || !is_file(&path.as_str()) {
                obstacles.extend(disk::files_under(self.root(), path, &|_| false)?);
            }
        }
        Ok(obstacles.into_iter().filter(|path| !deleted.contains(path.as_str())).collect())
    }
}
