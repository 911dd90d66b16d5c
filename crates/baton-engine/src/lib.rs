//! Carries out what the core decides: the journal, workspaces, briefs, checks and delivery.
//!
//! A [`Project`] finds and starts runs. A [`Record`] is a run read back from its journal, and a
//! [`Run`] is a record whose writer's lock this process holds.

mod checkout;
mod checks;
mod command;
mod context;
mod diff_excerpt;
mod error;
mod folders;
pub mod leaks;
mod origin;
mod preflight;
mod project;
mod record;
mod run;
mod setup;
mod shell;
mod status;
mod step;
mod store;
pub mod verify;
pub mod workflows;

pub use checkout::Checkout;
pub use command::{Answer, Command, Message};
pub use context::{AfterFailure, App, tear_down};
pub use error::{Error, Result};
pub use origin::BaseBranch;
pub use project::{Project, SESSION_VARIABLE, Wanted};
pub use record::{QuestionId, Record};
pub use run::{
    Activity, Application, BriefFor, Delivery, Launch, Oversight, PushRequest, Run, RunUpdate,
};
pub use setup::{Overrides, RoleAgent, Setup};
pub use status::{RunState, Status};
pub use step::Assignment;
pub use store::{DocumentDigests, Entry, JournalError, RunDir};

use sha2::{Digest, Sha256};

/// The SHA-256 of these parts, in hexadecimal.
fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hex::encode(hasher.finalize())
}
