//! Scripted agents, scripted model APIs and scratch repositories for baton's tests.
//!
//! A [`Script`] says what the agent does at each stage. Every [`Host`] plays the same one: the instant
//! `scripted-agent` through the command protocol, and the real programs through real tool calls.
//!
//! ```no_run
//! use baton_testkit::{Host, Scratch, Script, moves::*};
//!
//! let scratch = Scratch::new().with_host(Host::Claude).with_tools(&["node"]);
//! scratch.write(".baton/config.toml", Host::Claude.config() + "[checks]\ntest = 'grep -q right a.txt'");
//! scratch.commit("Configure baton");
//! scratch.play(Script::new().on("develop", [write("a.txt", "wrong")]).on("develop", [write("a.txt", "right")]));
//!
//! let run = scratch.run("baton", &["run", "--workflow", "quick", "Fix a.txt"]);
//! run.assert_code(0);
//! assert_eq!(scratch.stages(), ["develop", "develop"]);
//! ```
//!
//! The real programs come from `cargo xtask test`, which installs them in `target/hosts` or in `BATON_TEST_HOSTS`.
//! A test that runs one, or any other program beyond Rust, git and sh, is in the second tier. Mark it
//! `#[ignore = "needs Claude Code: cargo xtask test"]`, so that plain `cargo test` names it.

mod api;
mod command;
mod defaults;
mod host;
pub mod moves;
mod player;
mod scratch;
mod script;
mod server;
mod wire;

use std::time::{Duration, Instant};

pub use api::{Reply, Request, Said};
pub use host::{Host, SCRIPTED_AGENT};
pub use moves::{ApiError, Gate, Move};
pub use player::Call;
pub use scratch::{Ran, Scratch};
pub use script::Script;
pub use serde_json::{Value, json};

/// What to do about a missing program.
const SECOND_TIER: &str = "A test that needs more than Rust, git and sh is run by `cargo xtask test`, \
                           and is marked #[ignore = \"needs …: cargo xtask test\"]";

/// Waits for `condition`, and panics with `what` after a minute.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether the process whose id is in `pid` (as `echo $$` writes it) is running.
pub fn is_alive(pid: &str) -> bool {
    let pid: u32 = pid.trim().parse().expect("a process id");
    let state = if cfg!(target_os = "linux") {
        // The state follows the program's name, which is in brackets and may hold some.
        let stat = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
        stat.rsplit(|&byte| byte == b')').next().unwrap_or_default().to_vec()
    } else {
        let mut ps = std::process::Command::new("ps");
        ps.args(["-o", "stat=", "-p", &pid.to_string()]).output().expect("ps starts").stdout
    };
    state.trim_ascii().first().is_some_and(|state| !b"ZX".contains(state))
}

/// Locks a mutex that a failed test may have poisoned.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The items of a JSON array; none for anything else.
fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
