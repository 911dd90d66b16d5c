//! What the threads that work on a run's steps and checks share. Each part owns its own state.

mod app;
mod browser;
mod dependencies;

mod process_env;
mod remarks;
mod revisions;
mod secrets;
mod teardown;
mod tree_at_stop;
mod uses_cache;
mod workdir;
mod workspaces;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use app::App;
pub(crate) use app::{app_port, free_port};
use baton_agents::Secrets;
use baton_workspace::{Backups, Repo};
pub(crate) use browser::configure_browser;
use dependencies::Dependencies;

pub(crate) use process_env::INSIDE_A_RUN;
use process_env::ProcessEnv;
use remarks::Remarks;
use revisions::Revisions;
pub(crate) use revisions::{changes_between, revision};
pub(crate) use secrets::{gather_secrets, gather_secrets_with_run, masked_report};
pub use teardown::{AfterFailure, tear_down};
use tree_at_stop::TreeAtStop;
use uses_cache::UsesCache;
pub(crate) use workdir::WorkDir;
use workspaces::Workspaces;

pub(crate) use workspaces::{NewFiles, step_in_main_workdir};

use crate::{Project, Record, Result, RunDir, Setup};

pub(crate) struct RunContext {
    pub(crate) project: Project,
    pub(crate) dir: RunDir,
    pub(crate) setup: Arc<Setup>,
    pub(crate) secrets: Secrets,
    pub(crate) remarks: Arc<Remarks>,
    pub(crate) backups: Backups,
    pub(crate) revisions: Arc<Revisions>,
    pub(crate) process_env: Arc<ProcessEnv>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) dependencies: Dependencies,

    pub(crate) tree_at_stop: TreeAtStop,
    pub(crate) uses: UsesCache,
}

impl RunContext {
    pub(crate) fn new(project: &Project, record: &Record) -> Result<RunContext> {
        let (mut project, dir, setup) = (project.keeping_secrets(), &record.dir, &record.setup);
        project.repo = project.repo.with_pins(dir.pins());
        let secrets = project.secrets();
        let remarks = Arc::new(Remarks::new(secrets.clone()));
        let revisions = Arc::new(Revisions::new(&project.repo, dir, secrets.clone()));
        let setup_digest = &record.state.policy().setup;
        let process_env = Arc::new(ProcessEnv::new(&project, &dir.name, setup, setup_digest));
        let backups = Backups::new(&project.repo, &dir.name);
        let workspaces =
            Arc::new(Workspaces::new(&project, record, &revisions, &remarks, &backups));
        Ok(RunContext {
            dependencies: Dependencies::new(&project.repo, record, &workspaces, &process_env),

            tree_at_stop: TreeAtStop::new(dir),
            uses: UsesCache::default(),
            dir: dir.clone(),
            setup: setup.clone(),
            project,
            secrets,
            remarks,
            backups,
            revisions,
            process_env,
            workspaces,
        })
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.project.repo
    }
}

/// Ignores poisoning, because a panic cannot leave any value guarded here half-changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
