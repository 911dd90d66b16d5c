//! The journal: one JSON line for each event, each hashed together with the line before.
//!
//! A line is `{"hash":"H",REST`, where H is the SHA-256 of the previous line's H followed by REST.
//! The chain shows damage; it does not stop someone who rewrites every later line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use baton_core::{Event, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest;

const VERSION: u32 = 1;
const HASH_OPENS: &str = r#"{"hash":""#;
const HASH_CLOSES: &str = r#"","#;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    #[serde(skip_serializing)]
    pub hash: String,
    pub version: u32,
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{}:{line}: the journal is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, line: usize, cause: String },
    #[error("{}:{line}: the rules do not allow this entry: {refusal}", path.display())]
    Illegal { path: PathBuf, line: usize, refusal: Refusal },
    #[error("{}: a newer baton wrote this journal (format {version}); upgrade baton", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("cannot read the journal {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write the journal {}: {cause}\nNothing that was recorded is lost: mend the cause, then `baton resume`.",
        path.display()
    )]
    Write { path: PathBuf, cause: io::Error },
}

/// The end of the sound part of a journal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub(crate) hash: String,
    pub(crate) bytes: u64,
}

/// Reads every whole line. A last line without its newline was torn by a crash, and is left out.
pub(crate) fn read(path: &Path) -> Result<(Vec<Entry>, Chain), JournalError> {
    let bytes = fs::read(path).map_err(|cause| JournalError::Read { path: path.into(), cause })?;
    let (mut entries, mut chain) = (Vec::new(), Chain::default());
    for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        let entry =
            parse(line, &chain.hash).map_err(|cause| explain(path, entries.len(), line, cause))?;
        chain = Chain { hash: entry.hash.clone(), bytes: chain.bytes + line.len() as u64 };
        entries.push(entry);
    }
    Ok((entries, chain))
}

fn parse(line: &[u8], previous: &str) -> Result<Entry, String> {
    let entry: Entry = serde_json::from_slice(line).map_err(|error| error.to_string())?;
    let opening = format!("{HASH_OPENS}{}{HASH_CLOSES}", entry.hash);
    let rest = line.strip_prefix(opening.as_bytes()).unwrap_or_default();
    if entry.version != VERSION || digest([previous.as_bytes(), rest]) != entry.hash {
        return Err(
            "its hash does not match, so it was edited or a line before it is missing".into()
        );
    }
    Ok(entry)
}

fn explain(path: &Path, index: usize, line: &[u8], cause: String) -> JournalError {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice(line) {
        Ok(Versioned { version }) if version > VERSION => {
            JournalError::Newer { path: path.into(), version }
        }
        _ => JournalError::Damaged { path: path.into(), line: index + 1, cause },
    }
}

/// The writing end. Only the holder of the run's lock opens one.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Opens the journal for appending after `chain`, dropping a torn line.
    pub(crate) fn open(path: PathBuf, chain: &Chain) -> Result<Journal, JournalError> {
        let open = || {
            let file = File::options().create(true).append(true).open(&path)?;
            if file.metadata()?.len() != chain.bytes {
                file.set_len(chain.bytes)?;
            }
            if let (0, Some(folder)) = (chain.bytes, path.parent()) {
                File::open(folder)?.sync_all()?;
            }
            Ok(file)
        };
        match open() {
            Ok(file) => Ok(Journal { path, file }),
            Err(cause) => Err(JournalError::Write { path, cause }),
        }
    }

    /// Returns once the entry is on disk.
    pub(crate) fn append(
        &mut self,
        event: Event,
        chain: &mut Chain,
    ) -> Result<Entry, JournalError> {
        let mut entry =
            Entry { hash: String::new(), version: VERSION, at: Timestamp::now(), event };
        let mut write = || {
            let rest = serde_json::to_string(&entry)?.split_off(1) + "\n";
            entry.hash = digest([&chain.hash, &rest]);
            let line = format!("{HASH_OPENS}{}{HASH_CLOSES}{rest}", entry.hash);
            self.file.write_all(line.as_bytes())?;
            self.file.sync_data()?;
            Ok(line.len() as u64)
        };
        match write() {
            Ok(length) => {
                *chain = Chain { hash: entry.hash.clone(), bytes: chain.bytes + length };
                Ok(entry)
            }
            Err(cause) => {
                // If this fails too, the next reader drops the torn line.
                let _ = self.file.set_len(chain.bytes);
                Err(JournalError::Write { path: self.path.clone(), cause })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(texts: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut chain) = (folder.path().join("journal.jsonl"), Chain::default());
        let mut journal = Journal::open(path.clone(), &chain).unwrap();
        for text in texts {
            journal.append(Event::Remarked { text: text.to_string() }, &mut chain).unwrap();
        }
        (folder, path)
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_goes_on() {
        let (_folder, path) = written(&["첫째", "second"]);
        let whole = fs::read(&path).unwrap();
        for length in (0..whole.len()).step_by(7) {
            fs::write(&path, &whole[..length]).unwrap();
            let (entries, mut chain) = read(&path).unwrap();
            assert_eq!(entries.len(), whole[..length].iter().filter(|b| **b == b'\n').count());
            Journal::open(path.clone(), &chain).unwrap().append(Event::Paused, &mut chain).unwrap();
            assert_eq!(read(&path).unwrap().0.len(), entries.len() + 1);
        }
    }

    #[test]
    fn any_changed_byte_is_reported_with_its_line() {
        let (_folder, path) = written(&["one", "two", "three"]);
        let whole = fs::read(&path).unwrap();
        for offset in 0..whole.len() - 1 {
            let mut damaged = whole.clone();
            damaged[offset] ^= 1;
            fs::write(&path, damaged).unwrap();
            let expected = whole[..offset].iter().filter(|byte| **byte == b'\n').count() + 1;
            assert!(
                matches!(read(&path), Err(JournalError::Damaged { line, .. }) if line == expected)
            );
        }
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let (_folder, path) = written(&[]);
        fs::write(&path, "{\"version\":2,\"other\":true}\n").unwrap();
        assert!(matches!(read(&path), Err(JournalError::Newer { version: 2, .. })));
    }
}
