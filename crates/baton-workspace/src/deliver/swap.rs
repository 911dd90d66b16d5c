//! Changing many files of the checkout as one.
//!
//! The new files are written aside first, which is where a full disk or a broken filter shows.
//! They then move in by renames, and a failure moves everything back. A kill in between leaves
//! each file wholly old or wholly new, so applying again finishes the job.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::{from_os, path_on_disk, to_os};
use crate::{Change, ChangeKind, Oid, Repo};

pub(super) struct Swap<'a> {
    root: &'a Path,
    stage: TempDir,
    /// Each path changed so far, and where its old file is kept.
    done: Vec<(&'a str, Option<PathBuf>)>,
}

impl<'a> Swap<'a> {
    pub(super) fn prepare(repo: &'a Repo, tree: &Oid, changes: &[Change]) -> Result<Self> {
        let root = repo.root();
        // A rename cannot cross file systems, and a git directory elsewhere may be on another.
        let near = if repo.git_dir().starts_with(root) { repo.git_dir() } else { root };
        let stage = tempfile::Builder::new().prefix(".baton-apply-").tempdir_in(near).at(near)?;
        fs::write(stage.path().join(".gitignore"), "*\n").at(stage.path())?;

        let git = |name| repo.git_in(name, root, &stage.path().join("index"));
        git("read-tree").arg(tree.checked()?).run()?;
        let written = changes.iter().filter(|change| change.kind != ChangeKind::Deleted);
        git("checkout-index")
            .arg(to_os(&format!("--prefix={}/new/", from_os(stage.path()))))
            .args(["-z", "--stdin"])
            .records(written.map(|change| &change.path))
            .run()?;
        Ok(Self { root, stage, done: Vec::new() })
    }

    pub(super) fn perform(mut self, changes: &'a [Change]) -> Result<()> {
        // Deletions first: a file may take the place of a folder, or the reverse.
        let (deleted, written): (Vec<_>, Vec<_>) =
            changes.iter().partition(|change| change.kind == ChangeKind::Deleted);
        let outcome = deleted.iter().chain(&written).try_for_each(|change| self.change(change));
        if outcome.is_ok() {
            deleted.iter().for_each(|change| disk::remove_empty_parents(self.root, &change.path));
        } else if let Err(failure) = self.undo() {
            // The staging folder is kept, since it now has the only copy of some old files.
            self.stage.disable_cleanup(true);
            return Err(failure);
        }
        outcome
    }

    fn change(&mut self, change: &'a Change) -> Result<()> {
        let target = path_on_disk(self.root, &change.path);
        let aside = self.stage.path().join(self.done.len().to_string());
        if change.kind == ChangeKind::Deleted {
            fs::rename(&target, &aside).at(&target)?;
            self.done.push((&change.path, Some(aside)));
            return Ok(());
        }
        let old = if_present(target.symlink_metadata()).at(&target)?;
        let old = match old {
            // Only empty folders are left in it, or it would have been an obstacle.
            Some(old) if old.is_dir() => fs::rename(&target, &aside).map(|()| Some(aside)),
            Some(_) => fs::hard_link(&target, &aside)
                .or_else(|_| fs::copy(&target, &aside).map(drop))
                .map(|()| Some(aside)),
            None => Ok(None),
        };
        let old = old.at(&target)?;
        let new = path_on_disk(&self.stage.path().join("new"), &change.path);
        move_into_place(&new, &target)?;
        self.done.push((&change.path, old));
        Ok(())
    }

    fn undo(&mut self) -> Result<()> {
        for (path, old) in self.done.drain(..).rev() {
            match old {
                Some(old) if old.is_symlink() || !old.is_dir() => {
                    move_into_place(&old, &path_on_disk(self.root, path))?;
                }
                _ => disk::remove_under(self.root, path)?,
            }
        }
        Ok(())
    }
}

fn move_into_place(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder).at(folder)?;
    fs::rename(from, to).at(to)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mode;

    #[test]
    fn a_failure_half_way_moves_everything_back() {
        let (root, stage) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for path in ["edited", "dir/deleted"] {
            disk::replace(&root.path().join(path), b"old").unwrap();
        }
        for path in ["edited", "more/added"] {
            disk::replace(&stage.path().join("new").join(path), b"new").unwrap();
        }
        let changes = [
            ("dir/deleted", ChangeKind::Deleted),
            ("edited", ChangeKind::Modified),
            ("more/added", ChangeKind::Added),
            ("never-staged", ChangeKind::Added),
        ]
        .map(|(path, kind)| Change {
            path: path.into(),
            kind,
            blob: None,
            mode: Mode::File,
        });

        assert!(Swap { root: root.path(), stage, done: Vec::new() }.perform(&changes).is_err());
        for path in ["edited", "dir/deleted"] {
            assert_eq!(fs::read(root.path().join(path)).unwrap(), b"old");
        }
        assert!(!root.path().join("more").exists());
    }
}
