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
