//! Runs the tests, with no network but loopback where the system allows it.

use std::process::Command;

use crate::{Result, hosts, offline, root};

pub(crate) fn run(arguments: &[String]) -> Result {
    let hosts = hosts::install()?;
    let cargo = crate::cargo();
    let names_package = arguments
        .iter()
        .any(|argument| argument.starts_with("-p") || argument.starts_with("--package"));
    let scope = (!names_package).then_some("--workspace");

    // Building may need the registry, so it comes first.
    crate::run(
        Command::new(&cargo)
            .current_dir(root())
            .args(["test", "--no-run"])
            .args(scope)
            .args(arguments),
    )?;

    let mut tests = offline::where_possible(&cargo);
    tests.current_dir(root()).env(hosts::FOLDER_VARIABLE, hosts).env("CARGO_NET_OFFLINE", "true");
    crate::run(tests.arg("test").args(scope).args(arguments))
}
