//! Markdown as lines. People type it loosely, so the parser decides only what is code or a heading.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    Heading(usize),
    /// The `===` or `---` below a heading, a ruler, or a comment.
    Decoration,
    Fenced,
    Indented,
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub text: &'a str,
    /// The offset of the line in the document.
    pub start: usize,
    pub kind: Kind,
}

impl Line<'_> {
    pub(crate) fn indent(&self) -> usize {
        self.text
            .chars()
            .take_while(|c| c.is_whitespace())
            .map(|c| if c == '\t' { 4 } else { 1 })
            .sum()
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub(crate) fn lines(document: &str) -> Vec<Line<'_>> {
    let mut blocks = blocks(document).peekable();
    let mut start = 0;
    let mut lines = Vec::new();
    for text in document.split('\n') {
        let end = start + text.len();
        while blocks.next_if(|(range, _)| range.end <= start + indent_bytes(text)).is_some() {}
        let kind = match blocks.peek() {
            Some((range, Kind::Heading(_))) if range.start < start && is_underline(text) => {
                Kind::Decoration
            }
            Some((range, kind)) if range.start <= end => *kind,
            _ => loose_heading(text),
        };
        lines.push(Line { text, start, kind });
        start = end + 1;
    }
    lines
}

/// Where the fence or comment starts that would take in whatever followed the document.
pub(crate) fn unclosed_block(document: &str) -> Option<usize> {
    let continued = format!("{document}\n\ntext");
    let (range, _) = blocks(&continued).last()?;
    (range.end == continued.len()).then_some(range.start)
}

fn blocks(document: &str) -> impl Iterator<Item = (Range<usize>, Kind)> {
    Parser::new(document).into_offset_iter().filter_map(|(event, range)| {
        let source = document[range.clone()].trim();
        let kind = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => Kind::Fenced,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => Kind::Indented,
            // A paragraph of several lines above a ruler was not meant as a heading.
            Event::Start(Tag::Heading { level, .. }) if source.lines().count() <= 2 => {
                Kind::Heading(level as usize)
            }
            Event::Start(Tag::HtmlBlock) if source.starts_with("<!--") => Kind::Decoration,
            Event::Rule => Kind::Decoration,
            _ => return None,
        };
        Some((range, kind))
    })
}

fn indent_bytes(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_underline(line: &str) -> bool {
    line.trim().chars().all(|c| c == '=' || c == '-')
}

/// `##Goal`, with no space or an unusual one.
fn loose_heading(line: &str) -> Kind {
    let title = line.trim_start_matches('#');
    match line.len() - title.len() {
        level @ 1..=6 if title.trim_start().starts_with(char::is_alphabetic) => {
            Kind::Heading(level)
        }
        _ => Kind::Text,
    }
}

/// The text of a list item, without its bullet or number and its check box.
pub(crate) fn list_item(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')']).filter(|rest| !rest.starts_with(char::is_numeric))?
    } else if let Some(rest) = line.strip_prefix(['*', '+']) {
        rest.strip_prefix(char::is_whitespace)?
    } else {
        line.strip_prefix(['-', '–', '•', '·', '◦', '▪', '●', '○', '■', 'ㆍ'])
            .filter(|rest| !rest.starts_with('-'))?
    };
    let rest = rest.trim_start();
    let unboxed = ["[ ]", "[x]", "[X]", "[]"].iter().find_map(|mark| rest.strip_prefix(mark));
    Some(unboxed.unwrap_or(rest).trim())
}

/// The text with each run of white space as one space.
pub(crate) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
