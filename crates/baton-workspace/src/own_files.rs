//! The files that baton itself writes into a folder: rendered documents, and copies of local files.
//! One that is still as it was written can go without a backup.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::path::path_on_disk;
use crate::{Backups, Result, disk};

pub struct OwnFiles<'a> {
    root: &'a Path,
    backups: &'a Backups,
    /// Where `digests` is stored.
    file: PathBuf,
    digests: BTreeMap<String, String>,
    has_changed: bool,
}

impl<'a> OwnFiles<'a> {
    /// `file` remembers what was written under `root`. Without it, every file counts as edited.
    pub fn open(root: &'a Path, file: PathBuf, backups: &'a Backups) -> Self {
        let digests = disk::read_json(&file).unwrap_or_default();
        Self { root, backups, file, digests, has_changed: false }
    }

    /// Writes a file atomically, making its folders. Anything else that is there is backed up.
    pub fn write(&mut self, path: &str, contents: &[u8]) -> Result<()> {
        let (file, digest) = (path_on_disk(self.root, path), disk::digest_of(contents));
        let found = disk::digest(&file).ok();
        if found.as_ref() != Some(&digest) {
            if found.is_none() || found.as_ref() != self.digests.get(path) {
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

    /// Backs up files and leaves them where they are. As long as they stay so, they need no other backup.
    pub(crate) fn back_up(&mut self, paths: &[String]) -> Result<()> {
        let Some(copies) = self.backups.copy(self.root, paths)? else { return Ok(()) };
        let digest =
            |path: &String| Some((path.clone(), disk::digest(&path_on_disk(&copies, path)).ok()?));
        self.digests.extend(paths.iter().filter_map(digest));
        self.has_changed = true;
        self.backups.remove(&copies, paths)?;
        disk::remove(&copies)
    }

    pub fn save(self) -> Result<()> {
        if self.has_changed { disk::write_json(&self.file, &self.digests) } else { Ok(()) }
    }

    pub(crate) fn is_as_written(&self, path: &str) -> bool {
        self.digests.get(path).is_some_and(|written| {
            disk::digest(&path_on_disk(self.root, path)).is_ok_and(|found| found == *written)
        })
    }
}
