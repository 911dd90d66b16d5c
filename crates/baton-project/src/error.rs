//! An error in one of the user's files: where it is, what is wrong and how to fix it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Shown as `file:line: message`, with the fix on a line of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileError {
    pub file: PathBuf,
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
    pub fix: String,
}

impl FileError {
    pub fn new(file: impl AsRef<Path>, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            file: file.as_ref().to_owned(),
            line: None,
            message: message.into(),
            fix: fix.into(),
        }
    }

    /// Sets the line, from a number or an `Option` of one.
    #[must_use]
    pub fn at(self, line: impl Into<Option<usize>>) -> Self {
        Self { line: line.into(), ..self }
    }

    pub(crate) fn io(file: &Path, action: &str, error: &std::io::Error) -> Self {
        Self::new(
            file,
            format!("cannot {action} it: {error}"),
            "check the path and its permissions",
        )
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_escaped(f, &self.file.to_string_lossy())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        f.write_str(": ")?;
        write_escaped(f, &self.message)?;
        if !self.fix.is_empty() {
            f.write_str("\n  fix: ")?;
            write_escaped(f, &self.fix)?;
        }
        Ok(())
    }
}

impl std::error::Error for FileError {}

/// Escapes control characters, since messages quote the file and are printed to a terminal.
fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.chars().try_for_each(|c| {
        if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") }
    })
}

/// The fix for a name that is not among `known`: the likely one, or else the choices.
pub fn did_you_mean<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(name) = closest(wrong, known.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let listed = known[..known.len().min(MAX_LISTED)].join(", ");
    let more = if known.len() > MAX_LISTED { ", …" } else { "" };
    if known.is_empty() { "remove it".into() } else { format!("use one of: {listed}{more}") }
}

pub(crate) fn closest<'a>(wrong: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    known
        .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
