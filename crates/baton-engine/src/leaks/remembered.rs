//! What a run had taken from private files whenever it stopped, and the user's files in its folder.
//!
//! By the time of a push, the user may have edited or deleted those files. What was taken is in the
//! run's commits or its journal anyway, so storing it gives nothing more away.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use baton_workspace::write_whole;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Result, RunDir, digest};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Remembered {
    Copy {
        source: String,
        contents: Vec<u8>,
    },
    /// A line that assigns it.
    Secret(Vec<u8>),
    /// An ignored file that the user wrote in the run's folder, and its backup in the run's record.
    UsersFile {
        path: String,
        copy: PathBuf,
    },
}

pub(crate) fn remember_users_file(dir: &RunDir, path: &str, copy: &Path) -> Result<()> {
    let copy = copy.strip_prefix(&dir.path).unwrap_or(copy);
    // JSON cannot hold a path that is not UTF-8.
    let copy = copy.to_string_lossy().into_owned().into();
    Remembered::UsersFile { path: path.to_owned(), copy }.remember(dir)
}

impl Remembered {
    pub(super) fn remember(&self, dir: &RunDir) -> Result<()> {
        let json = serde_json::to_vec(self).at(folder(dir))?;
        write_whole(&folder(dir).join(&digest([&json])[..12]), json)?;
        Ok(())
    }

    pub(super) fn all(dir: &RunDir) -> Result<Vec<Remembered>> {
        let entries = match fs::read_dir(folder(dir)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.at(folder(dir))?,
        };
        let files = entries
            .flatten()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let read = |file: PathBuf| serde_json::from_slice(&fs::read(&file).at(&file)?).at(&file);
        files.map(|entry| read(entry.path())).collect()
    }
}

fn folder(dir: &RunDir) -> PathBuf {
    dir.path.join("copied")
}
