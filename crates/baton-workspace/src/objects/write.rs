//! Making trees and commits.

use std::collections::HashSet;
use std::fs;

use crate::error::{At, Result};
use crate::git::{Git, both};
use crate::path::{PathSet, to_text};
use crate::{Change, ChangeKind, Mode, Oid, Repo, check_path, disk};

impl Repo {
    /// A commit in baton's own name, with no hook and no signature.
    pub fn commit_tree(&self, tree: &Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let mut git = self.git("commit-tree");
        for role in ["AUTHOR", "COMMITTER"] {
            git = git.env(&format!("GIT_{role}_NAME"), "baton");
            git = git.env(&format!("GIT_{role}_EMAIL"), "baton@localhost");
        }
        self.commit_with(git, tree, parents, message)
    }

    /// A commit in the user's name, or in baton's if they have set none.
    pub(crate) fn commit_as_user(&self, tree: &Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let git = self.git("commit-tree").config("user.useConfigOnly=true");
        self.commit_with(git, tree, parents, message)
            .or_else(|_| self.commit_tree(tree, parents, message))
    }

    fn commit_with(&self, git: Git, tree: &Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let tree = self.tree_of(tree)?;
        let mut git =
            git.config("i18n.commitEncoding=UTF-8").args(["--no-gpg-sign", tree.as_str()]);
        for parent in parents {
            git = git.args(["-p", parent.checked()?]);
        }
        let git = git.input(message.trim_end().replace('\0', "") + "\n");
        let (commit, pinned) = both(|| git.oid(), || self.pin_tree(&tree, parents));
        let commit = pinned.and(commit.map_err(Into::into))?;
        self.pin([commit.clone()].into())?;
        self.learn_tree(&commit, &tree);
        Ok(commit)
    }

    pub fn empty_tree(&self) -> Result<Oid> {
        self.new_tree(self.git("mktree"))
    }

    /// `tree`, with the given files and folders as they are in `source`: absent there, deleted here.
    pub fn take_paths(&self, tree: &Oid, source: &Oid, paths: &[impl AsRef<str>]) -> Result<Oid> {
        let wanted = PathSet::new(paths)?;
        let mut changes = self.changes(tree, source)?;
        let all = changes.len();
        changes.retain(|change| wanted.covers(&change.path));
        if changes.len() == all { self.tree_of(source) } else { self.edit_tree(tree, &changes) }
    }

    /// `tree`, with these files stored byte for byte. An executable file stays executable.
    pub fn overlay(
        &self,
        tree: &Oid,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    ) -> Result<Oid> {
        if files.is_empty() {
            return self.tree_of(tree);
        }
        let scratch = disk::scratch()?;
        let mut names = String::new();
        for (number, (_, contents)) in files.iter().enumerate() {
            let file = scratch.path().join(number.to_string());
            fs::write(&file, contents).at(&file)?;
            names += &format!("{number}\n");
        }
        let store = self.git_in("hash-object", scratch.path(), &scratch.path().join("index"));
        let store = store.args(["-w", "--no-filters", "--stdin-paths"]).input(names);
        let (blobs, entries) = both(|| store.run(), || self.list(tree));
        let executables = entries?.into_iter().filter(|entry| entry.mode == Mode::Executable);
        let executables: HashSet<_> = executables.map(|entry| entry.path).collect();

        let mut changes = Vec::new();
        for ((path, _), blob) in files.iter().zip(to_text(&blobs?).lines()) {
            let path = check_path(path.as_ref())?;
            let mode = if executables.contains(&path) { Mode::Executable } else { Mode::File };
            changes.push(Change {
                path,
                kind: ChangeKind::Modified,
                blob: Some(blob.into()),
                mode,
            });
        }
        self.edit_tree(tree, &changes)
    }

    fn edit_tree(&self, tree: &Oid, changes: &[Change]) -> Result<Oid> {
        if changes.is_empty() {
            return self.tree_of(tree);
        }
        let scratch = disk::scratch()?;
        // An empty working folder, so that nothing of the checkout is looked at.
        let git = |name| self.git_in(name, scratch.path(), &scratch.path().join("index"));
        git("read-tree").arg(tree.checked()?).run()?;
        let no_object = "0".repeat(tree.as_str().len());
        let records = changes.iter().map(|Change { path, blob, mode, .. }| match blob {
            Some(blob) => format!("{} {blob}\t{path}", mode.octal()),
            None => format!("0 {no_object}\t{path}"),
        });
        git("update-index").args(["-z", "--index-info"]).records(records).run()?;
        // A partial clone lacks some of the blobs that `tree` names.
        self.new_tree(git("write-tree").arg("--missing-ok"))
    }

    /// Runs a command that prints a tree, and remembers that it is one.
    pub(crate) fn new_tree(&self, git: Git) -> Result<Oid> {
        let tree = git.oid()?;
        self.learn_tree(&tree, &tree);
        Ok(tree)
    }
}
