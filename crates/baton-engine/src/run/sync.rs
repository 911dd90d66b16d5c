//! What the checkout already has of a run, and bringing its newer changes into the run.

use baton_core::{Event, Revision};
use baton_workspace::{Oid, Snapshot};

use super::Run;
use crate::context::revision;
use crate::{BaseBranch, Error, Result};

impl Run {
    /// Brings the checkout's newer changes into a finished run, which reopens to check them, and
    /// moves it onto HEAD. Returns whether there was anything to do.
    pub fn sync(&mut self, branch: BaseBranch) -> Result<bool> {
        self.project().refuse_inside_a_run("steering a run")?;
        let (state, repo, result) = (self.state(), self.context.repo(), self.result()?);
        if state.in_place() {
            self.record.setup.checkout.refuse_another(repo, state.name())?;
        }
        self.refuse_unchecked_edits()?;
        let now = self.snapshot()?;
        let origin = self.record.origin_after_sync(repo, &now, branch)?;
        let has_moved = origin != self.record.origin(repo)?;
        let applied = self.applied_to(&now.tree)?;
        if state.in_place() && !has_moved {
            return Err(Error::Usage("an in-place run is already in the checkout".into()));
        }
        if state.in_place() && applied.is_none() {
            let why =
                "the checkout no longer has the work of this in-place run; bring it back first";
            return Err(Error::Usage(why.into()));
        }
        let common = Oid::from(&*applied.as_ref().unwrap_or(state.work.base()).tree);
        let merge = repo.merge(&common, &now.tree, &Oid::from(&*result.tree))?;
        // baton's own documents are rendered anew at the end, and the run's others win a conflict. The
        // user's versions are left out here, for `apply` to find in the checkout and back up.
        let (rendered, documents) = (state.rendered_paths(), self.documents());
        let (overruled, conflicts): (Vec<_>, Vec<_>) =
            merge.conflicts.into_iter().partition(|path| documents.contains(path));
        let seen = revision(&now.commit, &now.tree);
        let checkout = self.context.revisions.commit(
            &repo.take_paths(&now.tree, &common, &[&rendered[..], &overruled].concat())?,
            &seen,
            "The checkout",
        )?;
        let base =
            self.without_uncommitted_result(&checkout, applied.as_ref(), now.head.as_ref())?;

        let tree = repo.take_paths(&merge.tree, &Oid::from(&*result.tree), &overruled)?;
        let tree = repo.take_paths(&tree, &Oid::from(&*base.tree), &rendered)?;
        if conflicts.is_empty()
            && base.tree == state.work.base().tree
            && tree.as_str() == state.work.head().tree
        {
            if has_moved {
                if let Some(head) = &now.head {
                    // Unlike the first base commit, it is not in the history of the run's head.
                    self.context.revisions.set_ref("base", head)?;
                }
                let branch = self.make_branch(result, &origin)?;
                self.record(Event::Rebased { origin, branch })?;
            }
            return Ok(has_moved);
        }
        let parents = [Oid::from(&*result.commit), Oid::from(&*base.commit)];
        let commit = repo.commit_tree(&tree, &parents, "Bring in the checkout's newer changes")?;
        let head = revision(&commit, &tree);
        let applied = (checkout != base).then_some(checkout);
        let origin = Some(origin);
        self.record(Event::Synced { base, origin, head, applied, conflicts }).map(|()| true)
    }

    /// The checkout now, with whatever the run has brought to folders that git ignores.
    pub(super) fn snapshot(&self) -> Result<Snapshot> {
        let state = self.state();
        let own = state
            .work
            .changed()
            .keys()
            .cloned()
            .chain(state.workflow().inputs())
            .chain(state.rendered_paths());
        Ok(self.context.repo().snapshot_with(&own.collect::<Vec<_>>())?)
    }

    /// Until the user commits what was applied, it stays the run's own change, for its diff and branch.
    fn without_uncommitted_result(
        &self,
        checkout: &Revision,
        applied: Option<&Revision>,
        head: Option<&Oid>,
    ) -> Result<Revision> {
        let Some(applied) = applied else { return Ok(checkout.clone()) };
        let committed =
            head.map(|head| self.present_in(head, applied)).transpose()?.unwrap_or_default();
        let [applied, ours, base] = [applied, checkout, self.state().work.base()]
            .map(|revision| Oid::from(&*revision.tree));
        let repo = self.context.repo();
        let undone = repo.merge(&applied, &ours, &base)?;
        // Where the user has built on it, the file is taken from the run's old base.
        let tree = repo.take_paths(&undone.tree, &base, &undone.conflicts)?;
        let tree = repo.take_paths(&tree, &ours, &Vec::from_iter(committed))?;
        self.context.revisions.commit(
            &tree,
            checkout,
            "The checkout, less what the run brought to it",
        )
    }
}
