//! The end of a run, and what a stopped run leaves for the user to look at.

use baton_core::{Event, Outcome, Revision};
use baton_documents::say;
use baton_project::Request;
use baton_workspace::{Branch, Oid, write_whole};

use super::Run;
use crate::Result;
use crate::context::step_in_main_workdir;
use crate::record::text_digest;

impl Run {
    /// Commits the rendered documents on top of the head, and makes the branch.
    pub(super) fn finish(&mut self, outcome: Outcome) -> Result<()> {
        let (context, head) = (&self.context, self.state().work.head());
        let tree = context.repo().overlay(&Oid::from(&*head.tree), &self.record.rendered())?;
        let result = context.revisions.commit(&tree, head, "The run's documents")?;
        let language = context.setup.language;
        let branch = match self.publish(&result)? {
            Branch::Made { name, .. } => Some(name),
            Branch::CannotStand(paths) => {
                let paths = paths.join(", ");
                context.remarks.add(say!(
                    language,
                    "There is no branch: the changes to {paths} do not apply to HEAD alone.",
                    "브랜치를 만들지 않았습니다. {paths}의 변경은 HEAD에만 따로 적용할 수 없습니다."
                ));
                None
            }
            Branch::Held(_) => {
                let name = &context.dir.name;
                context.remarks.add(say!(
                    language,
                    "The branch baton/{name} is in use, and was left as it is.",
                    "baton/{name} 브랜치는 사용 중이라 그대로 두었습니다."
                ));
                None
            }
            Branch::Empty => None,
        };
        self.update_workdir(&result)?;
        self.record(Event::Finished { outcome, result, branch })
    }

    /// Points `baton/NAME` at the run's own changes, rebased onto the checkout's HEAD as it is now.
    pub(super) fn publish(&self, result: &Revision) -> Result<Branch> {
        let (state, repo) = (self.state(), self.context.repo());
        let (base, result) = (Oid::from(&*state.work.base().commit), Oid::from(&*result.commit));
        Ok(repo.publish_branch(
            state.name(),
            &base,
            &result,
            repo.head()?.as_ref(),
            &self.title(),
        )?)
    }

    /// One line that says what the run is about.
    pub fn title(&self) -> String {
        Request::from_text(&self.state().request().text)
            .map_or_else(|_| self.state().name().into(), |r| r.title())
    }

    /// Resets the run's folder to `latest`, unless a step's draft is in it, and writes the documents.
    pub(super) fn update_workdir(&self, latest: &Revision) -> Result<()> {
        let (context, state) = (&self.context, self.state());
        let workdir = context.workspaces.main(latest)?;
        let tree = match step_in_main_workdir(state) {
            Some(_) => workdir.snapshot(state)?.as_str().into(),
            None => {
                context.workspaces.reset(&workdir, state, latest).map(|()| latest.tree.clone())?
            }
        };
        context.files.write_documents(&workdir, &self.record.rendered())?;
        if state.in_place() { Ok(()) } else { context.tree_at_stop.save(&tree) }
    }

    /// Brings the run's folder and documents up to date, and frees the worktrees it does not need.
    pub(super) fn tidy_up(&self) -> Result<()> {
        let (context, state, record) = (&self.context, self.state(), &self.record);
        let is_idle = state.steps.running().next().is_none();
        let has_worked = state.steps.any_started();
        // Until the user's edits have been looked for, the worktree may hold some.
        if is_idle && has_worked && self.edits_seen && state.progress.result().is_none() {
            self.update_workdir(record.latest())?;
        }
        if self.edits_seen || state.progress.has_ended() {
            context.workspaces.release(state)?;
        }
        // A document stays as the journal recorded it, even if this version words it otherwise.
        let mut documents = record.side_documents();
        if let Some(recorded) = record.recorded_documents() {
            documents.retain(|(name, text)| {
                recorded.beside.get(name) == Some(&text_digest(text))
                    || !context.dir.documents().join(name).exists()
            });
        }
        if state.progress.has_ended() {
            documents.push(("report.md".into(), record.report(&context.project)?));
        }
        for (name, text) in documents {
            write_whole(&context.dir.documents().join(name), text)?;
        }
        Ok(())
    }
}
