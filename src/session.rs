//! Drives a run from the command line, asking its questions, until it stops.

use std::fs::File;
use std::process::{self, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use baton_agents::Cancel;
use baton_core::Driver;
use baton_engine::{Answer, Command, Error, Message, Project, Record, Run, RunDir, Status};
use clap::Args;

use crate::exit::Exit;
use crate::notify;
use crate::terminal::gate::Reply;
use crate::terminal::summary::Closing;
use crate::terminal::{self, follow, gate, progress, summary};

/// Cancelled by Ctrl-C, SIGTERM or a closed terminal. A second signal ends baton at once.
pub(crate) static INTERRUPT: LazyLock<Cancel> = LazyLock::new(|| {
    let interrupt = Cancel::new();
    let signalled = interrupt.clone();
    // Without a handler a signal still ends baton, and with it every process of the run.
    let _ = ctrlc::set_handler(move || {
        if signalled.is_cancelled() {
            process::exit(Exit::Interrupted as i32);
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

    /// Executes the user's command, and continues the run.
    pub(crate) fn send(&self, project: &Project, dir: &RunDir, command: &Command) -> Result<Exit> {
        let run = self.deliver(project, dir, command)?;
        self.drive_or_follow(project, dir, run)
    }

    /// Continues a run as far as its driver allows, asking each question if there is a terminal.
    pub(crate) fn continue_run(&self, run: Run) -> Result<Exit> {
        let (project, dir) = (run.project().clone(), run.read().dir.clone());
        self.drive_or_follow(&project, &dir, Some(run))
    }

    /// If `run` is none, another process is driving it, and this one follows until it stops.
    fn drive_or_follow(
        &self,
        project: &Project,
        dir: &RunDir,
        mut run: Option<Run>,
    ) -> Result<Exit> {
        let mut seen = 0;
        loop {
            let (record, status) = match run {
                Some(mut run) => {
                    run.resume(run.state().progress.driver().clone())?;
                    if self.detach && *run.state().progress.driver() == Driver::Headless {
                        return self.detach(run);
                    }
                    drive(run)?
                }
                None => match follow::show(project, dir, self.json, seen)? {
                    Some(stopped) => stopped,
                    None => return Ok(Exit::Interrupted),
                },
            };
            seen = record.entries.len();
            let asking = record.question().filter(|_| terminal::is_interactive() && !self.json);
            let reply = match &asking {
                Some((_, question)) => gate::ask(project, &record, question)?,
                None => Reply::Later,
            };
            run = match (reply, asking) {
                (Reply::Chose(choice, text), Some((question, _))) => {
                    let message = Message::new(project, &text, &[])?;
                    let answer = Answer { question, choice, message, allow: Vec::new() };
                    match self.deliver(project, dir, &Command::Answer(answer)) {
                        Err(error) if matches!(error.downcast_ref(), Some(Error::QuestionGone)) => {
                            terminal::note(&error.to_string());
                            None
                        }
                        delivered => delivered?,
                    }
                }
                (Reply::Edited, _) => Some(self.open(project, dir)?),
                (Reply::Gone, _) => None,
                (Reply::Chose(..) | Reply::Later, asking) => {
                    let closing = match asking {
                        Some(_) => Closing::TextAfterQuestion,
                        None => Closing::from_json_flag(self.json),
                    };
                    summary::print_closing(project, &record, &status, closing)?;
                    return Ok(Exit::from(&status));
                }
            };
        }
    }

    /// Sends the command. If the documents were edited since they were shown, the approval is
    /// dropped and they are shown again.
    fn deliver(&self, project: &Project, dir: &RunDir, command: &Command) -> Result<Option<Run>> {
        match command.send(project, dir, &INTERRUPT, progress::observer(self.json)) {
            Err(error @ Error::DocumentsChanged) => {
                terminal::note(&error.to_string());
                self.open(project, dir).map(Some)
            }
            sent => Ok(sent?),
        }
    }

    /// Hands the run to a `baton resume` of its own, and returns once that has taken it.
    fn detach(&self, run: Run) -> Result<Exit> {
        let project = run.project().clone();
        let (record, _) = run.close()?;
        let (dir, log) = (&record.dir, File::create(record.dir.path.join("driver.log"))?);
        let mut driver = process::Command::new(std::env::current_exe()?);
        driver.args(["resume", "--", &dir.name]).current_dir(project.root());
        driver.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        baton_agents::detach(&mut driver);
        let mut driver = driver.spawn()?;
        while !dir.is_live() && driver.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = Status::read(&project, dir)?;
        summary::print_closing(
            &project,
            &Record::read(dir)?,
            &status,
            Closing::from_json_flag(self.json),
        )?;
        Ok(Exit::from(&status))
    }
}

/// Drives the run until it stops, and frees it.
pub(crate) fn drive(mut run: Run) -> Result<(Record, Status)> {
    let (project, driven) = (run.project().clone(), run.drive(&INTERRUPT));
    let has_moved = run.has_recorded();
    let closed = run.close();
    let (record, status) = driven.and(closed)?;
    if has_moved && *record.state.progress.driver() == Driver::Headless {
        notify::send(&project, &record, &status);
    }
    Ok((record, status))
}
