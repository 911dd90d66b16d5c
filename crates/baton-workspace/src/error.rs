//! The error that every operation returns, gathering those of the modules.

use std::io;
use std::path::{Path, PathBuf};

use crate::{DiscoverError, GitError, PathError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Discover(#[from] DiscoverError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is your own checkout, and baton resets and sweeps only its worktrees", .0.display())]
    InPlace(PathBuf),
    #[error(
        "nothing was changed, since the files to replace keep changing; stop what writes them, and apply again"
    )]
    KeepsChanging,
    #[error("{} is gone; if you moved the repository, `baton resume` goes on in its new place", .0.display())]
    Moved(PathBuf),
    #[error("{} belongs to another user, as a container's files may; remove it, or make it yours", .0.display())]
    ForeignFolder(PathBuf),
    #[error("there is no home folder to keep worktrees in; set BATON_HOME")]
    NoHome,
    #[error("{} was written by another version of baton; upgrade, or set BATON_HOME to a new folder", .0.display())]
    PoolVersion(PathBuf),
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}
