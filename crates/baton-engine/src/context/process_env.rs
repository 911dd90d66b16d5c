//! The environment of every process that a run starts: variables, confinement and masking.

use std::collections::BTreeMap;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use baton_agents::{Cancel, Confinement, Context, Policy, Warm};

use super::{WorkDir, locked};
use crate::error::At;
use crate::{Project, Result, Setup, digest};

/// Set for every process of a run. The commands that decide for the user refuse to work under it.
pub(crate) const INSIDE_A_RUN: &str = "BATON_RUN";

pub(crate) struct ProcessEnv {
    project: Project,
    run_name: String,
    setup: Arc<Setup>,
    setup_digest: String,
    /// Declared before `temp`, so that the daemons stop before their temp folders are removed.
    daemons: Warm,
    temp: Mutex<Option<tempfile::TempDir>>,
    /// Cached for each folder, because building one looks for every tool cache on the machine.
    confinements: Mutex<BTreeMap<PathBuf, Confinement>>,
}

impl ProcessEnv {
    pub(super) fn new(
        project: &Project,
        run_name: &str,
        setup: &Arc<Setup>,
        setup_digest: &str,
    ) -> ProcessEnv {
        ProcessEnv {
            project: project.clone(),
            run_name: run_name.into(),
            setup: setup.clone(),
            setup_digest: setup_digest.into(),
            daemons: Warm::new(),
            temp: Mutex::default(),
            confinements: Mutex::default(),
        }
    }

    /// Keeps a build daemon that a command starts alive until the run stops.
    pub(crate) fn daemons(&self) -> &Warm {
        &self.daemons
    }

    /// How an agent, a check or a set-up command runs in this folder.
    pub(crate) fn confined(&self, workdir: &WorkDir, cancel: &Cancel) -> Result<Context> {
        let (project, config) = (&self.project, &self.setup.config);
        let mut process = Context { cancel: cancel.clone(), ..self.unconfined(workdir)? };
        process.env.set(INSIDE_A_RUN, &self.run_name);
        process.timeout = Some(config.limits.step_timeout);
        process.confinement = locked(&self.confinements).get(workdir.path()).cloned();
        if process.confinement.is_some() {
            return Ok(process);
        }
        let in_home = |folder: &String| match (folder.strip_prefix("~/"), project.env.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => PathBuf::from(folder),
        };
        let policy = Policy {
            enabled: self.setup.is_confined(),
            workspace: workdir.path().into(),
            temp: self.temp_dir(workdir)?,
            writable: config.sandbox.write.iter().map(in_home).collect(),
            protected: vec![
                project.root().into(),
                project.repo.common_dir().into(),
                baton_workspace::default_home()?,
            ],
        };
        let confinement = Confinement::new(policy, &process.env)?;
        locked(&self.confinements).insert(workdir.path().into(), confinement.clone());
        Ok(Context { confinement: Some(confinement), ..process })
    }

    /// How the user's own command runs in this folder: with the project's variables and no limits.
    pub(crate) fn unconfined(&self, workdir: &WorkDir) -> Result<Context> {
        let project = &self.project;
        let mut env = project.env.clone();
        let inherited = |name: &str| project.env.get(name).map(Into::into);
        for (name, value) in
            self.setup.toolchain.environment.changes(project.root(), workdir.path(), inherited)
        {
            match value {
                Some(value) => env.set(name, value),
                None => env.remove(&name),
            }
        }
        if let Some(lease) = workdir.lease() {
            env.set("COMPOSE_PROJECT_NAME", compose_project(lease.path()));
            // Every process in a worktree gets its environment here, so none goes unnoticed.
            if self.setup.config.workspace.teardown().is_some() {
                lease.require_teardown(&self.setup_digest)?;
            }
        }
        Ok(Context { secrets: project.secrets(), ..Context::new(workdir.path(), env) })
    }

    /// The folder's private temp folder. Its path is short, as those of Unix sockets must be.
    pub(crate) fn temp_dir(&self, workdir: &WorkDir) -> Result<PathBuf> {
        let mut temp = locked(&self.temp);
        let root = match &mut *temp {
            Some(root) => root,
            None => temp.insert(tempfile::TempDir::with_prefix("baton-").at(std::env::temp_dir())?),
        };
        Ok(root.path().join(&digest([workdir.path().as_os_str().as_encoded_bytes()])[..6]))
    }
}

/// Left to itself, Compose would take the worktree for the checkout: they have the same folder
/// name, `.env` and compose file. The variable wins over all three. It follows the folder around
/// the worktree, whose name does not depend on the checkout's.
pub(super) fn compose_project(worktree: &Path) -> String {
    let slot = worktree.parent().unwrap_or(worktree);
    format!("baton-{}", &digest([slot.as_os_str().as_encoded_bytes()])[..12])
}
