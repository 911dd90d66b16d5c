//! Where a run came from: its base commit and its base branch.

use baton_core::Origin;
use baton_workspace::{Oid, Repo, Snapshot};

use crate::{Record, Result};

impl Record {
    /// The commit that the run's branch rests on, and the branch that was checked out then.
    pub fn origin(&self, repo: &Repo) -> Result<Origin> {
        if let Some(origin) = self.state.work.origin() {
            return Ok(origin.clone());
        }
        // The first release recorded only the snapshot.
        let head = repo.head_under(&Oid::from(&*self.state.work.base().commit))?;
        Ok(Origin { commit: head.map(|head| head.as_str().into()), branch: None })
    }
}

pub(crate) fn origin_of(snapshot: &Snapshot) -> Origin {
    let commit = snapshot.head.as_ref().map(|head| head.as_str().into());
    Origin { commit, branch: snapshot.branch.clone() }
}
