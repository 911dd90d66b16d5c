//! Splits a document into sections and fields, leniently, since other pipelines write them too.

use std::collections::BTreeMap;

use crate::session::format::{self, SECTION};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Fields(pub(super) BTreeMap<String, Field>);

/// A value, still as Markdown.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Field {
    /// What follows the name, with any lines that continue it.
    pub(super) lines: Vec<String>,
    pub(super) items: Vec<String>,
}

/// A hand-off's fields, under whatever headings they stand.
pub(super) fn handoff(text: &str) -> Fields {
    fields(&lines(text))
}

/// The title and fields of each `Session Update` section.
pub(super) fn sections(text: &str) -> Vec<(String, Fields)> {
    let lines = lines(text);
    let section = |lines: &[&str]| Some((title(lines.first()?)?.to_string(), fields(&lines[1..])));
    lines.chunk_by(|_, next| title(next).is_none()).filter_map(section).collect()
}

fn title(line: &str) -> Option<&str> {
    let heading = line.trim().strip_prefix('#')?.trim_start_matches(['#', '*', ' ', '\t']);
    SECTION.split(' ').try_fold(heading, |rest, word| {
        let (first, rest) = rest.split_at_checked(word.len())?;
        first.eq_ignore_ascii_case(word).then(|| rest.trim_start_matches([' ', '-', '–', '—', ':']))
    })
}

/// The lines outside fenced blocks. A fence that is never closed hides nothing.
fn lines(text: &str) -> Vec<&str> {
    let (mut kept, mut fence) = (Vec::new(), None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let trimmed = line.trim();
        let mark = ['`', '~'].into_iter().find(|mark| trimmed.starts_with([*mark])).unwrap_or('`');
        let after = trimmed.trim_start_matches(mark);
        let run = &trimmed[..trimmed.len() - after.len()];
        match fence {
            Some((opening, start)) if after.is_empty() && run.starts_with(opening) => {
                kept.truncate(start);
                fence = None;
                continue;
            }
            None if run.len() >= 3 && !after.contains('`') => fence = Some((run, kept.len())),
            _ => {}
        }
        kept.push(line);
    }
    kept
}

fn fields(lines: &[&str]) -> Fields {
    let mut fields: BTreeMap<String, Field> = BTreeMap::new();
    // The field that further lines belong to, and its indent.
    let mut open: Option<(String, usize)> = None;
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        let blank = line.chars().take_while(|c| c.is_whitespace());
        let indent: usize = blank.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let nested = open.as_ref().is_some_and(|(_, outer)| indent >= outer + 2);
        let item = list_item(line.trim());
        let content = item.unwrap_or(line.trim());
        let is_bold = content.starts_with("**");
        let starts_field = |(name, _): &(String, &str)| match nested {
            // baton writes agents' text nested and never bold, so it cannot start a field.
            true => is_bold && format::is_field(name) && !fields.contains_key(name),
            false => is_bold || format::is_field(name) || (item.is_some() && is_identifier(name)),
        };
        if let Some((name, value)) = labelled(content).filter(starts_field) {
            let lines = (!value.is_empty()).then(|| value.to_string()).into_iter().collect();
            fields.insert(name.clone(), Field { lines, items: Vec::new() });
            open = Some((name, indent));
        } else if let Some(field) = open.as_ref().and_then(|(name, _)| fields.get_mut(name)) {
            match (item, field.items.last_mut()) {
                (Some(item), _) if nested || field.lines.is_empty() => {
                    field.items.push(item.into())
                }
                (None, Some(last)) if nested => last.extend([" ", content]),
                (None, None) if nested => {
                    field.lines.push(content.trim_start_matches('>').trim().into())
                }
                _ => open = None,
            }
        }
    }
    Fields(fields)
}

fn list_item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match numbered.len() < line.len() {
        true => numbered.strip_prefix(['.', ')']),
        false => line.strip_prefix(['-', '*', '+']),
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map(str::trim)
}

/// `**name:** value`, `**Name**: value` or `name: value`.
fn labelled(content: &str) -> Option<(String, &str)> {
    let (label, value) = content.split_once([':', '：'])?;
    let is_open = label.matches("**").count() == 1;
    let value = if is_open { value.trim_start().strip_prefix("**")? } else { value };
    let name = label.replace(['*', '`', '\\'], "").trim().to_lowercase().replace([' ', '-'], "_");
    Some((name, value.trim()))
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
