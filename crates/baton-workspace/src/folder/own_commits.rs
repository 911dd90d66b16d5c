//! Saving the commits, stashes and staged files that somebody made with git inside a worktree.

use super::Folder;
use crate::git::Git;
use crate::path::to_text;
use crate::{Oid, Result, disk};

impl Folder {
    /// Removes the worktree's own repository. If anybody has stored something in it, it is backed
    /// up, and its commits and stashes get refs in the user's repository.
    pub(crate) fn discard_own_git(&self) -> Result<()> {
        let dir = self.own_git();
        let objects = disk::files_under(&dir, "objects", &|path| path == "objects/info")?;
        if objects.is_empty() && !dir.join("modules").exists() {
            return disk::remove(&dir);
        }
        // The backup has everything. Refs are a convenience, which a commit whose history is gone cannot get.
        let stashes = self.logged(&["--walk-reflogs", "refs/stash"]);
        // Latest first, so that a commit's ref also holds those before it.
        for commit in self.logged(&["--no-walk=unsorted", "--reverse", "--reflog", "HEAD"]) {
            if self.import(&commit).unwrap_or(false) {
                // Named apart from saved edits, which go back into the run's folder.
                let kind = if stashes.contains(&commit) { "stash" } else { "commit" };
                self.backups.keep_commit(&commit, &format!("{}-{kind}", commit.short()))?;
            }
        }
        self.backups.keep(vec![("worktree.git", dir)]).map(drop)
    }

    /// The commits in these reflogs.
    fn logged(&self, logs: &[&str]) -> Vec<Oid> {
        let listing = self.in_own_git("rev-list").arg("--ignore-missing").args(logs).run();
        to_text(&listing.unwrap_or_default()).lines().map(Oid::from).collect()
    }

    /// Copies a commit into the user's repository, and says whether it needs a ref there.
    fn import(&self, commit: &Oid) -> Result<bool> {
        let pack =
            self.in_own_git("pack-objects").args(["--revs", "--local", "--stdout", "--quiet"]);
        let pack = pack.input(format!("{}\n", commit.checked()?)).run()?;
        self.repo.git("unpack-objects").arg("-q").input(pack).run()?;
        // This also fails unless every object that it needs is there.
        let git = self.repo.git("rev-list").args(["--objects", commit.as_str(), "--not", "--all"]);
        Ok(!git.run()?.is_empty())
    }

    /// Only for commands that read objects, and run nothing that the repository's settings name.
    fn in_own_git(&self, name: &'static str) -> Git {
        Git::new(name, &self.state).env("GIT_DIR", self.own_git())
    }
}
