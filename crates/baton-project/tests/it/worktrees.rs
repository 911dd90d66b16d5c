//! Real tools, run as detected: a worktree must test its own code, never the checkout's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use baton_project::{Config, Toolchain};

use crate::{project, write};

/// Runs set-up (in a worktree) and the checks under the user's variables, and gives their output.
fn run(checkout: &Path, workdir: &Path, users: &[(&str, OsString)]) -> (bool, String) {
    let toolchain = Toolchain::detect(checkout, &Config::default()).expect("a toolchain");
    let mut env: BTreeMap<String, OsString> =
        users.iter().map(|(name, value)| ((*name).into(), value.clone())).collect();
    for name in ["PATH", "HOME", "RUSTUP_HOME", "CARGO_HOME"] {
        env.extend(
            std::env::var_os(name)
                .filter(|_| !env.contains_key(name))
                .map(|value| (name.into(), value)),
        );
    }
    for (name, value) in
        toolchain.environment.changes(checkout, workdir, |name| env.get(name).cloned())
    {
        env.remove(&name);
        env.extend(value.map(|value| (name, value)));
    }
    let setup =
        toolchain.setup.iter().filter(|_| checkout != workdir).map(|setup| setup.run.as_str());
    let script: Vec<_> =
        setup.chain(toolchain.checks.iter().map(|check| check.run.as_str())).collect();
    let script = format!("exec 2>&1; {}", script.join(" && "));
    let output = Command::new("sh")
        .args(["-c", &script])
        .current_dir(workdir)
        .env_clear()
        .envs(env)
        .output()
        .expect("sh");
    assert_ne!(output.status.code(), Some(127), "install the tools that this runs: {script}");
    (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The checkout holds a bug that the worktree has fixed.
fn assert_each_tests_its_own(checkout: &Path, worktree: &Path, users: &[(&str, OsString)]) {
    let (passed, log) = run(checkout, checkout, users);
    assert!(!passed && log.contains("41"), "{log}");
    let (passed, log) = run(checkout, worktree, users);
    assert!(passed, "{log}");
}

#[test]
#[ignore = "needs Python: cargo xtask test"]
fn python_with_an_editable_install_in_an_activated_venv() {
    let test = "import unittest, deep\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(deep.N, 42)";
    let tree = |code| project(&[("src/deep/__init__.py", code), ("tests/test_deep.py", test)]);
    let (checkout, worktree) = (tree("N = 41"), tree("N = 42"));
    let venv = checkout.path().join(".venv");
    let made = Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&venv).status();
    assert!(made.is_ok_and(|status| status.success()), "install Python 3");
    let library = std::fs::read_dir(venv.join("lib")).unwrap().next().unwrap().unwrap().path();
    write(&library, "site-packages/deep.pth", checkout.path().join("src").to_str().unwrap());
    let path = format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap());
    assert_each_tests_its_own(
        checkout.path(),
        worktree.path(),
        &[("VIRTUAL_ENV", venv.into()), ("PATH", path.into())],
    );
}

#[test]
fn rust_with_a_shared_target_folder() {
    let manifest =
        "[package]\nname = 'deep'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]";
    let tree = |n| {
        project(&[
            ("Cargo.toml", manifest),
            (".gitignore", "/Cargo.lock"),
            ("src/lib.rs", &format!("#[test] fn t() {{ assert_eq!({n}, 42) }}")),
        ])
    };
    let (checkout, worktree, shared) = (tree(41), tree(42), project(&[]));
    assert_each_tests_its_own(
        checkout.path(),
        worktree.path(),
        &[("CARGO_TARGET_DIR", shared.path().into())],
    );
}

#[test]
#[ignore = "needs Node.js: cargo xtask test"]
fn node_with_a_search_path_into_the_checkout() {
    let tree = |code| {
        project(&[
            ("package.json", r#"{"scripts": {"test": "node --watch check.js"}}"#),
            ("check.js", "require('assert').equal(require('deep'), 42)"),
            ("lib/deep.js", code),
        ])
    };
    let (checkout, worktree) = (tree("module.exports = 41"), tree("module.exports = 42"));
    assert_each_tests_its_own(
        checkout.path(),
        worktree.path(),
        &[("NODE_PATH", checkout.path().join("lib").into())],
    );
}
