//! Which repository a pool belongs to. A repository that was moved keeps its pool, and a copy of
//! one gets none of it.
//!
//! A marker file in the repository names the pool, and a copy has that too. So the pool records the
//! marker's inode, which outlasts a rename. After a move across file systems the inode is new, as
//! in a copy, and the difference is that the original is gone.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::folder::own_git;
use crate::path::{from_os, to_bytes, to_os, to_text};
use crate::{Repo, disk};

/// In the repository's common git directory.
const MARKER: &str = "baton/pool";
/// These are in the pool's folder.
const RECORD: &str = "repository.json";
const FOLDER_NAME: &str = "folder-name";
/// A hard link to the marker. Its count of links says whether the marker still exists anywhere.
const LINK: &str = "repository.link";

#[derive(PartialEq, Serialize, Deserialize)]
struct Owner {
    common_dir: String,
    inode: u64,
}

impl Owner {
    /// The repository at `common_dir`, if its marker names this pool.
    fn at(common_dir: &Path, pool: &Path) -> Option<Owner> {
        marked(common_dir).filter(|name| pool.ends_with(name))?;
        let inode = common_dir.join(MARKER).metadata().ok()?.ino();
        Some(Owner { common_dir: from_os(common_dir), inode })
    }

    /// Whether this owner still exists, apart from the repository that asks for its pool.
    fn is_other_than(&self, claimant: &Owner, pool: &Path) -> bool {
        let place = PathBuf::from(to_os(&self.common_dir));
        // A link left at the old path may lead to the claimant itself.
        let other_at = |place: &Path| {
            let found = Owner::at(&place.canonicalize().ok()?, pool);
            found.filter(|found| found.common_dir != claimant.common_dir)
        };
        let has_inode = |found: Owner| found.inode == self.inode;
        if claimant.inode == self.inode {
            // As after `cp -al`.
            return other_at(&place).is_some_and(has_inode);
        }
        let is_linked = |link: fs::Metadata| link.nlink() > 1 && link.ino() != claimant.inode;
        other_at(&place).is_some()
            || pool.join(LINK).metadata().is_ok_and(is_linked)
            || renamings(&place).filter_map(|place| other_at(&place)).any(has_inode)
    }
}

/// The name of the pool that the repository's marker names.
pub(super) fn marked(common_dir: &Path) -> Option<String> {
    let name = fs::read_to_string(common_dir.join(MARKER)).ok()?;
    (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(name)
}

pub(super) fn has_one(pool: &Path) -> bool {
    pool.join(RECORD).exists()
}

/// Whether the pool that the repository's marker names is its own. If the repository has moved,
/// the pool follows it.
pub(super) fn claim(repo: &Repo, pool: &Path) -> Result<bool> {
    let Some(claimant) = Owner::at(repo.common_dir(), pool) else { return Ok(false) };
    let recorded = || disk::read_json::<Owner>(&pool.join(RECORD));
    if recorded().as_ref() == Some(&claimant) {
        return Ok(true);
    }
    let _lock = disk::lock(&pool.join("repository.lock"))?;
    if recorded().is_some_and(|owner| owner != claimant && owner.is_other_than(&claimant, pool)) {
        return Ok(false);
    }
    for git_dir in own_git_dirs(pool) {
        own_git::relink(&git_dir, repo)?;
    }
    disk::remove(&pool.join(LINK))?;
    // It fails across file systems, and then the original is looked for only by its path.
    let _ = fs::hard_link(repo.common_dir().join(MARKER), pool.join(LINK));
    // Last, so that a crash makes the next command do all of this again.
    disk::write_json(&pool.join(RECORD), &claimant)?;
    Ok(true)
}

/// Gives the repository a pool that has no owner, and that was made when it lay at `first_place`.
pub(super) fn adopt(repo: &Repo, pool: &Path, first_place: &Path) -> Result<()> {
    disk::ensure(&pool.join(FOLDER_NAME), &to_bytes(&name_after(first_place)))?;
    let name = from_os(pool.file_name().unwrap_or_default());
    disk::ensure(&repo.common_dir().join(MARKER), name.as_bytes())?;
    claim(repo, pool).map(drop)
}

/// What the pool's worktrees are called. It stays when the checkout is renamed, since installed
/// dependencies hold their own paths.
pub(super) fn folder_name(repo: &Repo, pool: &Path) -> OsString {
    let stored = fs::read(pool.join(FOLDER_NAME)).ok().filter(|name| !name.is_empty());
    to_os(&stored.map_or_else(|| name_after(repo.common_dir()), |name| to_text(&name)))
}

/// Like the main checkout, since some tools take a project's name from its folder.
fn name_after(common_dir: &Path) -> String {
    let name = common_dir.iter().rev().find(|name| *name != ".git" && *name != "/");
    name.map_or("work".into(), from_os)
}

/// The common git directory that the pool's worktrees borrow from.
pub(super) fn last_known_place(pool: &Path) -> Option<PathBuf> {
    own_git_dirs(pool).find_map(|git_dir| own_git::borrows_from(&git_dir))
}

/// Where a path that is gone may be now, if one folder on it was renamed.
pub(super) fn renamings(gone: &Path) -> impl Iterator<Item = PathBuf> {
    let renamed = gone.ancestors().take_while(|folder| !folder.exists()).last();
    renamed.into_iter().flat_map(move |renamed| {
        let rest = gone.strip_prefix(renamed).unwrap_or(gone);
        let siblings = renamed.parent().and_then(|parent| fs::read_dir(parent).ok());
        siblings.into_iter().flatten().flatten().map(move |sibling| sibling.path().join(rest))
    })
}

fn own_git_dirs(pool: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(pool).into_iter().flatten().flatten().map(|entry| entry.path());
    let states = entries.filter(|path| path.extension().is_some_and(|ending| ending == "state"));
    states.map(|state| own_git::dir_in(&state))
}
