//! The terminal, the commands that set a project up, and what is shipped beside the binary.

mod demo;
mod following;
mod gates;
mod picture;
pub(crate) mod screen;
mod setting_up;
mod shipped;

use std::path::{Path, PathBuf};

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Fails unless the generated file holds `text`. With `BATON_UPDATE_DOCS` set, writes it.
#[track_caller]
fn assert_generated(path: &str, text: &str) {
    if std::env::var_os("BATON_UPDATE_DOCS").is_some() {
        std::fs::write(in_checkout(path), text).unwrap();
    }
    let is_current = std::fs::read_to_string(in_checkout(path)).is_ok_and(|file| file == text);
    assert!(is_current, "{path} is stale; run this test with BATON_UPDATE_DOCS=1");
}
