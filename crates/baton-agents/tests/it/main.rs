//! Tests of the crate through its public interface, with real processes and the pinned hosts.
#![expect(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod claude;
mod command;
mod confine;
mod hosts;
mod process;
mod rig;
