//! What the run's agents have used.

use serde::{Deserialize, Serialize};

use crate::Usage;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SpendingChange {
    /// The budget counts from here.
    BudgetRenewed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spending {
    total: Usage,
    before_renewal: Usage,
}

impl Spending {
    pub(super) fn apply(&mut self, change: &SpendingChange) {
        match change {
            SpendingChange::BudgetRenewed => self.before_renewal = self.total,
        }
    }

    pub(super) fn add(&mut self, usage: Usage) {
        self.total = self.total + usage;
    }

    pub fn total(&self) -> Usage {
        self.total
    }

    /// The tokens that count against the budget.
    pub(crate) fn tokens(&self) -> u64 {
        self.total.tokens() - self.before_renewal.tokens()
    }

    /// The dollars that count against the budget.
    pub(crate) fn dollars(&self) -> f64 {
        self.total.cost_usd.unwrap_or(0.0) - self.before_renewal.cost_usd.unwrap_or(0.0)
    }
}
