//! Runs coding agents and commands under supervision and confinement.
//!
//! A [`Context`] says where and under which limits something runs. A [`Job`] is a command to run in one,
//! and [`Agent::run`] runs a [`Turn`] in one. Both block, and both leave no process behind, even if this
//! process is killed. Nothing needs setting up in `main`.

mod agent;
mod cancel;
mod confine;
mod environment;
mod platform;
mod port;
mod process;
mod secrets;

pub use agent::{
    Abilities, Agent, AllowedTools, Billing, Conversation, DeniedWrite, Ending, Failure, Host,
    McpServer, NotInstalled, Progress, REPORT_LIMIT, ToolKind, Turn, Usage, edited_file, report_in,
};
pub use cancel::Cancel;
pub use confine::{Confinement, Layer, Policy, UnsafeFolder, resolve};
pub use environment::Environment;
pub use platform::{detach, notification, wake};
pub use port::Port;
pub use process::{Context, Exit, Finished, Job, ProcessError, Service, Warm};
pub use secrets::{Secret, Secrets};
