//! The crate against the real git program, in scratch repositories.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod apply;
mod backups;
mod branch;
mod capture;
mod moves;
mod objects;
mod pool;
mod processes;
mod repositories;
mod snapshot;
mod support;
