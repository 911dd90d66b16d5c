//! Run names, which become a branch, a folder and part of documents' names.

use super::{Label, Request, labels};
use crate::markdown::{self, Kind};
use crate::{limits, text};

const MAX_WORDS: usize = 4;
const MAX_CHARS: usize = 32;
const TITLE_CHARS: usize = 120;
const FILLERS: [&str; 24] = [
    "a",
    "an",
    "the",
    "to",
    "of",
    "in",
    "on",
    "for",
    "and",
    "with",
    "that",
    "is",
    "it",
    "please",
    "can",
    "could",
    "you",
    "i",
    "we",
    "want",
    "해줘",
    "해주세요",
    "주세요",
    "좀",
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name:?} cannot name a run: {problem}; try {suggestion:?}")]
pub struct NameError {
    pub name: String,
    pub problem: String,
    pub suggestion: String,
}

/// Checks a name that the user chose, and returns it composed (NFC).
pub fn validate_name(name: &str) -> Result<String, NameError> {
    let name = text::nfc(name);
    let problem = if !name.starts_with(char::is_alphanumeric) {
        "it must start with a letter or a digit".to_owned()
    } else if !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        "it may contain only letters, digits, `-`, `_` and `.`".to_owned()
    } else if name.contains("..")
        || name.ends_with('.')
        || name.ends_with(".lock")
        || name == "HEAD"
    {
        "git does not allow it in a branch's name".to_owned()
    } else if name.chars().count() > limits::NAME_CHARS {
        format!("it is longer than {} characters", limits::NAME_CHARS)
    } else {
        return Ok(name);
    };
    Err(NameError { suggestion: slug(&name), name, problem })
}

pub(super) fn title(request: &Request) -> String {
    let text = super::readable(&request.text);
    let first_line = || {
        let lines = markdown::lines(&text);
        let is_prose = |line: &&markdown::Line<'_>| {
            !matches!(line.kind, Kind::Fenced | Kind::Decoration)
                && line.text.contains(char::is_alphanumeric)
                && !labels::is_bare_label(line)
        };
        let line = lines.iter().find(is_prose).map_or(text.as_str(), |line| line.text);
        markdown::list_item(line).unwrap_or(line).trim_start_matches('#')
    };
    let title = request.items(Label::Goal).first().copied().unwrap_or_else(first_line);
    markdown::squeeze(title).chars().take(TITLE_CHARS).collect()
}

pub(super) fn slug(title: &str) -> String {
    let title = text::nfc(&title.to_lowercase()).replace(['\'', '’'], "");
    let words = title.split(|c: char| !c.is_alphanumeric());
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty() && !FILLERS.contains(word)).take(MAX_WORDS) {
        if slug.is_empty() {
            slug.extend(word.chars().take(MAX_CHARS));
        } else if slug.chars().count() + word.chars().count() < MAX_CHARS {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    if slug.is_empty() { "run".to_owned() } else { slug }
}

pub(super) fn distinct(slug: &str, mut is_taken: impl FnMut(&str) -> bool) -> String {
    let mut name = slug.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{slug}-{number}");
    }
    name
}
