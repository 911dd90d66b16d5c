//! Installs the pinned peers, builds baton and runs the benchmarks.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::{Result, hosts, offline, root};

const FROM_NPM: &str = include_str!("../peers/package.json");
const FROM_PYPI: &str = include_str!("../peers/requirements.txt");

/// `--debug` builds without optimisation. The other arguments are for `baton-bench`.
pub(crate) fn run(arguments: &[String]) -> Result {
    let (hosts, peers) = (hosts::install(|npm| npm)?, install_peers()?);
    let given = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from);
    let (profile, folder) =
        if given("--debug") { ("dev", "debug") } else { ("release", "release") };
    let built = root().join(target).join(folder);
    let build = ["build", "--package", "baton", "--package", "baton-bench", "--profile", profile];
    crate::run(Command::new(crate::cargo()).current_dir(root()).args(build))?;

    let mut bench = offline::where_possible(built.join("baton-bench").as_os_str());
    if !given("--baton") {
        bench.arg("--baton").arg(built.join("baton"));
    }
    bench.env(hosts::FOLDER_VARIABLE, hosts).arg("--peers").arg(peers);
    crate::run(bench.args(arguments.iter().filter(|argument| *argument != "--debug")))
}

/// Returns the folder that holds `node_modules` and `venv`.
fn install_peers() -> Result<PathBuf> {
    let folder = root().join("target/peers");
    let (stamp, pins) = (folder.join("installed.txt"), format!("{FROM_NPM}{FROM_PYPI}"));
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == pins) {
        return Ok(folder);
    }
    eprintln!("Installing the pinned peers into {} (once)", folder.display());
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("package.json"), FROM_NPM)?;
    fs::write(folder.join("requirements.txt"), FROM_PYPI)?;
    // takt's optional packages are real agents, which it must never run here.
    for line in [
        "npm install --omit=optional --ignore-scripts --no-audit --no-fund --no-package-lock",
        "python3 -m venv --clear venv",
        "venv/bin/pip install --quiet --disable-pip-version-check -r requirements.txt",
    ] {
        crate::run(Command::new("env").current_dir(&folder).args(line.split(' ')))
            .map_err(|_| format!("`{line}` failed; the peers need npm and Python 3.11 or later"))?;
    }
    fs::write(stamp, pins)?;
    Ok(folder)
}
