//! A leased worktree: how it is built, set up and swept.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::listing::Lister;
use super::slot::{Record, Slot};
use super::{SavedWork, local_files};
use crate::error::{At, Result};
use crate::folder::Kind;
use crate::git::both;
use crate::{Folder, IgnoreRules, Oid, disk};

#[derive(Clone, Copy, Debug)]
pub struct LeaseRequest<'a> {
    /// Any text that names the owner, such as a run and a lane.
    pub owner: &'a str,
    /// The commit to check out if the worktree has to be built. Keep it under a ref.
    pub commit: &'a Oid,
    pub ignore: &'a IgnoreRules,
    /// Globs of ignored files and folders to copy from the checkout, beyond the usual ones.
    pub copy: &'a [String],
}

/// A pooled worktree. It stays its owner's, across processes, until the pool releases it.
#[derive(Clone, Debug)]
pub struct Lease {
    folder: Folder,
    setup_file: PathBuf,
    kept: bool,
    saved: Option<SavedWork>,
}

#[derive(Default, Serialize, Deserialize)]
struct Setup {
    fingerprint: Option<String>,
    /// The ignored paths that set-up made.
    made: BTreeSet<String>,
    /// The ignored paths from before a set-up that has not finished yet.
    before: Option<BTreeSet<String>>,
}

impl Deref for Lease {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Lease {
    pub(super) fn open(
        slot: &Slot,
        record: Record,
        request: LeaseRequest<'_>,
        lister: &Lister,
    ) -> Result<Self> {
        let open = || -> Result<Self> {
            let folder = Folder::new(
                Kind::Worktree,
                &slot.repo,
                &slot.path(),
                &slot.state(),
                request.ignore,
            )?;
            Ok(Self::of(folder))
        };
        let holder = record.filled_for.as_deref().filter(|_| slot.exists());
        if holder == Some(request.owner) {
            let lease = open()?;
            if let Some(head) = lease.head().filter(|_| lease.has_index()) {
                lease.repo().learn_tree(&head.commit, &head.tree);
                lease.repair(&head.commit)?;
                return Ok(Self { kept: true, ..lease });
            }
        }
        let saved = holder.map(|holder| slot.save_edits(holder)).transpose()?.flatten();
        slot.write(&Record::new(request.owner, None))?;
        if holder.is_none() {
            slot.empty()?;
            fs::create_dir_all(slot.path()).at(&slot.path())?;
        }
        let lease = open()?;
        lease.build(request, lister, holder.is_some())?;
        slot.write(&Record::new(request.owner, Some(request.owner.to_owned())))?;
        Ok(Self { saved, ..lease })
    }

    pub(super) fn of(folder: Folder) -> Self {
        Self { setup_file: folder.state().join("setup.json"), folder, kept: false, saved: None }
    }

    fn repair(&self, commit: &Oid) -> Result<()> {
        if self.has_own_git() {
            return self.link_own_git();
        }
        self.make_own_git(commit, &self.repo().public_refs()?)?;
        self.set_head(commit)
    }

    fn build(&self, request: LeaseRequest<'_>, lister: &Lister, used: bool) -> Result<()> {
        let fill = || {
            let _lock = self.lock()?;
            self.check_out(request.commit, false)?;
            if used {
                let mut setup = self.setup();
                if setup.before.take().is_some() {
                    disk::write_json(&self.setup_file, &setup)?;
                }
                self.delete_except(self.untracked()?, &|path| setup.made.contains(path))?;
            }
            self.note_copied(&[])?;
            self.fill_submodules()
        };
        let prepare = || -> Result<_> {
            let listing = lister.list(self, request.copy)?;
            self.make_own_git(request.commit, &listing.refs)?;
            Ok(listing.local_files.clone())
        };
        let (filled, local) = both(fill, prepare);
        filled?;
        local_files::copy_in(self, local?)?;
        self.set_head(request.commit)
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Whether the worktree is as its owner left it. If not, it is at the requested commit.
    pub fn kept(&self) -> bool {
        self.kept
    }

    /// Edits that were saved from the worktree when it was taken over or rebuilt.
    pub fn saved(&self) -> Option<&SavedWork> {
        self.saved.as_ref()
    }

    /// Copies the ignored files that builds need again, as they are in the checkout now.
    pub fn refresh_copies(&self, copy: &[String]) -> Result<()> {
        local_files::copy_in(self, local_files::find(self, copy)?)
    }

    /// Deletes the ignored files that will not be delivered, so that no check can pass on them, and
    /// gives their paths. Build caches, what set-up made and what `leave` names stay. Copied files
    /// and submodules get their contents back.
    pub fn sweep(&self, leave: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let (made, copied) = (self.setup().made, self.copied());
        let is_copied = |path: &str| copied.binary_search_by(|p| p.as_str().cmp(path)).is_ok();
        let keep = |path: &str| made.contains(path) || is_copied(path) || leave(path);
        let deleted = self.delete_except(self.ignored()?, &keep)?;
        local_files::copy_in(self, copied)?;
        self.reset_submodules()?;
        Ok(deleted)
    }

    /// The fingerprint of the last set-up that finished here, if what it made is still there.
    pub fn setup_fingerprint(&self) -> Option<String> {
        let Setup { fingerprint, made, .. } = self.setup();
        fingerprint.filter(|_| made.iter().all(|path| disk::look(self.path(), path).is_some()))
    }

    /// Call before running the set-up command. Until it finishes there is no fingerprint.
    pub fn begin_setup(&self) -> Result<()> {
        let Setup { made, before, .. } = self.setup();
        let before = match before {
            Some(before) => before,
            None => self.ignored()?.into_iter().collect(),
        };
        disk::write_json(&self.setup_file, &Setup { fingerprint: None, made, before: Some(before) })
    }

    /// Call once the set-up command has succeeded. The ignored files it made then outlast sweeps.
    pub fn finish_setup(&self, fingerprint: &str) -> Result<()> {
        let Setup { made: earlier, before, .. } = self.setup();
        let before = before.unwrap_or_else(|| self.copied().into_iter().collect());
        let mut made: BTreeSet<_> = self.ignored()?.into_iter().collect();
        made.retain(|path| earlier.contains(path) || !before.contains(path));
        let setup = Setup { fingerprint: Some(fingerprint.to_owned()), made, before: None };
        disk::write_json(&self.setup_file, &setup)
    }

    /// Makes set-up due again. What it made stays.
    pub fn forget_setup(&self) -> Result<()> {
        disk::write_json(&self.setup_file, &Setup { fingerprint: None, ..self.setup() })
    }

    fn setup(&self) -> Setup {
        disk::read_json(&self.setup_file).unwrap_or_default()
    }
}
