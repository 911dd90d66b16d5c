//! The journal against git: its commits, its approvals and its checks.

use baton_core::{Change, Event, Revision};
use baton_workspace::Oid;

use super::{Audit, fault};
use crate::Result;
use crate::context::changes_between;

impl Audit<'_> {
    /// Each commit has the recorded tree, and differs from the one before by the recorded changes.
    pub(super) fn commits(&mut self) -> Result<()> {
        let mut head: Option<&Revision> = None;
        for (index, entry) in self.record.entries.iter().enumerate() {
            let Some(revision) = entry.event.revision() else { continue };
            let changes = entry.event.accepted_changes().map(|accepted| &accepted.changes);
            if let Some(problem) = self.problem_with(revision, head.zip(changes))? {
                self.verdict.findings.push(fault(
                    self.record.dir.journal(),
                    format!("line {}", index + 1),
                    problem,
                ));
                return Ok(());
            }
            if !matches!(entry.event, Event::Finished { .. }) {
                head = Some(revision);
            }
        }
        Ok(())
    }

    fn problem_with(
        &self,
        revision: &Revision,
        since: Option<(&Revision, &Vec<Change>)>,
    ) -> Result<Option<String>> {
        let (repo, Revision { commit, tree }) = (&self.project.repo, revision);
        match repo.tree_of(&Oid::from(&**commit)) {
            Ok(found) if found.as_str() == *tree => {}
            Ok(found) => {
                return Ok(Some(format!("commit {commit} has the tree {found}, not {tree}")));
            }
            Err(_) => return Ok(Some(format!("the repository has no commit {commit}"))),
        }
        let Some((before, recorded)) = since else { return Ok(None) };
        let actual = changes_between(repo, &self.record.state, &before.tree, &Oid::from(&**tree))?;
        let differs = |a: &[Change], b: &[Change]| {
            a.iter().find(|x| !b.iter().any(|y| y.path == x.path)).cloned()
        };
        let unrecorded = (actual != *recorded).then(|| differs(&actual, recorded)).flatten();
        Ok(unrecorded.map(|change| {
            format!("commit {commit} also changes `{}`, which is not recorded", change.path)
        }))
    }

    /// What the run has built on is still, byte for byte, what the user approved.
    pub(super) fn approvals(&mut self) -> Result<()> {
        let approved: Vec<_> =
            self.record.state.approvals.iter().flat_map(|a| &a.documents).collect();
        if approved.is_empty() {
            return Ok(());
        }
        // After a sync the checkout's own version of a document is the user's newer word.
        let is_sync = |entry: &crate::Entry| matches!(entry.event, Event::Synced { .. });
        let entries = self.project.repo.list(&Oid::from(&*self.record.latest().tree))?;
        for document in approved {
            if !entries
                .iter()
                .any(|entry| entry.path == document.path && entry.blob.as_str() == document.blob)
            {
                let changed = fault(&document.path, "", "it is not the text that was approved");
                match self.record.entries.iter().any(is_sync) {
                    true => self.verdict.notes.push(changed),
                    false => self.verdict.findings.push(changed),
                }
            }
        }
        Ok(())
    }

    /// The result differs from the last checked tree only by the run's own documents.
    pub(super) fn final_tree(&mut self) -> Result<()> {
        let state = &self.record.state;
        let (Some(result), Some(checked)) = (state.progress.result(), state.checks.last()) else {
            return Ok(());
        };
        let changes =
            changes_between(&self.project.repo, state, &checked.tree, &Oid::from(&*result.tree))?;
        let unchecked = changes.iter().filter(|change| !state.work.is_document(&change.path));
        self.verdict.findings.extend(
            unchecked.map(|change| fault(&change.path, "", "it changed after the last checks")),
        );
        Ok(())
    }
}
