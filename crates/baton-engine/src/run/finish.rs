//! The end of a run, and what a stopped run leaves for the user to look at.

use baton_core::{Event, Outcome, Revision};
use baton_documents::say;
use baton_project::Request;
use baton_workspace::{Branch, Oid, write_whole};

use super::Run;
use crate::Result;

impl Run {
    /// Lays the rendered documents over the head, and makes the branch.
    pub(super) fn finish(&mut self, outcome: Outcome) -> Result<()> {
        let (site, head) = (&self.site, &self.state().head);
        let tree = site.repo().overlay(&Oid::from(&*head.tree), &self.record.rendered())?;
        let result = site.commit(&tree, head, "The run's documents")?;
        let language = site.setup.language;
        let branch = match self.publish(&result)? {
            Branch::Made { name, .. } => Some(name),
            Branch::CannotStand(paths) => {
                let paths = paths.join(", ");
                site.remark(say!(
                    language,
                    "There is no branch: the changes to {paths} do not apply to HEAD alone.",
                    "브랜치를 만들지 않았습니다. {paths}의 변경은 HEAD에만 따로 적용할 수 없습니다."
                ));
                None
            }
            Branch::Held(_) => {
                let name = &site.dir.name;
                site.remark(say!(
                    language,
                    "The branch baton/{name} is in use, and was left as it is.",
                    "baton/{name} 브랜치는 사용 중이라 그대로 두었습니다."
                ));
                None
            }
            Branch::Empty => None,
        };
        self.show(&result)?;
        self.record(Event::Finished { outcome, result, branch })
    }

    /// Makes `baton/NAME` hold the run's own changes, on the checkout's HEAD as it is now.
    pub(super) fn publish(&self, result: &Revision) -> Result<Branch> {
        let (state, repo) = (self.state(), self.site.repo());
        let (base, result) = (Oid::from(&*state.base.commit), Oid::from(&*result.commit));
        Ok(repo.publish_branch(
            &state.name,
            &base,
            &result,
            repo.head()?.as_ref(),
            &self.title(),
        )?)
    }

    /// One line that says what the run is about.
    pub fn title(&self) -> String {
        Request::from_text(&self.state().request.text)
            .map_or_else(|_| self.state().name.clone(), |r| r.title())
    }

    /// Makes the run's folder hold `latest` and the documents, unless a step's draft is in it.
    pub(super) fn show(&self, latest: &Revision) -> Result<()> {
        let (site, state) = (&self.site, self.state());
        let place = site.main(latest)?;
        let tree = match site.main_step(state) {
            Some(_) => site.capture(&place, state, &[])?.into(),
            None => site.hold(&place, state, latest).map(|()| latest.tree.clone())?,
        };
        site.lay_out(&place, &self.record.rendered())?;
        if state.in_place { Ok(()) } else { site.note_as_left(&tree) }
    }

    /// Brings the run's folder and documents up to date, and frees the worktrees it does not need.
    pub(super) fn park(&self) -> Result<()> {
        let (site, state, record) = (&self.site, self.state(), &self.record);
        let at_rest = state.running().next().is_none();
        let has_worked = state.steps.iter().any(baton_core::Step::has_started);
        // Until the user's edits have been looked for, the worktree may hold some.
        if at_rest && has_worked && self.edits_seen && state.result().is_none() {
            self.show(record.latest())?;
        }
        if self.edits_seen || state.end.is_some() {
            site.release(state)?;
        }
        let mut documents = record.chronicle.side_documents(state, record.setup.language);
        if state.end.is_some() {
            documents.push(("report.md".into(), record.report(&site.project)?));
        }
        for (name, text) in documents {
            write_whole(&site.dir.documents().join(name), text)?;
        }
        Ok(())
    }
}
