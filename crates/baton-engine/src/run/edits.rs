//! Changes that no step made. In a stopped run's worktree they are the user's; in the checkout,
//! where a step's shell could have made them too, the user is asked.

use baton_core::{Change, ChangeKind, End, Event, StageKind};
use baton_workspace::{Oid, RefUpdate};

use super::Run;
use crate::{Error, Result};

impl Run {
    /// Records what the user changed by hand while the run was stopped.
    pub(super) fn take_user_edits(&mut self) -> Result<()> {
        let (site, state) = (&self.site, self.state());
        if self.edits_seen || state.end == Some(End::Aborted) || state.running().next().is_some() {
            return Ok(());
        }
        let edits = if state.in_place {
            // Documents that are up for approval are shown again, so they need no other question.
            let at_gate = state.stage().is_some_and(|stage| stage.kind == StageKind::Approval);
            let mut edits = at_gate.then(|| self.stray_changes()).transpose()?;
            edits
                .iter_mut()
                .for_each(|(_, changes)| changes.retain(|change| state.is_document(&change.path)));
            edits
        } else {
            self.edits_in_worktree()?
        };
        let site = site.clone();
        edits.map_or(Ok(()), |(found, changes)| self.adopt(&found, &changes))?;
        if self.state().end.is_none() {
            self.edits_seen = true;
            site.forget_as_left();
        }
        Ok(())
    }

    /// If the pool gave the finished run's folder away with edits in it, makes one that has them.
    pub(super) fn bring_back_saved_edits(&self) -> Result<()> {
        let (site, state, pool) = (&self.site, self.state(), self.site.pool()?);
        let result = state.last_finished.as_ref().map(|(_, result)| result);
        let Some(result) = result.filter(|result| site.as_left().as_ref() == Some(&result.tree))
        else {
            return Ok(());
        };
        let commit = Oid::from(&*result.commit);
        if pool.path_of(&state.name)?.is_none()
            && let Some(saved) = pool.saved_on(&state.name, &commit)?
        {
            let place = site.main(result)?;
            site.know(&place, None);
            place.reset_to(&saved.commit)?;
            place.set_head(&commit)?;
            // They are saved anew if the folder is given away again, unless the user undoes them.
            site.repo().update_refs(&[RefUpdate::Delete(saved.reference)])?;
        }
        Ok(())
    }

    /// The worktree's tree, and how it differs from the way baton left it.
    fn edits_in_worktree(&self) -> Result<Option<(Oid, Vec<Change>)>> {
        self.bring_back_saved_edits()?;
        let (site, state) = (&self.site, self.state());
        let has_worktree = site.pool()?.path_of(&state.name)?.is_some();
        let Some(left) = site.as_left().filter(|_| has_worktree) else { return Ok(None) };
        let place = site.main(self.record.latest())?;
        let Some(lease) = place.lease().filter(|lease| lease.kept()) else { return Ok(None) };
        let found = site.capture(&place, state, &[])?;
        if state.end.is_none() {
            lease.refresh_copies(&site.copied_globs())?;
        }
        // A draft, even of a step that was dropped, is not to be reset without being kept.
        if site.main_step(state).is_none()
            && place.head_tree().is_some_and(|tree| tree.as_str() == left)
        {
            site.know(&place, Some(found.as_str()));
        }
        Ok(Some((found.clone(), site.changes(state, &left, &found)?)))
    }

    /// A result is not delivered past edits of the user's that it lacks. A file that merely
    /// appeared is more likely the output of trying it.
    pub(super) fn refuse_unchecked_edits(&self) -> Result<()> {
        let edits = self.edits_in_worktree()?.into_iter().flat_map(|(_, changes)| changes);
        let paths: Vec<String> =
            edits.filter(|c| c.kind != ChangeKind::Added).map(|c| c.path).collect();
        if paths.is_empty() || self.state().result().is_none() {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "the run's folder has edits that its result lacks: {}\n`baton resume {}` takes them in and checks them",
            paths.join(", "),
            self.state().name
        )))
    }

    /// In place, asks about changes that nothing explains. Returns whether there are any.
    pub(super) fn ask_about_stray_changes(&mut self) -> Result<bool> {
        if !self.state().in_place || self.state().running().next().is_some() {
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
        self.adopt(&found, &changes)
    }

    /// The checkout's tree, and how it differs from the head outside the drafts of unfinished steps.
    fn stray_changes(&self) -> Result<(Oid, Vec<Change>)> {
        let (site, state) = (&self.site, self.state());
        let found = site.capture(&site.main(&state.head)?, state, &[])?;
        let mut changes = site.changes(state, &state.head.tree, &found)?;
        for step in state.current_steps().iter().filter(|step| step.is_open() && step.has_started())
        {
            let scope = state.scope(step);
            changes.retain(|change| !scope.allows(&change.path));
        }
        Ok((found, changes))
    }

    fn adopt(&mut self, found: &Oid, edits: &[Change]) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let (site, state) = (&self.site, self.state());
        let paths: Vec<&str> = edits.iter().map(|change| change.path.as_str()).collect();
        let tree = site.repo().take_paths(&Oid::from(&*state.head.tree), found, &paths)?;
        let changes = site.changes(state, &state.head.tree, &tree)?;
        if !changes.is_empty() {
            let head = site.commit(&tree, &state.head, "The user's own edits")?;
            let landing = site.landing(state, changes, head)?;
            self.record(Event::UserEdited { landing })?;
        }
        Ok(())
    }
}
