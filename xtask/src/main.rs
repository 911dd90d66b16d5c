//! The project's own commands: `cargo xtask test [CARGO TEST ARGUMENTS]` and `cargo xtask bench [NAME…]`.
#![expect(clippy::print_stderr, reason = "this is a command-line program")]

mod bench;
mod hosts;
mod offline;
mod test;

use std::path::Path;
use std::process::{Command, ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, rest)) if task == "test" => test::run(rest),
        Some((task, rest)) if task == "bench" => bench::run(rest),
        _ => Err("usage: cargo xtask test [CARGO TEST ARGUMENTS] | bench [--debug] [NAME…]".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The root of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

fn cargo() -> std::ffi::OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// Runs a command that must succeed.
fn run(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .map_err(|cause| format!("cannot run `{program}`: {cause}; install it and try again"))?;
    if status.success() { Ok(()) } else { Err(format!("`{program}` failed ({status})").into()) }
}
