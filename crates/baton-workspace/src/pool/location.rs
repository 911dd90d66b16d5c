//! Where a repository's worktrees lie.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, process};

use sha2::{Digest, Sha256};

use super::{Pool, owner};
use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::from_os;
use crate::{Error, Repo};

/// `BATON_HOME`, or else the platform's folder for application data. Not its cache folder: a
/// stopped run's worktree may contain the only copy of someone's edits.
pub fn default_home() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(home) = variable("BATON_HOME") {
        return std::path::absolute(&home).at(&home);
    }
    let data = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" });
    // Also on macOS, where the space in "Application Support" would break many build scripts.
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
    Ok(data.ok_or(Error::NoHome)?.join("baton"))
}

impl Pool {
    /// The pool's folder, if the repository has one. After a move, this is what repairs it.
    pub(super) fn dir(&self) -> Result<Option<PathBuf>> {
        let Some(dir) = self.marked_dir()? else { return self.first_release_dir() };
        Ok(owner::claim(&self.repo, &dir)?.then_some(dir))
    }

    pub(super) fn create_dir(&self) -> Result<PathBuf> {
        if let Some(dir) = self.dir()? {
            return Ok(dir);
        }
        let _lock = self.lock_marker()?;
        if let Some(dir) = self.marked_dir()?
            && owner::claim(&self.repo, &dir)?
        {
            return Ok(dir);
        }
        // Under a second home folder the pool has the same name, so that the first is found again.
        let unused =
            owner::marked(self.repo.common_dir()).filter(|n| !self.worktrees().join(n).exists());
        let now = format!("{} {:?}", process::id(), SystemTime::now());
        let name = unused.unwrap_or_else(|| name_for(self.repo.common_dir(), now.as_bytes()));
        let dir = self.worktrees().join(name);
        create_private(&dir).at(&dir)?;
        // The home folder may itself lie in a checkout.
        disk::ensure(&self.worktrees().join(".gitignore"), b"*\n")?;
        let dir = dir.canonicalize().at(&dir)?;
        owner::adopt(&self.repo, &dir, self.repo.common_dir())?;
        Ok(dir)
    }

    /// Whether `dir` is the folder of this repository's pool.
    pub(crate) fn belongs_to(dir: &Path, repo: &Repo) -> Result<bool> {
        let home = dir.ancestors().nth(2).unwrap_or(dir);
        match owner::marked(repo.common_dir()) {
            Some(name) => Ok(dir.ends_with(name) && owner::claim(repo, dir)?),
            None => Ok(Pool::new(repo, home).dir()?.as_deref() == Some(dir)),
        }
    }

    fn worktrees(&self) -> PathBuf {
        self.home.join("worktrees")
    }

    fn marked_dir(&self) -> Result<Option<PathBuf>> {
        let Some(name) = owner::marked(self.repo.common_dir()) else { return Ok(None) };
        let dir = self.worktrees().join(name);
        if_present(dir.canonicalize()).at(&dir)
    }

    fn lock_marker(&self) -> Result<fs::File> {
        let folder = self.repo.common_dir().join("baton");
        disk::create_folder(&folder)?;
        disk::lock(&folder.join("pool.lock"))
    }

    /// The first release named a pool after the repository's path and the mark in `pool-id`. The
    /// path that it had then is in each worktree's own repository.
    fn first_release_dir(&self) -> Result<Option<PathBuf>> {
        let marker = |common_dir: &Path| common_dir.join("baton/pool-id");
        let here = self.repo.common_dir();
        let Ok(mark) = fs::read(marker(here)) else { return Ok(None) };
        let _lock = self.lock_marker()?;
        if let Some(dir) = self.marked_dir()? {
            return Ok(owner::claim(&self.repo, &dir)?.then_some(dir));
        }
        let has_mark = |place: &Path| fs::read(marker(place)).is_ok_and(|found| found == mark);
        // Renaming a folder leaves the change time of the files in it, and copying does not.
        let age = |place: &Path| marker(place).metadata().ok().map(|m| (m.ctime(), m.ctime_nsec()));
        let is_original = |place: &PathBuf| has_mark(place) && age(place) < age(here);
        let pools = fs::read_dir(self.worktrees()).into_iter().flatten().flatten();
        let earlier = pools.filter_map(|pool| owner::last_known_place(&pool.path()));
        let earlier =
            earlier.filter(|old| !has_mark(old) && !owner::renamings(old).any(|p| is_original(&p)));
        for old in std::iter::once(here.to_owned()).chain(earlier) {
            let Ok(dir) = self.worktrees().join(name_for(&old, &mark)).canonicalize() else {
                continue;
            };
            if !owner::has_one(&dir) {
                return owner::adopt(&self.repo, &dir, &old).map(|()| Some(dir));
            }
        }
        Ok(None)
    }
}

fn name_for(common_dir: &Path, mark: &[u8]) -> String {
    let digest = Sha256::new_with_prefix(from_os(common_dir)).chain_update(mark);
    hex::encode(digest.finalize())[..12].to_owned()
}

/// Worktrees contain copies of `.env` files, so only their user may read them.
fn create_private(dir: &Path) -> std::io::Result<()> {
    fs::create_dir_all(dir)?;
    #[cfg(unix)]
    fs::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
