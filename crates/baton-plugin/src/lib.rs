//! baton inside Claude Code, with the main conversation as the PM.
//!
//! No rule lives here. The core judges every step; this crate carries its verdicts to the host.
//! The [`hook`] answers most events from a small summary, the board, and opens the run only when
//! a step starts or ends or the user gives a command. The [`mcp`] server takes the PM's intake
//! and puts questions to the user. [`audit`] reads transcripts, and needs no run at all.

pub mod audit;
mod board;
mod cast;
mod command;
mod conduct;
mod desk;
mod directions;
pub mod hook;
mod install;
pub mod mcp;
mod tool;

pub use install::{install, is_installed, remove};
