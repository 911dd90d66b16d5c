//! Reads source code: public API, imports, tests and uses of a name.
//!
//! A [`Change`] joins two [`Tree`]s with the paths that differ, and answers every question about
//! them. Files are read and parsed only when a question needs them, and only once.

mod api;
mod change;
mod lang;
mod outline;
mod paths;
mod reader;
mod structure;
mod syntax;
mod test_edits;
mod touched;
mod tree;
mod uses;
mod words;

pub use api::{ApiChange, ApiReport, Unverified};
pub use change::Change;
pub use lang::is_source_path;
pub use structure::{StructureRule, Violation};
pub use test_edits::{EditKind, Loss, LostTest, Original, TestEdit, TestReport, is_test_path};
pub use touched::TouchedName;
pub use tree::{ReadError, Tree};
pub use uses::{Use, Uses, uses};
pub use words::names_in;
