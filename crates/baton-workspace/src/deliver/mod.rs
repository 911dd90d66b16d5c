//! Delivers a run's result: into the checkout, or onto a branch.

mod apply;
mod branch;
mod outgoing;
mod push;
mod swap;

pub use apply::{Applied, ApplyRequest};
pub use branch::{Branch, BranchInUse};
pub use outgoing::Outgoing;
