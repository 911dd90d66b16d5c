//! The end of a run, and what a stopped run leaves for the user to look at.

use std::collections::BTreeSet;
use std::path::Path;

use baton_agents::Secrets;
use baton_core::{Event, Origin, Outcome, Revision};
use baton_documents::say;
use baton_project::Request;
use baton_workspace::{Branch, Oid, OwnFiles, both};

use super::Run;
use crate::context::{RunContext, step_in_main_workdir};
use crate::leaks::LeakGate;
use crate::origin::base_commit;
use crate::record::text_digest;
use crate::store::migration_entry;
use crate::{Entry, Record, Result};

impl Run {
    /// Commits the rendered documents on top of the head, and makes the branch.
    pub(super) fn finish(&mut self, outcome: Outcome) -> Result<()> {
        let (context, head) = (&self.context, self.state().work.head());
        let tree = context.repo().overlay(&Oid::from(&*head.tree), &self.record.rendered())?;
        let result = context.revisions.commit(&tree, head, "The run's documents")?;

        let record = &self.record;
        let (branch, remembered) = both(
            || -> Result<_> {
                let branch = self.make_branch(&result, &self.record.origin(context.repo())?)?;
                self.update_workdir(&result).map(|()| branch)
            },
            || remember_taken(context, record),
        );
        let (branch, ()) = (branch?, remembered?);
        self.record(Event::Finished { outcome, result, branch })
    }

    /// Gives the name of the branch, or else tells the user why there is none.
    pub(super) fn make_branch(&self, result: &Revision, origin: &Origin) -> Result<Option<String>> {
        let (context, language) = (&self.context, self.context.setup.language);
        let name = &context.dir.name;
        context.remarks.add(match self.publish_on(result, origin)? {
            Branch::Made { name, .. } => return Ok(Some(name)),
            Branch::Empty => return Ok(None),
            Branch::Conflicts(paths) => {
                let paths = paths.join(", ");
                say!(
                    language,
                    "The changes to {paths} rest on uncommitted work, so they get a branch only once you commit it and run `baton sync {name}`.",
                    "{paths}의 변경은 커밋하지 않은 작업에 의존합니다. 그 작업을 커밋하고 `baton sync {name}`을 실행하면 브랜치가 만들어집니다."
                )
            }
            Branch::InUse(_) => say!(
                language,
                "The branch baton/{name} is in use, and was left as it is.",
                "baton/{name} 브랜치는 사용 중이라 그대로 두었습니다."
            ),
        });
        Ok(None)
    }

    /// Points `baton/NAME` at the run's own changes, on the run's base commit.
    pub(super) fn publish(&self, result: &Revision) -> Result<Branch> {
        self.publish_on(result, &self.record.origin(self.context.repo())?)
    }

    fn publish_on(&self, result: &Revision, origin: &Origin) -> Result<Branch> {
        let (state, repo) = (self.state(), self.context.repo());
        let (base, mut result) =
            (Oid::from(&*state.work.base().commit), Oid::from(&*result.commit));
        let (head, rendered) = (base_commit(origin), state.rendered_paths());
        let inputs = state.workflow().inputs();
        let is_document = |path: &str| {
            let mut named = rendered.iter().chain(&inputs);
            state.work.is_document(path) || named.any(|own| Path::new(path).starts_with(own))
        };
        // A run with no documents at all saves the git calls.
        if state.work.changed().keys().chain(&rendered).any(|path| is_document(path)) {
            let (trees, ignore) = ([&base, &result], &self.context.setup.ignore);
            result = repo.without_ignored_documents(trees, head.as_ref(), ignore, is_document)?;
        }
        if state.in_place() {
            result = repo.take_paths(&result, &base, &self.users_own_files())?;
        }
        Ok(repo.publish_branch(state.name(), &base, &result, head.as_ref(), &self.title())?)
    }

    /// The files of the checkout that the user called theirs, and that no step changed.
    fn users_own_files(&self) -> Vec<&String> {
        let (mut users, mut steps) = (BTreeSet::new(), BTreeSet::new());
        for Entry { event, .. } in &self.record.entries {
            let changes =
                event.accepted_changes().into_iter().flat_map(|accepted| &accepted.changes);
            let author =
                if matches!(event, Event::UserEdited { .. }) { &mut users } else { &mut steps };
            author.extend(changes.map(|change| &change.path));
        }
        users.difference(&steps).copied().collect()
    }

    /// One line that says what the run is about.
    pub fn title(&self) -> String {
        // The roles may need a password that the user typed, but a commit's message does not.
        Request::from_text(&Secrets::mask_prose(&self.state().request().text))
            .map_or_else(|_| self.state().name().into(), |r| r.title())
    }

    /// Resets the run's folder to `latest`, unless a step's draft is in it, and writes the documents.
    pub(super) fn update_workdir(&self, latest: &Revision) -> Result<()> {
        let (context, state) = (&self.context, self.state());
        let workdir = context.workspaces.main(latest)?;
        let tree = match step_in_main_workdir(state) {
            Some(_) => {
                let draft =
                    context.revisions.commit(&workdir.snapshot(state)?, latest, "A draft")?;
                // The user's edits will be measured from it.
                if draft != *latest && !state.in_place() {
                    context.revisions.set_ref("draft", &Oid::from(&*draft.commit))?;
                }
                draft.tree
            }
            None => {
                context.workspaces.reset(&workdir, state, latest).map(|()| latest.tree.clone())?
            }
        };
        workdir.write(&self.record.rendered())?;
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
        // While the run waits, the user may change the files that it has copied from.
        if self.has_recorded() && (state.questions.shown().is_some() || state.progress.is_paused())
        {
            remember_taken(context, record)?;
        }
        if self.edits_seen || state.progress.has_ended() {
            context.workspaces.release(state)?;
        }
        // A document stays as the journal recorded it, even if this version words it otherwise.
        let mut documents = record.side_documents();
        let is_missing = |name: &str| !context.dir.documents().join(name).exists();
        if let Some(recorded) = record.recorded_documents() {
            documents.retain(|(name, text)| {
                recorded.beside.get(name) == Some(&text_digest(text)) || is_missing(name)
            });
        }
        if state.progress.has_ended() {
            documents.push(("report.md".into(), record.report(&context.project)?));
        }
        // Merely looking at an earlier release's run rewrites nothing.
        if migration_entry(&record.entries).is_some() {
            documents.retain(|(name, _)| is_missing(name));
        }
        let (folder, written) = (context.dir.documents(), context.dir.path.join("written.json"));
        let mut own = OwnFiles::open(&folder, written, &context.backups);
        documents.iter().try_for_each(|(name, text)| own.write(name, text.as_bytes()))?;
        Ok(own.save()?)
    }
}

fn remember_taken(context: &RunContext, record: &Record) -> Result<()> {
    LeakGate::remember_taken(&context.project, record, &context.secrets)
}
