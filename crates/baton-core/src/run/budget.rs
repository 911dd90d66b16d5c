//! The run's budget, summed over every agent.

use super::*;

impl State {
    /// What each role has used, in the order that the roles first worked.
    pub fn usage_by_role(&self) -> Vec<(&str, Usage)> {
        let mut roles: Vec<(&str, Usage)> = Vec::new();
        for step in self.steps.iter().filter(|step| step.usage != Usage::default()) {
            match roles.iter_mut().find(|(role, _)| *role == step.role) {
                Some((_, usage)) => *usage = *usage + step.usage,
                None => roles.push((&step.role, step.usage)),
            }
        }
        roles
    }

    /// Whether the budget is spent, counting what running steps have used and not yet reported.
    pub fn is_over_budget(&self, in_flight: Usage) -> bool {
        let tokens = (self.usage + in_flight).tokens() - self.budget_floor.tokens();
        self.dollars_left().is_some_and(|left| left <= in_flight.cost_usd.unwrap_or(0.0))
            || self.rules.budget.tokens.is_some_and(|limit| tokens >= limit)
    }

    /// What one step may spend, for hosts that tell their cost only when a turn has ended.
    pub fn budget_share(&self) -> Option<f64> {
        let open = self.current_steps().iter().filter(|step| step.is_open()).count();
        Some(self.dollars_left()? / open.min(self.rules.parallel).max(1) as f64)
    }

    fn dollars_left(&self) -> Option<f64> {
        let spent = |usage: Usage| usage.cost_usd.unwrap_or(0.0);
        Some(self.rules.budget.usd? - (spent(self.usage) - spent(self.budget_floor)))
    }

    /// The budget is asked about only while an agent is still to be paid for.
    pub(super) fn guard_budget(&mut self) {
        let queued = self.current_steps().iter().any(|step| step.status == StepStatus::Queued);
        let holds = queued && self.is_over_budget(Usage::default());
        self.questions.retain(|question| question.cause != Cause::Budget);
        match &self.waiting {
            Some(shown) if shown.cause == Cause::Budget && !holds => self.waiting = None,
            None if holds => self.ask(Cause::Budget),
            _ => {}
        }
    }
}
