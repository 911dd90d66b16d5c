//! Task cards: what makes a set of them valid, and which should start first.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CardId, Scope, glob};

pub const MAX_CARDS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub id: CardId,
    pub role: String,
    #[serde(default)]
    pub title: String,
    /// Paths or globs that the card may write.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub done_when: Vec<String>,
    /// Ids of the cards whose work it needs.
    #[serde(default)]
    pub after: Vec<CardId>,
}

/// Every reason why these cards cannot be built, given the scope of each role that may take one.
pub(crate) fn faults(cards: &[Card], roles: &BTreeMap<&str, Scope>) -> Vec<String> {
    if cards.is_empty() || cards.len() > MAX_CARDS {
        return vec![format!("`cards` must hold 1 to {MAX_CARDS} cards, not {}", cards.len())];
    }
    let mut faults = Vec::new();
    let mut ids = BTreeSet::new();
    for card in cards {
        let mut fault = |text: String| faults.push(format!("card `{}`: {text}", card.id));
        if card.id.trim().is_empty() || !ids.insert(&card.id) {
            fault("each card needs an id of its own".into());
        }
        if card.files.is_empty() {
            fault("list the files that it may write".into());
        }
        for unknown in card.after.iter().filter(|id| !cards.iter().any(|c| c.id == **id)) {
            fault(format!("`after` names the unknown card `{unknown}`"));
        }
        let Some(scope) = roles.get(card.role.as_str()) else {
            let known: Vec<_> = roles.keys().copied().collect();
            fault(format!("unknown role `{}`; use one of {}", card.role, known.join(", ")));
            continue;
        };
        for file in &card.files {
            if let Some((flaw, fix)) = glob::flaw(file) {
                fault(format!("`{file}` {flaw}; {fix}"));
            } else if !scope.covers(file) {
                fault(format!("`{file}` is outside the scope of {}", card.role));
            }
        }
    }
    let depths = chain_lengths(cards);
    let cyclic: Vec<_> =
        cards.iter().map(|card| card.id.as_str()).filter(|id| !depths.contains_key(id)).collect();
    if !cyclic.is_empty() {
        faults.push(format!("`after` forms a cycle among the cards {}", cyclic.join(", ")));
    }
    faults
}

/// For each card, the length of the longest chain of cards that starts with it.
/// Cards that lead into a cycle are left out.
pub(crate) fn chain_lengths(cards: &[Card]) -> BTreeMap<&str, usize> {
    let mut lengths = BTreeMap::new();
    loop {
        let known = lengths.len();
        for card in cards {
            if lengths.contains_key(card.id.as_str()) {
                continue;
            }
            let mut followers = cards.iter().filter(|other| other.after.contains(&card.id));
            let longest = followers.try_fold(0, |longest: usize, follower| {
                lengths.get(follower.id.as_str()).map(|length| longest.max(*length))
            });
            if let Some(longest) = longest {
                lengths.insert(card.id.as_str(), longest + 1);
            }
        }
        if lengths.len() == known {
            return lengths;
        }
    }
}
