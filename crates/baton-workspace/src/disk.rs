//! File operations that the other modules share. None of them follows a symbolic link in a worktree.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use digest_io::IoWrapper;
use rustix::fs::Access;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::error::{At, Result};
use crate::path::{from_os, parents, path_on_disk};

/// Modes of new files, before the umask.
const FOR_ANYONE: u32 = 0o666;
const FOR_OWNER: u32 = 0o600;

/// Turns "there is no such file" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// What lies at `path`, as git sees it: nothing lies beyond a symbolic link.
pub(crate) fn look(root: &Path, path: &str) -> Option<Metadata> {
    let found = path_on_disk(root, path).symlink_metadata().ok()?;
    (!is_beyond_link(root, path)).then_some(found)
}

pub(crate) fn is_beyond_link(root: &Path, path: &str) -> bool {
    parents(path).any(|folder| path_on_disk(root, folder).is_symlink())
}

/// The paths directly inside `folder`, which is empty for the root.
pub(crate) fn children(root: &Path, folder: &str) -> Result<Vec<String>> {
    let full = path_on_disk(root, folder);
    let entries = fs::read_dir(&full).at(&full)?;
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    entries.map(|entry| Ok(format!("{prefix}{}", from_os(entry.at(&full)?.file_name())))).collect()
}

/// The files and links at or under `path`. What `skip` names below `path` is not entered.
pub(crate) fn files_under(
    root: &Path,
    path: &str,
    skip: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let (mut files, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        match look(root, &path) {
            Some(found) if found.is_dir() => {
                pending.extend(children(root, &path)?.into_iter().filter(|child| !skip(child)));
            }
            Some(found) if found.is_file() || found.is_symlink() => files.push(path),
            _ => {}
        }
    }
    Ok(files)
}

/// The files that writing a file at `path` would destroy: at it, under it, or in place of a folder above it.
pub(crate) fn obstacles(root: &Path, path: &str) -> Result<Vec<String>> {
    match parents(path).find(|above| look(root, above).is_some_and(|found| !found.is_dir())) {
        Some(file) => Ok(vec![file.to_owned()]),
        None => files_under(root, path, &|_| false),
    }
}

/// Whether this user may now empty the folder. One of their own is given the permissions for that.
pub(crate) fn make_writable(folder: &Path) -> bool {
    let all = Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK;
    let with_owner_bits =
        |found: Metadata| Permissions::from_mode(found.permissions().mode() | 0o700);
    rustix::fs::access(folder, all).is_ok()
        || folder
            .metadata()
            .and_then(|found| fs::set_permissions(folder, with_owner_bits(found)))
            .is_ok()
}

pub(crate) fn digest_of(contents: &[u8]) -> String {
    hex::encode(Sha256::digest(contents))
}

/// The digest of a file, of a link, or of a folder with all that is in it.
pub(crate) fn digest(path: &Path) -> io::Result<String> {
    let (found, mut hasher) = (path.symlink_metadata()?, Sha256::new());
    if found.is_file() {
        let mut writer = IoWrapper(hasher);
        io::copy(&mut File::open(path)?, &mut writer)?;
        hasher = writer.0;
    } else if found.is_symlink() {
        hasher.update([b"\0link", path.read_link()?.as_os_str().as_encoded_bytes()].concat());
    } else if found.is_dir() {
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
        hasher.update(b"\0folder");
        for name in names.collect::<io::Result<BTreeSet<_>>>()? {
            hasher.update([name.as_encoded_bytes(), b"\0"].concat());
            hasher.update(digest(&path.join(name))?);
        }
    }
    Ok(hex::encode(hasher.finalize()))
}

/// Removes a file, a link or a whole folder, if it is there. Only for what baton or a build wrote:
/// anything else goes through [`Backups`](crate::Backups).
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match if_present(path.symlink_metadata()).at(path)? {
        Some(found) if found.is_dir() => fs::remove_dir_all(path),
        Some(_) => fs::remove_file(path),
        None => Ok(()),
    };
    if_present(removed).map(drop).at(path)
}

pub(crate) fn remove_empty_parents(root: &Path, path: &str) {
    for folder in parents(path).rev() {
        if fs::remove_dir(path_on_disk(root, folder)).is_err() {
            break;
        }
    }
}

/// Replaces a file atomically, so that a reader or a crash sees the old one or the new one.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let draft = draft_of(path, contents, FOR_ANYONE)?;
    if let Some(old) = path.symlink_metadata().ok().filter(Metadata::is_file) {
        draft.as_file().set_permissions(old.permissions()).at(path)?;
    }
    draft.persist(path).map(drop).map_err(|e| e.error).at(path)
}

/// Replaces a file atomically, with one that only its owner can read.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> Result<File> {
    draft_of(path, contents.as_ref(), FOR_OWNER)?.persist(path).map_err(|e| e.error).at(path)
}

/// Makes a folder and those above it, but never a git directory. If that is missing, the repository
/// was moved while baton ran, and nothing belongs at its old path.
pub fn create_folder(folder: &Path) -> Result<()> {
    let mut missing = folder.ancestors().take_while(|above| !above.exists());
    let is_ours = |above: &&Path| above.ends_with("baton") || above.ends_with("objects");
    let is_git_dir = |path: &&Path| from_os(path).ends_with(".git") && !path.exists();
    match missing.find_map(|above| Some(above).filter(is_ours)?.parent().filter(is_git_dir)) {
        Some(git_dir) => Err(crate::Error::Moved(git_dir.to_owned())),
        None => fs::create_dir_all(folder).at(folder),
    }
}

/// A temporary file beside `path`, ready to take its place.
fn draft_of(path: &Path, contents: &[u8], mode: u32) -> Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    create_folder(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(crate::caches::DRAFTS.trim_end_matches('*'))
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)
        .at(folder)?;
    draft.write_all(contents).at(path)?;
    Ok(draft)
}

/// Makes `path` a file with these contents, touching nothing if it already is one.
pub(crate) fn ensure(path: &Path, contents: &[u8]) -> Result<()> {
    match path.symlink_metadata() {
        Ok(old) if !old.is_file() => remove(path)?,
        Ok(old) if old.len() == contents.len() as u64 && fs::read(path).at(path)? == contents => {
            return Ok(());
        }
        _ => {}
    }
    replace(path, contents)
}

/// Reads a JSON file that baton can do without: a missing or damaged one is `None`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(crate) fn write_json(path: &Path, note: &impl Serialize) -> Result<()> {
    replace(path, &serde_json::to_vec(note).map_err(io::Error::from).at(path)?)
}

/// Waits for a file lock, which works across threads and processes and is released when its process
/// dies. A long wait is logged.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options().create(true).append(true).open(path).at(path)?;
    if file.try_lock().is_err() {
        let ((_waiting, done), name) = (mpsc::channel::<()>(), path.display().to_string());
        std::thread::spawn(move || {
            if done.recv_timeout(Duration::from_secs(2)) == Err(RecvTimeoutError::Timeout) {
                log::warn!("waiting for other work of baton's, which holds the lock {name}");
            }
        });
        file.lock().at(path)?;
    }
    Ok(file)
}

pub(crate) fn scratch() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("baton-").tempdir().at(&std::env::temp_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_a_kill_leaves_behind_is_nobodys_work() {
        let folder = scratch().unwrap();
        let draft = draft_of(&folder.path().join("a"), b"", FOR_ANYONE).unwrap();
        assert!(crate::caches::is_stray_file(draft.path().to_str().unwrap()));
    }
}
