//! The checkout that a run started in, among those that share a git directory.

use std::path::PathBuf;

use baton_workspace::Repo;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    /// Where it was then. Something else may be there by now.
    #[serde(rename = "checkout")]
    path: PathBuf,
    /// The first release did not record it.
    #[serde(rename = "checkout_id", default)]
    id: Option<String>,
    #[serde(rename = "checkout_mark", default, skip_serializing_if = "Option::is_none")]
    mark: Option<String>,
}

impl Checkout {
    pub(crate) fn of(repo: &Repo) -> Checkout {
        let id = repo.checkout_id();
        Checkout { path: repo.root().into(), mark: repo.checkout_mark(&id), id: Some(id) }
    }

    /// Where it is now. None if it was removed.
    pub fn find(&self, repo: &Repo) -> Option<PathBuf> {
        let id = self.id.clone().unwrap_or_else(|| repo.checkout_id_at(&self.path));
        repo.find_checkout(&id)
            .filter(|_| self.mark.is_none() || self.mark == repo.checkout_mark(&id))
    }

    /// An in-place run's work is in this checkout and in no other.
    pub fn refuse_another(&self, repo: &Repo, run: &str) -> Result<()> {
        let message = match self.find(repo) {
            Some(root) if root == repo.root() => return Ok(()),
            Some(root) => format!("`{run}` works in place in {}; run this there", root.display()),
            None => format!(
                "`{run}` works in place in the checkout that was at {}; run this there, or `baton abort {run}` if it is gone",
                self.path.display()
            ),
        };
        Err(Error::Usage(message))
    }
}
