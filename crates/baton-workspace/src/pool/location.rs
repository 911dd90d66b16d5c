//! Where a repository's worktrees lie.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, process};

use sha2::{Digest, Sha256};

use super::Pool;
use crate::Error;
use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::from_os;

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
    /// A marker file in the repository, so that a new repository at the same path does not inherit
    /// the worktrees of the old one.
    fn marker_file(&self) -> PathBuf {
        self.repo.common_dir().join("baton/pool-id")
    }

    pub(super) fn dir(&self) -> Result<Option<PathBuf>> {
        let file = self.marker_file();
        let Some(mark) = if_present(fs::read(&file)).at(&file)? else { return Ok(None) };
        let dir = self.dir_for(&mark);
        if_present(dir.canonicalize()).at(&dir)
    }

    fn dir_for(&self, mark: &[u8]) -> PathBuf {
        let digest = Sha256::new_with_prefix(from_os(self.repo.common_dir())).chain_update(mark);
        self.home.join("worktrees").join(&hex::encode(digest.finalize())[..12])
    }

    pub(super) fn create_dir(&self) -> Result<PathBuf> {
        if let Some(dir) = self.dir()? {
            return Ok(dir);
        }
        let (file, mark) =
            (self.marker_file(), format!("{} {:?}\n", process::id(), SystemTime::now()));
        disk::write_once(&file, mark.as_bytes())?;
        let dir = self.dir_for(&fs::read(&file).at(&file)?);
        create_private(&dir).at(&dir)?;
        // The home folder may itself lie in a checkout.
        disk::ensure(&self.home.join("worktrees/.gitignore"), b"*\n")?;
        dir.canonicalize().at(&dir)
    }
}

/// Worktrees contain copies of `.env` files, so only their user may read them.
fn create_private(dir: &Path) -> std::io::Result<()> {
    fs::create_dir_all(dir)?;
    #[cfg(unix)]
    fs::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
