//! The project's own commands, which [`USAGE`] lists.
#![expect(clippy::print_stderr, reason = "this is a command-line program")]

mod bench;
mod hosts;
mod offline;
mod test;
mod tools;

use std::path::Path;
use std::process::{Command, ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage:
  cargo xtask test [CARGO TEST ARGUMENTS]   install what is missing, and run both tiers of tests
  cargo xtask test -- --ignored             the same, for the second tier alone
  cargo xtask install                       only install
  cargo xtask bench [--debug] [NAME…]       run the benchmarks";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, rest)) if task == "test" => test::run(rest),
        Some((task, rest)) if task == "bench" => bench::run(rest),
        Some((task, [])) if task == "install" => test::install().map(drop),
        _ => Err(USAGE.into()),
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

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n")
}

/// Runs a command that must succeed.
fn run(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .map_err(|cause| format!("cannot run `{program}`: {cause}; install it and try again"))?;
    if status.success() { Ok(()) } else { Err(format!("`{program}` failed ({status})").into()) }
}
