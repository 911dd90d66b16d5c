//! The documents against the journal that they were rendered from.

use std::path::Path;

use baton_documents::{Folder, verify_folder};

use super::{Audit, fault};
use crate::folders::{InTree, OnDisk};
use crate::{Result, Status};

impl Audit<'_> {
    pub(super) fn documents(&mut self) -> Result<()> {
        let (record, state) = (self.record, &self.record.state);
        if state.result().is_none() && state.waiting.is_none() {
            self.verdict
                .not_checked
                .push("the documents, which are brought up to date when the run waits or is done");
            return Ok(());
        }
        let (beside, rendered) = (record.dir.documents(), record.rendered());
        let side_documents = record.chronicle.side_documents(state, record.setup.language);
        self.compare(&side_documents, &OnDisk::new(&beside), &beside);

        // A checkout moves on to later runs; a worktree holds this run's files for as long as it is its.
        let is_current = !state.in_place
            || self.project.find(None, crate::Wanted::Any).is_ok_and(|dir| dir == record.dir);
        let workdir = Status::of(self.project, record)?
            .workdir
            .filter(|folder| is_current && folder.exists());
        if let Some(workdir) =
            workdir.filter(|_| state.steps.iter().any(baton_core::Step::has_started))
        {
            self.compare(&rendered, &OnDisk::new(&workdir), &workdir);
        }
        if let Some(result) = state.result().filter(|_| !rendered.is_empty()) {
            let files = InTree::new(&self.project.repo, &result.tree)?;
            self.compare(&rendered, &files, Path::new(""));
            if state.workflow().handoffs.is_some() {
                let folder = verify_folder(state.workflow(), &files);
                self.verdict.findings.extend(folder.findings);
                self.verdict.notes.extend(folder.notes);
            }
            files.finish()?;
        }
        Ok(())
    }

    fn compare(&mut self, expected: &[(String, String)], files: &dyn Folder, root: &Path) {
        for (path, text) in expected {
            let (field, message) = match files.read(path) {
                None => (String::new(), "it is missing"),
                Some(found) if found.lines().eq(text.lines()) => continue,
                Some(found) => {
                    let alike = found.lines().zip(text.lines()).take_while(|(a, b)| a == b).count();
                    (format!("line {}", alike + 1), "it differs from what the journal says")
                }
            };
            self.verdict.findings.push(fault(root.join(path), field, message));
        }
    }
}
