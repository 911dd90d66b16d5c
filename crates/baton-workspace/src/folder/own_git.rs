//! The repository that an agent finds in a worktree.
//!
//! It is a repository of its own that borrows the user's objects, not a linked worktree. So an
//! agent's `git stash`, `git commit` or `git checkout -b` never reaches the user's refs, and the
//! user's `git worktree prune` has nothing to prune. baton writes it and never reads it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Folder, Kind};
use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::path::{from_os, to_bytes};
use crate::repo::CHECKOUT_LINK;
use crate::snapshot::copy_with_time;
use crate::{Oid, Repo};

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

    fn own_git(&self) -> PathBuf {
        self.state.join("git")
    }

    pub(crate) fn has_own_git(&self) -> bool {
        ["HEAD", "config", "refs", "objects"].iter().all(|name| self.own_git().join(name).exists())
    }

    pub(crate) fn link_own_git(&self) -> Result<()> {
        disk::ensure(&self.path.join(".git"), &line("gitdir: ", &self.own_git()))
    }

    /// Starts the repository afresh. [`Folder::point_at`] completes it.
    pub(crate) fn make_own_git(&self, commit: &Oid, refs: &[u8]) -> Result<()> {
        let (dir, repo) = (self.own_git(), &self.repo);
        disk::remove(&dir)?;
        for folder in ["objects/info", "refs", "info"].map(|name| dir.join(name)) {
            fs::create_dir_all(&folder).at(&folder)?;
        }
        let write = |name: &str, contents: &[u8]| fs::write(dir.join(name), contents).at(&dir);
        write("objects/info/alternates", &line("", &repo.common_dir().join("objects")))?;
        write(CHECKOUT_LINK, &line("", repo.root()))?;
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

fn line(prefix: &str, path: &Path) -> Vec<u8> {
    to_bytes(&format!("{prefix}{}\n", from_os(path)))
}

/// The user's settings, less those that would reach back into their repository.
fn config(repo: &Repo, commit: &Oid) -> String {
    let quoted = |path: PathBuf| {
        let escaped = from_os(path).replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        format!("\"{escaped}\"")
    };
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
