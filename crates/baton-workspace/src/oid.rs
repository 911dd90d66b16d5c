//! Object ids.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::GitError;

/// The id of a git object, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Oid(String);

impl Oid {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first 12 digits, for people to read.
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }

    /// The id, checked before it is passed to git. Ids come from stored files, and a bad one could
    /// read as an option.
    pub(crate) fn checked(&self) -> Result<&str, GitError> {
        let is_id =
            matches!(self.0.len(), 40 | 64) && self.0.bytes().all(|b| b.is_ascii_hexdigit());
        if is_id { Ok(&self.0) } else { Err(GitError::NotAnId(self.0.clone())) }
    }
}

impl From<String> for Oid {
    fn from(id: String) -> Self {
        Self(id)
    }
}

impl From<&str> for Oid {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl From<Oid> for String {
    fn from(id: Oid) -> Self {
        id.0
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
