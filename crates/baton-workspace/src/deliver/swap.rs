//! Changing many files of the checkout as one.
//!
//! The new files are written aside first, which is where a full disk or a broken filter shows.
//! They then change places with the old ones, and a failure moves everything back. A kill in between
//! leaves each file wholly old or wholly new, so applying again finishes the job.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::{TempDir, TempPath};

use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::git::both;
use crate::path::{from_os, path_on_disk, to_os};
use crate::{Backups, Change, ChangeKind, Mode, Oid, Repo};

const STAGE_PREFIX: &str = ".baton-apply-";

pub(super) struct Swap<'a> {
    root: &'a Path,
    changes: &'a [Change],
    /// Has the new files under `new/`, and gets the old ones under `old/`.
    stage: TempDir,
    /// The digest of each file to be replaced, as it was when the new files were ready.
    seen: HashMap<&'a str, String>,
    /// Each path changed so far, and where its old file is now.
    done: Vec<(&'a str, Option<PathBuf>)>,
}

/// A rename cannot cross file systems, and a git directory elsewhere may be on another.
fn stage_parent(repo: &Repo) -> &Path {
    if repo.git_dir().starts_with(repo.root()) { repo.git_dir() } else { repo.root() }
}

/// A killed swap may have left the only copy of an old file in its stage.
pub(super) fn back_up_interrupted(repo: &Repo, backups: &Backups) -> Result<()> {
    let parent = stage_parent(repo);
    for name in disk::children(parent, "")?.iter().filter(|name| name.starts_with(STAGE_PREFIX)) {
        let stage = path_on_disk(parent, name);
        if stage.join("old").exists() {
            backups.remove(&stage, &["new", "old"])?;
            disk::remove(&stage)?;
        } else if stage.join("index").exists() {
            disk::remove(&stage)?;
        }
    }
    Ok(())
}

impl<'a> Swap<'a> {
    pub(super) fn prepare(
        repo: &'a Repo,
        old: &Oid,
        new: &Oid,
        changes: &'a [Change],
    ) -> Result<Self> {
        let (root, parent) = (repo.root(), stage_parent(repo));
        let stage = tempfile::Builder::new().prefix(STAGE_PREFIX).tempdir_in(parent).at(parent)?;
        fs::write(stage.path().join(".gitignore"), "*\n").at(stage.path())?;

        let git = |name| repo.git_in(name, root, &stage.path().join("index"));
        let tree = new.checked()?;
        let (read, reversed) = both(|| git("read-tree").arg(tree).run(), || repo.changes(new, old));
        read?;
        let written = changes.iter().filter(|change| change.kind != ChangeKind::Deleted);
        git("checkout-index")
            .arg(to_os(&format!("--prefix={}/new/", from_os(stage.path()))))
            .args(["-z", "--stdin"])
            .records(written.map(|change| &change.path))
            .run()?;

        let old_modes: HashMap<_, _> = reversed?.into_iter().map(|c| (c.path, c.mode)).collect();
        let mut swap = Self { root, changes, stage, seen: HashMap::new(), done: Vec::new() };
        for change in changes.iter().filter(|change| change.kind != ChangeKind::Added) {
            let Some(found) = disk::look(root, &change.path) else { continue };
            let (file, staged) = (path_on_disk(root, &change.path), swap.staged(change));
            swap.seen.extend(disk::digest(&file).ok().map(|digest| (&*change.path, digest)));
            if found.is_file() && staged.symlink_metadata().is_ok_and(|new| new.is_file()) {
                let changed =
                    (old_modes.get(&change.path) != Some(&change.mode)).then_some(change.mode);
                fs::set_permissions(&staged, permissions(&found.permissions(), changed))
                    .at(&file)?;
            }
        }
        Ok(swap)
    }

    /// Backs up the old files at `to_keep`, and any that turns out not to be the one that was seen.
    pub(super) fn perform(mut self, to_keep: &[String], backups: &Backups) -> Result<()> {
        // From here on, the stage may have the only copy of an old file.
        self.stage.disable_cleanup(true);
        fs::create_dir(self.stage.path().join("old")).at(self.stage.path())?;
        // Deletions first: a file may take the place of a folder, or the reverse.
        let (deleted, written): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|change| change.kind == ChangeKind::Deleted);
        let outcome = deleted.iter().chain(&written).try_for_each(|change| self.change(change));
        if outcome.is_ok() {
            deleted.iter().for_each(|change| disk::remove_empty_parents(self.root, &change.path));
        } else {
            self.undo()?;
        }
        let old = self.done.drain(..).filter_map(|(path, old)| Some((path, old?)));
        let needs_backup = |(path, old): &(&str, PathBuf)| {
            let is_as_seen = disk::digest(old).is_ok_and(|now| self.seen.get(path) == Some(&now));
            !is_empty_folder(old) && (!is_as_seen || to_keep.iter().any(|kept| kept == path))
        };
        backups.keep(old.filter(needs_backup).collect())?;
        self.stage.disable_cleanup(false);
        outcome
    }

    fn staged(&self, change: &Change) -> PathBuf {
        path_on_disk(&self.stage.path().join("new"), &change.path)
    }

    fn change(&mut self, change: &'a Change) -> Result<()> {
        let (target, new) = (path_on_disk(self.root, &change.path), self.staged(change));
        let folder = self.stage.path().join("old").join(self.done.len().to_string());
        let aside = folder.join(target.file_name().unwrap_or_default());
        let is_written = change.kind != ChangeKind::Deleted;
        let Some(old) = if_present(target.symlink_metadata()).at(&target)? else {
            if is_written {
                move_into_place(&new, &target).at(&target)?;
                self.done.push((&change.path, None));
            }
            return Ok(());
        };
        fs::create_dir(&folder).at(&folder)?;
        if is_written && !old.is_dir() {
            replace(&new, &target, &aside).at(&target)?;
            self.done.push((&change.path, Some(aside)));
            return Ok(());
        }
        fs::rename(&target, &aside).at(&target)?;
        self.done.push((&change.path, Some(aside)));
        if is_written { move_into_place(&new, &target).at(&target) } else { Ok(()) }
    }

    fn undo(&mut self) -> Result<()> {
        for (path, old) in self.done.drain(..).rev() {
            let target = path_on_disk(self.root, path);
            if_present(fs::remove_file(&target)).at(&target)?;
            disk::remove_empty_parents(self.root, path);
            if let Some(old) = old {
                fs::create_dir_all(target.parent().unwrap_or(&target)).at(&target)?;
                fs::rename(old, &target).at(&target)?;
            }
        }
        Ok(())
    }
}

/// The old file's permissions, of which git knows only whether it is executable.
fn permissions(old: &Permissions, changed_to: Option<Mode>) -> Permissions {
    let (bits, executable) = (old.mode(), 0o111);
    Permissions::from_mode(match changed_to {
        Some(Mode::Executable) => bits | (bits >> 2 & executable),
        Some(_) => bits & !executable,
        None => bits,
    })
}

/// Fails if a file has appeared at `to`.
fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    // It is gone if the checkout has just been moved, and then no folder must be made where that was.
    from.symlink_metadata()?;
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    TempPath::try_from_path(from)?.persist_noclobber(to).map_err(|failure| failure.error)
}

/// Puts `new` in the place of `target`, which goes to `aside`. `target` is never missing.
fn replace(new: &Path, target: &Path, aside: &Path) -> io::Result<()> {
    if renameat_with(CWD, new, CWD, target, RenameFlags::EXCHANGE).is_ok() {
        return fs::rename(new, aside);
    }
    // Network file systems cannot exchange two files.
    fs::hard_link(target, aside).or_else(|_| fs::copy(target, aside).map(drop))?;
    fs::rename(new, target)
}

/// Whether this is a folder with nothing but folders in it.
fn is_empty_folder(path: &Path) -> bool {
    let all_empty =
        |mut entries: fs::ReadDir| entries.all(|e| e.is_ok_and(|e| is_empty_folder(&e.path())));
    !path.is_symlink() && fs::read_dir(path).is_ok_and(all_empty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kept;

    /// A checkout with `edited` and `dir/deleted`, and a stage with `edited` and `more/added`.
    fn swap<'a>(root: &'a Path, changes: &'a [Change]) -> (Swap<'a>, Backups) {
        let stage = tempfile::tempdir().unwrap();
        for path in ["edited", "dir/deleted", ".git/HEAD"] {
            disk::replace(&root.join(path), b"old").unwrap();
        }
        for path in ["edited", "more/added"] {
            disk::replace(&stage.path().join("new").join(path), b"new").unwrap();
        }
        let seen = ["edited", "dir/deleted"].map(|path| (path, disk::digest_of(b"old"))).into();
        let backups = Backups::new(&Repo::discover(root).unwrap(), "run");
        (Swap { root, changes, stage, seen, done: Vec::new() }, backups)
    }

    fn changes() -> [Change; 4] {
        let kinds = [
            ("dir/deleted", ChangeKind::Deleted),
            ("edited", ChangeKind::Modified),
            ("more/added", ChangeKind::Added),
            ("never-staged", ChangeKind::Added),
        ];
        kinds.map(|(path, kind)| Change { path: path.into(), kind, blob: None, mode: Mode::File })
    }

    #[test]
    fn a_failure_half_way_moves_everything_back() {
        let (root, changes) = (tempfile::tempdir().unwrap(), changes());
        let (swap, backups) = swap(root.path(), &changes);
        assert!(swap.perform(&[], &backups).is_err());
        for path in ["edited", "dir/deleted"] {
            assert_eq!(fs::read(root.path().join(path)).unwrap(), b"old");
        }
        assert!(!root.path().join("more").exists());
    }

    #[test]
    fn what_is_saved_after_the_last_look_is_backed_up() {
        let (root, changes) = (tempfile::tempdir().unwrap(), changes());
        let (swap, backups) = swap(root.path(), &changes[..3]);
        for path in ["edited", "more/added"] {
            disk::replace(&root.path().join(path), b"saved").unwrap();
        }
        swap.perform(&[], &backups).unwrap();
        let Kept::Files { folder, paths } = backups.take().remove(0).kept else { panic!() };
        assert_eq!(paths, ["edited", "more/added"]);
        for path in paths {
            assert_eq!(fs::read(folder.join(&path)).unwrap(), b"saved");
            assert_eq!(fs::read(root.path().join(&path)).unwrap(), b"new");
        }
    }
}
