//! Runs both tiers of tests, with no network but loopback where the system allows it.

use std::path::PathBuf;
use std::process::Command;

use crate::tools::{self, Tools};
use crate::{Result, hosts, offline, root};

/// Gets what the second tier needs. The hosts come last, as they are by far the largest download.
pub(crate) fn install() -> Result<(Tools, PathBuf)> {
    let tools = tools::install()?;
    let hosts = hosts::install(|npm| tools.offer_to(npm))?;
    Ok((tools, hosts))
}

pub(crate) fn run(arguments: &[String]) -> Result {
    let (tools, hosts) = install()?;
    let cargo = crate::cargo();
    let given = |flag: &str| arguments.iter().any(|argument| argument == flag);

    // Building may need the registry, so it comes first.
    crate::run(
        Command::new(&cargo).current_dir(root()).args(["test", "--no-run"]).args(arguments),
    )?;

    let mut tests = offline::where_possible(&cargo);
    tests.current_dir(root()).env(hosts::FOLDER_VARIABLE, hosts).env("CARGO_NET_OFFLINE", "true");
    tools.offer_to(&mut tests).arg("test").args(arguments);
    if given("--ignored") {
        eprintln!("note: the first tier is left out; plain `cargo test` runs it");
    } else if !given("--include-ignored") {
        tests.args((!given("--")).then_some("--")).arg("--include-ignored");
    }
    crate::run(&mut tests)
}
