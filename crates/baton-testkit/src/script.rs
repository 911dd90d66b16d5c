//! What the agent does at each stage.

use std::collections::BTreeMap;

use crate::Move;

/// Moves by stage and call. A stage that is not named does its job plainly: it writes its documents with cases
/// TC-001 and TC-002, changes one file, answers every finding as fixed, finds nothing, or passes every case.
#[derive(Clone, Default)]
pub struct Script {
    calls: BTreeMap<(String, Option<String>), Vec<Vec<Move>>>,
}

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the stage's next call; repairs and retries are calls too. The last one added repeats.
    /// Each card of the stage counts its own calls.
    #[must_use]
    pub fn on(self, stage: &str, moves: impl IntoIterator<Item = Move>) -> Self {
        self.add(stage, None, moves)
    }

    /// As [`on`](Self::on), for one card.
    #[must_use]
    pub fn on_card(self, stage: &str, card: &str, moves: impl IntoIterator<Item = Move>) -> Self {
        self.add(stage, Some(card), moves)
    }

    fn add(
        mut self,
        stage: &str,
        card: Option<&str>,
        moves: impl IntoIterator<Item = Move>,
    ) -> Self {
        self.calls
            .entry((stage.into(), card.map(String::from)))
            .or_default()
            .push(moves.into_iter().collect());
        self
    }

    /// The moves of a call, counted from 0.
    pub(crate) fn moves(
        &self,
        stage: &str,
        card: Option<&str>,
        index: usize,
    ) -> Option<&Vec<Move>> {
        let calls = [card, None]
            .into_iter()
            .find_map(|card| self.calls.get(&(stage.into(), card.map(String::from))))?;
        calls.get(index).or(calls.last())
    }
}
