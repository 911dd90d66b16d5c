//! Reads a project: configuration, roles, rules, requests and its build tools.
//!
//! Nothing here starts a process or reads an environment variable, so looking at a repository
//! that was just cloned is safe. Only [`init::Plan::write`] changes files.

pub mod cases;
pub mod config;
mod error;
pub mod init;
pub mod limits;
mod markdown;
pub mod output;
mod paths;
pub mod request;
pub mod roles;
pub mod rules;
pub mod text;
pub mod toml_file;
pub mod toolchain;

pub use config::{Check, Config};
pub use error::{FileError, did_you_mean};
pub use request::Request;
pub use roles::{Role, Roles};
pub use rules::Rules;
pub use toolchain::Toolchain;
