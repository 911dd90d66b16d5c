//! Pushing a run's branch.

use super::branch::branch_ref;
use crate::{GitError, Oid, RefUpdate, Repo, Result};

impl Repo {
    /// Pushes `baton/RUN` and nothing else. It replaces what baton pushed before, but never a
    /// commit that somebody added to that.
    pub fn push(&self, run: &str, remote: &str) -> Result<()> {
        let (branch, pushed) = (branch_ref(run), format!("refs/baton/pushed/{run}"));
        let Some(commit) = self.find_ref(&branch)? else {
            let message = format!("there is no branch baton/{run}");
            return Err(GitError::Failed { command: "push", message }.into());
        };
        if self.common_dir().join("lfs/objects").is_dir() {
            // git-lfs would upload its files from the pre-push hook, and no hook runs here.
            self.git("lfs").args(["push", "--", remote, &branch]).run()?;
        }
        let push = |lease: Option<Oid>| {
            self.git("push")
                .args(["--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"])
                .args(lease.map(|last| format!("--force-with-lease={branch}:{last}")))
                .args(["--", remote, &format!("{commit}:{branch}")])
                .run()
        };
        if let Err(refused) = push(None) {
            push(Some(self.find_ref(&pushed)?.ok_or(refused)?))?;
        }
        self.update_refs(&[RefUpdate::Set(pushed, commit)])
    }
}
