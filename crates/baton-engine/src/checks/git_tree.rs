//! A git tree, as the source inspector reads it.

use std::cell::RefCell;
use std::io;

use baton_workspace::{BlobReader, Oid, Repo};

pub(crate) struct GitTree<'a> {
    repo: &'a Repo,
    tree: Oid,
    reader: RefCell<BlobReader>,
}

impl<'a> GitTree<'a> {
    pub(crate) fn new(repo: &'a Repo, tree: &str) -> GitTree<'a> {
        GitTree { repo, tree: tree.into(), reader: RefCell::new(repo.blob_reader()) }
    }

    /// A file's text, which is empty if the tree has no such file.
    pub(super) fn text(&self, path: &str) -> crate::Result<String> {
        let bytes = self.reader.borrow_mut().read(&self.tree, path)?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }
}

impl baton_inspect::Tree for GitTree<'_> {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.reader.borrow_mut().read(&self.tree, path).map_err(io::Error::other)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let paths = self
            .repo
            .list(&self.tree)
            .map_err(io::Error::other)?
            .into_iter()
            .map(|entry| entry.path);
        Ok(paths.filter(|path| std::path::Path::new(path).starts_with(folder)).collect())
    }

    fn find(&self, folder: &str, words: &[&str]) -> io::Result<Vec<String>> {
        self.repo.files_holding(&self.tree, folder, words).map_err(io::Error::other)
    }
}
