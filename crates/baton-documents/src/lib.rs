//! Everything that a person reads about a run, in English and Korean, with no files or clock.
//!
//! Each text is a function of the journal: of the [`State`](baton_core::State), and of a
//! [`RunHistory`] that has seen the same events. Words of users and agents enter only through
//! [`markdown`], so they can never forge structure.
//!
//! [`verify_folder`] and [`find_session`] go the other way, and read hand-offs whoever wrote them.

mod describe;
mod folder;
mod history;
mod language;
pub mod markdown;
mod question;
mod report;
mod rounds;
mod session;
pub mod wording;

pub use describe::{describe, step_name};
pub use folder::{
    ExistingSession, Fault, Folder, SessionError, Verdict, find_session, verify_folder,
};
pub use history::RunHistory;
pub use language::Language;
pub use question::{headline, question};
pub use report::{Facts, caveats, final_report};
