//! The latest search for the uses of changed names, since parallel reviewers need the same one.

use std::sync::Mutex;

use baton_inspect::Uses;

use super::locked;
use crate::Result;

#[derive(Default)]
pub(crate) struct UsesCache {
    latest: Mutex<Option<Search>>,
}

struct Search {
    old_tree: String,
    new_tree: String,
    uses: Vec<Uses>,
}

impl UsesCache {
    pub(crate) fn get_or_search(
        &self,
        old_tree: &str,
        new_tree: &str,
        search: impl FnOnce() -> Result<Vec<Uses>>,
    ) -> Result<Vec<Uses>> {
        // The lock is kept during the search, so that a second caller waits instead of repeating it.
        let mut latest = locked(&self.latest);
        if let Some(cached) = &*latest
            && cached.old_tree == old_tree
            && cached.new_tree == new_tree
        {
            return Ok(cached.uses.clone());
        }
        let uses = search()?;
        *latest = Some(Search {
            old_tree: old_tree.into(),
            new_tree: new_tree.into(),
            uses: uses.clone(),
        });
        Ok(uses)
    }
}
