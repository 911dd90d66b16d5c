//! Tests of the crate through its public interface, with real processes and the pinned hosts.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "helpers of tests may do what tests may"
)]

mod acp;
mod claude;
mod codex;
mod command;
mod confine;
mod hosts;
mod mcp;
mod process;
mod rig;
