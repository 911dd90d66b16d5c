//! One slot of the pool: `N/NAME` is the worktree, `N.state` its state, and `N.json` its record.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::backup::UNKNOWN_OWNER;
use crate::error::{At, Result};
use crate::folder::Kind;
use crate::path::path_on_disk;
use crate::{Backups, Error, Folder, Repo, disk};

const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    version: u64,
    pub(super) owner: String,
    pub(super) released: Option<SystemTime>,
    /// Whose files are in the worktree. It stays the previous owner until their files are saved,
    /// and is `None` while the worktree is half built, so a crash at any point loses nothing.
    pub(super) filled_for: Option<String>,
}

impl Record {
    pub(super) fn new(owner: &str, filled_for: Option<String>) -> Self {
        Self { version: VERSION, owner: owner.to_owned(), released: None, filled_for }
    }

    pub(super) fn has_files_of(&self, owner: &str) -> bool {
        self.owner == owner && self.filled_for.as_deref() == Some(owner)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) repo: Repo,
    /// The folder that contains the worktree and nothing else.
    base: PathBuf,
    name: OsString,
}

impl Slot {
    pub(super) fn all(repo: &Repo, dir: &Path) -> Result<Vec<Self>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(dir).at(dir)? {
            let name = entry.at(dir)?.file_name();
            numbers
                .extend(name.to_str().and_then(|n| n.strip_suffix(".json")?.parse::<u32>().ok()));
        }
        numbers.sort_unstable();
        Ok(numbers.into_iter().map(|number| Self::numbered(repo, dir, number)).collect())
    }

    pub(super) fn vacant(repo: &Repo, dir: &Path) -> Self {
        let mut number = 1;
        while Self::numbered(repo, dir, number).record_file().exists() {
            number += 1;
        }
        Self::numbered(repo, dir, number)
    }

    fn numbered(repo: &Repo, dir: &Path, number: u32) -> Self {
        Self {
            repo: repo.clone(),
            base: dir.join(number.to_string()),
            name: super::owner::folder_name(repo, dir),
        }
    }

    pub(super) fn path(&self) -> PathBuf {
        self.base.join(&self.name)
    }

    pub(super) fn state(&self) -> PathBuf {
        self.base.with_extension("state")
    }

    fn record_file(&self) -> PathBuf {
        self.base.with_extension("json")
    }

    /// False for an emptied folder, and for a link put in its place.
    pub(super) fn exists(&self) -> bool {
        !self.path().is_symlink() && fs::read_dir(self.path()).is_ok_and(|mut d| d.next().is_some())
    }

    pub(super) fn lock(&self) -> Result<File> {
        disk::lock(&self.base.with_extension("lock"))
    }

    /// The file that is locked, shared, while a command of the user's runs in the worktree.
    pub(super) fn pin_file(&self) -> PathBuf {
        self.base.with_extension("pin")
    }

    pub(super) fn is_pinned(&self) -> bool {
        File::open(self.pin_file()).is_ok_and(|pin| pin.try_lock().is_err())
    }

    pub(super) fn record(&self) -> Result<Option<Record>> {
        let file = self.record_file();
        let Some(value) = disk::read_json::<serde_json::Value>(&file) else {
            // Damaged by a power cut: nobody owns the worktree, but what it contains is worth saving.
            let lost = Record::new("", Some(UNKNOWN_OWNER.to_owned()));
            let lost = Record { released: Some(SystemTime::UNIX_EPOCH), ..lost };
            return Ok(file.exists().then_some(lost));
        };
        let record = serde_json::from_value(value).ok().filter(|r: &Record| r.version == VERSION);
        record.map(Some).ok_or(Error::PoolVersion(file))
    }

    /// The record of the slot whose worktree is `path`.
    pub(super) fn record_at(path: &Path) -> Option<Record> {
        disk::read_json(&path.parent()?.with_extension("json"))
    }

    pub(super) fn write(&self, record: &Record) -> Result<()> {
        disk::write_json(&self.record_file(), record)
    }

    pub(super) fn release(&self) -> Result<()> {
        let _lock = self.lock()?;
        let Some(record) = self.record()? else { return Ok(()) };
        self.write(&Record { released: Some(SystemTime::now()), ..record })
    }

    /// The worktree under the ignore rules that it was last given. Its folder may be gone.
    pub(super) fn folder(&self, backups: &Backups) -> Result<Folder> {
        let folder = Folder::reopen(Kind::Worktree, &self.repo, &self.path(), &self.state())?;
        Ok(folder.with_backups(backups.clone()))
    }

    /// Deletes the worktree and its state, and returns the bytes freed. Its edits to tracked files
    /// must have been saved; everything else is backed up here.
    pub(super) fn empty(&self, backups: &Backups) -> Result<u64> {
        // With no index it was never filled, so nobody has been given its path.
        if self.state().join("index").exists() {
            let folder = self.folder(backups)?;
            if self.exists() {
                folder.discard_all_untracked()?;
            }
            if self.base.exists() {
                let mut beside = disk::children(&self.base, "")?;
                beside.retain(|name| path_on_disk(&self.base, name) != self.path());
                backups.remove(&self.base, &beside)?;
            }
        }
        if self.state().join("git").exists() {
            self.folder(backups)?.discard_own_git()?;
        }
        let bytes = size_of(&self.base) + size_of(&self.state());
        disk::remove(&self.base)?;
        disk::remove(&self.state())?;
        Ok(bytes)
    }

    /// Deletes the slot, and returns the bytes freed.
    pub(super) fn remove(&self, record: Record, backups: &Backups) -> Result<u64> {
        self.write(&Record { filled_for: None, ..record })?;
        let bytes = self.empty(backups)?;
        disk::remove(&self.record_file())?;
        Ok(bytes)
    }
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            fs::read_dir(path).into_iter().flatten().flatten().map(|e| size_of(&e.path())).sum()
        }
        Ok(found) => found.len(),
        Err(_) => 0,
    }
}
