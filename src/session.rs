//! Carrying a run on from the command line, through its gates, until it stops.

use std::fs::File;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use baton_agents::Cancel;
use baton_core::{Choice, Driver, Question, Words};
use baton_engine::{Error, Project, Record, Run, RunDir, Status};
use clap::Args;

use crate::exit::{Exit, usage};
use crate::notify;
use crate::terminal::gate::Reply;
use crate::terminal::{self, gate, progress, summary};

/// Cancelled by Ctrl-C, SIGTERM or a closed terminal. A second signal ends baton at once.
pub(crate) static INTERRUPT: LazyLock<Cancel> = LazyLock::new(|| {
    let interrupt = Cancel::new();
    let signalled = interrupt.clone();
    // Without a handler a signal still ends baton, and with it every process of the run.
    let _ = ctrlc::set_handler(move || {
        if signalled.is_cancelled() {
            std::process::exit(Exit::Interrupted as i32);
        }
        signalled.cancel();
    });
    interrupt
});

/// The options of every command that drives a run.
#[derive(Debug, Clone, Default, Args)]
pub(crate) struct Session {
    /// Print each event, and then the status, as a line of JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Go on in the background, also after this terminal closes
    #[arg(long)]
    detach: bool,
}

impl Session {
    /// Opens a run, with its progress shown.
    pub(crate) fn open(&self, project: &Project, dir: &RunDir) -> Result<Run> {
        let mut run = Run::open(project, dir)?;
        self.show_progress(&mut run);
        Ok(run)
    }

    pub(crate) fn show_progress(&self, run: &mut Run) {
        run.observe(progress::observer(self.json));
    }

    /// Records the user's answer, and goes on.
    pub(crate) fn answer(&self, mut run: Run, choice: Choice, words: Words) -> Result<Exit> {
        if matches!(run.state().driver, Driver::Plugin { .. }) && !terminal::is_interactive() {
            return Err(usage(
                "this run belongs to a Claude Code conversation; decide there, or in a terminal",
            ));
        }
        record_answer(&mut run, choice, words, None)?;
        self.carry_on(run)
    }

    /// Goes on with a run as far as its driver allows, asking at each gate if there is a terminal.
    pub(crate) fn carry_on(&self, mut run: Run) -> Result<Exit> {
        loop {
            let project = run.project().clone();
            let entries = run.read().entries.len();
            run.resume(run.state().driver.clone())?;
            if self.detach && run.state().driver == Driver::Headless {
                return self.detach(run);
            }
            let moved = match run.state().driver {
                Driver::Headless => run.drive(&INTERRUPT),
                Driver::External | Driver::Plugin { .. } => run.settle(&INTERRUPT).map(drop),
            };
            let closed = run.close();
            let (record, status) = moved.and(closed)?;
            if record.entries.len() > entries && record.state.driver == Driver::Headless {
                notify::send(&project, &record, &status);
            }

            let asking =
                record.state.waiting.as_ref().filter(|_| terminal::is_interactive() && !self.json);
            let reply = asking
                .map_or(Ok(Reply::Later), |question| gate::ask(&project, &record, question))?;
            if let Reply::Later = reply {
                summary::closing(&project, &record, &status, self.json, asking.is_some())?;
                return Ok(Exit::from(&status));
            }
            // The lock was free while the user thought, so the run may have moved.
            run = self.open(&project, &record.dir)?;
            if let Reply::Chose(choice, text) = reply {
                record_answer(&mut run, choice, project.words(&record.dir, &text, &[])?, asking)?;
            }
        }
    }

    /// Hands the run to a `baton resume` of its own, and returns once that has taken it.
    fn detach(&self, run: Run) -> Result<Exit> {
        let project = run.project().clone();
        let (record, _) = run.close()?;
        let (dir, log) = (&record.dir, File::create(record.dir.path.join("driver.log"))?);
        let mut driver = Command::new(std::env::current_exe()?);
        driver.args(["resume", "--", &dir.name]).current_dir(project.root());
        driver.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        baton_agents::detach(&mut driver);
        let mut driver = driver.spawn()?;
        while !dir.is_live() && driver.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = Status::read(&project, dir)?;
        summary::closing(&project, &Record::read(dir)?, &status, self.json, false)?;
        Ok(Exit::from(&status))
    }
}

/// An answer to a question that has changed is dropped, and the new question is then shown.
fn record_answer(
    run: &mut Run,
    choice: Choice,
    words: Words,
    shown: Option<&Question>,
) -> Result<()> {
    match run.answer(choice, words, shown) {
        Err(error @ Error::QuestionChanged) => terminal::note(&error.to_string()),
        answered => answered?,
    }
    Ok(())
}
