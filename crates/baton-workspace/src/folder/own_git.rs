//! The repository that an agent finds in a worktree.
//!
//! It is a repository of its own that borrows the user's objects, not a linked worktree. So an
//! agent's `git stash`, `git commit` or `git checkout -b` never reaches the user's refs, and the
//! user's `git worktree prune` has nothing to prune. baton reads it only to save its commits.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Folder, Kind};
use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::{from_os, to_bytes, to_os, to_text};
use crate::repo::root_of;
use crate::snapshot::copy_with_time;
use crate::{DiscoverError, Oid, Pool, Repo};

const ALTERNATES: &str = "objects/info/alternates";
/// Names the checkout that the worktree serves, by its top folder or its git directory.
const CHECKOUT_LINK: &str = "baton-checkout";

/// The commit that a worktree was last reset or pointed to.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) commit: Oid,
    pub(crate) tree: Oid,
}

impl Repo {
    /// The branches and tags as a `packed-refs` file, for `git log main` and `git describe`.
    pub(crate) fn public_refs(&self) -> Result<Vec<u8>> {
        let git = self.git("for-each-ref").arg("--format=%(objectname) %(refname)");
        Ok(git.args(["refs/heads", "refs/remotes", "refs/tags"]).run()?)
    }
}

impl Folder {
    /// Tells a worktree that its last capture is now `commit`, so that `git diff` in it shows only
    /// later work. Starts no process for a commit made through this [`Repo`]. In place it does nothing.
    pub fn set_head(&self, commit: &Oid) -> Result<()> {
        if self.is_in_place() {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.point_at(commit)
    }

    /// The tree of the commit that a worktree was last reset or pointed to.
    pub fn head_tree(&self) -> Option<Oid> {
        self.head().map(|head| head.tree)
    }

    pub(crate) fn head(&self) -> Option<Head> {
        disk::read_json(&self.state.join("head.json"))
    }

    pub(crate) fn forget_head(&self) -> Result<()> {
        disk::remove(&self.state.join("head.json"))
    }

    pub(crate) fn point_at(&self, commit: &Oid) -> Result<()> {
        let head = Head { commit: commit.clone(), tree: self.repo.tree_of(commit)? };
        if self.head().as_ref() != Some(&head) {
            disk::write_json(&self.state.join("head.json"), &head)?;
        }
        if self.kind != Kind::Worktree {
            return Ok(());
        }
        self.link_own_git()?;
        disk::ensure(&self.own_git().join("HEAD"), format!("{commit}\n").as_bytes())?;
        // git replaces an index and never edits one, so the two can share a file.
        let (ours, theirs) = (self.index(), self.own_git().join("index"));
        disk::remove(&theirs)?;
        let shared = fs::hard_link(&ours, &theirs).or_else(|_| copy_with_time(&ours, &theirs));
        if_present(shared).map(drop).at(&theirs)
    }

    pub(super) fn own_git(&self) -> PathBuf {
        dir_in(&self.state)
    }

    pub(crate) fn has_own_git(&self) -> bool {
        ["HEAD", "config", "refs", "objects"].iter().all(|name| self.own_git().join(name).exists())
    }

    pub(crate) fn link_own_git(&self) -> Result<()> {
        self.discard_repository()?;
        disk::ensure(&self.path.join(".git"), &line("gitdir: ", &self.own_git()))
    }

    /// Starts the repository afresh. [`Folder::point_at`] completes it.
    pub(crate) fn make_own_git(&self, commit: &Oid, refs: &[u8]) -> Result<()> {
        let (dir, repo) = (self.own_git(), &self.repo);
        self.discard_own_git()?;
        for folder in ["objects/info", "refs", "info"].map(|name| dir.join(name)) {
            fs::create_dir_all(&folder).at(&folder)?;
        }
        let write = |name: &str, contents: &[u8]| fs::write(dir.join(name), contents).at(&dir);
        write(ALTERNATES, &line("", &repo.common_dir().join("objects")))?;
        // git keeps track of where a linked worktree is, in that worktree's git directory.
        let is_linked = repo.git_dir() != repo.common_dir();
        write(CHECKOUT_LINK, &line("", if is_linked { repo.git_dir() } else { repo.root() }))?;
        write("config", &to_bytes(&config(repo, commit)))?;
        write("packed-refs", refs)?;
        write("info/exclude", &self.ignore.to_file())?;
        let copies_of_uncommitted = [
            (repo.common_dir(), "shallow"),
            (repo.common_dir(), "info/attributes"),
            (repo.git_dir(), "info/sparse-checkout"),
        ];
        for (source, name) in copies_of_uncommitted {
            if_present(fs::copy(source.join(name), dir.join(name))).at(source)?;
        }
        Ok(())
    }
}

pub(crate) fn dir_in(state: &Path) -> PathBuf {
    state.join("git")
}

/// The common git directory whose objects this repository borrows.
pub(crate) fn borrows_from(git_dir: &Path) -> Option<PathBuf> {
    read_path(&git_dir.join(ALTERNATES))?.parent().map(Path::to_owned)
}

/// The checkout that a worktree serves, or `None` if `git_dir` is not a pooled worktree's.
pub(crate) fn served_checkout(git_dir: &Path) -> Result<Option<Repo>> {
    let Some(link) = read_path(&git_dir.join(CHECKOUT_LINK)) else { return Ok(None) };
    let root = if link.join("commondir").is_file() { root_of(&link) } else { Some(link.clone()) };
    let root = root.and_then(|root| root.canonicalize().ok());
    let found = root.map(|root| Repo::at(&root)).transpose()?.flatten();
    // Another repository may have taken the checkout's place.
    match (found, git_dir.ancestors().nth(2)) {
        (Some(repo), Some(pool)) if Pool::belongs_to(pool, &repo)? => Ok(Some(repo)),
        _ => Err(DiscoverError::CheckoutMoved(link).into()),
    }
}

/// Points a worktree's repository at the user's, after that was moved. All else in it stays, since
/// it may hold a stash or commits.
pub(crate) fn relink(git_dir: &Path, repo: &Repo) -> Result<()> {
    let new = repo.common_dir();
    let Some(old) = borrows_from(git_dir).filter(|old| old != new) else { return Ok(()) };
    let config = git_dir.join("config");
    if let Some(settings) = if_present(fs::read(&config)).at(&config)? {
        let [old, new] = [&*old, new].map(|folder| format!("= \"{}/", escaped(folder)));
        disk::ensure(&config, &to_bytes(&to_text(&settings).replace(&old, &new)))?;
    }
    let link = read_path(&git_dir.join(CHECKOUT_LINK)).unwrap_or_default();
    let checkout = match link.strip_prefix(&old) {
        Ok(linked) => new.join(linked),
        // An earlier attempt was cut short here.
        Err(_) if link.starts_with(new) => link,
        Err(_) => repo.find_checkout(&repo.checkout_id_at(&link)).unwrap_or(repo.root().into()),
    };
    disk::ensure(&git_dir.join(CHECKOUT_LINK), &line("", &checkout))?;
    // Last, since it is what says that the rest is done.
    disk::ensure(&git_dir.join(ALTERNATES), &line("", &new.join("objects")))
}

fn read_path(file: &Path) -> Option<PathBuf> {
    let text = to_text(&fs::read(file).ok()?);
    Some(to_os(text.strip_suffix('\n').unwrap_or(&text)).into())
}

/// As a path is written between quotes in git's configuration.
fn escaped(path: &Path) -> String {
    from_os(path).replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}

fn line(prefix: &str, path: &Path) -> Vec<u8> {
    to_bytes(&format!("{prefix}{}\n", from_os(path)))
}

/// The user's settings, less those that would reach back into their repository.
fn config(repo: &Repo, commit: &Oid) -> String {
    let quoted = |path: PathBuf| format!("\"{}\"", escaped(&path));
    let shared = quoted(repo.common_dir().join("config"));
    let own = quoted(repo.git_dir().join("config.worktree"));
    let lfs = quoted(repo.common_dir().join("lfs"));
    let format = if commit.as_str().len() == 64 { "sha256" } else { "sha1" };
    format!(
        "[lfs]\nstorage = {lfs}\n\
         [include]\npath = {shared}\npath = {own}\n\
         [core]\nrepositoryFormatVersion = 1\nbare = false\nfsmonitor = false\nsplitIndex = false\n\
         [extensions]\nobjectFormat = {format}\n\
         [gc]\nauto = 0\n\
         [maintenance]\nauto = false\n"
    )
}
