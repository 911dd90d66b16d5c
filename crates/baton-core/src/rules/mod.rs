//! The rules of a run: what is due, what may happen, and what follows from it.
//!
//! [`decide`] is the one way in. `admit` says whether an event may happen now, `follow` hands it
//! to the rules of its subject, and `flow` moves from stage to stage. The rules change the state
//! only by recording consequences, so a stored run never depends on them.

mod admit;
mod agreement;
mod answer;
mod attempts;
mod budget;
mod cases;
mod checks;
mod findings;
mod flow;
mod follow;
mod import;
mod judge;
mod jump;
mod migrate;
mod outcome;
mod owners;
mod pending;
mod questions;
mod replay;
mod review;
mod scopes;
mod steer;
mod stuck;
mod waivers;

use std::ops::Deref;

pub use admit::{Refusal, why_no_result};
pub use attempts::ATTEMPTS;
pub use budget::{budget_share, is_over_budget};
pub use checks::{failures_to_fix, open_contract_changes};
pub use findings::overrules;
pub use judge::{Submission, report_faults, routes_on_offer};
pub use migrate::migrate;
pub use outcome::{Concern, Exception, concerns, exceptions, outcome};
pub use pending::{Effect, pending};
pub use replay::{Objection, Replay};
pub use scopes::{ScopeRules, Sorted, card_roles, documents_due, scope, sort_changes};
pub use stuck::{can_skip, stuck_step, widening};
pub use waivers::plan_changes_test;

use crate::{Consequence, Event, Start, State, StepId, Transition};

/// Names these rules in the journal. It is a digest of this crate's source.
pub const VERSION: &str = env!("BATON_RULES");

#[derive(Debug, Clone)]
pub enum Input {
    Start(StepId),
    Submit(Box<Submission>),
    /// Anything that needs no judging beyond whether it is allowed now.
    Record(Box<Event>),
}

impl From<Event> for Input {
    fn from(event: Event) -> Input {
        Input::Record(Box::new(event))
    }
}

/// A new run, and its first transition.
pub fn start(start: Start) -> (State, Transition) {
    let mut state = State::new(start.clone());
    let transition = Transaction::of(&mut state, Event::Started(Box::new(start)));
    (state, transition)
}

/// The event that records the input, if the rules allow it now. Nothing changes.
pub fn judge(state: &State, input: Input) -> Result<Event, Refusal> {
    let event = match input {
        Input::Start(id) => {
            let step = state.steps.get(id).ok_or(Refusal::StepNotDue(id))?;
            let (stage, role) = (step.stage.clone(), step.role.clone());
            Event::StepStarted { step: id, stage, role, attempt: step.attempt }
        }
        Input::Submit(submission) => judge::verdict(state, *submission)?,
        Input::Record(event) => *event,
    };
    admit::admit(state, &event)?;
    Ok(event)
}

/// Judges the input, and moves the state on by it. A refusal changes nothing.
pub fn decide(state: &mut State, input: Input) -> Result<Transition, Refusal> {
    let event = judge(state, input)?;
    Ok(Transaction::of(state, event))
}

/// The state while the consequences of one event are worked out. Each takes effect at once, so
/// the next rule sees it.
struct Transaction<'a> {
    state: &'a mut State,
    consequences: Vec<Consequence>,
}

impl Transaction<'_> {
    fn of(state: &mut State, event: Event) -> Transition {
        let consequences = Transaction::run(state, |tx| follow::follow(tx, &event));
        Transition { event, consequences }
    }

    fn run(state: &mut State, rule: impl FnOnce(&mut Transaction)) -> Vec<Consequence> {
        let mut tx = Transaction { state, consequences: Vec::new() };
        rule(&mut tx);
        tx.consequences
    }

    fn record(&mut self, change: impl Into<Consequence>) {
        let consequence = change.into();
        self.state.apply_consequence(&consequence);
        self.consequences.push(consequence);
    }

    fn record_all<C: Into<Consequence>>(&mut self, changes: Vec<C>) {
        changes.into_iter().for_each(|change| self.record(change));
    }
}

impl Deref for Transaction<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state
    }
}
