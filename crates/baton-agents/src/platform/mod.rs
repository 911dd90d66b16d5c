//! Everything that differs between operating systems, and all of the crate's `unsafe`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;
mod supervisor;

pub(crate) use os::{WriteRules, can_confine};
pub(crate) use supervisor::{Leftovers, supervise};
