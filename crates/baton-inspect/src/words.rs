//! Identifiers in plain text.

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

/// The offsets at which `name` occurs as a whole word. A Korean particle may follow a Latin name.
pub(crate) fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |c: char| is_word_char(c) && (c.is_ascii() || !name.is_ascii());
    text.match_indices(name).map(|(at, _)| at).filter(move |&at| {
        !name.is_empty()
            && !text[..at].ends_with(joins)
            && !text[at + name.len()..].starts_with(joins)
    })
}

pub(crate) fn mentions(text: &str, name: &str) -> bool {
    occurrences(text, name).next().is_some()
}

/// `text` on one line, cut to a length that suits a report.
pub(crate) fn one_line(text: &str) -> String {
    clipped(text, 240)
}

pub(crate) fn clipped(text: &str, longest: usize) -> String {
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(longest).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

/// The words of a request that look like names in code, in order and without repeats.
///
/// Those are words in backticks, words followed by `()`, and words with an inner capital or an
/// underscore. In Korean text, so is a capitalised Latin word or one that carries a particle.
pub fn names_in(request: &str) -> Vec<String> {
    const MOST: usize = 20;
    let is_latin = |c: char| c.is_ascii() && is_word_char(c);
    let is_hangul = |c: char| matches!(c, '가'..='힣' | '\u{1100}'..='\u{11ff}');
    let korean = request.contains(is_hangul);
    let mut names: Vec<String> = Vec::new();
    for (index, span) in request.split('`').enumerate() {
        // A fenced block is pasted code or output, where plain words are not singled out.
        let quoted = index % 2 == 1 && !span.contains(char::is_whitespace);
        for token in span.split_whitespace().filter(|token| !token.contains("://")) {
            let mut rest = token;
            while let Some(start) = rest.find(is_latin) {
                let tail = &rest[start..];
                let (word, after) =
                    tail.split_at(tail.find(|c| !is_latin(c)).unwrap_or(tail.len()));
                let is_extension =
                    rest[..start].ends_with('.') && crate::lang::is_source_extension(word);
                let is_folder = after.starts_with('/') && !is_compound(word);
                let lower = word.contains(|c: char| c.is_ascii_lowercase());
                let capital = word.starts_with(|c: char| c.is_ascii_uppercase());
                let stands_out = korean && lower && (capital || after.starts_with(is_hangul));
                let is_name =
                    (quoted || after.starts_with("()") || is_compound(word) || stands_out)
                        && word.len() > 2
                        && !word.starts_with(|c: char| c.is_ascii_digit());
                if is_name && !is_extension && !is_folder && !names.iter().any(|name| name == word)
                {
                    names.push(word.to_owned());
                    if names.len() == MOST {
                        return names;
                    }
                }
                rest = after;
            }
        }
    }
    names
}

fn is_compound(word: &str) -> bool {
    let hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let after_acronym = |run: &[u8]| {
        run[..2].iter().all(u8::is_ascii_uppercase) && run[2..].iter().all(u8::is_ascii_lowercase)
    };
    word.trim_matches('_').contains('_')
        || word.as_bytes().windows(2).any(hump)
        || word.as_bytes().windows(4).any(after_acronym)
}
