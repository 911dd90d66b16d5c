//! Resets a folder's files, restores some of them, or deletes the ignored ones.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use super::index::MANY_FILES;
use super::{Folder, is_large};
use crate::path::{PathSet, parents, path_on_disk};
use crate::{ChangeKind, Mode, Oid, Result, caches, check_path, disk};

impl Folder {
    /// Makes a worktree match `commit` exactly, apart from ignored files. If it already does, this
    /// is one git call.
    pub fn reset_to(&self, commit: &Oid) -> Result<()> {
        self.refuse_in_place()?;
        let _lock = self.lock()?;
        self.refreshed_index_cache()?;
        // First, since a nested repository shows as untracked only once its files have gone.
        self.check_out(commit, false)?;
        let scan = self.scan(&|_| false)?;
        for path in scan.untracked.iter().chain(&scan.nested) {
            disk::remove_under(&self.path, path)?;
        }
        if !scan.modified.is_empty() {
            self.check_out(commit, true)?;
        }
        self.reset_submodules()?;
        self.point_at(commit)
    }

    /// Makes the index and its files match `commit`. The index's cached tree is trusted, unless the
    /// files are known to be `dirty`.
    pub(crate) fn check_out(&self, commit: &Oid, dirty: bool) -> Result<()> {
        let tree = self.repo.tree_of(commit)?;
        let cached = self.index_cache().filter(|_| !dirty);
        if cached.as_ref().is_some_and(|cached| cached.tree == tree) {
            return Ok(());
        }
        let read_tree = |trees: &[&Oid]| {
            let git = self.git("read-tree").config("checkout.workers=0").args(["--reset", "-u"]);
            git.args(trees.iter().map(|tree| tree.as_str())).run()
        };
        // Given the old tree too, git looks only at the files that differ.
        let moved_from = cached.filter(|cached| read_tree(&[&cached.tree, &tree]).is_ok());
        if moved_from.is_none() {
            read_tree(&[&tree])?;
        }
        self.check_out_beyond_sparse(&tree)?;
        let racy = match moved_from.filter(|cached| !cached.racy && is_large(&self.index())) {
            Some(cached) => self.repo.changes(&cached.tree, &tree)?.len() > MANY_FILES,
            None => true,
        };
        self.save_index_cache(&tree, BTreeSet::new(), racy)
    }

    /// A sparse checkout would hide what a run wrote outside it, also from the checks.
    fn check_out_beyond_sparse(&self, tree: &Oid) -> Result<()> {
        if !self.repo.git_dir().join("info/sparse-checkout").exists() {
            return Ok(());
        }
        let Some(head) = self.repo.head()? else { return Ok(()) };
        let hidden = self.repo.changes(&head, tree)?.into_iter().filter(|change| {
            change.kind != ChangeKind::Deleted && disk::look(&self.path, &change.path).is_none()
        });
        self.write_out(&hidden.map(|change| change.path).collect::<Vec<_>>())
    }

    fn write_out(&self, paths: &[impl AsRef<str>]) -> Result<()> {
        if !paths.is_empty() {
            let options = ["--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
            self.git("checkout-index").args(options).records(paths).run()?;
        }
        Ok(())
    }

    /// Gives the named files and folders the state they have in `tree`; what it lacks is removed.
    /// Ignored files inside a named folder stay.
    pub fn restore(&self, tree: &Oid, paths: &[impl AsRef<str>]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let wanted = PathSet::new(paths)?;
        let _lock = self.lock()?;
        let mut entries = self.repo.list(tree)?;
        entries.retain(|entry| wanted.covers(&entry.path));
        let kept: HashSet<_> = entries.iter().map(|entry| entry.path.as_str()).collect();

        let mut extra = self.ls_files().args(["--cached", "--others"]).list()?;
        for path in paths {
            let path = check_path(path.as_ref())?;
            if disk::look(&self.path, &path).is_some_and(|found| !found.is_dir()) {
                extra.push(path);
            }
        }
        let extra = extra.iter().map(|path| path.trim_end_matches('/'));
        let extra: Vec<_> = extra.filter(|p| wanted.covers(p) && !kept.contains(p)).collect();
        for path in &extra {
            disk::remove_under(&self.path, path)?;
        }
        self.update_index(&["--force-remove"], &extra)?;

        let records = entries.iter().map(|e| format!("{} {}\t{}", e.mode.octal(), e.blob, e.path));
        self.git("update-index").args(["-z", "--index-info"]).records(records).run()?;
        let files = entries.iter().filter(|entry| entry.mode != Mode::Submodule);
        self.write_out(&files.map(|entry| &entry.path).collect::<Vec<_>>())
    }

    /// The ignored files, with a wholly ignored folder as one path.
    pub(crate) fn ignored(&self) -> Result<Vec<String>> {
        Ok(innermost(self.ls_files().args(["--others", "--ignored", "--directory"]).list()?))
    }

    /// Everything that is not in the index, ignored or not, with a whole folder as one path.
    pub(crate) fn untracked(&self) -> Result<Vec<String>> {
        Ok(innermost(self.git("ls-files").args(["-z", "--others", "--directory"]).list()?))
    }

    /// Deletes `paths`, but for build caches and what `keep` names in them. Gives the files deleted.
    pub(crate) fn delete_except(
        &self,
        mut paths: Vec<String>,
        keep: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        self.refuse_in_place()?;
        let (mut deleted, mut folders) = (Vec::new(), Vec::new());
        let is_kept = |path: &str| keep(path) || caches::is_cache(&self.path, path);
        paths.retain(|path| {
            !parents(path).any(|folder| {
                keep(folder) || self.ignore.build_folder_of(&self.path, path) == Some(folder)
            })
        });
        while let Some(path) = paths.pop() {
            match disk::look(&self.path, &path).filter(|_| !is_kept(&path)) {
                Some(found) if found.is_dir() => {
                    paths.extend(disk::children(&self.path, &path)?);
                    folders.push(path);
                }
                Some(_) => {
                    disk::remove(&path_on_disk(&self.path, &path))?;
                    deleted.push(path);
                }
                None => {}
            }
        }
        for folder in folders.iter().rev() {
            // This fails, as it should, for a folder in which something was kept.
            let _ = fs::remove_dir(path_on_disk(&self.path, folder));
        }
        deleted.sort();
        Ok(deleted)
    }
}

/// git lists a folder that merely contains ignored files both by itself and through those files.
pub(crate) fn innermost(listing: Vec<String>) -> Vec<String> {
    let paths = listing.iter().map(|path| path.trim_end_matches('/'));
    let outer: HashSet<_> = paths.clone().flat_map(parents).collect();
    paths.filter(|path| !outer.contains(path)).map(str::to_owned).collect()
}
