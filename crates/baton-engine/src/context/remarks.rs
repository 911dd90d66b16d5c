//! Notices for the user, queued by any thread until the run's owner writes them to the journal.

use std::sync::Mutex;

use baton_agents::Secrets;

use super::locked;

pub(crate) struct Remarks {
    secrets: Secrets,
    queued: Mutex<Vec<String>>,
}

impl Remarks {
    pub(super) fn new(secrets: Secrets) -> Remarks {
        Remarks { secrets, queued: Mutex::default() }
    }

    pub(crate) fn add(&self, text: String) {
        locked(&self.queued).push(self.secrets.mask(&text));
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.queued))
    }
}
