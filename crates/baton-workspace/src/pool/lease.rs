//! A leased worktree: how it is built, set up and swept.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::PathBuf;

use super::listing::Lister;
use super::local_files;

use super::setup::{SetupState, unseen_work};
use super::slot::{Record, Slot};

use crate::error::{At, Result};
use crate::folder::Kind;
use crate::git::both;
use crate::path::path_on_disk;
use crate::{Backups, Folder, IgnoreRules, Oid};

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
    slot: Slot,
    kept: bool,
}

impl Deref for Lease {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Lease {
    /// The worktree as its owner left it, if it is still whole.
    pub(super) fn reopen(
        slot: &Slot,
        record: &Record,
        request: LeaseRequest<'_>,
        backups: &Backups,
    ) -> Result<Option<Self>> {
        if record.filled_for.as_deref() != Some(request.owner) || !slot.exists() {
            return Ok(None);
        }
        let lease = Self::new(slot, request, backups)?;
        let Some(head) = lease.head().filter(|_| lease.has_index()) else { return Ok(None) };
        // A repository that was restored from a backup may lack the commit that the worktree is at.
        if head.commit != *request.commit && slot.repo.tree_of(&head.commit).is_err() {
            return lease.forget_head().map(|()| None);
        }
        lease.repo().learn_tree(&head.commit, &head.tree);
        lease.repair(&head.commit)?;
        lease.setup().undo_if_interrupted(&lease)?;
        Ok(Some(Self { kept: true, ..lease }))
    }

    /// Checks out the requested commit in a slot that has been cleared.
    pub(super) fn fill(
        slot: &Slot,
        request: LeaseRequest<'_>,
        lister: &Lister,
        backups: &Backups,
    ) -> Result<Self> {
        let used = slot.exists();
        fs::create_dir_all(slot.path()).at(&slot.path())?;
        let lease = Self::new(slot, request, backups)?;
        lease.build(request, lister, used)?;
        slot.write(&Record::new(request.owner, Some(request.owner.to_owned())))?;
        Ok(lease)
    }

    fn new(slot: &Slot, request: LeaseRequest<'_>, backups: &Backups) -> Result<Self> {
        let folder =
            Folder::new(Kind::Worktree, &slot.repo, &slot.path(), &slot.state(), request.ignore)?;
        Ok(Self::of(slot, folder.with_backups(backups.of(request.owner))))
    }

    pub(super) fn of(slot: &Slot, folder: Folder) -> Self {
        Self { folder, slot: slot.clone(), kept: false }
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
            self.check_out(request.commit)?;
            if used {
                let mut setup = self.setup();
                setup.forget_failure()?;
                // What the last owner's files were hiding: a nested repository, or another build's folder.
                self.refuse_foreign(&setup.discard_others(self, self.untracked()?, &|_| false)?)?;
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

    /// Keeps the worktree from being torn down or released while the file is open.
    pub fn pin(&self) -> Result<File> {
        let path = self.slot.pin_file();
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        file.lock_shared().at(&path)?;
        Ok(file)
    }

    /// Copies the ignored files that builds need again, as they are in the checkout now.
    pub fn refresh_copies(&self, copy: &[String]) -> Result<()> {
        local_files::copy_in(self, local_files::find(self, copy)?)
    }

    /// Removes the ignored files that will not be delivered, so that no check can pass on them.
    /// Build caches, what set-up made and what `leave` names stay.
    /// Copied files and submodules get their contents back.
    pub fn sweep(&self, leave: &dyn Fn(&str) -> bool) -> Result<()> {
        let (setup, copied) = (self.setup(), self.copied());
        let is_copied = |path: &str| copied.binary_search_by(|p| p.as_str().cmp(path)).is_ok();
        let stays = |path: &str| is_copied(path) || leave(path);
        for folder in setup.discard_others(self, self.ignored()?, &stays)? {
            log::warn!(
                "{folder} stays in the run's folder during the checks, since it belongs to another user"
            );
        }
        local_files::copy_in(self, copied)?;
        self.reset_submodules()
    }

    /// The fingerprint of the last set-up that succeeded here, if what it made is still there.
    pub fn setup_fingerprint(&self) -> Option<String> {
        self.setup().fingerprint(self)
    }

    /// Call before running the set-up command. If baton is killed before [`Lease::end_setup`], the
    /// worktree is put back to `tree` when it is next leased.
    pub fn begin_setup(&self, tree: &Oid) -> Result<()> {
        self.setup().begin_setup(self, tree)
    }

    /// As [`Lease::begin_setup`], for the teardown. End it with no fingerprint.
    pub fn begin_teardown(&self, tree: &Oid) -> Result<()> {
        self.setup().begin_teardown(self, tree)
    }

    /// Call with a fingerprint if the command succeeded. The ignored files it made then outlast sweeps.
    pub fn end_setup(&self, fingerprint: Option<&str>) -> Result<()> {
        self.setup().end(self, fingerprint)
    }

    /// Call before an agent or a check works here after a stop, since either may overwrite what git
    /// does not see. Gives each file's path, and where its copy is.
    pub fn back_up_unseen_work(&self) -> Result<Vec<(String, PathBuf)>> {
        let paths = unseen_work(self)?;
        let Some(folder) = self.own_files().back_up(&paths)? else { return Ok(Vec::new()) };
        Ok(paths.into_iter().map(|path| (path.clone(), path_on_disk(&folder, &path))).collect())
    }

    /// Makes set-up due if anybody has added to its files or edited them, and says whether so.
    pub fn expire_changed_setup(&self) -> Result<bool> {
        self.setup().expire_if_changed(self)
    }

    fn setup(&self) -> SetupState {
        SetupState::read(&self.slot.state())
    }
}
