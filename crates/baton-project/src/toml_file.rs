//! TOML files read strictly, with each fault turned into a line and a fix.

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::text::line_at;
use crate::{FileError, did_you_mean};

/// Parses `text`. A type's own error message may end in `; fix: …`, which becomes the fix.
pub fn parse<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, FileError> {
    let line = |error: &toml::de::Error| error.span().map(|span| line_at(text, span.start));
    let document = toml::Deserializer::parse(text).map_err(|error| {
        FileError::new(file, error.message(), syntax_fix(text, line(&error), error.message()))
            .at(line(&error))
    })?;
    T::deserialize(document).map_err(|error| {
        let (message, fix) = explain(error.message());
        FileError::new(file, message, fix).at(line(&error))
    })
}

/// Refuses a file whose `version` is not one that this build reads. Call it before [`parse`],
/// since the keys of a newer format would otherwise be reported as misspelt.
pub fn check_version(file: &Path, text: &str, newest: u32) -> Result<(), FileError> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: Option<u32>,
    }
    let (message, fix) = match parse::<Versioned>(file, text)?.version {
        Some(0) => ("there is no version 0".to_owned(), format!("write `version = {newest}`")),
        Some(found) if found > newest => (
            format!("this file is version {found}, and this baton reads up to version {newest}"),
            "update baton".to_owned(),
        ),
        _ => return Ok(()),
    };
    Err(FileError::new(file, message, fix).at(line_of(text, &["version"])))
}

/// The line of a key such as `["roles", "pm", "use"]`, or of as much of it as exists.
/// An array is indexed by a number: `["stage", "2", "id"]`.
pub fn line_of(text: &str, keys: &[&str]) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let mut value = &root;
    let mut offset = None;
    for key in keys {
        let next = match value {
            DeValue::Array(_) => key.parse::<usize>().ok().and_then(|index| value.get(index)),
            _ => value.get(*key),
        };
        let Some(next) = next else { break };
        offset = Some(next.span().start);
        value = next.get_ref();
    }
    offset.map(|offset| line_at(text, offset))
}

fn syntax_fix(text: &str, line: Option<usize>, message: &str) -> &'static str {
    let line = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
    if message.contains("duplicate") {
        "keep only one of the two"
    } else if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones (\")"
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "replace the non-breaking or wide space on this line with a plain one"
    } else if message.contains("escape") {
        "write each backslash twice, or put the text in single quotes"
    } else {
        "write each setting as `key = \"value\"`; quote keys that are not plain ASCII"
    }
}

fn explain(message: &str) -> (String, String) {
    if let Some((cause, fix)) = message.split_once("; fix: ") {
        return (cause.into(), fix.into());
    }
    // serde gives the wrong name and then the right ones, each in backticks.
    let mut names = message.split('`').skip(1).step_by(2);
    let first = names.next().unwrap_or_default();
    if message.starts_with("unknown field") {
        (format!("unknown key `{first}`"), did_you_mean(first, names))
    } else if message.starts_with("unknown variant") {
        (format!("unknown value `{first}`"), did_you_mean(first, names))
    } else if message.starts_with("missing field") {
        (format!("the key `{first}` is missing"), format!("add `{first} = …` to this table"))
    } else if let Some((found, expected)) = message.rsplit_once(", expected ") {
        let expected = match expected {
            "a sequence" => "a list, such as [\"a\", \"b\"]",
            "a boolean" => "true or false, without quotes",
            "a string" => "text in quotes",
            "u16" => "a whole number up to 65535, without quotes",
            "u32" | "u64" | "usize" => "a whole number, without quotes",
            "f64" => "a number, without quotes",
            _ if expected == "a map" || expected.starts_with("struct ") => "a table",
            _ => expected,
        };
        (found.into(), format!("write {expected}"))
    } else {
        (message.into(), "correct this value".into())
    }
}
