//! `baton run` and `baton start`.

use std::path::PathBuf;

use anyhow::Result;
use baton_agents::Host;
use baton_core::{Driver, Mode};
use baton_engine::{Launch, Overrides, Project};
use baton_project::{Request, config};
use clap::{Args, ValueEnum};

use crate::exit::Exit;
use crate::session::Session;
use crate::{gh, terminal};

/// Start a run and drive it
#[derive(Debug, Args)]
pub(crate) struct Run {
    #[command(flatten)]
    options: Options,
}

/// Start a run whose steps you play with `next` and `submit`
#[derive(Debug, Args)]
pub(crate) struct Start {
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Args)]
struct Options {
    /// What you want; without it, PROMPT.md
    request: Option<String>,
    /// Read the request from a file, or from standard input with `-`
    #[arg(long, short, conflicts_with = "request")]
    file: Option<PathBuf>,
    /// Take the request from a GitHub issue, through `gh`
    #[arg(long, value_name = "N", conflicts_with_all = ["request", "file"])]
    issue: Option<u64>,
    /// team, feature, quick, docs-first, or one of the project's own
    #[arg(long, short)]
    workflow: Option<String>,
    /// The run's name; by default it is made from the request
    #[arg(long)]
    name: Option<String>,
    #[arg(long, help = agent_help())]
    agent: Option<String>,
    #[arg(long, value_enum, default_value = "delivery")]
    mode: ModeArg,
    /// The model for every role; `default` means the agent's own
    #[arg(long)]
    model: Option<String>,
    /// A screenshot or log for every role to open; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Approve plans in advance; it answers nothing else
    #[arg(long, short)]
    yes: bool,
    /// Work in this checkout, not in a worktree
    #[arg(long)]
    in_place: bool,
    #[command(flatten)]
    session: Session,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ModeArg {
    /// Everything requested is in scope
    Delivery,
    /// Build one representative path, to test the hand-offs
    Chain,
}

impl Run {
    pub(super) fn run(self) -> Result<Exit> {
        self.options.launch(Driver::Headless)
    }
}

impl Start {
    pub(super) fn run(self) -> Result<Exit> {
        self.options.launch(Driver::External)
    }
}

impl Options {
    fn launch(self, driver: Driver) -> Result<Exit> {
        let project = super::project()?;
        let ignored = subfolder(&project)?.map(|here| here.join(config::PATH));
        if let Some(file) = ignored.filter(|file| file.exists()) {
            let (file, used) = (file.display(), config::PATH);
            terminal::note(&format!(
                "warning: {file} is not read; only {used} at the repository's root is"
            ));
        }
        let launch = Launch {
            request: self.read_request(&project)?,
            name: self.name,
            mode: match self.mode {
                ModeArg::Delivery => Mode::Delivery,
                ModeArg::Chain => Mode::Chain,
            },
            in_place: self.in_place,
            driver,
            attachments: self.attach,
            overrides: Overrides {
                workflow: self.workflow,
                agent: self.agent,
                model: self.model,
                approve_ahead: self.yes,
            },
        };
        let mut run = baton_engine::Run::start(&project, launch)?;
        run.read().preflight(run.project()).iter().for_each(|line| terminal::note(line));
        offer_commands(&project, &run.read().commands_to_offer(&project))?;
        self.session.show_progress(&mut run);
        self.session.continue_run(run)
    }

    fn read_request(&self, project: &Project) -> Result<Option<Request>> {
        Ok(match (&self.request, &self.file) {
            (Some(text), _) => Some(Request::from_text(text)?),
            (_, Some(file)) if file.as_os_str() == "-" => {
                Some(Request::read_from("standard input".as_ref(), std::io::stdin())?)
            }
            (_, Some(file)) => Some(Request::read(file)?),
            (None, None) => match (self.issue, subfolder(project)?) {
                (Some(number), _) => Some(gh::issue(project, number)?),
                (None, Some(here)) => Request::from_prompt_file(&here)?,
                (None, None) => None,
            },
        })
    }
}

fn agent_help() -> String {
    let mut hosts = Host::KNOWN.map(Host::name);
    hosts.sort_unstable();
    format!("{}, or a name from [agents]", hosts.join(", "))
}

/// The current folder, if it lies below the project's root.
fn subfolder(project: &Project) -> Result<Option<PathBuf>> {
    let here = std::env::current_dir()?.canonicalize()?;
    Ok((here.starts_with(project.root()) && here != project.root()).then_some(here))
}

/// Where nothing can confine an agent's shell, asks once whether it may also build the project.
fn offer_commands(project: &Project, commands: &[String]) -> Result<()> {
    if commands.is_empty() {
        return Ok(());
    }
    terminal::note(&format!(
        "Nothing here can confine an agent, so its shell runs only the checks and what your own rules allow.\n\
         It could also be allowed: {}",
        commands.join(" · ")
    ));
    if !terminal::is_interactive() {
        terminal::note("Start a run in a terminal to be asked about that, once.");
        return Ok(());
    }
    let allowed = dialoguer::Confirm::new()
        .with_prompt("Allow these in this repository?")
        .default(false)
        .interact()?;
    Ok(project.allow_commands(if allowed { commands } else { &[] })?)
}
