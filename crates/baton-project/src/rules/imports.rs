//! Finding `@path` imports in a rule file.

use pulldown_cmark::{Event, Parser, Tag};

/// Each word that starts with `@`, outside code and comments, with its offset.
/// Whether it is an import or a package's name depends on whether the file exists.
pub(super) fn mentions(text: &str) -> Vec<(usize, String)> {
    if !text.contains('@') {
        return Vec::new();
    }
    let mut hidden = Parser::new(text)
        .into_offset_iter()
        .filter_map(|(event, range)| match event {
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => Some(range),
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock)
                if text[range.clone()].starts_with("<!--") =>
            {
                let length = text[range.clone()].find("-->").unwrap_or(range.len());
                Some(range.start..range.start + length)
            }
            _ => None,
        })
        .peekable();
    let mut found = Vec::new();
    for (offset, _) in text.match_indices('@') {
        while hidden.next_if(|range| range.end <= offset).is_some() {}
        let before = text[..offset].trim_end_matches(['*', '_', '(', '[']).chars().next_back();
        let starts_word = before.is_none_or(char::is_whitespace);
        if starts_word && !hidden.peek().is_some_and(|range| range.contains(&offset)) {
            found.push((offset, word(&text[offset + 1..])));
        }
    }
    found
}

/// Up to the first space that has no backslash before it.
fn word(text: &str) -> String {
    const LONGEST_PATH: usize = 512;
    let mut word = String::new();
    for c in text.chars().take(LONGEST_PATH) {
        if c == ' ' && word.ends_with('\\') {
            word.pop();
        } else if c.is_whitespace() || c == '#' || c == ']' {
            break;
        }
        word.push(c);
    }
    word
}

/// The word, and the word without the punctuation or Korean particle that a sentence put after it.
pub(super) fn spellings(word: &str) -> [&str; 2] {
    [word, word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric())]
}
