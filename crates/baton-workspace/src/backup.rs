//! The one way to destroy what baton did not write: move it to the run's `kept/` folder, and say so.
//!
//! The copies are plain files, not git objects, since they may be secrets or huge. Moving a file is
//! also the only way to delete it that cannot miss a last save.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::error::{At, Result};
use crate::path::path_on_disk;
use crate::{Oid, RefUpdate, Repo, disk};

/// Something that was saved from being deleted or overwritten.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Backup {
    /// The run whose folder it was in, or for which the checkout was changed.
    pub run: String,
    #[serde(flatten)]
    pub kept: Kept,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Kept {
    /// Each of `paths` lies under `folder` as it lay in the worktree or the checkout.
    Files {
        folder: PathBuf,
        paths: Vec<String>,
    },
    Commit {
        reference: String,
    },
}

/// Makes backups for one run. Every clone adds to one list, for whoever tells the user.
#[derive(Clone, Debug)]
pub struct Backups {
    repo: Repo,
    owner: String,
    /// The submodule that paths are relative to, with a final `/`.
    prefix: String,
    untold: Arc<Mutex<Untold>>,
}

/// The backups that nobody has taken yet. They are logged at last, so that none goes untold, even
/// after an error.
#[derive(Debug, Default)]
struct Untold(Vec<Backup>);

impl Drop for Untold {
    fn drop(&mut self) {
        self.0.iter().for_each(|backup| log::warn!("{backup}"));
    }
}

impl fmt::Display for Backup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kept {
            Kept::Commit { reference } => write!(
                f,
                "Work that was left in the folder of {} is kept at {reference}.",
                self.run
            ),
            Kept::Files { folder, paths } => {
                let (named, more) = paths.split_at(paths.len().min(Self::MOST_NAMED));
                let more = if more.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", more.len())
                };
                write!(f, "A copy of {}{more} is kept in {}.", named.join(", "), folder.display())
            }
        }
    }
}

impl Backup {
    /// How many of its files a message names.
    pub const MOST_NAMED: usize = 5;
}

/// The run that a worktree's owner belongs to. An owner is `RUN`, or `RUN/STEP`.
pub fn run_of_owner(owner: &str) -> &str {
    owner.split_once('/').map_or(owner, |(run, _)| run)
}

/// Stands in for an owner whose name was lost.
pub(crate) const UNKNOWN_OWNER: &str = "unknown";

impl Backups {
    pub fn new(repo: &Repo, owner: &str) -> Self {
        let (owner, prefix) = (owner.to_owned(), String::new());
        Self { repo: repo.clone(), owner, prefix, untold: Arc::default() }
    }

    pub(crate) fn of(&self, owner: &str) -> Self {
        Self { owner: owner.to_owned(), ..self.clone() }
    }

    pub(crate) fn inside(&self, submodule: &str) -> Self {
        Self { prefix: format!("{}{submodule}/", self.prefix), ..self.clone() }
    }

    /// The backups made since the last call.
    pub fn take(&self) -> Vec<Backup> {
        std::mem::take(&mut self.untold().0)
    }

    /// Takes these files and folders out of `root`, if they are there. Gives the backup's folder.
    pub fn remove(&self, root: &Path, paths: &[impl AsRef<str>]) -> Result<Option<PathBuf>> {
        let present = paths.iter().map(AsRef::as_ref).filter(|p| disk::look(root, p).is_some());
        self.keep(present.map(|path| (path, path_on_disk(root, path))).collect())
    }

    /// Moves each file or folder into one new backup, under the name that it comes with.
    pub(crate) fn keep(&self, mut files: Vec<(&str, PathBuf)>) -> Result<Option<PathBuf>> {
        if files.is_empty() {
            return Ok(None);
        }
        let folder = self.new_folder()?;
        files.sort();
        let mut paths = Vec::new();
        let moved = files.iter().try_for_each(|(name, source)| {
            let name = format!("{}{name}", self.prefix);
            // It is gone if it was named twice, or has moved with its folder.
            if source.symlink_metadata().is_ok() {
                move_file(source, &path_on_disk(&folder, &name)).at(source)?;
                paths.push(name);
            }
            Ok(())
        });
        // What did move is told of, even if the rest could not.
        let folder = name_by_contents(folder);
        self.add(Kept::Files { folder: folder.clone(), paths });
        moved.map(|()| Some(folder))
    }

    /// Copies files that a command may overwrite. Pass the folder to [`Backups::keep_overwritten`] afterwards.
    pub(crate) fn copy(&self, root: &Path, files: &[String]) -> Result<Option<PathBuf>> {
        if files.is_empty() {
            return Ok(None);
        }
        let folder = self.new_folder()?;
        for path in files {
            let (from, to) = (path_on_disk(root, path), path_on_disk(&folder, path));
            fs::create_dir_all(to.parent().unwrap_or(&to))
                .and_then(|()| copy_file(&from, &to))
                .at(&from)?;
        }
        Ok(Some(folder))
    }

    /// Drops the copies whose originals are still as they were, and gives their paths.
    pub(crate) fn keep_overwritten(&self, root: &Path, copies: &Path) -> Result<Vec<String>> {
        let digest = |root, path: &str| disk::digest(&path_on_disk(root, path)).ok();
        let (same, changed): (Vec<_>, Vec<_>) = disk::files_under(copies, "", &|_| false)?
            .into_iter()
            .partition(|path| digest(root, path) == digest(copies, path));
        self.remove(copies, &changed)?;
        disk::remove(copies).map(|()| same)
    }

    fn new_folder(&self) -> Result<PathBuf> {
        let run = run_of_owner(&self.owner);
        // Fails if the checkout has just been moved: nobody would look for a backup where it was.
        let git_dir = self.repo.common_dir().canonicalize().at(self.repo.common_dir())?;
        let kept = git_dir.join("baton/runs").join(run).join("kept");
        disk::create_folder(&kept)?;
        // Only its owner can enter it, as with a worktree: it may get a `.env`.
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("").permissions(private).tempdir_in(&kept);
        Ok(folder.at(&kept)?.keep())
    }

    /// Puts a commit under a ref of its own that ends in `suffix`, and gives the ref's name.
    pub(crate) fn keep_commit(&self, commit: &Oid, suffix: &str) -> Result<String> {
        let reference = saved_ref(&self.owner, suffix);
        self.repo.update_refs(&[RefUpdate::Set(reference.clone(), commit.clone())])?;
        self.add(Kept::Commit { reference: reference.clone() });
        Ok(reference)
    }

    fn add(&self, kept: Kept) {
        let (backup, mut untold) =
            (Backup { run: run_of_owner(&self.owner).into(), kept }, self.untold());
        if !untold.0.contains(&backup) {
            untold.0.push(backup);
        }
    }

    fn untold(&self) -> MutexGuard<'_, Untold> {
        self.untold.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn saved_ref(owner: &str, suffix: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() { c } else { '-' };
    let name: String = owner.chars().take(50).map(plain).collect();
    format!("refs/baton/saved/{name}-{suffix}")
}

/// Renames a backup after its digest, so that what every run of the checks leaves is kept once.
/// If anything stands in the way of that, it keeps the name that it has.
fn name_by_contents(folder: PathBuf) -> PathBuf {
    let Ok(digest) = disk::digest(&folder) else { return folder };
    let named = folder.with_file_name(&digest[..12]);
    if fs::rename(&folder, &named).is_ok() {
        return named;
    }
    let is_duplicate = disk::digest(&named).is_ok_and(|other| other == digest);
    if is_duplicate && disk::remove(&folder).is_ok() { named } else { folder }
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => move_by_copying(from, to),
        renamed => renamed,
    }
}

fn move_by_copying(from: &Path, to: &Path) -> io::Result<()> {
    let found = from.symlink_metadata()?;
    if found.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            move_by_copying(&from.join(&name), &to.join(&name))?;
        }
        return fs::remove_dir(from);
    }
    copy_file(from, to)?;
    if found.is_file() {
        File::open(to)?.sync_data()?;
    }
    fs::remove_file(from)
}

/// A socket or a pipe has no contents to copy.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_symlink() {
        std::os::unix::fs::symlink(from.read_link()?, to)?;
    } else if from.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_to_another_file_system_keeps_files_links_and_folders() {
        let scratch = disk::scratch().unwrap();
        let (from, to) = (scratch.path().join("from"), scratch.path().join("to"));
        disk::replace(&from.join("a/file"), b"mine").unwrap();
        fs::create_dir(from.join("empty")).unwrap();
        std::os::unix::fs::symlink("nowhere", from.join("link")).unwrap();
        let before = disk::digest(&from).unwrap();

        move_by_copying(&from, &to).unwrap();
        assert_eq!(disk::digest(&to).unwrap(), before);
        assert!(to.join("empty").is_dir() && !from.exists());
    }
}
