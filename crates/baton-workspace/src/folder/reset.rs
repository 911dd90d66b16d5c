//! Resets a folder's files, or restores some of them.

use std::collections::{BTreeSet, HashSet};

use super::index::MANY_FILES;
use super::{Folder, is_large};
use crate::path::{PathSet, path_on_disk};
use crate::{CaptureOptions, Change, ChangeKind, Mode, Oid, Result, check_path, disk};

impl Folder {
    /// Makes a worktree match `commit` exactly, apart from ignored files. If it already does, this
    /// is one git call. What neither that commit nor the worktree's last one holds is backed up.
    pub fn reset_to(&self, commit: &Oid) -> Result<()> {
        self.refuse_in_place()?;
        let _lock = self.lock()?;
        let (found, wanted) =
            (self.capture_locked(CaptureOptions::default())?, self.repo.tree_of(commit)?);
        if found != wanted {
            let changes = self.repo.changes(&found, &wanted)?;
            self.discard(&self.at_risk(&found, &changes)?)?;
            self.check_out(commit)?;
            // A nested repository shows as untracked only now that its files have gone.
            let scan = self.scan(&|_| false)?;
            self.discard(&[scan.untracked, scan.nested].concat())?;
            if changes.iter().any(|change| change.mode == Mode::Submodule) {
                self.fill_submodules()?;
            }
        }
        self.reset_submodules()?;
        self.point_at(commit)
    }

    /// The files that git would destroy in making `changes` to `found`, and could not write again.
    fn at_risk(&self, found: &Oid, changes: &[Change]) -> Result<Vec<String>> {
        // If the last commit is unknown or was pruned, no file is known to be stored.
        let edits = self.head().and_then(|head| self.repo.changes(&head.tree, found).ok());
        let edited: Option<HashSet<_>> =
            edits.map(|edits| edits.into_iter().map(|edit| edit.path).collect());
        let (added, mut replaced): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.kind == ChangeKind::Added);
        replaced.retain(|change| change.mode != Mode::Submodule);
        let (unsaved, stored): (Vec<_>, Vec<_>) = (replaced.iter().map(|c| c.path.as_str()))
            .partition(|path| edited.as_ref().is_none_or(|edited| edited.contains(*path)));

        let mut at_risk = self.stripped(&stored)?;
        at_risk.extend(unsaved.into_iter().map(String::from));
        let stored: HashSet<_> = stored.into_iter().collect();
        for change in added {
            let in_the_way = disk::obstacles(&self.path, &change.path)?.into_iter();
            at_risk.extend(in_the_way.filter(|path| !stored.contains(path.as_str())));
        }
        Ok(at_risk)
    }

    /// Moves the index and its files to `commit`. The files must be as they were last captured.
    pub(crate) fn check_out(&self, commit: &Oid) -> Result<()> {
        let tree = self.repo.tree_of(commit)?;
        let cached = self.index_cache();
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
            self.discard(&self.all_stripped()?)?;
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

    pub(super) fn write_out(&self, paths: &[impl AsRef<str>]) -> Result<()> {
        if !paths.is_empty() {
            let options = ["--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
            self.git("checkout-index").args(options).records(paths).run()?;
        }
        Ok(())
    }

    /// Gives the named files and folders the state they have in `tree`; what it lacks is removed.
    /// Ignored files inside a named folder stay. Every file that is replaced is backed up.
    pub fn restore(&self, tree: &Oid, paths: &[impl AsRef<str>]) -> Result<()> {
        self.restore_but_for(tree, paths, &HashSet::new())
    }

    /// As [`Folder::restore`], for files of which the last capture is kept under a ref. Only what
    /// that lacks is backed up.
    pub fn restore_saved(&self, tree: &Oid, paths: &[String]) -> Result<()> {
        let mut saved: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let (scan, stripped) =
            (self.scan(&|_| false)?, self.stripped(&Vec::from_iter(saved.clone()))?);
        for path in [scan.modified, scan.untracked, stripped].concat() {
            saved.remove(path.as_str());
        }
        self.restore_but_for(tree, paths, &saved)
    }

    /// `saved` are the files that need no backup.
    fn restore_but_for(
        &self,
        tree: &Oid,
        paths: &[impl AsRef<str>],
        saved: &HashSet<&str>,
    ) -> Result<()> {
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
        let files = entries.iter().filter(|entry| entry.mode != Mode::Submodule);
        let files: Vec<_> = files.map(|entry| &entry.path).collect();
        let mut replaced: Vec<_> = extra.iter().map(|path| (*path).to_owned()).collect();
        for path in &files {
            replaced.extend(disk::obstacles(&self.path, path)?);
        }
        for path in replaced.extract_if(.., |path| saved.contains(path.as_str())) {
            if disk::look(&self.path, &path).is_some_and(|found| !found.is_dir()) {
                disk::remove(&path_on_disk(&self.path, &path))?;
                disk::remove_empty_parents(&self.path, &path);
            }
        }
        self.discard(&replaced)?;
        self.update_index(&["--force-remove"], &extra)?;

        let records = entries.iter().map(|e| format!("{} {}\t{}", e.mode.octal(), e.blob, e.path));
        self.git("update-index").args(["-z", "--index-info"]).records(records).run()?;
        self.write_out(&files)
    }
}
