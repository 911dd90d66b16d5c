//! What a run had copied from private files when it finished.
//!
//! By the time of a push, the user may have edited or deleted those files. The copied lines are in
//! the run's commits or its journal anyway, so storing them gives nothing more away.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use baton_workspace::write_whole;

use crate::error::At;
use crate::{Result, RunDir, digest};

fn folder(dir: &RunDir) -> PathBuf {
    dir.path.join("copied")
}

/// Each file has the name of the source, a zero byte, and what was copied from it.
pub(super) fn add(dir: &RunDir, source: &str, copied: &[u8]) -> Result<()> {
    let contents = [source.as_bytes(), b"\0", copied].concat();
    write_whole(&folder(dir).join(&digest([&contents])[..12]), contents)?;
    Ok(())
}

pub(super) fn each(dir: &RunDir, mut visit: impl FnMut(&str, &[u8])) -> Result<()> {
    let folder = folder(dir);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.at(&folder)?,
    };
    for entry in entries {
        let contents = entry.and_then(|entry| fs::read(entry.path())).at(&folder)?;
        if let Some(end) = contents.iter().position(|byte| *byte == 0) {
            visit(&String::from_utf8_lossy(&contents[..end]), &contents[end + 1..]);
        }
    }
    Ok(())
}
