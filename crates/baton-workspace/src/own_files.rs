//! The files that baton itself writes into a folder: rendered documents, and copies of local files.
//! One that is still as it was written can go without a backup.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::path::path_on_disk;
use crate::{Backups, Result, disk};

const BACKED_UP: &str = "backed-up.json";

pub struct OwnFiles<'a> {
    root: &'a Path,
    backups: &'a Backups,
    /// Where `digests` is stored.
    file: PathBuf,
    digests: BTreeMap<String, String>,
    /// The folder with a backup of each file that was left in its place.
    backed_up: BTreeMap<String, PathBuf>,
    has_changed: bool,
}

impl<'a> OwnFiles<'a> {
    /// `file` remembers what was written under `root`. Without it, every file counts as edited.
    pub fn open(root: &'a Path, file: PathBuf, backups: &'a Backups) -> Self {
        let digests = disk::read_json(&file).unwrap_or_default();
        let backed_up = disk::read_json(&file.with_file_name(BACKED_UP)).unwrap_or_default();
        Self { root, backups, file, digests, backed_up, has_changed: false }
    }

    /// Writes a file atomically, making its folders. Anything else that is there is backed up.
    pub fn write(&mut self, path: &str, contents: &[u8]) -> Result<()> {
        let (file, digest) = (path_on_disk(self.root, path), disk::digest_of(contents));
        let found = disk::digest(&file).ok();
        if found.as_ref() != Some(&digest) {
            if !self.needs_no_backup(path) {
                self.backups.remove(self.root, &disk::obstacles(self.root, path)?)?;
            }
            disk::ensure(&file, contents)?;
        }
        self.has_changed |= self.digests.insert(path.to_owned(), digest.clone()) != Some(digest);
        Ok(())
    }

    /// Lets the next write replace these contents without a backup, since git has them.
    pub(crate) fn may_replace(&mut self, path: &str, contents: &[u8]) {
        self.digests.insert(path.to_owned(), disk::digest_of(contents));
    }

    /// Backs up files and leaves them where they are.
    pub(crate) fn back_up(&mut self, paths: &[String]) -> Result<Option<PathBuf>> {
        let Some(copies) = self.backups.copy(self.root, paths)? else { return Ok(None) };
        let folder = self.backups.remove(&copies, paths)?;
        self.backed_up
            .extend(paths.iter().filter_map(|path| Some((path.clone(), folder.clone()?))));
        disk::write_json(&self.file.with_file_name(BACKED_UP), &self.backed_up)?;
        disk::remove(&copies).map(|()| folder)
    }

    pub fn save(self) -> Result<()> {
        if self.has_changed { disk::write_json(&self.file, &self.digests) } else { Ok(()) }
    }

    /// Whether a file is as baton wrote it, or its backup is still there and the same.
    pub(crate) fn needs_no_backup(&self, path: &str) -> bool {
        let digest = |root| disk::digest(&path_on_disk(root, path)).ok();
        let copy = self.backed_up.get(path).and_then(|folder| digest(folder));
        self.is_as_written(path) || copy.is_some() && copy == digest(self.root)
    }

    pub(crate) fn is_as_written(&self, path: &str) -> bool {
        self.digests.get(path).is_some_and(|written| {
            disk::digest(&path_on_disk(self.root, path)).is_ok_and(|found| found == *written)
        })
    }
}
