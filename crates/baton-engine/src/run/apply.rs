//! Bringing the result into the checkout.

use std::collections::BTreeSet;

use baton_core::{Event, Revision, displaced_file, rules};
use baton_workspace::{Applied, ApplyRequest, Oid, Repo};

use super::Run;
use crate::Result;

/// What `apply` did, and what it left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Application {
    pub applied: Applied,
    /// New files in the run's folder, which are no part of the result.
    pub unchecked: Vec<String>,
    /// Files with changes that an earlier `apply` brought, and the user has undone since.
    pub undone: Vec<String>,
}

impl Run {
    /// Merges into the checkout what it does not have of the result yet.
    pub fn apply(&mut self) -> Result<Application> {
        self.project().refuse_inside_a_run("applying a run")?;
        let (state, repo) = (self.state(), self.context.repo());
        let finished = state.work.last_finished().filter(|_| state.progress.has_ended());
        let (base, result) = finished.ok_or(rules::why_no_result(state))?;
        if state.in_place() {
            self.record.setup.checkout.refuse_another(self.context.repo(), state.name())?;
        }
        let unchecked = self.refuse_unchecked_edits()?;
        let (checkout, applied_here) = (repo.checkout_id(), self.applied_here()?);
        let from = match applied_here.as_ref().or(state.work.applied()) {
            _ if state.in_place() => result,
            Some(applied) if base == state.work.base() => {
                match presence(repo, base, applied, &self.snapshot()?.tree)? {
                    Presence::Whole => applied,
                    // After a revision the user asks for what is new, and otherwise for what is missing.
                    Presence::Partial if applied.commit != result.commit => applied,
                    Presence::Partial | Presence::Absent => base,
                }
            }
            _ => base,
        };
        let mut applied = repo.apply(ApplyRequest {
            base: &tree(from),
            result: &tree(result),
            replaceable: &self.documents(),
            backups: &self.context.backups,
        })?;
        let mut undone = Vec::new();
        match &mut applied {
            Applied::Conflicts(paths) => {
                let named =
                    paths.iter().map(|path| displaced_file(path).unwrap_or(path).to_owned());
                *paths = named.collect();
            }
            Applied::Merged { tree: merged, skipped, .. } => {
                if !state.in_place()
                    && self.context.workspaces.pool()?.path_of(state.name())?.is_some()
                {
                    skipped.extend(self.context.workspaces.main(result)?.submodule_edits()?);
                }
                if from != base && !state.in_place() {
                    let whole = repo.merge(&tree(base), merged, &tree(result))?;
                    undone.extend(paths_between(repo, merged, &whole.tree)?);
                    undone
                        .retain(|path| !whole.conflicts.contains(path) && !skipped.contains(path));
                }
                if applied_here.as_ref() != Some(result) || state.work.applied() != Some(result) {
                    self.record(Event::Applied { checkout, skipped: skipped.clone() })?;
                }
            }
        }
        Ok(Application { applied, unchecked, undone })
    }

    /// The run's documents. No developer may write one, so none could resolve a conflict in it.
    pub(super) fn documents(&self) -> Vec<String> {
        let work = &self.state().work;
        let written = work.changed().keys().filter(|path| work.is_document(path)).cloned();
        written.chain(self.state().rendered_paths()).collect()
    }

    /// The files in which `tree` has the changes of `result`.
    pub(super) fn present_in(&self, tree: &Oid, result: &Revision) -> Result<BTreeSet<String>> {
        present_paths(self.context.repo(), self.state().work.base(), result, tree)
    }

    /// The result that was last applied to this checkout, among those that share the repository.
    fn applied_here(&self) -> Result<Option<Revision>> {
        let repo = self.context.repo();
        let (here, mut last) = (repo.checkout_id(), None);
        self.record.replay(|state, entry| {
            let skipped = match &entry.event {
                Event::Applied { checkout, skipped } if *checkout == here => skipped.clone(),
                Event::Synced { .. } => Vec::new(),
                _ => return,
            };
            last = state.work.applied().map(|applied| (applied.clone(), skipped));
        });
        let Some((applied, skipped)) = last else { return Ok(None) };
        if skipped.is_empty() {
            return Ok(Some(applied));
        }
        // Otherwise what was skipped would pass for something that the user has undone.
        let brought =
            repo.take_paths(&tree(&applied), &tree(self.state().work.base()), &skipped)?;
        Ok(Some(Revision { tree: brought.as_str().into(), ..applied }))
    }

    /// The result that was applied last, unless `tree` has nothing of it, as after `git stash`.
    pub(super) fn applied_to(&self, tree: &Oid) -> Result<Option<Revision>> {
        let state = self.state();
        let in_place = state.progress.result().filter(|_| state.in_place());
        let applied = in_place.cloned().or(self.applied_here()?);
        let Some(applied) = applied.or_else(|| state.work.applied().cloned()) else {
            return Ok(None);
        };
        let presence = presence(self.context.repo(), state.work.base(), &applied, tree)?;
        Ok((presence != Presence::Absent).then_some(applied))
    }
}

#[derive(PartialEq, Eq)]
enum Presence {
    Absent,
    Partial,
    Whole,
}

/// The files that have the change of `result` in `checkout`. One has it if taking the change back
/// out would alter the file, or would conflict with what the user built on it.
fn present_paths(
    repo: &Repo,
    base: &Revision,
    result: &Revision,
    checkout: &Oid,
) -> Result<BTreeSet<String>> {
    let taken_out = repo.merge(&tree(result), checkout, &tree(base))?;
    let mut present = paths_between(repo, checkout, &taken_out.tree)?;
    present.extend(taken_out.conflicts);
    Ok(present)
}

fn presence(repo: &Repo, base: &Revision, result: &Revision, checkout: &Oid) -> Result<Presence> {
    let present = present_paths(repo, base, result, checkout)?;
    Ok(match present.is_empty() {
        true => Presence::Absent,
        false if paths_between(repo, &tree(base), &tree(result))?.is_subset(&present) => {
            Presence::Whole
        }
        false => Presence::Partial,
    })
}

fn paths_between(repo: &Repo, old: &Oid, new: &Oid) -> Result<BTreeSet<String>> {
    Ok(repo.changes(old, new)?.into_iter().map(|change| change.path).collect())
}

fn tree(revision: &Revision) -> Oid {
    Oid::from(&*revision.tree)
}
