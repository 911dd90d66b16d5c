//! baton inside Claude Code, with the main conversation as the PM.
//!
//! No rule lives here. The core judges every step; this crate carries its verdicts to the host.
//! The [`hook`] answers most events from a small stored summary of the run, and opens the run only
//! when a step starts or ends or the user gives a command. The [`mcp`] server takes the PM's intake
//! and puts questions to the user. [`audit`] reads transcripts, and needs no run at all.

pub mod audit;
mod command;
pub mod hook;
mod install;
mod instructions;
pub mod mcp;
mod open_run;
mod session_state;
mod session_store;
mod subagent_type;

pub use install::{install, is_installed, remove};
