//! `baton approve`, `reject` and `answer`.

use anyhow::Result;
use baton_core::{Choice, Refusal, Words};
use baton_engine::{Error, Wanted};
use clap::Args;
use serde::Deserialize;
use serde::de::value::{Error as NotAChoice, StrDeserializer};

use super::{Message, Which};
use crate::exit::{Exit, usage};
use crate::session::Session;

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
    message: Message,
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
    message: Message,
    #[command(flatten)]
    session: Session,
}

impl Approve {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Waiting)?;
        self.session.answer(self.session.open(&project, &dir)?, Choice::Approve, Words::default())
    }
}

impl Reject {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_to_decide(Wanted::Waiting)?;
        let run = self.session.open(&project, &dir)?;
        self.session.answer(run, Choice::Reject, self.message.words(&project, &dir)?)
    }
}

impl Answer {
    pub(super) fn run(mut self) -> Result<Exit> {
        // A lone word is the option if it is one, and otherwise the run.
        if self.option.is_none() {
            self.option = self.which.run.take_if(|word| choice(word).is_some());
        }
        let may_be_words =
            self.which.run.is_some() && self.option.is_none() && self.message.message.is_none();
        let (project, dir) = match self.which.find_to_decide(Wanted::Waiting) {
            Err(error) if may_be_words && matches!(error.downcast_ref(), Some(Error::Usage(_))) => {
                return Err(usage(format!("{error}\nAn answer in words goes after -m.")));
            }
            found => found?,
        };
        let mut run = self.session.open(&project, &dir)?;
        let question = run.state().waiting.as_ref().ok_or(Error::from(Refusal::NotWaiting))?;
        let Some(choice) = self.option.as_deref().map_or(Some(Choice::Answer), choice) else {
            let options: Vec<String> = question.options.iter().map(Choice::to_string).collect();
            return Err(usage(format!(
                "choose one of: {}; put your own words after -m",
                options.join(", ")
            )));
        };
        let words = self.message.words(&project, &dir)?;
        let choice = run.allow(self.allow, choice)?;
        self.session.answer(run, choice, words)
    }
}

fn choice(word: &str) -> Option<Choice> {
    Choice::deserialize(StrDeserializer::<NotAChoice>::new(&word.to_lowercase())).ok()
}
