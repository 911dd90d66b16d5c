//! How often each back edge has been taken.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Stage, Workflow};
use crate::ImportedStage;

/// Each names its count: see [`Stage::counter`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoundsChange {
    Used(String),
    /// The user granted one round beyond the limit, and it is used at once.
    Granted(String),
    Reset(String),
    AllReset,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rounds(BTreeMap<String, Count>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Count {
    used: u32,
    granted: u32,
}

impl Rounds {
    pub fn apply(&mut self, change: &RoundsChange) {
        match change {
            RoundsChange::Used(counter) => self.0.entry(counter.clone()).or_default().used += 1,
            RoundsChange::Granted(counter) => {
                let count = self.0.entry(counter.clone()).or_default();
                count.used += 1;
                count.granted += 1;
            }
            RoundsChange::Reset(counter) => drop(self.0.remove(counter)),
            RoundsChange::AllReset => self.0.clear(),
        }
    }

    pub fn used(&self, stage: &Stage) -> u32 {
        self.count(stage).used
    }

    pub fn allowed(&self, stage: &Stage) -> u32 {
        stage.limit().saturating_add(self.count(stage).granted)
    }

    pub fn has_left(&self, stage: &Stage) -> bool {
        self.used(stage) < self.allowed(stage)
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|counter, _| keep(counter));
    }

    fn count(&self, stage: &Stage) -> Count {
        self.0.get(stage.counter()).copied().unwrap_or_default()
    }
}

impl ImportedStage {
    /// The round that this stage of another pipeline's session used, if it used one.
    pub fn round(&self, workflow: &Workflow) -> Option<RoundsChange> {
        let counter = workflow.stage(&self.stage).filter(|_| self.failed)?.counter().into();
        Some(if self.granted {
            RoundsChange::Granted(counter)
        } else {
            RoundsChange::Used(counter)
        })
    }
}
