//! The `baton` command. The rules are in `baton-core` and the work in `baton-engine`; this crate
//! reads arguments and talks to the user.

mod commands;
mod exit;
mod gh;
mod notify;
mod session;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::exit::Exit;

fn main() -> ExitCode {
    if log::set_logger(&terminal::Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        terminal::error(&error);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}
