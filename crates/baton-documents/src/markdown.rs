//! The only ways in which text from users and agents enters a document or a terminal line.
//!
//! Escapes are kept to those that Markdown needs, since the source is often read as it is.

use std::fmt::Write;

/// One line for a terminal, with no line breaks or control characters.
pub fn plain(raw: &str) -> String {
    raw.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(visible).collect()
}

/// One line of Markdown that shows `raw` as it is. Only simple code spans keep their meaning.
pub fn text(raw: &str) -> String {
    let line = plain(raw);
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut escaped = if has_spans {
        let part = |(index, part): (usize, &str)| match index % 2 {
            0 => escape(part),
            _ => part.into(),
        };
        line.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
    } else {
        escape(&line)
    };
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let opens_block = match escaped.as_bytes()[digits..] {
        [b'#' | b'-' | b'+' | b'>' | b'=' | b':', ..] => digits == 0,
        [b'.' | b')'] | [b'.' | b')', b' ', ..] => digits > 0,
        _ => false,
    };
    if opens_block {
        escaped.insert(digits, '\\');
    }
    escaped
}

/// A path, name or command as a code span.
pub fn code(raw: &str) -> String {
    let content: String = raw.chars().map(visible).collect();
    let fence = "`".repeat(longest_backticks(&content) + 1);
    let pad = if fence.len() > 1 || content.is_empty() { " " } else { "" };
    format!("{fence}{pad}{content}{pad}{fence}")
}

/// Several lines of someone's words, as a quotation that keeps its bullets.
pub fn quote(raw: &str) -> String {
    let line = |line: &str| match line.trim().strip_prefix("- ") {
        Some(item) => format!("> - {}", text(item)),
        None => format!("> {}", text(line)).trim_end().into(),
    };
    raw.trim().lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Output or a diff as a fenced block, cut after `most_lines`.
pub fn block(syntax: &str, raw: &str, most_lines: usize) -> String {
    let mut lines = raw.trim_end().lines();
    let mut body = String::new();
    for line in lines.by_ref().take(most_lines) {
        body.extend(line.chars().map(|c| if c == '\t' { c } else { visible(c) }).chain(['\n']));
    }
    if let left @ 1.. = lines.count() {
        let _ = writeln!(body, "… (+{left})");
    }
    let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
    format!("{fence}{syntax}\n{body}{fence}")
}

/// A link from one file of the repository to another. Pictures are shown in place.
pub(crate) fn link(from: &str, to: &str) -> String {
    fn parts(path: &str) -> Vec<&str> {
        path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
    }
    let (mut folder, target) = (parts(from), parts(to));
    folder.pop();
    let shared = folder.iter().zip(&target).take_while(|(a, b)| a == b).count();
    let mut address = "../".repeat(folder.len() - shared);
    for c in target[shared..].join("/").chars() {
        if c.is_alphanumeric() || "/.-_".contains(c) {
            address.push(c);
        } else {
            address.extend(c.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    let extension = to.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_picture = ["png", "jpg", "jpeg", "gif", "webp", "svg"].contains(&extension.as_str());
    let name = escape(&plain(target.last().unwrap_or(&to)));
    format!("{}[{name}]({address})", if is_picture { "!" } else { "" })
}

/// Code spans, with commas between them.
pub(crate) fn codes(all: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    all.into_iter().map(|raw| code(raw.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Text for a table, where even a code span would let a `|` through.
pub(crate) fn cell(raw: &str) -> String {
    escape(&plain(raw))
}

/// A list item, whose further lines stay inside it.
pub(crate) fn bullet(markdown: &str) -> String {
    let mut lines = markdown.lines();
    let first = format!("- {}", lines.next().unwrap_or_default());
    lines.fold(first, |item, line| item + if line.is_empty() { "\n" } else { "\n  " } + line)
}

/// Replaces a control or bidirectional formatting character with a visible one.
pub fn visible(c: char) -> char {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => c,
    }
}

fn escape(raw: &str) -> String {
    let mut escaped = String::with_capacity(raw.len());
    let (mut chars, mut before) = (raw.chars().peekable(), ' ');
    while let Some(c) = chars.next() {
        let after = chars.peek().copied();
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '~' | '|' => true,
            '_' => !(before.is_alphanumeric() && after.is_some_and(char::is_alphanumeric)),
            '<' | '&' => after != Some(' '),
            _ => false,
        };
        escaped.extend(special.then_some('\\').into_iter().chain([c]));
        before = c;
    }
    escaped
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A document, built from blocks that are already Markdown. Empty blocks are left out.
#[derive(Default)]
pub(crate) struct Page(String);

impl Page {
    pub(crate) fn add(&mut self, block: impl AsRef<str>) {
        let block = block.as_ref().trim_end();
        if !block.is_empty() {
            self.0.extend([if self.0.is_empty() { "" } else { "\n" }, block, "\n"]);
        }
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.add(items.into_iter().map(|item| bullet(&item) + "\n").collect::<String>());
    }

    /// A list under its title, or nothing when it is empty.
    pub(crate) fn titled(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.add(title);
            self.list(items);
        }
    }

    pub(crate) fn finish(self) -> String {
        self.0
    }
}
