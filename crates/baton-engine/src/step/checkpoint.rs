//! What a running attempt has used so far, and its conversation.
//!
//! The journal gets these only when the attempt ends. Kept in a file meanwhile, they outlast a kill.

use std::path::PathBuf;

use baton_core::{Attempt, StepId};

use crate::store::{read_disposable, remove_if_present, write_json};
use crate::{Result, RunDir};

pub(crate) struct Checkpoint(PathBuf);

impl Checkpoint {
    pub(crate) fn new(dir: &RunDir, step: StepId) -> Checkpoint {
        Checkpoint(dir.step(step).join("attempt.json"))
    }

    /// Done before each start is recorded, so that no attempt is counted twice.
    pub(crate) fn clear(&self) -> Result<()> {
        remove_if_present(&self.0)
    }

    /// A failure to save must not end an agent's turn, which the journal will record anyway.
    pub(super) fn save(&self, attempt: &Attempt) {
        let _ = write_json(&self.0, attempt);
    }

    pub(crate) fn read(&self) -> Option<Attempt> {
        read_disposable(&self.0)
    }
}
