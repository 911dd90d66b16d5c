//! The view of a repository that the caller provides.

use std::collections::BTreeMap;
use std::io;

/// The files of a repository at one moment.
///
/// Paths are relative to the root and use `/`. The root folder is `""`.
pub trait Tree {
    /// The bytes of a file, or `None` if `path` is absent or no regular file.
    ///
    /// Resolving an import tries several paths, so a miss should be cheap.
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>>;

    /// Every file below `folder`, at any depth. Needed only for a glob in `contract.api`.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;

    /// The text files below `folder` that contain any of `words`, as `git grep -lIF` finds them.
    ///
    /// `words` is never empty. Needed for the uses of a name, and when a private Python module
    /// changes a signature.
    fn find(&self, folder: &str, words: &[&str]) -> io::Result<Vec<String>>;
}

/// A [`Tree`] failed, so no answer can be given.
#[derive(Debug, thiserror::Error)]
#[error("cannot read `{path}` from the repository: {source}")]
pub struct ReadError {
    pub path: String,
    pub source: io::Error,
}

/// A tree in memory, from path to content.
impl Tree for BTreeMap<String, Vec<u8>> {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.get(path).cloned())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let below = |path: &&String| crate::paths::below(path, folder).is_some();
        Ok(self.keys().filter(below).cloned().collect())
    }

    fn find(&self, folder: &str, words: &[&str]) -> io::Result<Vec<String>> {
        let mut paths = self.list(folder)?;
        paths.retain(|path| {
            let text = String::from_utf8_lossy(&self[path]);
            words.iter().any(|word| text.contains(word))
        });
        Ok(paths)
    }
}
