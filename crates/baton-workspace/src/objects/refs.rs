//! Reading refs, and moving baton's own.

use std::fs;

use crate::path::to_text;
use crate::{GitError, Oid, Repo, Result, check_path, disk};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RefUpdate {
    Set(String, Oid),
    Delete(String),
}

impl RefUpdate {
    fn name(&self) -> &str {
        match self {
            Self::Set(name, _) | Self::Delete(name) => name,
        }
    }
}

impl Repo {
    /// The checkout's HEAD; `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        let git = self.git("cat-file").arg("--batch-check=%(objectname)");
        let output = to_text(&git.input("HEAD\nHEAD^{tree}\n").run()?);
        let [head, tree] = output.lines().collect::<Vec<_>>()[..] else {
            return Err(GitError::Unreadable("cat-file").into());
        };
        if head.ends_with(" missing") {
            return Ok(None);
        }
        self.learn_tree(&head.into(), &tree.into());
        Ok(Some(head.into()))
    }

    /// The branch that the checkout is on; `None` when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        // The file saves a process. In a reftable repository it holds only a placeholder.
        let file = to_text(&fs::read(self.git_dir().join("HEAD")).unwrap_or_default());
        let named = file.trim_ascii_end().strip_prefix("ref: refs/heads/");
        if let Some(branch) = named.filter(|branch| *branch != ".invalid") {
            return Ok(Some(branch.to_owned()));
        }
        let output = self.git("symbolic-ref").args(["--quiet", "HEAD"]).output(&[0, 1])?;
        Ok(to_text(output.stdout.trim_ascii()).strip_prefix("refs/heads/").map(str::to_owned))
    }

    /// The full names of the local and remote-tracking branches that contain a commit.
    pub fn branches_containing(&self, commit: &Oid) -> Result<Vec<String>> {
        let git = self.git("for-each-ref").args(["--format=%(refname)", "--contains"]);
        let listing = git.args([commit.checked()?, "refs/heads", "refs/remotes"]).run()?;
        Ok(to_text(&listing).lines().map(str::to_owned).collect())
    }

    /// Whether `commit` is `descendant`, or in its history.
    pub fn is_ancestor(&self, commit: &Oid, descendant: &Oid) -> Result<bool> {
        let git = self.git("merge-base").arg("--is-ancestor");
        Ok(git.args([commit.checked()?, descendant.checked()?]).output(&[0, 1])?.status.success())
    }

    /// The latest commit that both descend from.
    pub fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        let output =
            self.git("merge-base").args([one.checked()?, other.checked()?]).output(&[0, 1])?;
        Ok(output.status.success().then(|| to_text(output.stdout.trim_ascii()).into()))
    }

    /// What a branch is called now, following renames. `None` if it was deleted.
    pub fn follow_branch(&self, name: &str) -> Result<Option<String>> {
        if self.find_ref(&format!("refs/heads/{name}"))?.is_some() {
            return Ok(Some(name.to_owned()));
        }
        // A branch keeps its reflog under its new name. A copy's entry says "copied".
        let renamed = format!("--grep-reflog=: renamed refs/heads/{name} to ");
        let git = self.git("log").args(["--walk-reflogs", "--no-show-signature", "--format=%gD"]);
        let git = git.args(["--fixed-strings", &renamed, "--branches", "--"]);
        // It fails where there is no branch at all.
        let listing = to_text(&git.output(&[0, 128])?.stdout);
        let newest = listing.lines().next().and_then(|entry| entry.rsplit_once("@{"));
        Ok(newest.map(|(name, _)| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()))
    }

    /// What a ref points at, by its full name.
    pub fn find_ref(&self, name: &str) -> Result<Option<Oid>> {
        Ok(self.refs_under(name)?.into_iter().find(|(found, _)| found == name).map(|(_, id)| id))
    }

    /// The first line of the message of the commit that a ref points at.
    pub fn subject_of(&self, name: &str) -> Result<Option<String>> {
        let output = self.git("for-each-ref").args(["--format=%(subject)", "--", name]).run()?;
        Ok(String::from_utf8_lossy(&output).lines().next().map(String::from))
    }

    /// The refs at or under a prefix such as `refs/baton/runs`, by name.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        let git =
            self.git("for-each-ref").args(["--format=%(refname) %(objectname)", "--", prefix]);
        let listing = to_text(&git.run()?);
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(refs.map(|(name, id)| (name.to_owned(), id.into())).collect())
    }

    /// Moves and deletes refs under `refs/baton/`, all or none.
    pub fn update_refs(&self, updates: &[RefUpdate]) -> Result<()> {
        let mut records = Vec::new();
        for update in updates {
            let name = update.name();
            if !name.starts_with("refs/baton/") || check_path(name).is_err() {
                return Err(GitError::ForeignRef(name.to_owned()).into());
            }
            records.extend(match update {
                RefUpdate::Set(_, id) => vec![format!("update {name}"), id.checked()?.to_owned()],
                RefUpdate::Delete(_) => vec![format!("delete {name}")],
            });
            records.push(String::new());
        }
        self.transact(&records, updates.iter().map(RefUpdate::name))
    }

    /// Runs an `update-ref` transaction on the refs in `names`.
    pub(crate) fn transact<'a>(
        &self,
        records: &[String],
        names: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let attempt = || {
            let git = self.git("update-ref").config("core.fsync=reference");
            let git =
                git.config("core.filesRefLockTimeout=1000").config("core.packedRefsTimeout=5000");
            git.args(["--no-deref", "-m", "baton", "-z", "--stdin"]).records(records).run()
        };
        if records.is_empty() {
            return Ok(());
        }
        let Err(failure) = attempt() else { return Ok(()) };
        if !failure.to_string().contains(".lock': File exists") {
            return Err(failure.into());
        }
        // A lock on one of baton's refs that is still there after the wait was left by a killed
        // git.
        for name in names {
            disk::remove(&self.common_dir().join(format!("{}.lock", check_path(name)?)))?;
        }
        Ok(attempt().map(drop)?)
    }
}
