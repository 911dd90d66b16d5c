//! Compiles the kit's programs, since Cargo builds no binaries for a dev-dependency.

use std::env::var_os;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/wire.rs");
    for source in ["src/bin/scripted-agent.rs", "src/bin/stray.rs"] {
        println!("cargo::rerun-if-changed={source}");
        let status = Command::new(var_os("RUSTC").expect("Cargo sets RUSTC"))
            .args(["--edition=2024", "-Cstrip=symbols", source, "--out-dir"])
            .arg(var_os("OUT_DIR").expect("Cargo sets OUT_DIR"))
            .status();
        assert!(status.expect("rustc starts").success(), "{source} does not compile");
    }
}
