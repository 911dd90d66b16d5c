//! The ignored files that set-up made in a worktree, to tell them from what was added or edited since.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::path::path_on_disk;
use crate::{Folder, Result, caches, disk};

/// A file's length, its mode, and the time when it was written.
pub(super) type Stamp = (u64, u32, SystemTime);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct MadeFiles {
    files: BTreeMap<String, Stamp>,
    folders: BTreeSet<String>,
    /// Build output, whose files are not listed.
    whole: BTreeSet<String>,
}

impl MadeFiles {
    /// What is at and under `roots` now.
    pub(super) fn list(folder: &Folder, roots: &BTreeSet<String>) -> MadeFiles {
        let (root, mut made) = (folder.path(), MadeFiles::default());
        let mut pending: Vec<String> = roots.iter().cloned().collect();
        while let Some(path) = pending.pop() {
            if !disk::look(root, &path).is_some_and(|found| found.is_dir()) {
                made.files.extend(stamp(folder, &path).map(|stamp| (path, stamp)));
                continue;
            }
            let is_work = !caches::is_cache(root, &path) && !caches::is_output_folder(root, &path);
            // A container's own folder cannot be listed.
            match is_work.then(|| disk::children(root, &path).ok()).flatten() {
                Some(children) => {
                    pending.extend(children);
                    made.folders.insert(path);
                }
                None => drop(made.whole.insert(path)),
            }
        }
        made
    }

    /// None where the first release ran the set-up.
    pub(super) fn read(folder: &Folder) -> Option<MadeFiles> {
        disk::read_json(&file(folder))
    }

    pub(super) fn save(&self, folder: &Folder) -> Result<()> {
        disk::write_json(&file(folder), self)
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.whole.contains(path)
    }

    pub(super) fn is_unedited(&self, folder: &Folder, path: &str) -> bool {
        self.files.get(path).is_some_and(|made| stamp(folder, path).as_ref() == Some(made))
    }

    pub(super) fn has_edits(&self, folder: &Folder) -> bool {
        self.files.keys().any(|path| !self.is_unedited(folder, path))
    }

    pub(super) fn is_build_output(&self, path: &str) -> bool {
        self.whole.contains(path)
    }

    /// These files are somebody's work, so they keep the standing that they had in `earlier`.
    pub(super) fn except(mut self, paths: &[String], earlier: &MadeFiles) -> MadeFiles {
        for path in paths {
            self.files.remove(path);
            self.files.extend(earlier.files.get(path).map(|stamp| (path.clone(), *stamp)));
        }
        self
    }

    pub(super) fn has_the_files_of(&self, other: &MadeFiles) -> bool {
        self.files == other.files
    }

    /// A sweep removes the folders that it finds or leaves empty.
    pub(super) fn restore_folders(&self, folder: &Folder) -> Result<()> {
        let missing = self.folders.iter().filter(|path| !disk::is_beyond_link(folder.path(), path));
        let mut missing = missing.map(|path| path_on_disk(folder.path(), path));
        missing.try_for_each(|path| {
            if path.exists() { Ok(()) } else { fs::create_dir_all(&path).at(&path) }
        })
    }
}

fn file(folder: &Folder) -> PathBuf {
    folder.state().join("made.json")
}

pub(super) fn stamp(folder: &Folder, path: &str) -> Option<Stamp> {
    let found = disk::look(folder.path(), path)?;
    Some((found.len(), found.mode(), found.modified().ok()?))
}
