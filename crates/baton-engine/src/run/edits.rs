//! Changes that no step made. In a stopped run's worktree they are the user's; in the checkout,
//! where a step's shell could have made them too, the user is asked.

use baton_core::{Change, ChangeKind, Event, StageKind, rules};
use baton_workspace::{Oid, RefUpdate};

use super::Run;
use crate::context::step_in_main_workdir;
use crate::{Error, Result};

impl Run {
    /// Records what the user changed by hand while the run was stopped.
    pub(super) fn take_user_edits(&mut self) -> Result<()> {
        let (context, state) = (&self.context, self.state());
        if self.edits_seen || state.progress.is_aborted() || state.steps.any_running() {
            return Ok(());
        }
        let edits = if state.in_place() {
            // Documents that are up for approval are shown again, so they need no other question.
            let at_gate = state.stage().is_some_and(|stage| stage.kind == StageKind::Approval);
            let mut edits = at_gate.then(|| self.stray_changes()).transpose()?;
            edits.iter_mut().for_each(|(_, changes)| {
                changes.retain(|change| state.work.is_document(&change.path))
            });
            edits
        } else {
            self.edits_in_worktree()?
        };
        let context = context.clone();
        edits.map_or(Ok(()), |(found, changes)| self.record_user_edits(&found, &changes))?;
        if !self.state().progress.has_ended() {
            self.edits_seen = true;
            context.tree_at_stop.clear();
        }
        Ok(())
    }

    /// If the pool reused the finished run's worktree and saved the edits in it, restores them.
    pub(super) fn restore_saved_edits(&self) -> Result<()> {
        let (context, state, pool) = (&self.context, self.state(), self.context.workspaces.pool()?);
        let result = state.work.last_finished().map(|(_, result)| result);
        let Some(result) =
            result.filter(|result| context.tree_at_stop.read().as_deref() == Some(&*result.tree))
        else {
            return Ok(());
        };
        let commit = Oid::from(&*result.commit);
        if pool.path_of(state.name())?.is_none()
            && let Some(saved) = pool.saved_on(state.name(), &commit)?
        {
            let workdir = context.workspaces.main(result)?;
            context.workspaces.forget_tree(&workdir);
            workdir.reset_to(&saved.commit)?;
            workdir.set_head(&commit)?;
            // A stash or commit in the folder will borrow their objects.
            context.revisions.keep_commit(&saved.commit)?;
            // They are saved anew if the worktree is reused again, unless the user undoes them.
            context.repo().update_refs(&[RefUpdate::Delete(saved.reference)])?;
        }
        Ok(())
    }

    /// The worktree's tree, and how it differs from the way baton left it.
    fn edits_in_worktree(&self) -> Result<Option<(Oid, Vec<Change>)>> {
        self.restore_saved_edits()?;
        let (context, state) = (&self.context, self.state());
        let has_worktree = context.workspaces.pool()?.path_of(state.name())?.is_some();
        let Some(left) = context.tree_at_stop.read().filter(|_| has_worktree) else {
            return Ok(None);
        };
        let workdir = context.workspaces.main(self.record.latest())?;
        let Some(lease) = workdir.lease().filter(|lease| lease.kept()) else { return Ok(None) };
        let found = workdir.snapshot(state)?;
        if !state.progress.has_ended() {
            lease.refresh_copies(&context.workspaces.copied_globs())?;
        }
        // With a draft there, even a dropped step's, the tree stays uncached so that a reset keeps it.
        if step_in_main_workdir(state).is_none()
            && workdir.head_tree().is_some_and(|tree| tree.as_str() == left)
        {
            context.workspaces.cache_tree(&workdir, found.as_str());
        }
        Ok(Some((found.clone(), context.revisions.changes(state, &left, &found)?)))
    }

    /// Refuses if the user has edited the result since it was checked. New files do not count,
    /// because they are usually the output of trying the result; their paths are returned.
    pub(super) fn refuse_unchecked_edits(&self) -> Result<Vec<String>> {
        let Some((found, edits)) = self.edits_in_worktree()?.filter(|(_, e)| !e.is_empty()) else {
            return Ok(Vec::new());
        };
        // Looking put the edits among the checkout's objects. A later stash or commit in the folder
        // borrows them from there, so `git gc` must leave them.
        let revisions = &self.context.revisions;
        let seen = revisions.commit(&found, self.record.latest(), "Edits in the run's folder")?;
        revisions.set_ref(&format!("kept/{}", found.short()), &Oid::from(&*seen.commit))?;

        let (added, edited): (Vec<_>, Vec<_>) =
            edits.into_iter().partition(|c| c.kind == ChangeKind::Added);
        let paths = |changes: Vec<Change>| changes.into_iter().map(|c| c.path).collect::<Vec<_>>();
        if edited.is_empty() || self.state().progress.result().is_none() {
            return Ok(paths(added));
        }
        Err(Error::Usage(format!(
            "the run's folder has edits that its result lacks: {}\n`baton resume {}` takes them in and checks them",
            paths(edited).join(", "),
            self.state().name()
        )))
    }

    /// In place, asks about changes that nothing explains. Returns whether there are any.
    pub(super) fn ask_about_stray_changes(&mut self) -> Result<bool> {
        if !self.state().in_place() || self.state().steps.any_running() {
            return Ok(false);
        }
        let paths: Vec<String> =
            self.stray_changes()?.1.into_iter().map(|change| change.path).collect();
        if paths.is_empty() {
            return Ok(false);
        }
        self.record(Event::Unexplained { paths })?;
        Ok(true)
    }

    /// Records these paths of the checkout as the user's own.
    pub(super) fn claim_for_user(&mut self, paths: &[String]) -> Result<()> {
        let (found, mut changes) = self.stray_changes()?;
        changes.retain(|change| paths.contains(&change.path));
        self.record_user_edits(&found, &changes)
    }

    /// The checkout's tree, and how it differs from the head outside the drafts of unfinished steps.
    fn stray_changes(&self) -> Result<(Oid, Vec<Change>)> {
        let (context, state) = (&self.context, self.state());
        let found = context.workspaces.main(state.work.head())?.snapshot(state)?;
        let mut changes = context.revisions.changes(state, &state.work.head().tree, &found)?;
        for step in state.steps.current().iter().filter(|step| step.is_in_progress()) {
            let scope = rules::scope(state, step);
            changes.retain(|change| !scope.allows(&change.path));
        }
        Ok((found, changes))
    }

    fn record_user_edits(&mut self, found: &Oid, edits: &[Change]) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let (context, state) = (&self.context, self.state());
        let paths: Vec<&str> = edits.iter().map(|change| change.path.as_str()).collect();
        let tree =
            context.repo().take_paths(&Oid::from(&*state.work.head().tree), found, &paths)?;
        let changes = context.revisions.changes(state, &state.work.head().tree, &tree)?;
        if !changes.is_empty() {
            let head =
                context.revisions.commit(&tree, state.work.head(), "The user's own edits")?;
            let accepted = context.revisions.accepted_changes(state, changes, head)?;
            self.record(Event::UserEdited { accepted })?;
        }
        Ok(())
    }
}
