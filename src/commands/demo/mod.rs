//! `baton demo`: a real run of a sample project, in which a script stands in for the model.

mod story;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use baton_core::{Driver, Event, Mode};
use baton_engine::{Launch, Overrides, Project, Record, Run, RunState, RunUpdate};
use baton_project::Request;
use baton_workspace::Oid;
use clap::Args;

use self::story::Story;
use crate::exit::Exit;
use crate::session::INTERRUPT;
use crate::terminal::{Line, Stream, Tone, patch, progress};

/// How long the agent takes over each step, so that a person can follow.
const PACE_MS: &str = "1400";

/// Watch a run on a sample project, with a scripted agent: no account, no network
#[derive(Debug, Args)]
pub(crate) struct Demo {
    /// Leave out the pauses that make it easy to follow
    #[arg(long)]
    fast: bool,
    /// Be the demo's agent, and take this many milliseconds over the step
    #[arg(long, hide = true, value_name = "MS")]
    as_agent: Option<u64>,
}

impl Demo {
    pub(super) fn run(self) -> Result<Exit> {
        let story = Story::load()?;
        if let Some(pace) = self.as_agent {
            std::thread::sleep(Duration::from_millis(pace));
            return story.play_step().map(|()| Exit::Done);
        }
        let scratch = tempfile::Builder::new().prefix("baton-demo-").tempdir()?;
        isolate_in(scratch.path())?;
        let interrupt = &*INTERRUPT;

        let (root, request) = (scratch.path().join("shop"), story.request.clone());
        let baton = std::env::current_exe()?;
        let baton = baton.to_str().context("the demo needs baton's own path to be UTF-8")?;
        let pace = if self.fast || Stream::Err.width().is_none() { "0" } else { PACE_MS };
        story.create_project(&root, &[baton, "demo", "--as-agent", pace])?;
        let project = Project::discover(&root)?;
        let mut run = Run::start(&project, launch(&request)?)?;
        introduce(&request);
        let mut show = progress::observer(false);
        run.observe(move |record, update| {
            show(record, update);
            comment_on(update);
        });
        let driven = run.drive(interrupt);
        let (record, status) = driven.and(run.close())?;
        match status.state {
            RunState::Done => conclude(&project, &record).map(|()| Exit::Done),
            _ if interrupt.is_cancelled() => Ok(Exit::Interrupted),
            state => bail!("the demo's run is {state}, and should be done; please report this"),
        }
    }
}

/// Makes `scratch` the home folder, so that the demo uses none of the user's settings or roles,
/// and all that it writes goes when the folder does.
fn isolate_in(scratch: &Path) -> Result<()> {
    let folders = [("HOME", "home"), ("BATON_HOME", "baton"), ("TMPDIR", "tmp")];
    folders.iter().try_for_each(|(_, name)| std::fs::create_dir(scratch.join(name)))?;
    let is_setting = |name: &str| name.starts_with("GIT_") || name.starts_with("XDG_");
    let names = std::env::vars_os().map(|(name, _)| name);
    let settings: Vec<_> = names.filter(|name| name.to_str().is_some_and(is_setting)).collect();
    // SAFETY: this is the command's first act, so the process has no other thread yet.
    unsafe {
        settings.iter().for_each(|name| std::env::remove_var(name));
        folders.iter().for_each(|(name, folder)| std::env::set_var(name, scratch.join(folder)));
        std::env::set_var("GIT_CONFIG_NOSYSTEM", "1");
    }
    Ok(())
}

fn launch(request: &str) -> Result<Launch> {
    let workflow = Some("feature".into());
    Ok(Launch {
        request: Some(Request::from_text(request)?),
        name: Some("free-shipping".into()),
        mode: Mode::Delivery,
        in_place: false,
        driver: Driver::Headless,
        attachments: Vec::new(),
        overrides: Overrides { workflow, approve_ahead: true, ..Overrides::default() },
    })
}

fn introduce(request: &str) {
    aside(
        "The agent in this demo is scripted: no model is called. The repository, the checks and \
         baton's rules are real.",
    );
    let command = Line::of(format!("baton run -w feature --yes '{request}'"), Tone::Strong);
    Stream::Err.blank();
    Stream::Err.item(&Line::of("$ ", Tone::Faint), &command);
}

fn comment_on(update: RunUpdate) {
    let RunUpdate::Recorded(entry) = update else { return };
    let comment = match &entry.event {
        Event::ApprovedAhead { .. } => "Without --yes, baton shows you the spec here and waits.",
        Event::StepRefused { .. } => "Caught: baton compares the whole tree after every step.",
        Event::Checked(run) if run.failures().next().is_some() => {
            "Caught: the agent said that all tests pass, but baton runs them itself."
        }
        _ => return,
    };
    Stream::Err.item(&Line::of("  ↳ ", Tone::Aside), &Line::of(comment, Tone::Aside));
}

fn aside(text: &str) {
    Stream::Err
        .lines(&Line::of(text, Tone::Aside).hanging(&Line::default(), Stream::Err.prose_width()));
}

fn conclude(project: &Project, record: &Record) -> Result<()> {
    let (state, out) = (&record.state, Stream::Out);
    let (base, result) = (Oid::from(&*state.work.base().tree), Oid::from(&*record.latest().tree));
    for path in state.work.changed_code() {
        let diff =
            project.repo.diff(&base, &result, Some(std::slice::from_ref(path)), usize::MAX)?;
        out.lines(&[Line::default(), Line::of(path, Tone::Strong)]);
        out.lines(&patch::hunks(&diff.text, out.width()));
    }
    out.blank();
    aside("Now in a project of yours: `baton doctor`, then `baton run \"what you want\"`.");
    Ok(())
}
