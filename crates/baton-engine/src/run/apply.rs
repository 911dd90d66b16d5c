//! Bringing the result into the checkout.

use baton_core::{Event, Revision, displaced_file, rules};
use baton_workspace::{Applied, Oid};

use super::Run;
use crate::Result;

impl Run {
    /// Merges into the checkout what it does not have of the result yet. Also says where the
    /// user's versions of baton's own documents went, if any were in the way.
    pub fn apply(&mut self) -> Result<(Applied, Vec<String>)> {
        self.project().refuse_inside_a_run("applying a run")?;
        let state = self.state();
        let finished = state.work.last_finished().filter(|_| state.progress.has_ended());
        let (base, result) = finished.ok_or(rules::why_no_result(state))?;
        if state.in_place() {
            self.record.setup.checkout.refuse_another(self.context.repo(), state.name())?;
        }
        self.refuse_unchecked_edits()?;
        let from = match state.work.applied() {
            _ if state.in_place() => result,
            Some(_) if base == state.work.base() => {
                self.applied_to(&self.snapshot()?.tree)?.unwrap_or(base)
            }
            _ => base,
        };
        let (applied, notes) =
            self.apply_between(&Oid::from(&*from.tree), &Oid::from(&*result.tree))?;
        if matches!(applied, Applied::Merged { .. }) && state.work.applied() != Some(result) {
            self.record(Event::Applied)?;
        }
        Ok((applied, notes))
    }

    /// No role can resolve a conflict in a document that baton renders, so the result's version wins.
    fn apply_between(&self, from: &Oid, result: &Oid) -> Result<(Applied, Vec<String>)> {
        let (repo, rendered) = (self.context.repo(), self.state().rendered_paths());
        let conflicts = match repo.apply(from, result)? {
            Applied::Conflicts(paths) => paths,
            merged => return Ok((merged, Vec::new())),
        };
        let (documents, code): (Vec<_>, Vec<_>) =
            conflicts.into_iter().partition(|path| rendered.contains(path));
        if !code.is_empty() {
            let named = code.iter().map(|path| displaced_file(path).unwrap_or(path).to_owned());
            return Ok((Applied::Conflicts(named.collect()), Vec::new()));
        }
        let (checkout, mut notes) = (self.snapshot()?.tree, Vec::new());
        for (path, contents) in documents.iter().zip(repo.read_blobs(&checkout, &documents)?) {
            notes.extend(
                contents.map(|own| self.context.files.keep_document(path, &own)).transpose()?,
            );
        }
        Ok((repo.apply(&repo.take_paths(from, &checkout, &documents)?, result)?, notes))
    }

    /// The result that was applied last, unless `tree` has nothing of it, as after `git stash`.
    pub(super) fn applied_to(&self, tree: &Oid) -> Result<Option<&Revision>> {
        let (state, repo) = (self.state(), self.context.repo());
        let in_place = state.progress.result().filter(|_| state.in_place());
        let Some(applied) = in_place.or(state.work.applied()) else { return Ok(None) };
        let base = Oid::from(&*state.work.base().tree);
        let (brought, present) =
            (repo.changes(&base, &Oid::from(&*applied.tree))?, repo.changes(&base, tree)?);
        let present: std::collections::BTreeSet<String> =
            present.into_iter().map(|change| change.path).collect();
        Ok(brought.iter().any(|change| present.contains(&change.path)).then_some(applied))
    }
}
