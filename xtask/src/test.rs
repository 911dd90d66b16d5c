//! Runs the tests, with no network but loopback where the system allows it.

use std::ffi::OsStr;
use std::process::Command;

use crate::{Result, hosts, root};

pub(crate) fn run(arguments: &[String]) -> Result {
    let hosts = hosts::install()?;
    let cargo = std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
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

    let mut tests = if offline("true".as_ref()).output().is_ok_and(|probe| probe.status.success()) {
        offline(&cargo)
    } else {
        eprintln!(
            "note: no network namespace could be made (it takes `unshare` and `ip`), so the tests keep the network"
        );
        Command::new(&cargo)
    };
    tests.current_dir(root()).env(hosts::FOLDER_VARIABLE, hosts).env("CARGO_NET_OFFLINE", "true");
    crate::run(tests.arg("test").args(scope).args(arguments))
}

/// `program` in a network namespace that holds only loopback.
fn offline(program: &OsStr) -> Command {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new("unshare");
    command.arg("--net").args(if is_root {
        &[][..]
    } else {
        &["--map-current-user", "--keep-caps"]
    });
    command
        .args(["sh", "-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#, "sh"])
        .arg(program);
    command
}
