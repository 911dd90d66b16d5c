//! The run's budget, summed over every agent.

use super::{Transaction, questions};
use crate::{Cause, QuestionsChange, State, StepStatus, Usage};

/// Whether the budget is spent, counting what running steps have used and not yet reported.
pub fn is_over_budget(state: &State, in_flight: Usage) -> bool {
    let tokens = state.spending.tokens().saturating_add(in_flight.tokens());
    dollars_left(state).is_some_and(|left| left <= in_flight.cost_usd.unwrap_or(0.0))
        || state.policy().budget.tokens.is_some_and(|limit| tokens >= limit)
}

/// What one step may spend, for hosts that tell their cost only when a turn has ended.
pub fn budget_share(state: &State) -> Option<f64> {
    let open = state.steps.current().iter().filter(|step| step.is_open()).count();
    Some(dollars_left(state)? / open.min(state.policy().parallel).max(1) as f64)
}

fn dollars_left(state: &State) -> Option<f64> {
    Some(state.policy().budget.usd? - state.spending.dollars())
}

/// The budget is the first question for as long as it is spent and an agent is still to be paid.
pub(super) fn enforce(tx: &mut Transaction) {
    let queued = tx.steps.current().iter().any(|step| step.status == StepStatus::Queued);
    let is_spent = queued && is_over_budget(tx, Usage::default());
    let shown = tx.questions.shown().map(|question| question.cause == Cause::Budget);
    let must_ask = is_spent && shown.is_none();
    if must_ask && tx.questions.queue().first().is_some_and(|first| first.cause == Cause::Budget) {
        return;
    }
    questions::withdraw(tx, |cause| *cause == Cause::Budget);
    if must_ask {
        questions::raise(tx, Cause::Budget);
    } else if shown == Some(true) && !is_spent {
        tx.record(QuestionsChange::ShownWithdrawn);
    }
}
