//! Finding a repository, without starting git.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use crate::error::{At, Result};
use crate::folder::own_git;
use crate::git::Git;
use crate::path::{from_os, to_os, to_text};
use crate::{Error, Oid};

#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    #[error("{} is not in a git repository; go to your project, or run `git init` there", .0.display())]
    NotARepository(PathBuf),
    #[error("{} does not lead to a git directory; if the repository was moved, run `git worktree repair` in it", .0.display())]
    BrokenLink(PathBuf),
    #[error("this is a run's folder, and its checkout is no longer at {}; run baton in the checkout, which also repairs this folder after a move", .0.display())]
    CheckoutMoved(PathBuf),
}

/// A checkout of a git repository. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Repo(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    root: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The tree of each commit seen so far. It never changes, and asking git costs a process.
    trees: Mutex<HashMap<Oid, Oid>>,
    pins: Option<PathBuf>,
}

impl Repo {
    /// Finds the checkout that contains `cwd`. From inside a pooled worktree, that is the checkout
    /// which the worktree serves.
    pub fn discover(cwd: impl AsRef<Path>) -> Result<Self> {
        let cwd = cwd.as_ref().canonicalize().at(cwd.as_ref())?;
        let ceilings = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> =
            env::split_paths(&ceilings).filter_map(|dir| dir.canonicalize().ok()).collect();
        let is_reachable = |folder: &&Path| *folder == cwd || !ceilings.iter().any(|c| c == folder);
        for folder in cwd.ancestors().take_while(is_reachable) {
            let Some(repo) = Self::at(folder)? else { continue };
            return Ok(own_git::served_checkout(repo.git_dir())?.unwrap_or(repo));
        }
        Err(DiscoverError::NotARepository(cwd).into())
    }

    /// The repository whose root is exactly `root`.
    pub(crate) fn at(root: &Path) -> Result<Option<Self>> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.is_file() {
            read_link(root, ".git", "gitdir: ")
                .filter(|git_dir| git_dir.join("HEAD").is_file())
                .ok_or(DiscoverError::BrokenLink(dot_git))?
        } else if dot_git.join("HEAD").is_file() {
            dot_git.canonicalize().at(&dot_git)?
        } else {
            return Ok(None);
        };
        if !is_mine(root) || !is_mine(&git_dir) {
            // Naming the git directory skips git's `safe.directory` check, so ask for it here.
            Git::new("rev-parse", root).arg("--git-dir").run()?;
        }
        let common_dir = read_link(&git_dir, "commondir", "").unwrap_or_else(|| git_dir.clone());
        let (root, trees) = (root.to_owned(), Mutex::default());
        Ok(Some(Self(Arc::new(Inner { root, git_dir, common_dir, trees, pins: None }))))
    }

    /// The same checkout, where each new commit is pinned in `folder` against a gc that runs meanwhile.
    pub fn with_pins(&self, folder: PathBuf) -> Self {
        Self(Arc::new(Inner {
            root: self.root().into(),
            git_dir: self.git_dir().into(),
            common_dir: self.common_dir().into(),
            trees: Mutex::new(self.known_trees().clone()),
            pins: Some(folder),
        }))
    }

    pub(crate) fn pins(&self) -> Option<&Path> {
        self.0.pins.as_deref()
    }

    /// The top folder of the checkout.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// This checkout's own git directory, which contains its HEAD and index.
    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    /// The git directory that all linked worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// Tells this checkout from the repository's others, wherever they are moved: git's name for a
    /// linked worktree, and empty for the main one.
    pub fn checkout_id(&self) -> String {
        let name = self.git_dir().file_name().filter(|_| self.git_dir() != self.common_dir());
        name.map(from_os).unwrap_or_default()
    }

    /// Tells the linked worktree with this id from a later one, to which git may give the same name.
    /// The mark is made when this checkout is first asked for its own.
    pub fn checkout_mark(&self, id: &str) -> Option<String> {
        let file = self.common_dir().join("worktrees").join(to_os(id)).join("baton-mark");
        if !id.is_empty() && id == self.checkout_id() && !file.exists() {
            fs::write(&file, format!("{:?}", std::time::SystemTime::now())).ok()?;
        }
        fs::read_to_string(file).ok()
    }

    /// Where the checkout with this id is now, if git knows.
    pub fn find_checkout(&self, id: &str) -> Option<PathBuf> {
        if id == self.checkout_id() {
            // A copy of a linked worktree shares its git directory, which names the original.
            let original = root_of(self.git_dir())
                .filter(|_| !id.is_empty())
                .and_then(|root| root.canonicalize().ok());
            let is_same = |root: &PathBuf| {
                Self::at(root).is_ok_and(|at| at.is_some_and(|at| at.git_dir() == self.git_dir()))
            };
            return original.filter(is_same).or_else(|| Some(self.root().to_owned()));
        }
        match id {
            "" => root_of(self.common_dir()),
            id => root_of(&self.common_dir().join("worktrees").join(to_os(id))),
        }
    }

    /// The id of the checkout that was at `path`, as far as can be told without its record.
    pub fn checkout_id_at(&self, path: &Path) -> String {
        let Ok(Some(there)) = Self::at(path) else {
            // git names a linked worktree after its first folder.
            let is_linked = |name: &&OsStr| self.common_dir().join("worktrees").join(name).exists();
            return path.file_name().filter(is_linked).map(from_os).unwrap_or_default();
        };
        there.checkout_id()
    }

    /// A call that works on objects and refs. It gets no index, so it neither pays for reading
    /// the user's nor can write to it.
    pub(crate) fn git(&self, name: &'static str) -> Git {
        self.git_in(name, self.root(), &self.git_dir().join("baton-no-index"))
    }

    /// A call that works on the files in `folder`, as listed in `index`.
    pub(crate) fn git_in(&self, name: &'static str, folder: &Path, index: &Path) -> Git {
        Git::new(name, folder)
            .env("GIT_DIR", self.git_dir())
            .env("GIT_WORK_TREE", folder)
            .env("GIT_INDEX_FILE", index)
    }

    pub(crate) fn known_trees(&self) -> MutexGuard<'_, HashMap<Oid, Oid>> {
        self.0.trees.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The top folder of the checkout that has this git directory.
pub(crate) fn root_of(git_dir: &Path) -> Option<PathBuf> {
    let dot_git = match git_dir.ends_with(".git") {
        true => git_dir.to_owned(),
        false => read_link(git_dir, "gitdir", "")?,
    };
    dot_git.parent().map(Path::to_owned)
}

/// Follows a file that contains a path, relative to its own folder or absolute.
fn read_link(folder: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let text = to_text(&fs::read(folder.join(name)).ok()?);
    let target = text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']);
    folder.join(to_os(target)).canonicalize().ok()
}

#[cfg(unix)]
fn is_mine(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|found| found.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn is_mine(_: &Path) -> bool {
    false
}

impl Error {
    /// Whether this says that there is no repository here at all.
    pub fn is_not_a_repository(&self) -> bool {
        matches!(self, Self::Discover(DiscoverError::NotARepository(_)))
    }
}
