//! Saving the commits, stashes and staged files that somebody made with git inside a worktree.

use std::collections::HashSet;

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
        // The backup has everything. Refs are a convenience, which a damaged repository cannot get.
        for commit in self.import_own_commits().unwrap_or_default() {
            // Named apart from saved edits, which go back into the run's folder.
            self.backups.keep_commit(&commit, &format!("{}-yours", commit.short()))?;
        }
        self.backups.keep(vec![("worktree.git", dir)])
    }

    /// Copies into the user's repository what the reflogs lead to, and gives the commits that need a ref.
    fn import_own_commits(&self) -> Result<Vec<Oid>> {
        // Both commands only read objects, and run nothing that the repository's settings name.
        let own = |name| Git::new(name, &self.state).env("GIT_DIR", self.own_git());
        let logged = own("rev-list").args(["--no-walk", "--ignore-missing", "--reflog", "HEAD"]);
        let logged = logged.run()?;
        let pack = self.repo.common_dir().join("objects/pack/pack");
        let options = ["--revs", "--local", "--non-empty", "--quiet"];
        own("pack-objects").args(options).arg(pack).input(logged.clone()).run()?;

        let git = self.repo.git("rev-list").args(["--parents", "--stdin", "--not", "--all"]);
        let unreferenced = to_text(&git.input(logged).run()?);
        let parents: HashSet<_> = unreferenced.lines().flat_map(|l| l.split(' ').skip(1)).collect();
        let commits = unreferenced.lines().filter_map(|line| line.split(' ').next());
        Ok(commits.filter(|commit| !parents.contains(commit)).map(Oid::from).collect())
    }
}
