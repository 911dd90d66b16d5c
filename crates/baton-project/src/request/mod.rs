//! What the user asked for: the words as given, and the labelled parts among them.

mod labels;
mod name;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::name::{NameError, validate_name};
use crate::{FileError, limits, paths, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Word for word.
    pub text: String,
    /// The labelled parts, in the order they were written.
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Goal,
    Scope,
    ExistingBehaviour,
    DoneCriteria,
    Report,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub label: Label,
    /// What follows the label, word for word.
    pub text: String,
    /// The text as separate points, each on one line.
    pub items: Vec<String>,
}

impl Request {
    /// A request from the command line or an issue.
    pub fn from_text(text: &str) -> Result<Self, FileError> {
        Self::read_from(Path::new("the request"), text.as_bytes())
    }

    /// A request from a stream, such as standard input. `name` is for messages.
    pub fn read_from(name: &Path, source: impl std::io::Read) -> Result<Self, FileError> {
        Self::parse(name, &text::read_from(name, source, limits::REQUEST_BYTES)?)
    }

    pub fn read(file: &Path) -> Result<Self, FileError> {
        Self::parse(file, &text::read(file, limits::REQUEST_BYTES)?)
    }

    /// The `PROMPT.md` in `folder`, if there is one.
    pub fn from_prompt_file(folder: &Path) -> Result<Option<Self>, FileError> {
        let names = paths::names_in(folder);
        let Some(name) = paths::spelled(&names, "PROMPT.md") else { return Ok(None) };
        let file = folder.join(name);
        let text = text::read_optional(&file, limits::REQUEST_BYTES)?;
        text.map(|text| Self::parse(&file, &text)).transpose()
    }

    fn parse(file: &Path, text: &str) -> Result<Self, FileError> {
        if text.trim().is_empty() {
            return Err(FileError::new(file, "it is empty", "say what should be done"));
        }
        Ok(Self { text: text.trim().to_owned(), sections: labels::sections(&readable(text)) })
    }

    /// The points under a label, from every section that has it.
    pub fn items(&self, label: Label) -> Vec<&str> {
        let sections = self.sections.iter().filter(|section| section.label == label);
        sections.flat_map(|section| &section.items).map(String::as_str).collect()
    }

    /// Whether the user writes Korean. Code and English terms abound in such requests, while an
    /// English one may quote a Korean string, so only words outside code and quotes are counted.
    pub fn is_korean(&self) -> bool {
        let is_hangul = |c| matches!(c, '가'..='힣' | '\u{1100}'..='\u{11ff}' | 'ㄱ'..='ㅣ');
        let words = |text: &str| {
            let plain =
                |word: &&str| word.chars().all(|c| c.is_ascii_alphabetic() || ",.".contains(c));
            let korean = text.split_whitespace().filter(|word| word.contains(is_hangul)).count();
            (korean, text.split_whitespace().filter(plain).count())
        };
        let unquoted: Vec<_> = self.text.split("```").step_by(2).flat_map(str::lines).collect();
        let unquoted: Vec<_> =
            unquoted.iter().flat_map(|line| line.split(['`', '"', '“', '”']).step_by(2)).collect();
        let (korean, english) = match words(&unquoted.join(" ")) {
            (0, 0) => words(&self.text),
            counts => counts,
        };
        korean > 0 && korean * 3 >= english
    }

    /// One line that says what the request is about: its goal, or else its first line of prose.
    pub fn title(&self) -> String {
        name::title(self)
    }

    /// A short name that is valid as a branch and a folder, and for which `is_taken` is false.
    pub fn run_name(&self, is_taken: impl FnMut(&str) -> bool) -> String {
        name::distinct(&name::slug(&self.title()), is_taken)
    }
}

/// The text for reading labels and titles: composed, and without a terminal's colour codes.
fn readable(text: &str) -> String {
    text::nfc(&anstream::adapter::strip_str(text).to_string())
}
