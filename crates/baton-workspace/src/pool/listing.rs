//! The refs and local files that worktrees take from the checkout, listed once per run.

use std::sync::{Arc, Mutex, PoisonError};

use super::local_files;
use crate::{Folder, IgnoreRules, Result};

#[derive(Debug)]
pub(super) struct Listing {
    /// The rules and globs that it was made for.
    ignore: IgnoreRules,
    copy: Vec<String>,
    pub(super) refs: Vec<u8>,
    pub(super) local_files: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lister(Arc<Mutex<Option<Arc<Listing>>>>);

impl Lister {
    pub(super) fn list(&self, worktree: &Folder, copy: &[String]) -> Result<Arc<Listing>> {
        // Locked throughout, so that worktrees which are built at once share one listing.
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |last: &Arc<Listing>| last.ignore == *worktree.ignore() && last.copy == copy;
        if let Some(listing) = last.clone().filter(fits) {
            return Ok(listing);
        }
        let listing = Listing {
            ignore: worktree.ignore().clone(),
            copy: copy.into(),
            refs: worktree.repo().public_refs()?,
            local_files: local_files::find(worktree, copy)?,
        };
        Ok(last.insert(Arc::new(listing)).clone())
    }
}
