//! The one reader of text files: a size limit, byte order marks and line endings.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::FileError;

/// Reads a file or a pipe of at most `limit` bytes. Every line of the result ends in `\n` alone.
pub fn read(path: &Path, limit: usize) -> Result<String, FileError> {
    let file = File::open(path).map_err(|error| FileError::io(path, "read", &error))?;
    read_from(path, file, limit)
}

/// As [`read`], for a file that a project may or may not have.
pub fn read_optional(path: &Path, limit: usize) -> Result<Option<String>, FileError> {
    match path.metadata() {
        Ok(found) if found.is_file() => read(path, limit).map(Some),
        // A link to a device or a pipe would block for ever.
        Ok(_) => Err(FileError::new(path, "it is not a regular file", "put a text file there")),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(FileError::io(path, "read", &error)),
    }
}

/// As [`read`], from standard input or bytes in memory. `name` is for messages.
pub fn read_from(name: &Path, source: impl Read, limit: usize) -> Result<String, FileError> {
    let mut bytes = Vec::with_capacity(8192);
    source
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| FileError::io(name, "read", &error))?;
    if bytes.len() > limit {
        return Err(too_large(name, limit));
    }
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    let first_bad = if damaged { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
    if let Some(offset) = first_bad {
        let error = FileError::new(name, "it is not UTF-8 text", "save it with the encoding UTF-8");
        return Err(error.at(line_at(&text, offset)));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn too_large(name: &Path, limit: usize) -> FileError {
    let message = format!("it is larger than the limit of {} KiB", limit / 1024);
    FileError::new(name, message, "shorten it, and refer to other files by path")
}

/// The line, counted from 1, that contains the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Composes Hangul and accents, which macOS hands over decomposed.
pub(crate) fn nfc(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// The form in which two spellings of a name compare equal.
pub(crate) fn fold(text: &str) -> String {
    nfc(text).to_lowercase()
}

/// `text` after `prefix`, in whatever ASCII letter case.
pub(crate) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
