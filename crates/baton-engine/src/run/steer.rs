//! The user's part: answers, notes, and changes of mind.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use baton_core::{Cause, Choice, Driver, Event, Question, Refusal, Timing, Words};
use baton_project::FileError;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::context::{INSIDE_A_RUN, RunContext, secrets};
use crate::error::At;
use crate::{Error, Overrides, Project, Result, RunDir, Setup};

const ATTACHMENT_BYTES: u64 = 50 << 20;

/// What the user can say to a run at any time, also while another process drives it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Tell { words: Words, timing: Timing },
    Pause,
    Abort,
}

impl Order {
    pub(super) fn event(&self) -> Event {
        match self.clone() {
            Order::Tell { words, timing } => Event::Told { words, timing },
            Order::Pause => Event::Paused,
            Order::Abort => Event::Aborted,
        }
    }

    /// Carries the order out. Returns the run, unless its live driver took the order.
    pub fn give(&self, project: &Project, dir: &RunDir) -> Result<Option<Run>> {
        project.refuse_inside_a_run("steering a run")?;
        loop {
            if dir.is_live() && dir.post(self)? {
                return Ok(None);
            }
            match Run::open(project, dir) {
                Ok(mut run) => return run.obey(self).map(|()| Some(run)),
                Err(Error::Busy { .. }) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl Project {
    /// What is the user's to decide cannot be done by an agent or a check.
    pub fn refuse_inside_a_run(&self, what: &str) -> Result<()> {
        if [INSIDE_A_RUN, "BATON_STEP"].iter().any(|variable| self.env.get(variable).is_some()) {
            let fix = "report `blocked` instead, and the user will be asked";
            return Err(Error::Usage(format!("{what} is not allowed from inside a step; {fix}")));
        }
        Ok(())
    }

    /// The user's words for a run, with secrets masked and the attached files stored.
    pub fn words(&self, dir: &RunDir, text: &str, attachments: &[PathBuf]) -> Result<Words> {
        check_attachments(attachments)?;
        Ok(Words { text: secrets(self, None).mask(text), attachments: attach(dir, attachments)? })
    }
}

impl Run {
    pub fn obey(&mut self, order: &Order) -> Result<()> {
        self.state().decide(order.event().into())?;
        self.take_user_edits()?;
        self.record(order.event())?;
        // The order may have withdrawn a running step, or the edits a question.
        self.take_user_edits()?;
        self.show_question()
    }

    /// Answers the open question. `shown` is the question that the user saw, if it was read
    /// earlier than now: an answer never goes to a question that has changed since.
    pub fn answer(&mut self, choice: Choice, words: Words, shown: Option<&Question>) -> Result<()> {
        self.project().refuse_inside_a_run("deciding for the user")?;
        let answered = Event::Answered { choice, words };
        self.state().decide(answered.clone().into())?;
        let question = self.state().waiting.clone().ok_or(Refusal::NotWaiting)?;
        if shown.is_some_and(|shown| *shown != question) {
            return Err(Error::QuestionChanged);
        }
        if matches!(question.cause, Cause::Approval { .. }) {
            self.take_user_edits()?;
            self.show_question()?;
            if choice == Choice::Approve && self.state().waiting.as_ref() != Some(&question) {
                return Err(Error::QuestionChanged);
            }
        }
        self.record(answered)?;
        if let (Cause::Unexplained { paths }, Choice::Accept) = (&question.cause, choice) {
            self.claim_for_user(paths)?;
        }
        Ok(())
    }

    /// Lets the step that the open question is about also write `paths`, if there are any, and
    /// gives the answer to go on with. That is `retry`: `accept` would add what the step asked for.
    pub fn allow(&mut self, paths: Vec<String>, choice: Choice) -> Result<Choice> {
        if paths.is_empty() {
            return Ok(choice);
        }
        self.project().refuse_inside_a_run("deciding for the user")?;
        if !matches!(choice, Choice::Answer | Choice::Retry | Choice::Accept) {
            let why = format!("--allow runs the step again, so it cannot go with `{choice}`");
            return Err(Error::Usage(why));
        }
        self.record(Event::Widened { paths })?;
        Ok(Choice::Retry)
    }

    /// Asks what is ready to be asked, and does nothing else.
    pub fn show_question(&mut self) -> Result<()> {
        if let Some(baton_core::Effect::Ask(question)) = self.state().pending().pop() {
            self.record(Event::Asked { question })?;
        }
        Ok(())
    }

    /// Makes a stopped run ready for `driver` to go on with.
    pub fn resume(&mut self, driver: Driver) -> Result<()> {
        let state = self.state();
        if state.end.is_some() {
            return self.take_user_edits();
        }
        let orphaned = driver == Driver::Headless && state.running().next().is_some();
        if orphaned || state.paused || state.halted.is_some() || state.driver != driver {
            self.record(Event::Resumed { driver })?;
        }
        self.take_user_edits()?;
        if self
            .state()
            .waiting
            .as_ref()
            .is_some_and(|question| question.cause == Cause::NoStructure)
            && let Some(structure) = baton_project::Rules::load(self.project().root())?.structure()
        {
            self.record(Event::StructureGiven {
                text: self.context.secrets.mask(&structure.text),
            })?;
        }
        Ok(())
    }

    /// Replaces the frozen rules: with the project's as they are now if `reread`, and with
    /// whichever of `agent` and `model` are given.
    pub fn reload(
        &mut self,
        reread: bool,
        agent: Option<String>,
        model: Option<String>,
    ) -> Result<()> {
        self.project().refuse_inside_a_run("changing a run's rules")?;
        let old = &*self.record.setup;
        let overrides = Overrides {
            agent: agent.or(old.overrides.agent.clone()),
            model: model.or(old.overrides.model.clone()),
            ..old.overrides.clone()
        };
        let (setup, mut rules) = match reread {
            true => Setup::read(self.project(), overrides)?,
            false => (Setup { overrides, ..old.clone() }, (*self.state().rules).clone()),
        };
        let Setup { ignore, language, report_asked, .. } = old.clone();
        rules.setup = Setup { ignore, language, report_asked, ..setup }.save(&self.context.dir)?;
        rules.structure = rules.structure.map(|structure| self.context.secrets.mask(&structure));
        self.record(Event::Reloaded { rules: Box::new(rules) })?;
        self.context = Arc::new(RunContext::new(self.project(), &self.record)?);
        Ok(())
    }

    /// Reopens a finished run for one more change.
    pub fn revise(&mut self, words: Words) -> Result<()> {
        self.project().refuse_inside_a_run("steering a run")?;
        self.record(Event::Revised { words })
    }
}

pub(super) fn check_attachments(files: &[PathBuf]) -> Result<()> {
    for file in files {
        let problem = match fs::metadata(file) {
            Err(cause) => format!("it cannot be attached: {cause}"),
            Ok(found) if !found.is_file() => "it is not a file".into(),
            Ok(found) if found.len() > ATTACHMENT_BYTES => "it is larger than 50 MiB".into(),
            Ok(_) => continue,
        };
        return Err(FileError::new(file, problem, "attach a screenshot, a log or the like").into());
    }
    Ok(())
}

/// Copies files into the run, and gives their names there.
pub(super) fn attach(dir: &RunDir, files: &[PathBuf]) -> Result<Vec<String>> {
    let folder = dir.attachments();
    let store = |file: &PathBuf| {
        fs::create_dir_all(&folder).at(&folder)?;
        let number = fs::read_dir(&folder).at(&folder)?.count() + 1;
        let name = format!("{number}-{}", file.file_name().unwrap_or_default().to_string_lossy());
        fs::copy(file, folder.join(&name)).at(file)?;
        Ok(name)
    };
    files.iter().map(store).collect()
}
