//! Pushing a run's branch.

use super::Outgoing;
use super::branch::branch_ref;
use super::outgoing::pushed_ref;
use crate::git::Git;
use crate::{GitError, RefUpdate, Repo, Result};

impl Repo {
    /// Pushes `baton/RUN` and nothing else, as the user would: their `pre-push` hook runs, once.
    /// It replaces what baton pushed before, but never a commit that somebody added to that.
    pub fn push(&self, outgoing: &Outgoing) -> Result<()> {
        let Outgoing { remote, run, commit, remote_tip, .. } = outgoing;
        let (branch, pushed) = (branch_ref(run), pushed_ref(run));
        // A hook may go by the name of what is pushed, so that must be the branch and not its commit.
        if self.find_ref(&branch)?.as_ref() != Some(commit) {
            let message = format!("baton/{run} was moved after it was checked");
            return Err(GitError::Failed { command: "push", message }.into());
        }
        let lease = self.find_ref(&pushed)?.filter(|last| remote_tip.as_ref() == Some(last));
        let push = |options: &[&str]| {
            Git::as_user("push", self.root())
                .args(["--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"])
                .args(options)
                .args(lease.iter().map(|last| format!("--force-with-lease={branch}:{last}")))
                .args(["--", remote, &format!("{branch}:{branch}")])
                .run_aloud()
        };
        if self.lfs_objects()?.is_dir() {
            // The hook may not be LFS's own. A server wants the files before the commit, and none
            // may go before the hook has agreed.
            push(&["--dry-run"])?;
            Git::as_user("lfs", self.root()).args(["push", "--", remote, commit.as_str()]).run()?;
            push(&["--no-verify"])?;
        } else {
            push(&[])?;
        }
        self.update_refs(&[RefUpdate::Set(pushed, commit.clone())])
    }
}
