//! Installs a worktree's dependencies with the project's set-up command.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use baton_agents::{Cancel, Exit, Job};
use baton_core::{State, any_matches, matcher};
use baton_project::output::failing_part;
use baton_workspace::{Oid, Repo};

use super::{NewFiles, ProcessEnv, WorkDir, Workspaces, locked};
use crate::{Activity, Error, Record, Result, Setup, digest};

const SETUP_OUTPUT_BYTES: usize = 4_000;

pub(crate) struct Dependencies {
    repo: Repo,
    setup: Arc<Setup>,
    log: PathBuf,
    workspaces: Arc<Workspaces>,
    process_env: Arc<ProcessEnv>,
    /// The files that the set-up command depends on, as found at the run's base.
    inputs_at_base: Mutex<Option<Vec<String>>>,
}

impl Dependencies {
    pub(super) fn new(
        repo: &Repo,
        record: &Record,
        workspaces: &Arc<Workspaces>,
        process_env: &Arc<ProcessEnv>,
    ) -> Dependencies {
        Dependencies {
            repo: repo.clone(),
            setup: record.setup.clone(),
            log: record.dir.path.join("setup.log"),
            workspaces: workspaces.clone(),
            process_env: process_env.clone(),
            inputs_at_base: Mutex::default(),
        }
    }

    /// Runs the set-up command unless its inputs are as they were last time. A failure is the
    /// environment's fault and stops the run, unless the run itself changed those inputs: then
    /// its output is returned, for a developer to fix.
    pub(crate) fn install(
        &self,
        workdir: &WorkDir,
        state: &State,
        cancel: &Cancel,
        notify: &dyn Fn(Activity),
    ) -> Result<Option<String>> {
        let (Some(lease), Some(setup)) = (workdir.lease(), &self.setup.toolchain.setup) else {
            return Ok(None);
        };
        let changed: Vec<&String> =
            state.work.changed().keys().filter(|p| any_matches(&setup.inputs, p)).collect();
        let fingerprint = self.fingerprint(workdir, state, &changed)?;
        if lease.setup_fingerprint().as_ref() == Some(&fingerprint) {
            return Ok(None);
        }
        notify(Activity::Waiting(format!("setting up: {}", setup.run)));
        let mut process = self.process_env.confined(workdir, cancel)?;
        process.log = Some(self.log.clone());
        let before = self.workspaces.current_tree(workdir, state)?;
        lease.begin_setup(&before)?;
        let finished =
            Job::shell(&setup.run).keep_warm(self.process_env.daemons()).run(&process)?;
        self.workspaces.restore_after(workdir, state, &before, &setup.run, NewFiles::Remove)?;
        lease.end_setup(finished.exit.success().then_some(&fingerprint))?;
        if finished.exit.success() {
            return Ok(None);
        }
        let output = failing_part(&finished.output, SETUP_OUTPUT_BYTES);
        let hint = process.confinement.and_then(|c| c.hint(&finished.output)).unwrap_or_default();
        let message = format!("the set-up command `{}` failed:\n{output}\n{hint}", setup.run);
        match finished.exit {
            Exit::Cancelled => Err(Error::Cancelled),
            _ if !changed.is_empty() => Ok(Some(message)),
            _ => Err(Error::Environment(format!(
                "{}\nFix the cause and resume, or change `workspace.setup` and resume with --reload.",
                message.trim_end()
            ))),
        }
    }

    fn fingerprint(&self, workdir: &WorkDir, state: &State, changed: &[&String]) -> Result<String> {
        let Some(setup) = &self.setup.toolchain.setup else { return Ok(String::new()) };
        let mut at_base = locked(&self.inputs_at_base);
        if at_base.is_none() && !setup.inputs.is_empty() {
            let paths =
                self.repo.list(&Oid::from(&*state.work.base().tree))?.into_iter().map(|e| e.path);
            let is_input = matcher(&setup.inputs);
            *at_base = Some(paths.filter(|path| is_input(path)).collect());
        }
        let mut inputs: Vec<&String> =
            at_base.iter().flatten().chain(changed.iter().copied()).collect();
        inputs.sort();
        inputs.dedup();
        let mut parts = vec![setup.run.clone()];
        for path in inputs {
            let contents = workdir.read_if_file(path)?;
            parts.extend(contents.map(|contents| format!("\n{path} {}", digest([contents]))));
        }
        Ok(digest(parts))
    }
}
