//! A folder's private index, and the cached id of its tree, which saves a git call.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Folder;
use crate::git::Git;
use crate::path::to_text;
use crate::{Mode, Oid, Result, disk};

/// From about this size, some 700 files, looking at the files costs more than starting git.
const LARGE_INDEX_BYTES: u64 = 64 * 1024;

/// With more racily clean files than this, rewriting the index once is cheaper than hashing them on
/// every scan.
pub(super) const MANY_FILES: usize = 200;

pub(crate) fn is_large(index: &Path) -> bool {
    index.metadata().is_ok_and(|index| index.len() > LARGE_INDEX_BYTES)
}

/// Runs `diff-files` for the files that may differ from their entries.
pub(crate) fn touched_files(diff_files: Git) -> Result<Vec<String>> {
    let options = ["-z", "--name-only", "--no-renames", "--ignore-submodules=dirty"];
    Ok(diff_files.config("core.preloadIndex=true").args(options).list()?)
}

/// What is cached about one version of the index.
#[derive(Serialize, Deserialize)]
pub(super) struct IndexCache {
    version: (u64, SystemTime),
    pub(super) tree: Oid,
    /// Files that were taken regardless of the ignore rules, and so are tracked by now.
    pub(super) forced: BTreeSet<String>,
    /// Whether many files are as new as the index ("racy git"), which makes git hash them on every
    /// scan.
    pub(super) racy: bool,
}

impl Folder {
    pub(crate) fn index(&self) -> PathBuf {
        self.state.join("index")
    }

    /// Also false for the truncated file that a power cut can leave.
    pub(crate) fn has_index(&self) -> bool {
        let mut magic = [0; 4];
        File::open(self.index()).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && &magic == b"DIRC"
    }

    /// Locks the index for one operation. Any `index.lock` is then left from a crash, and is
    /// removed.
    pub(crate) fn lock(&self) -> Result<Arc<File>> {
        let lock = Arc::new(disk::lock(&self.state.join("lock"))?);
        if let Ok(mut current_lock) = self.current_lock.lock() {
            *current_lock = Arc::downgrade(&lock);
        }
        disk::remove(&self.state.join("index.lock"))?;
        if !self.has_index() {
            disk::remove(&self.index())?;
        }
        Ok(lock)
    }

    fn index_version(&self) -> Option<(u64, SystemTime)> {
        let index = self.index().metadata().ok()?;
        Some((index.len(), index.modified().ok()?))
    }

    /// The cache, if it is for the current index.
    pub(super) fn index_cache(&self) -> Option<IndexCache> {
        let cache: IndexCache = disk::read_json(&self.state.join("index.json"))?;
        (Some(cache.version) == self.index_version()).then_some(cache)
    }

    pub(super) fn save_index_cache(
        &self,
        tree: &Oid,
        forced: BTreeSet<String>,
        racy: bool,
    ) -> Result<()> {
        let Some(version) = self.index_version() else { return Ok(()) };
        let racy = racy && version.0 > LARGE_INDEX_BYTES;
        let cache = IndexCache { version, tree: tree.clone(), forced, racy };
        disk::write_json(&self.state.join("index.json"), &cache)
    }

    /// The cache, after refreshing a racy index. git compares times in whole seconds, so refreshing
    /// helps only once the index's second has passed.
    pub(super) fn refreshed_index_cache(&self) -> Result<Option<IndexCache>> {
        let Some(cache) = self.index_cache() else { return Ok(None) };
        let second = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO).as_secs()
        };
        if !cache.racy || second(SystemTime::now()) <= second(cache.version.1) {
            return Ok(Some(cache));
        }
        self.git("update-index").args(["-q", "--refresh"]).output(&[0, 1])?;
        self.save_index_cache(&cache.tree, cache.forced, false)?;
        Ok(self.index_cache())
    }

    /// The mode, object and path of every entry.
    pub(super) fn entries(&self) -> Result<Vec<(Mode, Oid, String)>> {
        let parse = |record: &String| {
            let (header, path) = record.split_once('\t')?;
            let mut fields = header.split(' ');
            Some((Mode::parse(fields.next()?)?, fields.next()?.into(), path.to_owned()))
        };
        Ok(self.git("ls-files").args(["-z", "--stage"]).list()?.iter().filter_map(parse).collect())
    }

    pub(super) fn update_index(&self, options: &[&str], paths: &[impl AsRef<str>]) -> Result<()> {
        if !paths.is_empty() {
            self.git("update-index")
                .storing(paths.len())
                .args(options)
                .args(["-z", "--stdin"])
                .records(paths)
                .run()?;
        }
        Ok(())
    }

    pub(super) fn write_tree(&self, changed_paths: usize) -> Result<Oid> {
        let afresh = self.repo.has_lost_objects().then_some("--ignore-cache-tree");
        let write =
            || self.repo.new_tree(self.git("write-tree").args(afresh).storing(changed_paths));
        write().or_else(|_| self.store_pruned_files().and_then(|()| write()))
    }

    /// `git gc` does not know this index, and may have pruned blobs that only it named.
    fn store_pruned_files(&self) -> Result<()> {
        let mut entries = self.entries()?;
        entries.retain(|(mode, _, path)| {
            *mode != Mode::Submodule && disk::look(&self.path, path).is_some()
        });
        let ids: String = entries.iter().map(|(_, id, _)| format!("{id}\n")).collect();
        let answers = to_text(&self.repo.git("cat-file").arg("--batch-check").input(ids).run()?);
        let pruned = entries.iter().zip(answers.lines()).filter(|(_, a)| a.ends_with(" missing"));
        let pruned: Vec<_> = pruned.map(|((_, _, path), _)| path).collect();
        self.update_index(&["--force-remove"], &pruned)?;
        self.update_index(&["--add"], &pruned)
    }

    /// Whether `tree` is surely still stored, as far as can be told without starting git.
    pub(super) fn is_stored(&self, tree: &Oid) -> bool {
        let is_loose = || self.repo.loose_file(tree).is_some_and(|file| file.exists());
        self.head().is_some_and(|head| head.tree == *tree)
            || (is_loose() && !self.repo.has_lost_objects())
    }
}
