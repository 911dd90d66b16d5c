//! Walks every way through a flow. That proves that each loop ends, and counts the agent calls.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Flow, Move, Rounds, RoundsChange, Stage, StageKind};
use crate::rules::ATTEMPTS;

const MAX_POSITIONS: usize = 50_000;
const MAX_PATH: usize = 1_000;

/// Agent calls in one run. `most` includes repairs, and leaves out rounds that the user grants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Calls {
    pub least: u32,
    pub most: u32,
}

pub(super) enum Endless<'a> {
    Cycle(Vec<&'a str>),
    TooLarge,
}

impl<'a> Flow<'a> {
    /// The calls of a run on this route whose build has this many cards.
    pub fn calls(self, cards: u32) -> Calls {
        self.walk(cards).unwrap_or(Calls { least: 0, most: u32::MAX })
    }

    pub(super) fn walk(self, cards: u32) -> Result<Calls, Endless<'a>> {
        let mut walk = Walk {
            flow: self,
            cards,
            ahead: BTreeMap::new(),
            known: BTreeMap::new(),
            path: Vec::new(),
        };
        walk.from(self.first(), Rounds::default())
    }
}

type Position<'a> = (&'a str, Rounds);

struct Walk<'a> {
    flow: Flow<'a>,
    cards: u32,
    ahead: BTreeMap<&'a str, Vec<&'a Stage>>,
    known: BTreeMap<Position<'a>, Calls>,
    path: Vec<Position<'a>>,
}

impl<'a> Walk<'a> {
    fn from(&mut self, stage: Option<&'a Stage>, mut rounds: Rounds) -> Result<Calls, Endless<'a>> {
        let Some(stage) = stage else { return Ok(Calls::default()) };
        // A loop that is behind for good must not multiply the positions of those ahead.
        let flow = self.flow;
        let ahead =
            self.ahead.entry(&stage.id).or_insert_with(|| flow.reachable_from(Some(stage), None));
        rounds.retain(|counter| ahead.iter().any(|stage| stage.counter() == counter));
        let position = (stage.id.as_str(), rounds);
        if let Some(calls) = self.known.get(&position) {
            return Ok(*calls);
        }
        if let Some(start) = self.path.iter().position(|earlier| *earlier == position) {
            return Err(Endless::Cycle(self.path[start..].iter().map(|(id, _)| *id).collect()));
        }
        if self.known.len() > MAX_POSITIONS || self.path.len() > MAX_PATH {
            return Err(Endless::TooLarge);
        }
        self.path.push(position.clone());
        let calls = self.visit(stage, &position.1)?;
        self.path.pop();
        self.known.insert(position, calls);
        Ok(calls)
    }

    fn take(&mut self, step: Move<'a>, mut rounds: Rounds) -> Result<Calls, Endless<'a>> {
        step.rounds.iter().for_each(|change| rounds.apply(change));
        self.from(step.to, rounds)
    }

    fn visit(&mut self, stage: &'a Stage, rounds: &Rounds) -> Result<Calls, Endless<'a>> {
        let failure = self.flow.on_failure(stage, rounds);
        if stage.converge && failure.is_none() {
            return self.from(self.flow.next(stage), rounds.clone());
        }
        let onward = if stage.converge {
            // Once it has passed, a converging review never looks again.
            let mut used_up = rounds.clone();
            while used_up.has_left(stage) {
                used_up.apply(&RoundsChange::Used(stage.counter().into()));
            }
            self.from(self.flow.next(stage), used_up)?
        } else {
            self.take(self.flow.on_pass(stage, rounds), rounds.clone())?
        };
        let mut most = onward.most.max(if stage.escalate.is_some() { ATTEMPTS } else { 0 });
        let mut least = onward.least;
        if let Some(failure) = failure {
            // A way back may also be a short cut, and a failure may concern only one card.
            let builds = failure.to.is_some_and(|to| to.kind == StageKind::Build);
            let spared = if builds { self.cards.saturating_sub(1) } else { 0 };
            let back = self.take(failure, rounds.clone())?;
            (least, most) = (least.min(back.least - spared), most.max(back.most));
        }
        let steps = match stage.kind {
            StageKind::Build => self.cards,
            kind if kind.report().is_some() => self.flow.group(stage).len() as u32,
            _ => 0,
        };
        let optional = self.flow.skipped_up_to(stage).is_some() || self.follows_other_qa(stage);
        Ok(Calls { least: least + if optional { 0 } else { steps }, most: most + steps * ATTEMPTS })
    }

    /// QA stages share their cases, so a later one may find none left to try.
    fn follows_other_qa(&self, stage: &Stage) -> bool {
        let is_other_qa = |other: &&Stage| other.kind == StageKind::Qa && other.id != stage.id;
        stage.kind == StageKind::Qa && self.flow.reachable(Some(&stage.id)).iter().any(is_other_qa)
    }
}
