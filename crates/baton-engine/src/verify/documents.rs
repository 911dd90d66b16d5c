//! The documents against the digests that the journal recorded for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use baton_core::rules;
use baton_documents::{Folder, verify_folder};

use super::{Audit, fault};
use crate::folders::{InTree, OnDisk};
use crate::record::text_digest;
use crate::store::read_disposable;
use crate::{Entry, Result, Status};

/// What the files in one folder should be.
struct Expected<'a> {
    /// None in journal version 1.
    recorded: Option<&'a BTreeMap<String, String>>,
    /// In today's words, which a file has if this version wrote it again.
    rendered: BTreeMap<String, String>,
}

impl Audit<'_> {
    pub(super) fn documents(&mut self) -> Result<()> {
        let (record, state) = (self.record, &self.record.state);
        if state.progress.result().is_none() && state.questions.shown().is_none() {
            let what = "the documents, which are brought up to date when the run waits or is done";
            self.verdict.not_checked.push(what.into());
            return Ok(());
        }
        let (digests, folder) = (record.recorded_documents(), record.dir.documents());
        let beside = Expected {
            recorded: digests.map(|digests| &digests.beside),
            rendered: record.side_documents().into_iter().collect(),
        };
        self.compare(&beside, &OnDisk::new(&folder), &folder);

        // Journal version 1 has no digests, but these were kept beside it.
        let written: BTreeMap<_, _> =
            read_disposable(&record.dir.path.join("laid-out.json")).unwrap_or_default();
        let in_repository = Expected {
            recorded: digests.map(|d| &d.repository).or((!written.is_empty()).then_some(&written)),
            rendered: record.rendered().into_iter().collect(),
        };
        // A later run may have rewritten the checkout's files. A worktree is this run's alone.
        let is_current = !state.in_place()
            || self.project.find(None, crate::Wanted::Any).is_ok_and(|dir| dir == record.dir);
        let workdir = Status::of(self.project, record)?.workdir;
        if let Some(workdir) =
            workdir.filter(|w| is_current && w.exists() && state.steps.any_started())
        {
            self.compare(&in_repository, &OnDisk::new(&workdir), &workdir);
        }
        if let Some(result) = state.progress.result().filter(|_| !in_repository.paths().is_empty())
        {
            let files = InTree::new(&self.project.repo, &result.tree)?;
            // Without digests, the id of the result's tree is what vouches for these.
            if digests.is_some() {
                self.compare(&in_repository, &files, Path::new(""));
            }
            self.handoffs(&files);
            files.finish()?;
        }
        Ok(())
    }

    /// Today's rules for a folder of hand-offs find fault only with what they wrote themselves.
    fn handoffs(&mut self, files: &dyn Folder) {
        let workflow = self.record.state.workflow();
        if workflow.handoffs.is_none() {
            return;
        }
        let folder = verify_folder(workflow, files);
        let is_ours = |entry: &Entry| entry.rules == rules::VERSION;
        match self.record.entries.iter().all(is_ours) {
            true => self.verdict.findings.extend(folder.findings),
            false => self.verdict.notes.extend(folder.findings),
        }
        self.verdict.notes.extend(folder.notes);
    }

    fn compare(&mut self, expected: &Expected, files: &dyn Folder, root: &Path) {
        for path in expected.paths() {
            let (file, rendered) = (root.join(path), expected.rendered.get(path));
            let Some(found) = files.read(path) else {
                self.verdict.findings.push(fault(file, "", "it is missing"));
                continue;
            };
            let (found_digest, rendered_digest) =
                (text_digest(&found), rendered.map(|t| text_digest(t)));
            let recorded = expected.recorded.and_then(|digests| digests.get(path));
            if [recorded, rendered_digest.as_ref()].contains(&Some(&found_digest)) {
                continue;
            }
            if recorded.is_none() {
                self.verdict.not_checked.push(format!(
                    "{}, which has no recorded digest: it was edited, or an earlier version worded it otherwise",
                    file.display()
                ));
                continue;
            }
            // The place is known only while this version words the document as it was recorded.
            let line = rendered.filter(|_| recorded == rendered_digest.as_ref()).map(|text| {
                let alike = found.lines().zip(text.lines()).take_while(|(a, b)| a == b).count();
                format!("line {}", alike + 1)
            });
            let message = "it differs from what the journal says";
            self.verdict.findings.push(fault(file, line.unwrap_or_default(), message));
        }
    }
}

impl Expected<'_> {
    fn paths(&self) -> BTreeSet<&String> {
        self.recorded.unwrap_or(&self.rendered).keys().collect()
    }
}
