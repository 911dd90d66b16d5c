//! Work on trees, commits and refs. None of it touches a working file.

mod compare;
mod merge;
mod pins;
mod read;
mod reader;
mod refs;
mod write;

pub use compare::{Change, ChangeKind, Diff, FileStat};
pub use merge::Merge;
pub use read::Entry;
pub use reader::BlobReader;
pub use refs::RefUpdate;
use serde::{Deserialize, Serialize};

/// What kind of entry a tree has at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

impl Mode {
    pub(crate) fn parse(octal: &str) -> Option<Self> {
        let modes = [Self::File, Self::Executable, Self::Link, Self::Submodule];
        modes.into_iter().find(|mode| mode.octal() == octal)
    }

    pub(crate) fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }
}
