//! Looking through the checkout's folders, whatever git thinks of them.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use crate::folder::innermost;
use crate::path::{file_name, from_os, parents, path_on_disk};
use crate::{Repo, Result, both, caches, disk};

/// Bounds the time that a checkout with a data set in it costs.
const MOST_ENTRIES: usize = 500_000;

/// The files under `root` with such a name, outside caches. A link counts as the file it leads to.
pub fn files_named(root: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut found = walk(root, vec![String::new()], |_| true, is_wanted);
    found.retain(|path| path_on_disk(root, path).is_file());
    found
}

impl Repo {
    /// The files that are untracked, modified or ignored now, nearest first, less caches, build output and other worktrees.
    pub fn private_files(&self) -> Result<Vec<String>> {
        let list = |options: &[&str]| {
            let git = self.git_in("ls-files", self.root(), &self.git_dir().join("index"));
            git.args(["-z", "--others", "--exclude-standard"]).args(options).list()
        };
        let (ignored, uncommitted) =
            both(|| list(&["--ignored", "--directory"]), || list(&["--modified"]));

        let may_enter = |folder: &str| {
            !path_on_disk(self.root(), folder).join(".git").is_file()
                && !caches::is_output_folder(self.root(), folder)
        };
        let mut listed = innermost(ignored?.into_iter().chain(uncommitted?).collect());
        listed.retain(|path| {
            parents(path).all(|folder| {
                !caches::is_cache(self.root(), folder)
                    && !caches::is_output_folder(self.root(), folder)
            })
        });
        listed.sort_by_key(|path| parents(path).count());
        let is_folder =
            |path: &String| disk::look(self.root(), path).is_some_and(|found| found.is_dir());
        let (folders, mut found): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_folder);
        found.extend(walk(self.root(), folders, may_enter, |name| name != ".git"));
        found.retain(|path| !caches::is_stray_file(path));
        Ok(found)
    }
}

/// What lies under these `folders` of `root` and is no folder itself, nearest first. Caches, git's own folders
/// and links to folders are not entered.
fn walk(
    root: &Path,
    folders: Vec<String>,
    may_enter: impl Fn(&str) -> bool,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<String> {
    let (mut pending, mut found, mut seen) = (VecDeque::from(folders), Vec::new(), 0);
    while let Some(folder) = pending.pop_front() {
        if seen > MOST_ENTRIES {
            log::warn!(
                "the checkout has over {MOST_ENTRIES} files, so baton did not look in {folder} or deeper for private ones"
            );
            break;
        }
        if file_name(&folder) == ".git" || caches::is_cache(root, &folder) || !may_enter(&folder) {
            continue;
        }
        let entries = fs::read_dir(path_on_disk(root, &folder));
        let inside = |name| if folder.is_empty() { name } else { format!("{folder}/{name}") };
        for entry in entries.into_iter().flatten().flatten() {
            let name = from_os(entry.file_name());
            seen += 1;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push_back(inside(name));
            } else if is_wanted(&name) {
                found.push(inside(name));
            }
        }
    }
    found
}
