//! Compiles `scripted-agent`, since Cargo builds no binaries for a dev-dependency.

use std::env::var_os;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/bin/scripted-agent.rs");
    println!("cargo::rerun-if-changed=src/wire.rs");
    let mut rustc = Command::new(var_os("RUSTC").expect("Cargo sets RUSTC"));
    rustc.args(["--edition=2024", "-Cstrip=symbols", "src/bin/scripted-agent.rs", "--out-dir"]);
    let status =
        rustc.arg(var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).status().expect("rustc starts");
    assert!(status.success(), "scripted-agent does not compile");
}
