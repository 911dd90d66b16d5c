//! Bringing the result to the user.

use baton_agents::{Cancel, Context, Port};
use baton_core::{CheckResult, CheckStatus, Event, Revision, displaced_file, rules};
use baton_workspace::{Applied, Branch, Oid};

use super::Run;
use crate::checks::{CheckedTree, Checking};
use crate::context::{App, WorkDir, app_port, revision};
use crate::{Activity, Error, Result};

/// What became of a push.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delivery {
    Pushed {
        branch: String,
    },
    /// The changes to these paths conflict with HEAD, or rest on uncommitted work.
    Conflicts(Vec<String>),
    ChecksFail(Vec<CheckResult>),
}

impl Run {
    /// Merges into the checkout what it does not have of the result yet. Also says where the
    /// user's versions of baton's own documents went, if any were in the way.
    pub fn apply(&mut self) -> Result<(Applied, Vec<String>)> {
        self.project().refuse_inside_a_run("applying a run")?;
        let state = self.state();
        let finished = state.work.last_finished().filter(|_| state.progress.has_ended());
        let (base, result) = finished.ok_or(rules::why_no_result(state))?;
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

    /// Pushes the run's branch, once its exact tree has passed the checks.
    pub fn push(
        &mut self,
        remote: &str,
        interrupt: &Cancel,
        notify: impl Fn(Activity) + Send + Sync,
    ) -> Result<Delivery> {
        self.project().refuse_inside_a_run("pushing a run")?;
        let (context, state, result) = (&self.context, self.state(), self.result()?);
        self.refuse_unchecked_edits()?;
        let (branch, at) = match self.publish(result)? {
            Branch::Made { name, commit, tree } => (name, revision(&commit, &tree)),
            Branch::CannotStand(paths) => return Ok(Delivery::Conflicts(paths)),
            Branch::Empty => {
                return Err(Error::Usage("HEAD already has all that the run changed".into()));
            }
            Branch::Held(_) => {
                let message = format!(
                    "the branch baton/{} is checked out, or has commits of yours",
                    state.name()
                );
                return Err(Error::Usage(format!(
                    "{message}; push it yourself, or delete it and try again"
                )));
            }
        };
        if at.tree != result.tree {
            let (context, state) = (context.clone(), self.record.state.clone());
            let checks: Vec<_> = self.record.setup.toolchain.checks.iter().collect();
            let checking =
                Checking { context, state, cancel: interrupt.clone(), notify: Box::new(notify) };
            self.context.tree_at_stop.clear();
            let mut results = checking.check_other_tree(&at, &checks, CheckedTree::Branch)?;
            results.retain(|result| result.status == CheckStatus::Fail);
            self.update_workdir(result)?;
            if !results.is_empty() {
                return Ok(Delivery::ChecksFail(results));
            }
        }
        self.context.repo().push(&self.context.dir.name, remote)?;
        Ok(Delivery::Pushed { branch })
    }

    /// The folder that holds the run's latest work. It is built again if the pool has reused it.
    pub fn folder(&self) -> Result<std::path::PathBuf> {
        Ok(self.latest_workdir()?.path().into())
    }

    fn latest_workdir(&self) -> Result<WorkDir> {
        self.restore_saved_edits()?;
        let workdir = self.context.workspaces.main(self.record.latest())?;
        // Until the run has a result, no commit holds its documents.
        let is_rebuilt = workdir.lease().is_some_and(|lease| !lease.kept());
        if is_rebuilt && self.state().progress.result().is_none() {
            self.context.files.write_documents(&workdir, &self.record.rendered())?;
        }
        Ok(workdir)
    }

    /// The environment for the user's own command: the run's latest work, with its dependencies.
    /// The worktree stays the run's until [`Run::close`].
    pub fn try_env(&mut self, interrupt: &Cancel, notify: &dyn Fn(Activity)) -> Result<Context> {
        let (context, state, workdir) = (&self.context, self.state(), self.latest_workdir()?);
        if let Some(failure) = context.dependencies.install(&workdir, state, interrupt, notify)? {
            return Err(Error::Environment(failure));
        }
        Ok(Context { cancel: interrupt.clone(), ..context.process_env.unconfined(&workdir) })
    }

    /// Starts the project's app in the environment from [`Run::try_env`].
    pub fn start_app(&self, process: &Context, notify: &dyn Fn(Activity)) -> Result<(App, Port)> {
        let Some(command) = &self.record.setup.toolchain.app else {
            let fix = "give a command after `--`, or set `run` under [app] in .baton/config.toml";
            return Err(Error::Usage(format!("this run knows of no app to start; {fix}")));
        };
        let port = app_port(&self.context.setup, &process.cancel, notify)?;
        Ok((
            App::start(&self.context.setup, command, port.number(), process)?
                .map_err(Error::Environment)?,
            port,
        ))
    }

    pub(super) fn result(&self) -> Result<&Revision> {
        Ok(self.state().progress.result().ok_or(rules::why_no_result(self.state()))?)
    }
}
