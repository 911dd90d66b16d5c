//! Reading and writing a folder's files by untrusted paths.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::Folder;
use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::{from_os, parents, path_on_disk};
use crate::{OwnFiles, PathError, check_path};

impl Folder {
    /// Where `path` really lies, whether or not it exists. Symbolic links are followed as long as
    /// they stay inside the folder and out of `.git`.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let path = check_path(path)?;
        let root = self.path.canonicalize().at(&self.path)?;
        let mut candidates = [path.as_str()].into_iter().chain(parents(&path).rev());
        let Some(existing) = candidates.find(|p| path_on_disk(&root, p).symlink_metadata().is_ok())
        else {
            return Ok(path_on_disk(&root, &path));
        };
        let is_inside = |real: &PathBuf| {
            real.strip_prefix(&root)
                .is_ok_and(|rest| rest.as_os_str().is_empty() || check_path(&from_os(rest)).is_ok())
        };
        let real = path_on_disk(&root, existing).canonicalize().ok().filter(is_inside);
        let real = real.ok_or_else(|| PathError::Escapes(path.clone()))?;
        Ok(match path[existing.len()..].strip_prefix('/') {
            Some(rest) => path_on_disk(&real, rest),
            None => real,
        })
    }

    /// The contents of a regular file of at most `max_bytes`; `None` if there is nothing at `path`.
    pub fn read(&self, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let file = self.resolve(path)?;
        let Some(found) = if_present(file.metadata()).at(&file)? else { return Ok(None) };
        if !found.is_file() {
            return Err(PathError::NotAFile(path.to_owned()).into());
        }
        if found.len() > max_bytes {
            return Err(PathError::TooLarge { path: path.to_owned(), limit: max_bytes }.into());
        }
        let mut contents = Vec::new();
        File::open(&file).and_then(|f| f.take(max_bytes).read_to_end(&mut contents)).at(&file)?;
        Ok(Some(contents))
    }

    /// Writes files of baton's own. One that somebody else wrote or edited is backed up first.
    pub fn write(&self, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<()> {
        let (root, mut own) = (self.path.canonicalize().at(&self.path)?, self.own_files());
        for (path, contents) in files {
            let file = self.resolve(path.as_ref())?;
            let inside = file.strip_prefix(&root).ok().filter(|_| !file.is_dir());
            let inside = inside.ok_or_else(|| PathError::NotAFile(path.as_ref().to_owned()))?;
            let (path, contents) = (from_os(inside), contents.as_ref());
            let is_other = std::fs::read(&file).is_ok_and(|found| found != contents)
                && !own.is_as_written(&path);
            if let Some(tree) = self.head_tree().filter(|_| is_other)
                && let Ok([Some(stored)]) = self.repo.read_blobs(&tree, &[&path]).as_deref()
            {
                own.may_replace(&path, stored);
            }
            own.write(&path, contents)?;
        }
        own.save()
    }

    pub(crate) fn own_files(&self) -> OwnFiles<'_> {
        OwnFiles::open(&self.path, self.state.join("written.json"), &self.backups)
    }

    /// The ignored files that were copied in from the checkout. They are never captured.
    pub fn copied(&self) -> Vec<String> {
        disk::read_json(&self.state.join("copied.json")).unwrap_or_default()
    }

    pub(crate) fn note_copied(&self, paths: &[String]) -> Result<()> {
        if self.copied() == paths {
            return Ok(());
        }
        disk::write_json(&self.state.join("copied.json"), &paths)
    }
}
