//! One slot of the pool: `N/NAME` is the worktree, `N.state` its state, and `N.json` its record.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::SavedWork;
use crate::error::{At, Result};
use crate::folder::Kind;
use crate::{CaptureOptions, Error, Folder, Oid, RefUpdate, Repo, disk};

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

    pub(super) fn record(&self) -> Result<Option<Record>> {
        let file = self.record_file();
        let Some(value) = disk::read_json::<serde_json::Value>(&file) else {
            // Damaged by a power cut: nobody owns the worktree, but what it contains is worth saving.
            let lost = Record::new("", Some("unknown".to_owned()));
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

    /// Saves edits made since the worktree was last pointed at a commit. Afterwards its index
    /// matches its files.
    pub(super) fn save_edits(&self, owner: &str) -> Result<Option<SavedWork>> {
        let Some(folder) = self.folder()? else { return Ok(None) };
        let tree = folder.capture(CaptureOptions::default())?;
        let head = folder.head();
        if head.as_ref().is_some_and(|head| head.tree == tree) {
            return Ok(None);
        }
        let parent =
            head.map(|head| head.commit).filter(|commit| self.repo.tree_of(commit).is_ok());
        let message = format!("Work left in the worktree of {owner}");
        self.keep(owner, self.repo.commit_tree(&tree, parent.as_slice(), &message)?).map(Some)
    }

    /// Saves edits, or else the worktree's commit if no ref leads to it.
    pub(super) fn save_unreferenced(&self, owner: &str) -> Result<Option<SavedWork>> {
        if let Some(saved) = self.save_edits(owner)? {
            return Ok(Some(saved));
        }
        let Some(folder) = self.folder()? else { return Ok(None) };
        let Some(head) = folder.head() else { return Ok(None) };
        let git = self.repo.git("for-each-ref").args(["--count=1", "--contains"]);
        match git.arg(head.commit.checked()?).run() {
            Ok(refs) if refs.is_empty() => self.keep(owner, head.commit).map(Some),
            Ok(_) => Ok(None),
            // The commit was pruned, so the files are all that is left of it.
            Err(_) => {
                folder.forget_head()?;
                self.save_edits(owner)
            }
        }
    }

    fn folder(&self) -> Result<Option<Folder>> {
        let open = || Folder::reopen(Kind::Worktree, &self.repo, &self.path(), &self.state());
        self.exists().then(open).transpose()
    }

    fn keep(&self, owner: &str, commit: Oid) -> Result<SavedWork> {
        let reference = saved_ref(owner, commit.short());
        self.repo.update_refs(&[RefUpdate::Set(reference.clone(), commit.clone())])?;
        Ok(SavedWork { owner: owner.to_owned(), reference, commit })
    }

    /// Deletes the worktree and its state.
    pub(super) fn empty(&self) -> Result<()> {
        disk::remove(&self.base)?;
        disk::remove(&self.state())
    }

    /// Deletes the slot, and returns the bytes freed.
    pub(super) fn remove(&self, record: Record) -> Result<u64> {
        let bytes = size_of(&self.base) + size_of(&self.state());
        self.write(&Record { filled_for: None, ..record })?;
        self.empty()?;
        disk::remove(&self.record_file())?;
        Ok(bytes)
    }
}

pub(super) fn saved_ref(owner: &str, suffix: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() { c } else { '-' };
    let name: String = owner.chars().take(50).map(plain).collect();
    format!("refs/baton/saved/{name}-{suffix}")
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
