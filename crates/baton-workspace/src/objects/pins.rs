//! Keeps new objects through a `git gc --prune=now` that runs at the same time.
//!
//! A ref is not enough: it is set after its objects are written, and a gc that has already read the
//! refs deletes them anyway. So each new object's file gets a second hard link, its pin, from which
//! it can be put back.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::disk::{self, if_present};
use crate::error::At;
use crate::path::to_text;
use crate::{GitError, Mode, Oid, Repo, Result};

impl Repo {
    /// Pins a commit that was made before [`Repo::with_pins`]. Fails if it is no longer whole.
    pub fn pin_commit(&self, commit: &Oid, parents: &[Oid]) -> Result<()> {
        self.pin_tree(&self.tree_of(commit)?, parents)?;
        self.pin(BTreeSet::from([commit.clone()]))
    }

    /// Pins what `tree` has that none of `parents` has.
    pub(super) fn pin_tree(&self, tree: &Oid, parents: &[Oid]) -> Result<()> {
        if self.pins().is_none() {
            return Ok(());
        }
        let pinned = self.new_objects(tree, parents).and_then(|objects| self.pin(objects));
        if let (Err(_), Some(mark)) = (&pinned, self.loss_mark()) {
            // If this fails too, the first failure says more.
            let _ = disk::ensure(&mark, b"");
        }
        pinned
    }

    /// Whether a gc got to some of the run's objects first, so that no cached tree can be trusted.
    pub(crate) fn has_lost_objects(&self) -> bool {
        self.loss_mark().is_some_and(|mark| mark.exists())
    }

    /// Puts back each pinned object whose file is gone.
    pub fn restore_pinned(&self) -> Result<()> {
        let Some(pins) = self.pins() else { return Ok(()) };
        for entry in if_present(fs::read_dir(pins)).at(pins)?.into_iter().flatten() {
            let pin = entry.at(pins)?;
            let id = Oid::from(&*pin.file_name().to_string_lossy());
            if let Some(file) = self.loose_file(&id).filter(|file| !file.exists()) {
                link(&pin.path(), &file)?;
            }
        }
        Ok(())
    }

    /// Call once refs lead to all that is needed. Only a gc that is running now can have missed them.
    pub fn unpin(&self) -> Result<()> {
        match self.pins().filter(|_| !self.common_dir().join("gc.pid").exists()) {
            Some(pins) => self.restore_pinned().and_then(|()| disk::remove(pins)),
            None => Ok(()),
        }
    }

    /// Where git stores an object that is in no pack.
    pub(crate) fn loose_file(&self, id: &Oid) -> Option<PathBuf> {
        let (folder, name) = id.checked().ok()?.split_at_checked(2)?;
        Some(self.common_dir().join("objects").join(folder).join(name))
    }

    pub(super) fn pin(&self, objects: BTreeSet<Oid>) -> Result<()> {
        let Some(pins) = self.pins() else { return Ok(()) };
        let mut not_loose = String::new();
        for id in objects {
            let file = self.loose_file(&id).ok_or_else(|| GitError::NotAnId(id.to_string()))?;
            if !link(&file, &pins.join(id.as_str()))? {
                not_loose += &format!("{id}\n");
            }
        }
        if not_loose.is_empty() {
            return Ok(());
        }
        let answers = self.git("cat-file").arg("--batch-check").input(not_loose).run()?;
        match to_text(&answers).lines().any(|answer| answer.ends_with(" missing")) {
            true => Err(GitError::Pruned.into()),
            false => Ok(()),
        }
    }

    fn new_objects(&self, tree: &Oid, parents: &[Oid]) -> Result<BTreeSet<Oid>> {
        let since = |old: &Oid| -> Result<BTreeSet<Oid>> {
            if self.tree_of(old)? == *tree {
                return Ok(BTreeSet::new());
            }
            let git = self.git("diff-tree").args(["-r", "-t", "-z", "--no-renames"]);
            let records = git.args([old.checked()?, tree.checked()?]).list()?;
            let added = records.iter().step_by(2).filter_map(|record| {
                let [_, mode, _, id, status] = record.split(' ').collect::<Vec<_>>()[..] else {
                    return None;
                };
                (status != "D" && mode != Mode::Submodule.octal()).then(|| Oid::from(id))
            });
            Ok(added.chain([tree.clone()]).collect())
        };
        let Some((first, others)) = parents.split_first() else {
            return since(&self.empty_tree()?);
        };
        others.iter().try_fold(since(first)?, |new, parent| Ok(&new & &since(parent)?))
    }

    fn loss_mark(&self) -> Option<PathBuf> {
        self.pins().map(|pins| pins.with_extension("lost"))
    }
}

/// Gives the file `from` a second name. Returns false if there is no such file.
fn link(from: &Path, to: &Path) -> Result<bool> {
    to.parent().map_or(Ok(()), disk::create_folder)?;
    match fs::hard_link(from, to) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(true),
        // Some file systems have no hard links.
        Err(_) => match if_present(fs::read(from)).at(from)? {
            Some(contents) => disk::replace(to, &contents).map(|()| true),
            None => Ok(false),
        },
    }
}
