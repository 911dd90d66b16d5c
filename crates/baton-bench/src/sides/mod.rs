//! baton and its peers, each set up to play the common work.

mod baton;
mod conversation;
mod peer;
pub(crate) mod plugin;
pub(crate) mod prompt_only;
mod specify;
mod takt;

pub(crate) use baton::{Baton, script, workflow};
pub(crate) use conversation::{Conversation, STEPS_LEFT};
pub(crate) use specify::Specify;
pub(crate) use takt::Takt;

use crate::measure::{Sample, median};
use crate::work;

/// The rounds of implement and review that, after the plan, make the five steps.
pub(crate) const FIVE_STEPS: usize = 2;
/// The most rounds that one way back allows in baton.
pub(crate) const MOST_ROUNDS: usize = 20;

/// A run of the common work that was seen to do all of it.
pub(crate) struct Played {
    pub(crate) sample: Sample,
    pub(crate) calls: Vec<AgentCall>,
}

pub(crate) struct AgentCall {
    pub(crate) stage: String,
    /// Seconds from any fixed moment.
    pub(crate) started: f64,
    /// Of the role prompt and the message.
    pub(crate) bytes: usize,
}

impl Played {
    /// `code` is the code file as the side delivered it.
    #[track_caller]
    fn checked(sample: Sample, calls: Vec<AgentCall>, rounds: usize, code: &str) -> Played {
        let stages = calls.iter().map(|call| call.stage.trim_end_matches(char::is_numeric));
        let steps: Vec<&str> = stages.filter(|stage| *stage != "judge").collect();
        let expected = [vec!["plan"], ["implement", "review"].repeat(rounds)].concat();
        assert_eq!(steps, expected, "{:#?}", sample.ran);
        assert_eq!(code.trim_end(), work::code(rounds).trim_end(), "the last edit is delivered");
        Played { sample, calls }
    }

    pub(crate) fn prompt_bytes(&self) -> usize {
        self.calls.iter().map(|call| call.bytes).sum()
    }

    /// The median time from one call of a stage to the next.
    pub(crate) fn period_of(&self, stage: &str) -> f64 {
        period(&self.calls, stage)
    }
}

/// The median time between the starts of those calls whose stage begins with `stage`.
pub(crate) fn period(calls: &[AgentCall], stage: &str) -> f64 {
    let calls: Vec<_> = calls.iter().filter(|call| call.stage.starts_with(stage)).collect();
    median(calls.windows(2).map(|pair| pair[1].started - pair[0].started))
}

/// Puts the common tasks into a workflow file.
fn with_tasks(workflow: &str) -> String {
    workflow
        .replace("$PLAN", work::PLAN)
        .replace("$IMPLEMENT", work::IMPLEMENT)
        .replace("$REVIEW", work::REVIEW)
}
