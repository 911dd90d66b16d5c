//! Walks every way through a flow. That proves that each loop ends, and counts the agent calls.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Flow, Stage, StageKind};
use crate::ATTEMPTS;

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
    TooTangled,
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
        walk.from(self.first(), BTreeMap::new())
    }
}

/// How often each back edge has been taken.
type Counts<'a> = BTreeMap<&'a str, u32>;
type Position<'a> = (&'a str, Counts<'a>);

struct Walk<'a> {
    flow: Flow<'a>,
    cards: u32,
    ahead: BTreeMap<&'a str, Vec<&'a Stage>>,
    known: BTreeMap<Position<'a>, Calls>,
    path: Vec<Position<'a>>,
}

impl<'a> Walk<'a> {
    fn from(
        &mut self,
        stage: Option<&'a Stage>,
        mut counts: Counts<'a>,
    ) -> Result<Calls, Endless<'a>> {
        let Some(stage) = stage else { return Ok(Calls::default()) };
        // A loop that is behind for good must not multiply the positions of those ahead.
        let flow = self.flow;
        let ahead =
            self.ahead.entry(&stage.id).or_insert_with(|| flow.reachable_from(Some(stage), None));
        counts.retain(|counter, _| ahead.iter().any(|stage| stage.counter() == *counter));
        let position = (stage.id.as_str(), counts);
        if let Some(calls) = self.known.get(&position) {
            return Ok(*calls);
        }
        if let Some(start) = self.path.iter().position(|earlier| *earlier == position) {
            return Err(Endless::Cycle(self.path[start..].iter().map(|(id, _)| *id).collect()));
        }
        if self.known.len() > MAX_POSITIONS || self.path.len() > MAX_PATH {
            return Err(Endless::TooTangled);
        }
        self.path.push(position.clone());
        let calls = self.visit(stage, &position.1)?;
        self.path.pop();
        self.known.insert(position, calls);
        Ok(calls)
    }

    fn visit(&mut self, stage: &'a Stage, counts: &Counts<'a>) -> Result<Calls, Endless<'a>> {
        let used = counts.get(stage.counter()).copied().unwrap_or(0);
        let counting = |count: u32| {
            let mut counts = counts.clone();
            counts.insert(stage.counter(), count);
            counts.retain(|_, count| *count > 0);
            counts
        };
        if stage.converge && used >= stage.limit() {
            return self.from(self.flow.next(stage), counts.clone());
        }
        let after_pass = match &stage.on_fail {
            Some(_) if stage.converge => stage.limit(),
            Some(edge) if edge.in_a_row => 0,
            _ => used,
        };
        let onward = self.from(self.flow.next(stage), counting(after_pass))?;
        let mut most = onward.most.max(if stage.escalate.is_some() { ATTEMPTS } else { 0 });
        if used < stage.limit() {
            most = most.max(self.from(self.flow.back(stage), counting(used + 1))?.most);
        }
        let steps = match stage.kind {
            StageKind::Build => self.cards,
            kind if kind.report().is_some() => self.flow.group(stage).len() as u32,
            _ => 0,
        };
        let optional = self.flow.route.is_some_and(|route| stage.above_files.contains_key(route));
        Ok(Calls {
            least: onward.least + if optional { 0 } else { steps },
            most: most + steps * ATTEMPTS,
        })
    }
}
