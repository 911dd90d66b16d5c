//! What the core knows of git: names of commits and trees, and which paths changed.

use serde::{Deserialize, Serialize};

use crate::{BlobId, CommitId, TreeId};

/// A commit and its tree, by object id.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revision {
    pub commit: CommitId,
    pub tree: TreeId,
}

/// Where the checkout stood when a run took its base from it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// HEAD, on which the run's branch rests. None before the first commit.
    pub commit: Option<CommitId>,
    /// None if HEAD was detached.
    pub branch: Option<String>,
}

/// One changed path. A rename is a deletion and an addition, so both ends must be in scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    /// The new content's object id; none for a deletion.
    pub blob: Option<BlobId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

/// The real name of a file that a merge moved aside, since the other side has a folder in its
/// place. git adds `~` and a commit.
pub fn displaced_file(path: &str) -> Option<&str> {
    let (name, commit) = path.rsplit_once('~')?;
    (commit.len() >= 40 && commit.chars().all(|c| c.is_ascii_hexdigit())).then_some(name)
}
