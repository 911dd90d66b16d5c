//! The `baton` binary, end to end, in scratch repositories with scripted agents and model APIs.

#![allow(clippy::unwrap_used)]

mod approvals;
mod backups;
mod bad_input;
mod checkout;
mod claims;
mod commands;
mod confinement;
mod contracts;
mod crashes;
mod delivery;
mod docs_first;
mod drivers;
mod feature;
#[cfg(target_os = "linux")]
mod gradle;
mod guards;
mod hand_edits;
mod hosts;
mod leaks;
mod manual;
mod nothing_lost;
mod origin;
mod plugin;
mod processes;
mod repositories;
mod rig;
mod steering;
mod stored;
mod team;
mod teardown;
mod terminal;
mod verify;
mod web;
mod worktrees;
