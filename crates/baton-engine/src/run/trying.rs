//! Letting the user look at the run's work, and try it.

use std::fs::File;

use baton_agents::{Cancel, Context, Port};
use baton_core::{Revision, rules};
use baton_workspace::Lease;

use super::Run;
use crate::context::{App, WorkDir, app_port, step_in_main_workdir};
use crate::{Activity, Error, Result};

impl Run {
    /// The folder that holds the run's latest work. It is built again if the pool has reused it.
    pub fn folder(&self) -> Result<std::path::PathBuf> {
        Ok(self.latest_workdir()?.path().into())
    }

    fn latest_workdir(&self) -> Result<WorkDir> {
        self.restore_saved_edits()?;
        let workdir = self.context.workspaces.main(self.record.latest())?;
        // Until the run has a result, no commit holds its documents.
        let is_rebuilt = workdir.lease().is_some_and(|lease| !lease.kept());
        // A kill during the checks may have left another tree here, such as the base.
        let is_elsewhere =
            workdir.head_tree().is_some_and(|tree| tree.as_str() != self.record.latest().tree);
        if is_elsewhere
            && step_in_main_workdir(self.state()).is_none()
            && self.context.tree_at_stop.read().is_none()
        {
            self.update_workdir(self.record.latest())?;
        }
        let kept = self.context.dir.path.join("kept");
        if is_rebuilt && kept.exists() {
            log::warn!(
                "The run's folder was built again. Copies of its earlier files are in {}.",
                kept.display()
            );
        }
        if is_rebuilt && self.state().progress.result().is_none() {
            workdir.write(&self.record.rendered())?;
        }
        Ok(workdir)
    }

    /// The environment for the user's own command: the run's latest work, with its dependencies.
    /// The worktree stays the run's for as long as the file is open, whatever other commands do.
    pub fn try_env(
        &mut self,
        interrupt: &Cancel,
        notify: &dyn Fn(Activity),
    ) -> Result<(Context, Option<File>)> {
        let (context, state, workdir) = (&self.context, self.state(), self.latest_workdir()?);
        if let Some(failure) = context.dependencies.install(&workdir, state, interrupt, notify)? {
            return Err(Error::Environment(failure));
        }
        let process =
            Context { cancel: interrupt.clone(), ..context.process_env.unconfined(&workdir)? };
        self.write_remarks()?;
        Ok((process, workdir.lease().map(Lease::pin).transpose()?))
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
