//! The pool of worktrees, which keeps dependencies and build caches warm from one run to the next.
//!
//! The pool's lock is held only to choose a slot, and a slot's lock while it is built, so many
//! processes check out files at once. Whoever takes both takes the pool's first.

mod lease;
mod listing;
mod local_files;
mod location;
mod made;
mod owner;
mod setup;
mod slot;
mod teardown;
mod vacate;

use std::fs::File;
use std::path::{Path, PathBuf};

pub use lease::{Lease, LeaseRequest};
use listing::Lister;
pub use location::default_home;
use serde::Serialize;
use slot::{Record, Slot};
pub use teardown::TeardownDue;

use crate::backup::{UNKNOWN_OWNER, saved_ref};
use crate::path::to_text;
use crate::{Backup, Backups, Oid, Repo, Result, disk};

/// The worktrees of one repository. A value lists the checkout's refs and local files only once,
/// so make a new one where the user may have added some.
#[derive(Clone, Debug)]
pub struct Pool {
    repo: Repo,
    home: PathBuf,
    lister: Lister,
    backups: Backups,
}

/// Work that was found in a worktree before it was reused or removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SavedWork {
    pub owner: String,
    /// A ref under `refs/baton/saved/`.
    pub reference: String,
    pub commit: Oid,
}

impl SavedWork {
    fn keep(owner: &str, commit: Oid, backups: &Backups) -> Result<Self> {
        let reference = backups.keep_commit(&commit, commit.short())?;
        Ok(Self { owner: owner.to_owned(), reference, commit })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cleaned {
    pub removed: Vec<PathBuf>,
    pub bytes: u64,
    pub saved: Vec<SavedWork>,
    /// All that was saved, `saved` included.
    pub backups: Vec<Backup>,
    /// The owners whose worktrees stay, since they are not released.
    pub in_use: Vec<String>,
    /// Why each of the other worktrees that stay could not be removed.
    pub failures: Vec<String>,
}

impl Pool {
    /// Touches nothing until a worktree is leased.
    pub fn new(repo: &Repo, home: impl Into<PathBuf>) -> Self {
        let backups = Backups::new(repo, UNKNOWN_OWNER);
        Self { repo: repo.clone(), home: home.into(), lister: Lister::default(), backups }
    }

    /// Says who hears of the backups that are made in the pool's worktrees.
    pub fn with_backups(self, backups: Backups) -> Self {
        Self { backups, ..self }
    }

    /// A worktree for `request.owner`. If the owner has one, it comes back untouched, whatever
    /// commit it is at, and no process is started. Otherwise one is checked out at
    /// `request.commit`.
    pub fn lease(&self, request: LeaseRequest<'_>) -> Result<Lease> {
        let dir = self.create_dir()?;
        let pool_lock = lock(&dir)?;
        let slots = self.slots(&dir)?;
        let own = slots.iter().find(|(_, record)| record.owner == request.owner);
        let released = slots.iter().filter(|(_, record)| record.released.is_some());
        // Reuses the slot released longest ago, since the user may still look at a run that has
        // just ended.
        let slot = match own.or_else(|| released.min_by_key(|(_, record)| record.released)) {
            Some((slot, _)) => slot.clone(),
            None => Slot::vacant(&self.repo, &dir),
        };
        let slot_lock = slot.lock()?;
        let old = slot.record()?;
        let filled_for = old.as_ref().and_then(|record| record.filled_for.clone());
        let record = Record::new(request.owner, filled_for);
        if old.as_ref() != Some(&record) {
            slot.write(&record)?;
        }
        drop(pool_lock);
        if let Some(lease) = Lease::reopen(&slot, &record, request, &self.backups)? {
            return Ok(lease);
        }
        let fill = || Lease::fill(&slot, request, &self.lister, &self.backups);
        match (vacate::clear(&slot, &record, &self.backups).and_then(|()| fill()), old) {
            // One worktree that cannot be cleared must not stop every new run. It is out of use until `clean`.
            (Err(error), Some(old)) if old.owner != request.owner => {
                log::warn!(
                    "taking another worktree, since {} cannot be cleared: {error}",
                    slot.path().display()
                );
                slot.write(&Record::new(
                    &old.owner,
                    slot.record()?.and_then(|now| now.filled_for),
                ))?;
                drop(slot_lock);
                self.lease(request)
            }
            (filled, _) => filled,
        }
    }

    /// The folder that contains an owner's files, leased or released, if there still is one.
    pub fn path_of(&self, owner: &str) -> Result<Option<PathBuf>> {
        let Some(dir) = self.dir()? else { return Ok(None) };
        let has_files =
            |(slot, record): &(Slot, Record)| record.has_files_of(owner) && slot.exists();
        Ok(self.slots(&dir)?.into_iter().find(has_files).map(|(slot, _)| slot.path()))
    }

    /// Whether a folder that [`Pool::path_of`] once gave still contains that owner's files.
    pub fn is_owners(path: &Path, owner: &str) -> bool {
        Slot::record_at(path).is_some_and(|record| record.has_files_of(owner)) && path.exists()
    }

    /// The edits on top of `commit` that were saved when an owner's worktree went to another.
    pub fn saved_on(&self, owner: &str, commit: &Oid) -> Result<Option<SavedWork>> {
        let git = self.repo.git("for-each-ref").arg("--format=%(parent) %(objectname) %(refname)");
        let refs = saved_ref(owner, &"?".repeat(commit.short().len()));
        let listing = to_text(&git.args(["--sort=-committerdate", &refs]).run()?);
        let on_commit = |line: &str| {
            let (saved, reference) = line.strip_prefix(commit.as_str())?.trim().split_once(' ')?;
            Some(SavedWork {
                owner: owner.into(),
                reference: reference.into(),
                commit: saved.into(),
            })
        };
        Ok(listing.lines().find_map(on_commit))
    }

    /// Lets others take an owner's worktree. Until one does, it stays as it is.
    pub fn release(&self, owner: &str) -> Result<()> {
        self.release_where(|current| current == owner)
    }

    /// Releases the worktrees of all the owners that `is_done` names, but for those that are pinned
    /// or still to be torn down.
    pub fn release_where(&self, is_done: impl Fn(&str) -> bool) -> Result<()> {
        let Some(dir) = self.dir()? else { return Ok(()) };
        let _pool_lock = lock(&dir)?;
        for (slot, record) in self.slots(&dir)? {
            if record.released.is_none()
                && is_done(&record.owner)
                && !slot.is_pinned()
                && !teardown::is_due(&slot)
            {
                slot.release()?;
            }
        }
        Ok(())
    }

    /// Removes the released worktrees, first saving any work in them that no ref reaches.
    pub fn clean(&self) -> Result<Cleaned> {
        let mut cleaned = Cleaned::default();
        let Some(dir) = self.dir()? else { return Ok(cleaned) };
        let _pool_lock = lock(&dir)?;
        for (slot, record) in self.slots(&dir)? {
            if record.released.is_none() {
                cleaned.in_use.push(record.owner);
                continue;
            }
            let _slot_lock = slot.lock()?;
            match vacate::remove(&slot, record, &self.backups) {
                Ok((saved, bytes)) => {
                    cleaned.saved.extend(saved);
                    cleaned.bytes += bytes;
                    cleaned.removed.push(slot.path());
                }
                Err(error) => cleaned
                    .failures
                    .push(format!("{} was not removed: {error}", slot.path().display())),
            }
        }
        Ok(Cleaned { backups: self.backups.take(), ..cleaned })
    }

    fn slots(&self, dir: &Path) -> Result<Vec<(Slot, Record)>> {
        let mut slots = Vec::new();
        for slot in Slot::all(&self.repo, dir)? {
            slots.extend(slot.record()?.map(|record| (slot, record)));
        }
        Ok(slots)
    }
}

fn lock(dir: &Path) -> Result<File> {
    disk::lock(&dir.join("lock"))
}
