//! Merging a result into the checkout, whole or not at all.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::swap::{self, Swap};
use crate::git::both;
use crate::path::parents;
use crate::{
    Backups, CaptureOptions, Change, ChangeKind, Error, Folder, Mode, Oid, Repo, Result, disk,
};

/// How often to start again because a file was saved meanwhile.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy)]
pub struct ApplyRequest<'a> {
    pub base: &'a Oid,
    pub result: &'a Oid,
    /// Paths at which the result wins a conflict. The checkout's version is backed up.
    pub replaceable: &'a [String],
    pub backups: &'a Backups,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    Merged {
        /// What was written to the checkout: nothing, if the result was already there.
        changes: Vec<Change>,
        /// Changes that are left to the user: a submodule's commit, a deletion outside a sparse
        /// checkout, a file inside another repository, or a replaceable one beyond a link.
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
    pub fn apply(&self, request: ApplyRequest<'_>) -> Result<Applied> {
        let _lock = disk::lock(&self.git_dir().join("baton-apply"))?;
        swap::back_up_interrupted(self, request.backups)?;
        let mut attempts = (0..ATTEMPTS).filter_map(|_| try_apply(self, request).transpose());
        attempts.next().unwrap_or(Err(Error::KeepsChanging))
    }
}

/// Gives `None`, having changed nothing, if a file that it would replace was saved meanwhile.
fn try_apply(repo: &Repo, request: ApplyRequest<'_>) -> Result<Option<Applied>> {
    let ApplyRequest { base, result, replaceable, backups } = request;
    let state = disk::scratch()?;
    let (checkout, ours, mut ignored) = checkout_beside(repo, state.path(), base, result)?;
    let mut merge = repo.merge(base, &ours, result)?;
    let (mut to_keep, conflicts): (Vec<_>, Vec<_>) =
        merge.conflicts.drain(..).partition(|path| replaceable.contains(path));
    if !conflicts.is_empty() {
        return Ok(Some(Applied::Conflicts(conflicts)));
    }
    if !to_keep.is_empty() {
        merge = repo.merge(&repo.take_paths(base, &ours, &to_keep)?, &ours, result)?;
    }
    let (skipped, changes): (Vec<_>, Vec<_>) =
        repo.changes(&ours, &merge.tree)?.into_iter().partition(|change| {
            let is_absent = || disk::look(repo.root(), &change.path).is_none();
            let above = || {
                parents(&change.path)
                    .filter_map(|folder| Some((folder, disk::look(repo.root(), folder)?)))
            };
            let is_repository =
                |folder| disk::look(repo.root(), &format!("{folder}/.git")).is_some();
            let is_untracked = change.kind == ChangeKind::Added || ignored.contains(&change.path);
            change.mode == Mode::Submodule
                || change.kind == ChangeKind::Deleted && is_absent()
                || is_untracked && above().any(|(folder, _)| is_repository(folder))
                || replaceable.contains(&change.path)
                    && above().any(|(_, found)| found.is_symlink())
        });
    let blocked = [merge.conflicts, obstacles(repo.root(), &changes)?].concat();
    if !blocked.is_empty() {
        return Ok(Some(Applied::Conflicts(blocked)));
    }
    if !changes.is_empty() {
        // Filters can make this slow, so the checkout is looked at again afterwards.
        let swap = Swap::prepare(repo, &ours, &merge.tree, &changes)?;
        let replaced = changes.iter().filter(|change| change.kind != ChangeKind::Added);
        to_keep.extend(checkout.stripped(&replaced.map(|c| &*c.path).collect::<Vec<_>>())?);
        // The user's git has no version of an ignored file.
        ignored.retain(|path| !replaceable.contains(path));
        to_keep.extend(ignored);
        let touched: HashSet<_> = changes.iter().map(|change| change.path.as_str()).collect();
        let leave = |path: &str| !touched.contains(path);
        if checkout.capture(CaptureOptions { leave: &leave, force: &[] })? != ours {
            return Ok(None);
        }
        swap.perform(&to_keep, backups)?;
    }
    let is_result = skipped.is_empty() && merge.tree == repo.tree_of(result)?;
    let skipped = skipped.into_iter().map(|change| change.path).collect();
    Ok(Some(Applied::Merged { changes, skipped, tree: merge.tree, is_result }))
}

/// The checkout and its tree, with its ignored files wherever `base` or `result` has a file. The
/// merge then treats those as the user's side, like any other. Their paths come last.
fn checkout_beside(
    repo: &Repo,
    state: &Path,
    base: &Oid,
    result: &Oid,
) -> Result<(Folder, Oid, Vec<String>)> {
    let (folder, mut tree) = repo.view(state)?;
    let (in_base, in_result) = both(|| repo.changes(&tree, base), || repo.changes(&tree, result));
    let unseen = in_base?.into_iter().chain(in_result?).filter(|c| c.kind == ChangeKind::Added);
    let mut force: Vec<_> = unseen.map(|change| change.path).collect();
    force.retain(|path| disk::look(repo.root(), path).is_some_and(|found| !found.is_dir()));
    if !force.is_empty() {
        tree = folder.capture(CaptureOptions { force: &force, ..CaptureOptions::default() })?;
    }
    Ok((folder, tree, force))
}

/// Files that the merge did not know of, and that writing `changes` would destroy.
fn obstacles(root: &Path, changes: &[Change]) -> Result<Vec<String>> {
    let known = changes.iter().filter(|change| change.kind != ChangeKind::Added);
    let known: HashSet<_> = known.map(|change| change.path.as_str()).collect();
    let mut obstacles = BTreeSet::new();
    for change in changes.iter().filter(|change| change.kind != ChangeKind::Deleted) {
        obstacles.extend(disk::obstacles(root, &change.path)?);
    }
    Ok(obstacles.into_iter().filter(|path| !known.contains(path.as_str())).collect())
}
