//! A run's commits, and the differences between its trees.

use baton_agents::Secrets;
use baton_core::{AcceptedChanges, Change, ChangeKind, Item, Revision, State, any_matches};
use baton_project::{FileError, cases, limits, text};
use baton_workspace::{Oid, RefUpdate, Repo};

use crate::{Error, Result, RunDir};

/// What Claude Code itself writes into the checkout when a conversation schedules a prompt.
const HOST_SCHEDULE: [&str; 2] = [".claude/scheduled_tasks.json", ".claude/scheduled_tasks.lock"];

pub(crate) struct Revisions {
    repo: Repo,
    dir: RunDir,
    secrets: Secrets,
}

impl Revisions {
    pub(super) fn new(repo: &Repo, dir: &RunDir, secrets: Secrets) -> Revisions {
        Revisions { repo: repo.clone(), dir: dir.clone(), secrets }
    }

    /// What differs between two trees.
    pub(crate) fn changes(&self, state: &State, old: &str, new: &Oid) -> Result<Vec<Change>> {
        changes_between(&self.repo, state, old, new)
    }

    pub(crate) fn commit(&self, tree: &Oid, parent: &Revision, message: &str) -> Result<Revision> {
        if tree.as_str() == parent.tree {
            return Ok(parent.clone());
        }
        let commit = self.repo.commit_tree(tree, &[Oid::from(&*parent.commit)], message)?;
        Ok(revision(&commit, tree))
    }

    /// Keeps work that is about to leave its worktree under a ref, and gives the ref's name.
    pub(crate) fn keep_under_ref(&self, work: &Revision) -> Result<String> {
        self.keep_commit(&Oid::from(&*work.commit))
    }

    pub(crate) fn keep_commit(&self, commit: &Oid) -> Result<String> {
        self.set_ref(&format!("kept/{}", commit.short()), commit)
    }

    /// Points one of the run's refs at a commit that `git gc` must leave, and gives its full name.
    pub(crate) fn set_ref(&self, leaf: &str, commit: &Oid) -> Result<String> {
        let reference = self.dir.reference(leaf);
        self.repo.update_refs(&[RefUpdate::Set(reference.clone(), commit.clone())])?;
        Ok(reference)
    }

    /// These changes, with the cases in the test-case document if that is among them.
    /// [`Error::Files`] says what is wrong with that document.
    pub(crate) fn accepted_changes(
        &self,
        state: &State,
        changes: Vec<Change>,
        head: Revision,
    ) -> Result<AcceptedChanges> {
        let documents: Vec<String> = state.case_documents().collect();
        let matching = changes.iter().filter(|change| any_matches(&documents, &change.path));
        let document = matching.min_by_key(|change| change.kind == ChangeKind::Deleted);
        let cases = document.map(|document| self.cases_in(document, &head)).transpose()?;
        Ok(AcceptedChanges { changes, head, cases })
    }

    fn cases_in(&self, document: &Change, head: &Revision) -> Result<Vec<Item>> {
        let (path, limit) = (document.path.as_ref(), limits::DOCUMENT_BYTES);
        if document.kind == ChangeKind::Deleted {
            let fault = FileError::new(path, "the test cases were deleted", "put the file back");
            return Err(Error::Files(vec![fault]));
        }
        let tree = Oid::from(&*head.tree);
        let bytes = self.repo.read_blobs_up_to(&tree, &[&document.path], limit as u64)?.pop();
        let cases = bytes
            .flatten()
            .ok_or_else(|| text::too_large(path, limit))
            .and_then(|bytes| text::read_from(path, &*bytes, limit))
            .and_then(|text| cases::parse(path, &text))
            .map_err(|fault| Error::Files(vec![fault]))?;
        if cases.is_empty() {
            let fix = "start each one's heading with an id like TC-001";
            return Err(Error::Files(vec![FileError::new(path, "no test case found", fix)]));
        }
        Ok(cases
            .into_iter()
            .map(|case| Item { id: case.id, summary: self.secrets.mask(&case.summary) })
            .collect())
    }
}

pub(crate) fn revision(commit: &Oid, tree: &Oid) -> Revision {
    Revision { commit: commit.as_str().into(), tree: tree.as_str().into() }
}

pub(crate) fn changes_between(
    repo: &Repo,
    state: &State,
    old: &str,
    new: &Oid,
) -> Result<Vec<Change>> {
    if old == new.as_str() {
        return Ok(Vec::new());
    }
    let left_out = is_generated(state);
    let changes = repo.changes(&old.into(), new)?.into_iter();
    let converted = changes.filter(|change| !left_out(&change.path)).map(|change| Change {
        path: change.path,
        kind: match change.kind {
            baton_workspace::ChangeKind::Added => ChangeKind::Added,
            baton_workspace::ChangeKind::Modified => ChangeKind::Modified,
            baton_workspace::ChangeKind::Deleted => ChangeKind::Deleted,
        },
        blob: change.blob.map(|blob| blob.as_str().into()),
    });
    let is_leftover = |change: &Change| {
        state
            .work
            .leftovers()
            .iter()
            .any(|left| left.path == change.path && left.blob == change.blob)
    };
    Ok(converted.filter(|change| !is_leftover(change)).collect())
}

/// Files that baton or the host writes. They never count as a change by a step or the user.
pub(super) fn is_generated(state: &State) -> impl Fn(&str) -> bool {
    let rendered = state.rendered_paths();
    let in_plugin = matches!(state.progress.driver(), baton_core::Driver::Plugin { .. });
    move |path| {
        rendered.iter().any(|own| own == path) || (in_plugin && HOST_SCHEDULE.contains(&path))
    }
}
