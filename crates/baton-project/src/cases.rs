//! The cases in a test-case document, which a planner writes and the user may edit.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::markdown::{self, Kind, Line, list_item, squeeze};
use crate::{FileError, text};

const DASHES: [char; 8] = ['-', '_', '‐', '‑', '–', '—', '−', '－'];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// In upper case with plain hyphens, as in `TC-001`, however it was typed.
    pub id: String,
    pub summary: String,
}

/// How a line names a case, from the plainest definition to what is most often only a mention.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Heading,
    Paragraph,
    ListItem,
    TableRow,
}

/// The cases in order. An id that appears again in a lesser form, as in an overview table above the
/// headings, is one case. `name` is for messages.
pub fn parse(name: &Path, document: &str) -> Result<Vec<Case>, FileError> {
    let document = text::nfc(document);
    let lines = markdown::lines(&document);
    let mut cases: Vec<(Case, Vec<(Form, usize)>)> = Vec::new();
    let mut places = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let Some((mut case, form)) = case_on(line) else { continue };
        if case.summary.is_empty() {
            case.summary = summary_below(&lines[index + 1..]);
        }
        let place = *places.entry(case.id.clone()).or_insert(cases.len());
        match cases.get_mut(place) {
            None => cases.push((case, vec![(form, index + 1)])),
            Some((known, mentions)) => {
                mentions.push((form, index + 1));
                if known.summary.is_empty() {
                    *known = case;
                }
            }
        }
    }
    for (case, mentions) in &mut cases {
        mentions.sort();
        if let [(form, first), (next_form, second), ..] = mentions[..]
            && form == next_form
        {
            let message = format!("{} is already the id of the case on line {first}", case.id);
            let fix = "give each case an id of its own, and start no other line with it";
            return Err(FileError::new(name, message, fix).at(second));
        }
    }
    if let Some(line) = unclosed_block(&document) {
        let message = "the code block or comment that starts here never ends, and hides cases";
        return Err(FileError::new(name, message, "close it").at(line));
    }
    Ok(cases.into_iter().map(|(case, _)| case).collect())
}

/// The line of a fence or comment that takes the rest of the document, if cases are in that rest.
fn unclosed_block(document: &str) -> Option<usize> {
    let start = markdown::unclosed_block(document)?;
    let (_, rest) = document.get(start..)?.split_once('\n')?;
    let hides_cases = markdown::lines(rest).iter().any(|line| case_on(line).is_some());
    hides_cases.then(|| text::line_at(document, start))
}

fn case_on(line: &Line<'_>) -> Option<(Case, Form)> {
    let text = line.text.trim().trim_start_matches(['>', ' ']);
    let (entry, form) = match line.kind {
        Kind::Fenced | Kind::Indented | Kind::Decoration => return None,
        Kind::Heading(_) => {
            (text.trim_matches('#').trim_start().trim_start_matches(is_numbering), Form::Heading)
        }
        Kind::Text => match list_item(text) {
            Some(item) => (item, Form::ListItem),
            // The first column may only number the rows.
            None if text.contains('|') => {
                (text.trim_start_matches(|c| c == '|' || is_numbering(c)), Form::TableRow)
            }
            None => (text, Form::Paragraph),
        },
    };
    // A case that is struck through was withdrawn.
    let (id, rest) = id(entry.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '~'))?;
    // Prose that merely starts with an id is not a case.
    let is_marked = form != Form::Paragraph || text.starts_with("**");
    if !is_marked && !rest.trim_start().starts_with([':', '：']) {
        return None;
    }
    Some((Case { id, summary: tidy(rest) }, form))
}

fn is_numbering(c: char) -> bool {
    c.is_ascii_digit() || c == '.' || c.is_whitespace()
}

/// Reads `TC-001`, `tc001`, `TC 001`, `TC-LOGIN-01` or `TC-001-2a` from the start of the text.
fn id(text: &str) -> Option<(String, &str)> {
    let mut rest = text::strip_prefix_ignoring_case(text, "TC")?;
    let mut id = String::from("TC");
    let mut complete = None;
    loop {
        let unescaped = rest.strip_prefix('\\').unwrap_or(rest);
        let (joined, part) = match unescaped.strip_prefix(DASHES) {
            Some(part) => (true, part),
            None if id == "TC" => {
                (false, rest.trim_start_matches(|c: char| c.is_whitespace() || c == '-'))
            }
            None => match rest
                .strip_prefix('.')
                .filter(|part| part.starts_with(|c: char| c.is_ascii_digit()))
            {
                Some(part) => (false, part),
                None => break,
            },
        };
        let length = part.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(part.len());
        let numbered = part.starts_with(|c: char| c.is_ascii_digit());
        // After the number, a word belongs to the summary.
        if length == 0 || (!numbered && (!joined || complete.is_some())) {
            break;
        }
        id.push(if rest.starts_with('.') { '.' } else { '-' });
        id.push_str(&part[..length].to_ascii_uppercase());
        rest = &part[length..];
        if part[..length].contains(|c: char| c.is_ascii_digit()) {
            complete = Some((id.len(), rest));
        }
    }
    complete.map(|(length, rest)| (id[..length].to_owned(), rest))
}

fn tidy(summary: &str) -> String {
    let summary = summary.strip_prefix('`').unwrap_or(summary).replace("**", "");
    let is_separator =
        |c: char| c.is_whitespace() || ":：.|])】*".contains(c) || DASHES.contains(&c);
    squeeze(
        summary
            .trim_start_matches(is_separator)
            .trim_end_matches(|c: char| c == '|' || c.is_whitespace()),
    )
}

/// The summary of an id that is alone on its line: the first text below it.
fn summary_below(lines: &[Line<'_>]) -> String {
    let next = lines.iter().find(|line| !line.is_blank() && line.kind != Kind::Decoration);
    next.filter(|line| line.kind == Kind::Text && case_on(line).is_none())
        .map(|line| tidy(list_item(line.text).unwrap_or(line.text)))
        .unwrap_or_default()
}
