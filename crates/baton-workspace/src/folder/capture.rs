//! Turning what is in a folder into a tree.

use std::collections::BTreeSet;

use super::index::MANY_FILES;
use super::{Folder, Kind, is_large, touched_files};
use crate::git::both;
use crate::path::file_name;
use crate::{GitError, Oid, Result, caches, check_path, disk};

/// An index entry that makes git look inside a nested repository. The next scan finds it deleted.
const PLACEHOLDER: &str = ".baton-placeholder";

#[derive(Clone, Copy)]
pub struct CaptureOptions<'a> {
    /// Paths that keep the state they had in the last capture or reset, whatever is on disk.
    pub leave: &'a dyn Fn(&str) -> bool,
    /// Files and folders to take even if they are ignored. Caches and files like `.env` inside
    /// such a folder stay out.
    pub force: &'a [String],
}

impl Default for CaptureOptions<'_> {
    fn default() -> Self {
        Self { leave: &|_| false, force: &[] }
    }
}

/// Where the folder differs from its index.
#[derive(Default)]
pub(super) struct Scan {
    /// Changed or deleted.
    pub(super) modified: Vec<String>,
    pub(super) untracked: Vec<String>,
    /// Untracked folders that contain a repository, into which git does not look.
    pub(super) nested: Vec<String>,
}

impl Folder {
    /// Stores everything in the folder that is not ignored, and gives its tree. With nothing
    /// changed this is one git call, or two at once in a large tree. The files of a repository
    /// made inside count as any others.
    pub fn capture(&self, options: CaptureOptions<'_>) -> Result<Oid> {
        let _lock = self.lock()?;
        self.capture_locked(options)
    }

    pub(super) fn capture_locked(&self, options: CaptureOptions<'_>) -> Result<Oid> {
        let note = self.refreshed_index_cache()?;
        let forced = self.forced_files(options)?;
        let is_new = |path: &&String| note.as_ref().is_none_or(|note| !note.forced.contains(*path));
        let mut extra: Vec<_> = forced.iter().filter(is_new).cloned().collect();
        let (mut changed, mut entered) = (0, BTreeSet::new());
        loop {
            let Scan { modified, untracked, mut nested } = self.scan(options.leave)?;
            // A file that became a nested repository is listed only once its entry is gone.
            let became_folder = |path: &&String| {
                disk::look(&self.path, &format!("{path}/.git")).is_some()
                    && entered.insert(format!("{path}/"))
            };
            let unveiled = modified.iter().filter(became_folder).count() > 0;
            nested.retain(|folder| entered.insert(folder.clone()));

            let (cut_off, mut paths): (Vec<_>, Vec<_>) =
                modified.into_iter().partition(|path| disk::is_beyond_link(&self.path, path));
            paths.extend(untracked.into_iter().chain(extra.drain(..)));
            changed += cut_off.len() + paths.len() + nested.len();
            self.update_index(&["--force-remove"], &cut_off)?;
            self.update_index(&["--add", "--remove", "--replace"], &paths)?;
            self.enter(&nested)?;
            if nested.is_empty() && !unveiled {
                break;
            }
        }
        let racy = changed > MANY_FILES || note.as_ref().is_none_or(|note| note.racy);
        if let Some(note) = note.filter(|note| changed == 0 && self.is_stored(&note.tree)) {
            self.repo.learn_tree(&note.tree, &note.tree);
            return Ok(note.tree);
        }
        let tree = self.write_tree(changed)?;
        self.save_index_cache(&tree, forced, racy)?;
        Ok(tree)
    }

    pub(super) fn scan(&self, leave: &dyn Fn(&str) -> bool) -> Result<Scan> {
        let (mut modified, others) = self.differences()?;
        modified.retain(|path| !leave(path) || file_name(path) == PLACEHOLDER);
        let mut scan = Scan { modified, ..Scan::default() };
        for path in others {
            if !leave(&path) && self.ignore.build_folder_of(&self.path, &path).is_none() {
                match path.strip_suffix('/') {
                    Some(folder) => scan.nested.push(folder.to_owned()),
                    None => scan.untracked.push(path),
                }
            }
        }
        Ok(scan)
    }

    /// The modified paths and the untracked ones.
    fn differences(&self) -> Result<(Vec<String>, Vec<String>)> {
        // `diff-files` checks files on many threads, which is worth a second process in a large
        // tree. It is not used in a submodule, since it also lists files that were only touched.
        if self.kind != Kind::Submodule && is_large(&self.index()) {
            let (modified, others) = both(
                || touched_files(self.git("diff-files")),
                || self.ls_files().arg("--others").list(),
            );
            return Ok((modified?, others?));
        }
        let (mut modified, mut others) = (Vec::new(), Vec::new());
        for record in self.ls_files().args(["-t", "--others", "--modified"]).list()? {
            match record.split_once(' ') {
                Some(("?", path)) => others.push(path.to_owned()),
                Some((_, path)) => modified.push(path.to_owned()),
                None => return Err(GitError::Unreadable("ls-files").into()),
            }
        }
        Ok((modified, others))
    }

    fn enter(&self, nested: &[String]) -> Result<()> {
        if !nested.is_empty() {
            let empty = self.repo.git("hash-object").args(["-w", "--stdin"]).oid()?;
            let entry = |folder| format!("100644 {empty}\t{folder}/{PLACEHOLDER}");
            let git = self.git("update-index").args(["-z", "--index-info"]);
            git.records(nested.iter().map(entry)).run()?;
        }
        Ok(())
    }

    fn forced_files(&self, options: CaptureOptions<'_>) -> Result<BTreeSet<String>> {
        let stays_out = |path: &str| {
            check_path(path).is_err()
                || caches::is_local_file(path)
                || caches::is_stray_file(path)
                || caches::is_cache(&self.path, path)
        };
        let mut files = BTreeSet::new();
        for path in options.force {
            files.extend(disk::files_under(&self.path, &check_path(path)?, &stays_out)?);
        }
        if !files.is_empty() {
            let copied = self.copied();
            files.retain(|path| !(options.leave)(path) && !copied.contains(path));
        }
        Ok(files)
    }
}
