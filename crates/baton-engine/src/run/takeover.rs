//! What a new run does with the session that it finds in its workflow's `handoffs` folder.

use std::fs;

use baton_core::{Event, Workflow};
use baton_documents::ExistingSession;
use baton_workspace::Oid;

use super::Run;
use crate::error::At;
use crate::folders::{InTree, OnDisk};
use crate::{Error, Project, Result};

pub(super) fn find_session(project: &Project, workflow: &Workflow) -> Result<ExistingSession> {
    if workflow.handoffs.is_none() {
        return Ok(ExistingSession::None);
    }
    let files = OnDisk::new(project.root());
    let found = baton_documents::find_session(workflow, &files);
    match files.unreadable.take() {
        errors if errors.is_empty() => found.map_err(|error| Error::Usage(error.to_string())),
        errors => Err(Error::Files(errors)),
    }
}

impl Run {
    /// Goes on with an unfinished session, or archives a finished one. It comes right after the
    /// start, also when a crash came between the two.
    pub(super) fn take_over_session(&mut self) -> Result<()> {
        if self.record.entries.len() > 1 {
            return Ok(());
        }
        match find_session(self.project(), self.state().workflow())? {
            ExistingSession::None => Ok(()),
            ExistingSession::Unfinished(mut import) => {
                for text in import.prose_mut() {
                    *text = self.context.secrets.mask(text);
                }
                self.record(Event::Imported(import))
            }
            ExistingSession::Finished { id } => self.archive(&id),
        }
    }

    fn archive(&mut self, id: &str) -> Result<()> {
        let (context, state) = (&self.context, self.state());
        let (repo, base) = (context.repo(), Oid::from(&*state.work.base().tree));
        let folder = state.expand(state.workflow().handoffs.as_deref().unwrap_or_default());
        let (files, archives) =
            (InTree::new(repo, &state.work.base().tree)?, format!("{folder}/archive"));
        let numbered = (2..).map(|number| format!("{archives}/{id}-{number}"));
        let mut candidates = std::iter::once(format!("{archives}/{id}")).chain(numbered);
        let archive =
            candidates.find(|path| files.below(path).next().is_none()).unwrap_or_default();

        let old: Vec<&String> =
            files.below(&folder).filter(|p| !p.starts_with(&format!("{archives}/"))).collect();
        let new = old.iter().map(|path| format!("{archive}{}", &path[folder.len()..]));
        let moved: Vec<(String, Vec<u8>)> = new
            .zip(repo.read_blobs(&base, &old)?.into_iter().map(Option::unwrap_or_default))
            .collect();
        let tree = repo.overlay(&repo.take_paths(&base, &repo.empty_tree()?, &old)?, &moved)?;
        let head =
            context.revisions.commit(&tree, state.work.base(), "Archive the finished session")?;
        if state.in_place() {
            let workdir = context.workspaces.main(&head)?;
            for (old, (new, _)) in old.iter().zip(&moved) {
                let (from, to) = (workdir.resolve(old)?, workdir.resolve(new)?);
                to.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| fs::rename(&from, &to))
                    .at(&from)?;
            }
        }
        let accepted = context.revisions.accepted_changes(
            state,
            context.revisions.changes(state, &state.work.base().tree, &tree)?,
            head,
        )?;
        self.record(Event::Archived { accepted })
    }
}
