//! The command line. Each command has a file with its arguments and what it does.

mod answer;
mod apply;
mod audit;
mod clean;
mod completions;
mod demo;
mod diff;
mod doctor;
mod hook;
mod init;
mod list;
mod log;
mod mcp;
mod next;
mod path;
mod pr;
mod report;
mod resume;
mod revise;
mod roles;
mod run;
mod status;
mod steer;
mod submit;
mod sync;
mod try_it;
mod ui;
mod verify;
mod watch;
mod workflow;

use anyhow::Result;
use baton_engine::{Message, Project, RunDir, Wanted};
use clap::{Args, Parser};

use crate::exit::Exit;
use crate::terminal;

/// Conducts coding agents through a workflow: it picks each step, holds write scopes, approvals
/// and loop limits, runs the checks itself, and keeps a record that can be resumed and verified.
#[derive(Debug, Parser)]
#[command(name = "baton", version)]
pub(crate) enum Cli {
    Run(run::Run),
    Resume(resume::Resume),
    Approve(answer::Approve),
    Reject(answer::Reject),
    Answer(answer::Answer),
    Tell(steer::Tell),
    Pause(steer::Pause),
    Abort(steer::Abort),
    Revise(revise::Revise),
    Sync(sync::Sync),

    Status(status::Status),
    Watch(watch::Watch),
    List(list::List),
    Log(log::Log),
    Diff(diff::Diff),
    Report(report::Report),
    Ui(ui::Ui),
    Verify(verify::Verify),
    Audit(audit::Audit),

    Path(path::Path),
    Try(try_it::Try),
    Apply(apply::Apply),
    Pr(pr::Pr),
    Clean(clean::Clean),

    Start(run::Start),
    Next(next::Next),
    Submit(submit::Submit),

    Roles(roles::Roles),
    Workflow(workflow::Workflow),
    Init(init::Init),
    Doctor(doctor::Doctor),
    Demo(demo::Demo),
    Completions(completions::Completions),
    Hook(hook::Hook),
    Mcp(mcp::Mcp),
}

impl Cli {
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Cli::Run(command) => command.run(),
            Cli::Resume(command) => command.run(),
            Cli::Approve(command) => command.run(),
            Cli::Reject(command) => command.run(),
            Cli::Answer(command) => command.run(),
            Cli::Tell(command) => command.run(),
            Cli::Pause(command) => command.run(),
            Cli::Abort(command) => command.run(),
            Cli::Revise(command) => command.run(),
            Cli::Sync(command) => command.run(),

            Cli::Status(command) => command.run(),
            Cli::Watch(command) => command.run(),
            Cli::List(command) => command.run(),
            Cli::Log(command) => command.run(),
            Cli::Diff(command) => command.run(),
            Cli::Report(command) => command.run(),
            Cli::Ui(command) => command.run(),
            Cli::Verify(command) => command.run(),
            Cli::Audit(command) => command.run(),

            Cli::Path(command) => command.run(),
            Cli::Try(command) => command.run(),
            Cli::Apply(command) => command.run(),
            Cli::Pr(command) => command.run(),
            Cli::Clean(command) => command.run(),

            Cli::Start(command) => command.run(),
            Cli::Next(command) => command.run(),
            Cli::Submit(command) => command.run(),

            Cli::Roles(command) => command.run(),
            Cli::Workflow(command) => command.run(),
            Cli::Init(command) => command.run(),
            Cli::Doctor(command) => command.run(),
            Cli::Demo(command) => command.run(),
            Cli::Completions(command) => command.run(),
            Cli::Hook(command) => command.run(),
            Cli::Mcp(command) => command.run(),
        }
    }
}

#[derive(Debug, Clone, Args)]
struct Which {
    /// The run's name; it may be left out when only one run can be meant
    run: Option<String>,
}

impl Which {
    fn find(&self, wanted: Wanted) -> Result<(Project, RunDir)> {
        let project = project()?;
        let dir = project.find(self.run.as_deref(), wanted)?;
        Ok((project, dir))
    }

    /// As [`Which::find`], for a command that only the user may give.
    fn find_as_user(&self, wanted: Wanted) -> Result<(Project, RunDir)> {
        project()?.refuse_inside_a_run("deciding for the user")?;
        self.find(wanted)
    }
}

#[derive(Debug, Clone, Copy, Args)]
struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    /// Prints a command's result, as data or as text.
    fn print(self, data: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<Exit> {
        match self.json {
            true => terminal::print_json(data)?,
            false => terminal::print(&text()),
        }
        Ok(Exit::Done)
    }
}

/// What the user says to a run.
#[derive(Debug, Clone, Args)]
struct Words {
    /// Your words, which the roles get as written
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// A screenshot or log for every later role to open; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<std::path::PathBuf>,
}

impl Words {
    fn message(&self, project: &Project) -> Result<Message> {
        Ok(Message::new(project, self.message.as_deref().unwrap_or_default(), &self.attach)?)
    }
}

/// The project that holds the current folder.
fn project() -> Result<Project> {
    Ok(Project::discover(&std::env::current_dir()?)?)
}
