//! Three-way merges of trees, in the object store alone.

use crate::git::{Git, both, split_records};
use crate::path::to_os;
use crate::{GitError, Oid, Repo, Result};

/// Replaces each merge driver that the configuration names.
const TEXT_MERGE: &str = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The merged tree, with conflict markers in the files that have conflicts.
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

impl Repo {
    /// Brings into `ours` what `theirs` changed since `base`.
    pub fn merge(&self, base: &Oid, ours: &Oid, theirs: &Oid) -> Result<Merge> {
        let (base, ours, theirs) =
            (self.tree_of(base)?, self.tree_of(ours)?, self.tree_of(theirs)?);
        if ours == base || ours == theirs {
            return Ok(Merge { tree: theirs, conflicts: Vec::new() });
        }
        if theirs == base {
            return Ok(Merge { tree: ours, conflicts: Vec::new() });
        }
        // Before 2.45 git merges only commits, so give the three trees a history of their own.
        let (root, git) = both(|| self.commit_tree(&base, &[], "base"), || self.merge_tree());
        let root = [root?];
        let side = |tree, name| self.commit_tree(tree, &root, name);
        let (ours, theirs) = both(|| side(&ours, "ours"), || side(&theirs, "theirs"));
        self.run_merge(git?, &ours?, &theirs?)
    }

    /// Merges two commits from their common ancestor, which takes half the git calls.
    pub fn merge_commits(&self, ours: &Oid, theirs: &Oid) -> Result<Merge> {
        self.run_merge(self.merge_tree()?, ours, theirs)
    }

    fn run_merge(&self, merge_tree: Git, ours: &Oid, theirs: &Oid) -> Result<Merge> {
        let output = merge_tree.args([ours.checked()?, theirs.checked()?]).output(&[0, 1])?;
        let mut records = split_records(&output.stdout).into_iter();
        let tree = Oid::from(records.next().ok_or(GitError::Unreadable("merge-tree"))?);
        let conflicts: Vec<_> = records.collect();
        if output.status.success() != conflicts.is_empty() {
            return Err(GitError::Unreadable("merge-tree").into());
        }
        self.learn_tree(&tree, &tree);
        Ok(Merge { tree, conflicts })
    }

    fn merge_tree(&self) -> Result<Git> {
        let drivers = self
            .git("config")
            .args(["-z", "--name-only", "--get-regexp", r"^merge\..*\.driver$"])
            .output(&[0, 1])?;
        let overrides = split_records(&drivers.stdout)
            .into_iter()
            .map(|key| to_os(&format!("--config-env={key}=BATON_TEXT_MERGE")));
        Ok(self
            .git("merge-tree")
            .global(overrides)
            .env("BATON_TEXT_MERGE", TEXT_MERGE)
            .config("merge.renormalize=false")
            .config("merge.renames=true")
            .config("merge.directoryRenames=false")
            .args(["--write-tree", "-z", "--name-only", "--no-messages"]))
    }
}
