//! The cards that the work is split into.

use serde::{Deserialize, Serialize};

use crate::Card;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum CardsChange {
    Planned(Vec<Card>),
    /// They no longer bound rework, since the user's later requests are not planned as cards.
    Unbound,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cards {
    all: Vec<Card>,
    bind: bool,
}

impl Cards {
    pub(super) fn apply(&mut self, change: &CardsChange) {
        match change {
            CardsChange::Planned(cards) => (self.all, self.bind) = (cards.clone(), true),
            CardsChange::Unbound => self.bind = false,
        }
    }

    pub fn all(&self) -> &[Card] {
        &self.all
    }

    /// Whether rework must stay within the cards' files.
    pub(crate) fn bind(&self) -> bool {
        self.bind
    }
}
