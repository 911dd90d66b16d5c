//! Reads field values, ignoring backticks and trailing remarks.

use super::parse::Fields;

const NOTHING: [&str; 7] = ["", "none", "null", "n-a", "없음", "없다", "해당-없음"];

impl Fields {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Every line and item of the value, as Markdown.
    fn parts(&self, name: &str) -> impl Iterator<Item = &String> {
        self.0.get(name).into_iter().flat_map(|field| field.lines.iter().chain(&field.items))
    }

    /// An id, a stage or a file: the value's first word.
    pub(super) fn word(&self, name: &str) -> Option<String> {
        Some(first_word(self.parts(name).next()?)).filter(|word| !word.is_empty())
    }

    /// Which of the known words the value starts with, in any letter case.
    pub(super) fn one_of<T: Copy>(&self, name: &str, known: &[(T, &str)]) -> Option<T> {
        let value = normalized(self.parts(name).next()?);
        known
            .iter()
            .find(|(_, word)| value.starts_with(&normalized(word)))
            .map(|(meaning, _)| *meaning)
    }

    pub(super) fn number(&self, name: &str) -> Option<u32> {
        first_number(self.parts(name).next()?)
    }

    /// The count beside a label, as in `SCOPE_BLOCKER: 2건`, in a list or on one line.
    pub(super) fn count(&self, name: &str, label: &str) -> Option<u32> {
        let mut pieces = self.parts(name).flat_map(|part| part.split([',', '/', ';']));
        pieces.find_map(|piece| first_number(normalized(piece).split_once(&normalized(label))?.1))
    }

    pub(super) fn prose(&self, name: &str) -> String {
        self.parts(name).map(|part| unescaped(part)).collect::<Vec<_>>().join("\n")
    }

    /// The items of a list, as Markdown. A value on the field's own line is one item.
    pub(super) fn raw_list(&self, name: &str) -> Vec<&str> {
        let Some(field) = self.0.get(name) else { return Vec::new() };
        let all = if field.items.is_empty() { &field.lines } else { &field.items };
        all.iter().map(String::as_str).filter(|item| !is_nothing(item)).collect()
    }

    pub(super) fn list(&self, name: &str) -> Vec<String> {
        self.raw_list(name).into_iter().map(unescaped).collect()
    }

    /// The paths in a list, without their descriptions.
    pub(super) fn paths(&self, name: &str) -> Vec<String> {
        let parts = self.parts(name).filter(|part| !is_nothing(part));
        parts.flat_map(|part| paths_in(part)).collect()
    }
}

/// Lower case, with one hyphen between words, so that spellings of one word compare equal.
pub(super) fn normalized(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Undoes the escapes of Markdown, which code spans do not have.
pub(super) fn unescaped(markdown: &str) -> String {
    let (mut text, mut in_span) = (String::new(), false);
    let mut chars = markdown.chars().peekable();
    while let Some(c) = chars.next() {
        in_span ^= c == '`';
        text.push(
            chars.next_if(|next| c == '\\' && !in_span && next.is_ascii_punctuation()).unwrap_or(c),
        );
    }
    text
}

/// The content of the code span that the text starts with, and what follows it.
pub(super) fn span(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start_matches('`');
    let fence = Some(&text[..text.len() - inside.len()]).filter(|fence| !fence.is_empty())?;
    inside.split_once(fence).map(|(content, rest)| (content.trim(), rest))
}

pub(super) fn first_word(value: &str) -> String {
    let value = value.trim_start_matches(['*', '"', '\'', ' ']);
    if let Some((content, _)) = span(value) {
        return content.into();
    }
    let link = value.strip_prefix('[').and_then(|rest| rest.split_once("]("));
    let value = link.map_or(value, |(_, address)| address);
    let word = value.split(|c: char| c.is_whitespace() || "(),".contains(c)).next().unwrap_or("");
    unescaped(word.trim_end_matches(['*', '"', '\'', '.', ':', ';']))
}

fn first_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn is_nothing(value: &str) -> bool {
    let before_aside = value.split_once(" (").map_or(value, |(before, _)| before);
    NOTHING.contains(&normalized(before_aside).as_str())
}

/// The paths in one list item: a comma-separated run at its start, or one path after a label.
fn paths_in(item: &str) -> Vec<String> {
    let is_path = |word: &str| word.contains(['/', '.']);
    if span(item).is_none() && item.contains(' ') && !is_path(&first_word(item)) {
        let named =
            item.find('`').map(|start| &item[start..]).and_then(span).map(|(path, _)| path.into());
        let named =
            named.or_else(|| item.split(' ').map(first_word).find(|word| word.contains('/')));
        return named.into_iter().filter(|path: &String| is_path(path)).collect();
    }
    let (mut paths, mut rest) = (Vec::new(), item);
    loop {
        let path = first_word(rest);
        let after = span(rest)
            .map_or_else(|| rest.trim_start_matches(|c| c != ',' && c != ' '), |(_, after)| after);
        paths.extend((paths.is_empty() || span(rest).is_some() || is_path(&path)).then_some(path));
        match after.trim_start().strip_prefix(',') {
            Some(next) => rest = next.trim_start(),
            None => return paths,
        }
    }
}
