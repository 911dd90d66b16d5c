//! A folder whose tree baton watches: the user's checkout, or a pooled worktree.
//!
//! Every call names the repository's git directory and an index of baton's own, so nothing that
//! anybody does with git inside the folder changes what baton sees there.

mod capture;
mod discard;
mod files;
mod filters;
mod index;
mod own_commits;
pub(crate) mod own_git;
mod reset;
mod submodules;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

pub use capture::CaptureOptions;
pub(crate) use discard::innermost;
pub(crate) use index::{is_large, touched_files};

use crate::backup::UNKNOWN_OWNER;
use crate::error::{At, Result};
use crate::git::Git;
use crate::{Backups, Error, IgnoreRules, Repo, disk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Checkout,
    Worktree,
    /// A submodule's files, inside a worktree.
    Submodule,
}

#[derive(Clone, Debug)]
pub struct Folder {
    repo: Repo,
    path: PathBuf,
    /// The folder for the index, the ignore rules and baton's caches, out of an agent's reach.
    state: PathBuf,
    ignore: IgnoreRules,
    kind: Kind,
    backups: Backups,
    /// The folder's lock, while it is held.
    current_lock: Arc<Mutex<Weak<fs::File>>>,
}

impl Folder {
    pub(crate) fn new(
        kind: Kind,
        repo: &Repo,
        path: &Path,
        state: &Path,
        ignore: &IgnoreRules,
    ) -> Result<Self> {
        let state = std::path::absolute(state).at(state)?;
        disk::ensure(&exclude_file(&state), &ignore.to_file())?;
        Ok(Self {
            repo: repo.clone(),
            path: path.to_owned(),
            state,
            ignore: ignore.clone(),
            kind,
            backups: Backups::new(repo, UNKNOWN_OWNER),
            current_lock: Arc::default(),
        })
    }

    pub(crate) fn in_place(repo: &Repo, state: &Path, ignore: &IgnoreRules) -> Result<Self> {
        Self::new(Kind::Checkout, repo, repo.root(), state, ignore)
    }

    /// Opens a folder under the ignore rules that it was last given, or else the checkout's.
    pub(crate) fn reopen(kind: Kind, repo: &Repo, path: &Path, state: &Path) -> Result<Self> {
        let file = exclude_file(state);
        let rules = match disk::if_present(fs::read(&file)).at(&file)? {
            Some(contents) => IgnoreRules::from_file(&contents),
            None => repo.snapshot()?.ignore,
        };
        Self::new(kind, repo, path, state, &rules)
    }

    /// Says whose backups are made here, and who hears of them.
    pub fn with_backups(self, backups: Backups) -> Self {
        Self { backups, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn state(&self) -> &Path {
        &self.state
    }

    pub(crate) fn backups(&self) -> &Backups {
        &self.backups
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn ignore(&self) -> &IgnoreRules {
        &self.ignore
    }

    /// Whether this is the user's own checkout.
    pub fn is_in_place(&self) -> bool {
        self.kind == Kind::Checkout
    }

    pub(crate) fn git(&self, name: &'static str) -> Git {
        let git = self.repo.git_in(name, &self.path, &self.index());
        // git keeps running when baton is killed. So commands that write here share the lock, and a
        // resumed run waits until they have ended.
        let writes = ["read-tree", "update-index", "checkout-index"].contains(&name);
        let lock = self
            .current_lock
            .lock()
            .ok()
            .and_then(|current_lock| current_lock.upgrade())
            .filter(|_| writes);
        git.sharing_lock(lock)
    }

    /// `ls-files` under the frozen ignore rules.
    fn ls_files(&self) -> Git {
        self.git("ls-files").args(["-z", "--exclude-from"]).arg(self.exclude_file())
    }

    pub(crate) fn exclude_file(&self) -> PathBuf {
        exclude_file(&self.state)
    }

    fn refuse_in_place(&self) -> Result<()> {
        if self.is_in_place() { Err(Error::InPlace(self.path.clone())) } else { Ok(()) }
    }
}

fn exclude_file(state: &Path) -> PathBuf {
    state.join("exclude")
}
