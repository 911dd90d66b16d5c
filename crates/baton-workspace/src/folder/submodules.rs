//! Submodules in a worktree: filled from the checkout, and watched, since edits to them cannot be delivered.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::{Folder, Kind};
use crate::error::Result;
use crate::path::path_on_disk;
use crate::{Mode, Oid, Repo, disk};

impl Folder {
    /// The paths inside a worktree's submodules that were changed since they were filled. They are
    /// never captured, and a reset undoes them. Starts no process without submodules.
    pub fn submodule_edits(&self) -> Result<Vec<String>> {
        let mut edits = Vec::new();
        for (path, folder) in self.submodules()? {
            if !self.has_folder(&path) {
                edits.push(path);
                continue;
            }
            let scan = folder.scan(&|_| false)?;
            let inner = [scan.modified, scan.untracked, scan.nested, folder.submodule_edits()?];
            edits.extend(inner.into_iter().flatten().map(|inner| format!("{path}/{inner}")));
        }
        Ok(edits)
    }

    /// Fills each submodule that the checkout has, as the user sees it there.
    pub(crate) fn fill_submodules(&self) -> Result<()> {
        let mut filled = Vec::new();
        let entries = if self.path.join(".gitmodules").exists() { self.entries()? } else { vec![] };
        for (_, pinned, path) in entries.into_iter().filter(|entry| entry.0 == Mode::Submodule) {
            let Some(source) = self.source_of(&path)?.filter(|_| self.has_folder(&path)) else {
                continue;
            };
            let seen = source.snapshot()?;
            let moved_on = seen.head.as_ref() != Some(&pinned) && source.tree_of(&pinned).is_ok();
            let commit = if moved_on { pinned } else { seen.commit };
            let (place, state) = self.places_of(&path);
            let folder = Self::new(Kind::Submodule, &source, &place, &state, &seen.ignore)?;
            let folder = folder.with_backups(self.backups.inside(&path));
            folder.refill(&commit)?;
            folder.fill_submodules()?;
            filled.push(path);
        }
        let note = self.state.join("submodules.json");
        if filled.is_empty() { disk::remove(&note) } else { disk::write_json(&note, &filled) }
    }

    fn refill(&self, commit: &Oid) -> Result<()> {
        self.discard(&[".git"])?;
        self.reset_to(commit)
    }

    pub(crate) fn reset_submodules(&self) -> Result<()> {
        for (path, folder) in self.submodules()? {
            if let Some(head) = folder.head().filter(|_| self.has_folder(&path)) {
                folder.repo.learn_tree(&head.commit, &head.tree);
                folder.refill(&head.commit)?;
            }
        }
        Ok(())
    }

    pub(super) fn submodules(&self) -> Result<Vec<(String, Self)>> {
        let paths: Vec<String> =
            disk::read_json(&self.state.join("submodules.json")).unwrap_or_default();
        let mut folders = Vec::new();
        for path in paths {
            if let Some(source) = self.source_of(&path)? {
                let (place, state) = self.places_of(&path);
                let folder = Self::reopen(Kind::Submodule, &source, &place, &state)?;
                let backups = self.backups.inside(&path);
                folders.push((path, folder.with_backups(backups)));
            }
        }
        Ok(folders)
    }

    fn has_folder(&self, path: &str) -> bool {
        disk::look(&self.path, path).is_some_and(|found| found.is_dir())
    }

    fn source_of(&self, path: &str) -> Result<Option<Repo>> {
        Repo::at(&path_on_disk(self.repo.root(), path))
    }

    /// A submodule's folder, and the one for its state.
    fn places_of(&self, path: &str) -> (PathBuf, PathBuf) {
        let name = hex::encode(Sha256::digest(path));
        (path_on_disk(&self.path, path), self.state.join("submodules").join(&name[..16]))
    }
}
