//! Judges a stored run again, line by line. Only `verify` does this.

use super::{Refusal, Transaction, decide};
use crate::{Consequence, Event, Start, State};

/// Why these rules would not have written a line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Objection {
    #[error("the rules do not allow it: {0}")]
    Refused(Refusal),
    #[error("the rules draw other consequences from it")]
    OtherConsequences,
}

/// Each line is judged against the run as it was recorded, so one objection causes no others.
pub struct Replay {
    recorded: State,
    /// Equal to `recorded` between lines. Keeping both spares a copy for every line.
    judged: State,
    started: bool,
}

impl Replay {
    pub fn new(start: Start) -> Replay {
        let recorded = State::new(start);
        Replay { judged: recorded.clone(), recorded, started: false }
    }

    pub fn judge(&mut self, event: &Event, consequences: &[Consequence]) -> Result<(), Objection> {
        let decided = match std::mem::replace(&mut self.started, true) {
            true => decide(&mut self.judged, event.clone().into()),
            false => Ok(Transaction::of(&mut self.judged, event.clone())),
        };
        self.recorded.apply(event, consequences);
        let objection = match decided {
            Ok(transition) if transition.consequences == consequences => return Ok(()),
            Ok(_) => Objection::OtherConsequences,
            Err(refusal) => Objection::Refused(refusal),
        };
        self.judged = self.recorded.clone();
        Err(objection)
    }
}
