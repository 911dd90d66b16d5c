//! `baton try`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use baton_agents::Context;
use baton_engine::{Activity, Run, Wanted};
use clap::Args;

use super::Which;
use crate::exit::{Exit, usage};
use crate::session::INTERRUPT;
use crate::terminal;

/// Start the app on a run's result and print its address, or run a command there
#[derive(Debug, Args)]
pub(crate) struct Try {
    #[command(flatten)]
    which: Which,
    /// A command to run in the run's folder; baton exits with its code
    #[arg(last = true)]
    command: Vec<String>,
}

impl Try {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find(Wanted::Any)?;
        let show_activity = |activity| match activity {
            Activity::Doing(text) | Activity::Waiting(text) => terminal::note(&text),
            Activity::Spent(_) => {}
        };
        let mut run = Run::open(&project, &dir)?;
        let (context, pin) = run.try_env(&INTERRUPT, &show_activity)?;
        let app =
            self.command.is_empty().then(|| run.start_app(&context, &show_activity)).transpose();
        // Other commands may use the run meanwhile.
        drop(run);
        let tried = app.map_err(Into::into).and_then(|app| match app {
            Some((app, _port)) => serve(app),
            None => self.run_command(&context),
        });
        drop(pin);
        if let Ok(run) = Run::open(&project, &dir) {
            run.close()?;
        }
        match tried? {
            0 => Ok(Exit::Done),
            code => std::process::exit(code),
        }
    }

    fn run_command(&self, context: &Context) -> Result<i32> {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .current_dir(&context.workdir)
            .env_clear()
            .envs(context.env.iter());
        let status = command
            .status()
            .map_err(|cause| usage(format!("cannot run `{}`: {cause}", self.command[0])))?;
        Ok(status.code().unwrap_or(Exit::Interrupted as i32))
    }
}

fn serve(app: baton_engine::App) -> Result<i32> {
    terminal::print(&app.url);
    terminal::note("Ctrl-C stops it.");
    while app.service.is_running() && INTERRUPT.sleep(Duration::from_millis(200)) {}
    let output = app.service.stop().output;
    if !INTERRUPT.is_cancelled() {
        bail!("the app stopped by itself:\n{output}");
    }
    Ok(0)
}
