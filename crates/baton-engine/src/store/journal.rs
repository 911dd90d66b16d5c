//! The journal: one JSON line for each event, each hashed together with the line before.
//!
//! A line is `{"hash":"H",REST`, where H is the SHA-256 of the previous line's H followed by REST.
//! The chain shows damage; it does not stop someone who rewrites every later line.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use baton_core::{Consequence, Event, Transition, rules};
use baton_workspace::write_whole;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest;

const VERSION: u32 = 2;
const RESTORE_OR_ABORT: &str =
    "Restore the file, or end the run with `baton abort`, which keeps its work.";
const HASH_OPENS: &str = r#"{"hash":""#;
const HASH_CLOSES: &str = r#"","#;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    #[serde(skip_serializing)]
    pub hash: String,
    pub version: u32,
    /// The rules that wrote it. Version 1 does not say.
    #[serde(default)]
    pub rules: String,
    pub at: Timestamp,
    pub event: Event,
    #[serde(rename = "then", default, skip_serializing_if = "Vec::is_empty")]
    pub consequences: Vec<Consequence>,
    /// On a line that leaves the run waiting or ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub documents: Option<DocumentDigests>,
    /// On the line that ends a migration: the consequences of each line before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Vec<Consequence>>,
}

/// The digest of each document that baton rendered, by path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DocumentDigests {
    pub repository: BTreeMap<String, String>,
    pub beside: BTreeMap<String, String>,
}

impl Entry {
    /// It gets its hash when it is appended.
    pub(crate) fn new(Transition { event, consequences }: Transition) -> Entry {
        Entry {
            hash: String::new(),
            version: VERSION,
            rules: rules::VERSION.into(),
            at: Timestamp::now(),
            event,
            consequences,
            documents: None,
            earlier: Vec::new(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error(
        "{}:{line}: the journal is damaged: {cause}\n{RESTORE_OR_ABORT}",
        path.display()
    )]
    Damaged { path: PathBuf, line: usize, cause: String },
    #[error("{}: a newer baton wrote this; upgrade baton, and restart any Claude Code that is open", path.display())]
    Newer { path: PathBuf },
    #[error("cannot read {}: {cause}\n{RESTORE_OR_ABORT}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write the journal {}: {cause}\nNothing that was recorded is lost: fix the cause, then `baton resume`.",
        path.display()
    )]
    Write { path: PathBuf, cause: io::Error },
}

/// The end of the sound part of a journal.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Chain {
    pub(crate) hash: String,
    pub(crate) bytes: u64,
}

/// A journal's sound lines.
#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) entries: Vec<Entry>,
    pub(crate) chain: Chain,
    /// Why the next line could not be read, if there is one.
    pub(crate) fault: Option<JournalError>,
}

/// A last line without its newline was torn by a crash, and is left out with no fault.
pub(crate) fn read(path: &Path) -> Lines {
    let mut lines = Lines::default();
    let mut read_all = || {
        let bytes =
            fs::read(path).map_err(|cause| JournalError::Read { path: path.into(), cause })?;
        for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|l| l.ends_with(b"\n")) {
            let entry = parse(line, &lines.chain.hash, path, lines.entries.len() + 1)?;
            lines.chain =
                Chain { hash: entry.hash.clone(), bytes: lines.chain.bytes + line.len() as u64 };
            lines.entries.push(entry);
        }
        Ok(())
    };
    let fault = read_all().err();
    Lines { fault, ..lines }
}

fn parse(line: &[u8], previous: &str, path: &Path, number: usize) -> Result<Entry, JournalError> {
    /// The part of a line that every version has.
    #[derive(Deserialize)]
    struct Envelope {
        hash: String,
        version: u32,
        #[serde(default)]
        rules: String,
    }
    let damaged = |cause| JournalError::Damaged { path: path.into(), line: number, cause };
    if line.starts_with("\u{feff}".as_bytes()) {
        return Err(damaged("an editor has put a byte order mark before it".into()));
    }
    if line.ends_with(b"\r\n") {
        return Err(damaged("its line endings were converted to CRLF".into()));
    }
    let check_hash = |hash: &str| {
        let opening = format!("{HASH_OPENS}{hash}{HASH_CLOSES}");
        let rest = line.strip_prefix(opening.as_bytes()).unwrap_or_default();
        let cause = "its hash does not match, so it was edited or a line before it is missing";
        if digest([previous.as_bytes(), rest]) == hash {
            Ok(())
        } else {
            Err(damaged(cause.into()))
        }
    };
    let cause = match serde_json::from_slice::<Entry>(line) {
        Ok(entry) if (1..=VERSION).contains(&entry.version) => {
            return check_hash(&entry.hash).map(|()| entry);
        }
        Ok(entry) => format!("there is no version {}", entry.version),
        Err(_) if line.trim_ascii().is_empty() => "the line is empty".into(),
        Err(error) => error.to_string(),
    };
    let Ok(envelope) = serde_json::from_slice::<Envelope>(line) else { return Err(damaged(cause)) };
    check_hash(&envelope.hash)?;
    // Later rules may record kinds of event and consequence that these do not know.
    let by_other_rules = envelope.version == VERSION && envelope.rules != rules::VERSION;
    match envelope.version > VERSION || by_other_rules {
        true => Err(JournalError::Newer { path: path.into() }),
        false => Err(damaged(cause)),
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
            // After `cp -al`, a line that was appended here would also be in the other checkout's journal.
            if path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) > 1)
            {
                write_whole(&path, std::fs::read(&path)?)
                    .map_err(std::io::Error::other)?
                    .sync_all()?;
            }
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
        mut entry: Entry,
        chain: &mut Chain,
    ) -> Result<Entry, JournalError> {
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

    fn entry(event: Event) -> Entry {
        Entry::new(Transition { event, consequences: Vec::new() })
    }

    fn written(texts: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut chain) = (folder.path().join("journal.jsonl"), Chain::default());
        let mut journal = Journal::open(path.clone(), &chain).unwrap();
        for text in texts {
            journal.append(entry(Event::Remarked { text: text.to_string() }), &mut chain).unwrap();
        }
        (folder, path)
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_goes_on() {
        let (_folder, path) = written(&["첫째", "second"]);
        let whole = fs::read(&path).unwrap();
        for length in (0..whole.len()).step_by(7) {
            fs::write(&path, &whole[..length]).unwrap();
            let Lines { entries, mut chain, fault } = read(&path);
            assert!(fault.is_none());
            assert_eq!(entries.len(), whole[..length].iter().filter(|b| **b == b'\n').count());
            Journal::open(path.clone(), &chain)
                .unwrap()
                .append(entry(Event::Paused), &mut chain)
                .unwrap();
            assert_eq!(read(&path).entries.len(), entries.len() + 1);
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
                matches!(read(&path).fault, Some(JournalError::Damaged { line, .. }) if line == expected)
            );
        }
    }

    #[test]
    fn what_a_newer_baton_wrote_asks_for_an_upgrade() {
        let (_folder, path) = written(&[]);
        for rest in
            [r#""version":3,"other":true}"#, r#""version":2,"rules":"x","event":{"type":"new"}}"#]
        {
            let hash = digest([rest, "\n"]);
            fs::write(&path, format!("{HASH_OPENS}{hash}{HASH_CLOSES}{rest}\n")).unwrap();
            assert!(matches!(read(&path).fault, Some(JournalError::Newer { .. })), "{rest}");
        }
    }
}
