//! Finding the bytes that a clean filter hides from git, such as a notebook's outputs.

use super::Folder;
use crate::path::{from_os, path_on_disk, to_os};
use crate::{GitError, Mode, Result, disk};

/// LFS stores every byte that it takes out.
const LOSSLESS: [&str; 3] = ["unspecified", "unset", "lfs"];

impl Folder {
    /// Of these tracked files, those with a filter that a checkout would not write again as they are.
    pub(crate) fn stripped(&self, paths: &[&str]) -> Result<Vec<String>> {
        if paths.is_empty() || !self.repo.has_lossy_filter()? {
            return Ok(Vec::new());
        }
        let git = self.git("check-attr").args(["-z", "--stdin", "filter"]);
        let mut filtered = Vec::new();
        for answer in git.records(paths).list()?.chunks(3) {
            let [path, _, filter] = answer else {
                return Err(GitError::Unreadable("check-attr").into());
            };
            let is_file = disk::look(&self.path, path).is_some_and(|found| found.is_file());
            if is_file && !LOSSLESS.contains(&filter.as_str()) {
                filtered.push(path.clone());
            }
        }
        if filtered.is_empty() {
            return Ok(filtered);
        }
        let scratch = disk::scratch()?;
        let prefix = to_os(&format!("--prefix={}/", from_os(scratch.path())));
        let git = self.git("checkout-index").arg(prefix).args(["-z", "--stdin"]);
        // A file that git fails to write differs, which is the safe answer.
        let _ = git.records(&filtered).run();
        let digest = |root, path: &str| disk::digest(&path_on_disk(root, path)).ok();
        filtered.retain(|path| digest(&self.path, path) != digest(scratch.path(), path));
        Ok(filtered)
    }

    pub(crate) fn all_stripped(&self) -> Result<Vec<String>> {
        if !self.has_index() || !self.repo.has_lossy_filter()? {
            return Ok(Vec::new());
        }
        let entries = self.entries()?;
        let files = entries.iter().filter(|(mode, ..)| *mode != Mode::Submodule);
        self.stripped(&files.map(|(_, _, path)| path.as_str()).collect::<Vec<_>>())
    }
}

impl crate::Repo {
    fn has_lossy_filter(&self) -> Result<bool> {
        let pattern = r"^filter\..*\.(clean|process)$";
        let git = self.git("config").args(["-z", "--name-only", "--get-regexp", pattern]);
        let keys = crate::git::split_records(&git.output(&[0, 1])?.stdout);
        Ok(keys.iter().any(|key| !key.starts_with("filter.lfs.")))
    }
}
