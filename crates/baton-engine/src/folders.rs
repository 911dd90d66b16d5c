//! A project's files as the hand-off reader sees them, on disk or in a git tree.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_documents::Folder;
use baton_project::{FileError, limits, text};
use baton_workspace::{BlobReader, Oid, Repo, check_path};

use crate::Result;

pub(crate) struct OnDisk {
    root: PathBuf,
    /// Files that are there and could not be read. They must not pass for missing ones.
    pub(crate) unreadable: RefCell<Vec<FileError>>,
}

impl OnDisk {
    pub(crate) fn new(root: &Path) -> OnDisk {
        OnDisk { root: root.canonicalize().unwrap_or(root.into()), unreadable: RefCell::default() }
    }

    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let real = self.root.join(check_path(path).ok()?).canonicalize().ok()?;
        real.starts_with(&self.root).then_some(real)
    }
}

impl Folder for OnDisk {
    fn read(&self, path: &str) -> Option<String> {
        let file = self.resolve(path).filter(|file| file.is_file())?;
        let read = text::read(&file, limits::DOCUMENT_BYTES);
        Some(read.map_err(|error| self.unreadable.borrow_mut().push(error)).unwrap_or_default())
    }

    fn exists(&self, path: &str) -> bool {
        self.resolve(path).is_some()
    }
}

pub(crate) struct InTree {
    tree: Oid,
    paths: BTreeSet<String>,
    reader: RefCell<BlobReader>,
    /// The first git failure, which [`Folder::read`] has no way to return.
    failure: RefCell<Option<baton_workspace::Error>>,
}

impl InTree {
    pub(crate) fn new(repo: &Repo, tree: &str) -> Result<InTree> {
        let tree = Oid::from(tree);
        let paths = repo.list(&tree)?.into_iter().map(|entry| entry.path).collect();
        Ok(InTree {
            tree,
            paths,
            reader: RefCell::new(repo.blob_reader()),
            failure: RefCell::default(),
        })
    }

    /// Fails if any read did, so that an unreadable file is not reported as a missing one.
    pub(crate) fn finish(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }

    pub(crate) fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.paths.range(prefix.clone()..).take_while(move |path| path.starts_with(&prefix))
    }
}

impl Folder for InTree {
    fn read(&self, path: &str) -> Option<String> {
        let bytes = self.reader.borrow_mut().read(&self.tree, path).unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            None
        })?;
        text::read_from(path.as_ref(), &*bytes, limits::DOCUMENT_BYTES).ok()
    }

    fn exists(&self, path: &str) -> bool {
        check_path(path)
            .is_ok_and(|path| self.paths.contains(&path) || self.below(&path).next().is_some())
    }
}
