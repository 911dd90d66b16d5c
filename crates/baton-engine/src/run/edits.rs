//! Changes that no step made. In a stopped run's worktree they are the user's; in the checkout,
//! where a step's shell could have made them too, the user is asked.

use baton_core::{Change, Event, StepStatus};
use baton_workspace::Oid;

use super::Run;
use crate::Result;

impl Run {
    /// Records what the user changed by hand while the run was stopped.
    pub(super) fn take_user_edits(&mut self) -> Result<()> {
        let (site, state) = (&self.site, self.state());
        if self.edits_seen || state.end.is_some() || state.running().next().is_some() {
            return Ok(());
        }
        if state.in_place {
            let (found, mut changes) = self.stray_changes()?;
            changes.retain(|change| state.is_document(&change.path));
            self.edits_seen = true;
            return self.adopt(&found, &changes);
        }
        let place = site.main(&state.head)?;
        if let Some(lease) = place.lease().filter(|lease| lease.kept()) {
            lease.refresh_copies(&site.copied_globs())?;
        }
        let left = match site.main_step(state) {
            _ if site.was_cut_short() => None,
            // With no draft on record, baton was killed in the step, and all that is there is its.
            Some(step) => step.draft.clone(),
            None => place.head_tree().map(String::from),
        };
        let found = site.capture(&place, state, &[])?;
        let was_a_draft = state.steps.iter().any(|step| {
            step.status == StepStatus::Cancelled && step.draft.as_deref() == Some(found.as_str())
        });
        let mut changes = Vec::new();
        if let Some(left) = left.filter(|_| !was_a_draft) {
            changes = site.changes(state, &left, &found)?;
            if site.main_step(state).is_none() {
                site.know(&place, Some(found.as_str()));
            }
        }
        self.edits_seen = true;
        self.adopt(&found, &changes)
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
