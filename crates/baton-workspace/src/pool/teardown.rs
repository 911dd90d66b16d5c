//! Which worktrees have run something that may have left resources outside them.
//!
//! The note lies in the slot's state, so it outlasts a kill, and no copy of the checkout has it.

use std::path::Path;

use super::slot::Slot;
use super::{Lease, Pool};
use crate::{Result, disk};

const NOTE: &str = "teardown.json";

/// A worktree that must be torn down before it is released.
#[derive(Debug)]
pub struct TeardownDue {
    pub owner: String,
    /// What [`Lease::require_teardown`] was given.
    pub note: String,
    pub lease: Lease,
}

impl Lease {
    /// Call before running anything here. `note` is for whoever tears the worktree down.
    pub fn require_teardown(&self, note: &str) -> Result<()> {
        match read_note(self.state()).as_deref() == Some(note) {
            true => Ok(()),
            false => write_note(self.state(), note),
        }
    }

    pub fn finish_teardown(&self) -> Result<()> {
        disk::remove(&self.state().join(NOTE))
    }
}

impl Pool {
    /// The worktrees that require a teardown, of the owners that `is_done` names.
    pub fn teardowns_due(&self, is_done: impl Fn(&str) -> bool) -> Result<Vec<TeardownDue>> {
        let Some(dir) = self.dir()? else { return Ok(Vec::new()) };
        let mut due = Vec::new();
        for (slot, record) in self.slots(&dir)? {
            let Some(note) =
                read_note(&slot.state()).filter(|_| is_done(&record.owner) && !slot.is_pinned())
            else {
                continue;
            };
            let folder = slot.folder(&self.backups.of(&record.owner))?;
            due.push(TeardownDue { owner: record.owner, note, lease: Lease::of(&slot, folder) });
        }
        Ok(due)
    }
}

pub(super) fn is_due(slot: &Slot) -> bool {
    read_note(&slot.state()).is_some()
}

pub(super) fn write_note(state: &Path, note: &str) -> Result<()> {
    disk::write_json(&state.join(NOTE), &note)
}

pub(super) fn read_note(state: &Path) -> Option<String> {
    disk::read_json(&state.join(NOTE))
}
