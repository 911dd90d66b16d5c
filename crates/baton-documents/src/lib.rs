//! Everything that a person reads about a run, in English and Korean, with no files or clock.
//!
//! Each text is a function of the journal: of the [`State`](baton_core::State), and of a
//! [`Chronicle`] that has seen the same events. Words of users and agents enter only through
//! [`markdown`], so they can never forge structure.
//!
//! [`verify_folder`] and [`session`] go the other way, and read hand-offs whoever wrote them.

mod chronicle;
mod describe;
mod folder;
mod language;
pub mod markdown;
mod question;
mod report;
mod rounds;
mod session;
pub mod wording;

pub use chronicle::Chronicle;
pub use describe::{describe, step_name};
pub use folder::{Fault, Folder, Found, SessionError, Verdict, session, verify_folder};
pub use language::Language;
pub use question::{headline, question};
pub use report::{Facts, final_report, reservations};
