//! The questions for the user.
//!
//! ```text
//! raised → shown → answered
//!    └───────┴───→ withdrawn
//! ```

use serde::{Deserialize, Serialize};

use crate::{Advice, Cause, Choice, Question, Words};

/// A question that has not been shown yet is named by its place in the queue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum QuestionsChange {
    Raised(Box<Question>),
    /// It goes ahead of all the others.
    RaisedFirst(Box<Question>),
    Advised {
        place: usize,
        advice: Advice,
    },
    Withdrawn(usize),
    ShownWithdrawn,
    AllWithdrawn,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Questions {
    queue: Vec<Question>,
    shown: Option<Question>,
    decisions: Vec<Decision>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub question: Question,
    pub choice: Choice,
    pub words: Words,
}

impl Questions {
    pub(super) fn apply(&mut self, change: &QuestionsChange) {
        match change {
            QuestionsChange::Raised(question) => self.queue.push((**question).clone()),
            QuestionsChange::RaisedFirst(question) => self.queue.insert(0, (**question).clone()),
            QuestionsChange::Advised { place, advice } => {
                self.queue
                    .get_mut(*place)
                    .into_iter()
                    .for_each(|q| q.advice = Some(advice.clone()));
            }
            QuestionsChange::Withdrawn(place) => self.remove(*place),
            QuestionsChange::ShownWithdrawn => self.shown = None,
            QuestionsChange::AllWithdrawn => (self.queue, self.shown) = Default::default(),
        }
    }

    pub(super) fn show(&mut self, question: &Question) {
        self.remove(0);
        self.shown = Some(question.clone());
    }

    pub(super) fn answer(&mut self, choice: Choice, words: &Words) {
        let decision = |question| Decision { question, choice, words: words.clone() };
        self.decisions.extend(self.shown.take().map(decision));
    }

    fn remove(&mut self, place: usize) {
        if place < self.queue.len() {
            self.queue.remove(place);
        }
    }

    /// The question that the run waits on.
    pub fn shown(&self) -> Option<&Question> {
        self.shown.as_ref()
    }

    /// The question about the work that is open, whether or not it has been shown yet.
    pub fn open(&self) -> Option<&Question> {
        self.shown().or_else(|| self.queue.iter().find(|question| question.cause != Cause::Budget))
    }

    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    pub(crate) fn queue(&self) -> &[Question] {
        &self.queue
    }
}
