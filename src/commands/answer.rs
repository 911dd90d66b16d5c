//! `baton approve`, `reject` and `answer`.

use std::str::FromStr;

use anyhow::Result;
use baton_core::{Choice, Driver, Refusal};
use baton_engine::{Command, Error, Message, Project, Record, RunDir, Wanted};
use clap::Args;

use super::{Which, Words};
use crate::exit::{Exit, usage};
use crate::session::Session;
use crate::terminal::is_interactive;

/// Approve the plan that a run has shown, and go on
#[derive(Debug, Args)]
pub(crate) struct Approve {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    session: Session,
}

/// Send the plan back with your feedback
#[derive(Debug, Args)]
pub(crate) struct Reject {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    session: Session,
}

/// Answer the question that a run waits on, and go on
#[derive(Debug, Args)]
pub(crate) struct Answer {
    #[command(flatten)]
    which: Which,
    /// One of the question's options: retry, accept, generate, abort…; none for an answer in words
    option: Option<String>,
    /// Run the blocked step again, and let it also write this file, folder or glob (from the repository's root)
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    session: Session,
}

impl Approve {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Waiting)?;
        send(&self.session, &project, &dir, Ok(Choice::Approve), Message::default(), Vec::new())
    }
}

impl Reject {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Waiting)?;
        let message = self.words.message(&project)?;
        send(&self.session, &project, &dir, Ok(Choice::Reject), message, Vec::new())
    }
}

impl Answer {
    pub(super) fn run(mut self) -> Result<Exit> {
        // A lone word is the option if it is one, and otherwise the run.
        if self.option.is_none() {
            self.option = self.which.run.take_if(|word| word.parse::<Choice>().is_ok());
        }
        let may_be_words =
            self.which.run.is_some() && self.option.is_none() && self.words.message.is_none();
        let (project, dir) = match self.which.find_as_user(Wanted::Waiting) {
            Err(error) if may_be_words && matches!(error.downcast_ref(), Some(Error::Usage(_))) => {
                return Err(usage(format!("{error}\nAn answer in words goes after -m.")));
            }
            found => found?,
        };
        let choice = self.option.as_deref().map_or(Ok(Choice::Answer), str::parse);
        send(&self.session, &project, &dir, choice, self.words.message(&project)?, self.allow)
    }
}

/// Answers the question that is open now, and never one that is asked a moment later.
fn send(
    session: &Session,
    project: &Project,
    dir: &RunDir,
    choice: Result<Choice, <Choice as FromStr>::Err>,
    message: Message,
    allow: Vec<String>,
) -> Result<Exit> {
    let record = Record::read(dir)?;
    let (question, asked) = record.question().ok_or(Error::from(Refusal::NotWaiting))?;
    let Ok(choice) = choice else {
        let options: Vec<String> = asked.options.iter().map(Choice::to_string).collect();
        let options = options.join(", ");
        return Err(usage(format!("choose one of: {options}; put your own words after -m")));
    };
    if matches!(record.state.progress.driver(), Driver::Plugin { .. }) && !is_interactive() {
        let fix = "decide there, or in a terminal";
        return Err(usage(format!("this run belongs to a Claude Code conversation; {fix}")));
    }
    let answer = baton_engine::Answer { question, choice, message, allow };
    session.send(project, dir, &Command::Answer(answer))
}
