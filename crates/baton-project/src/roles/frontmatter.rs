//! The YAML header of a role file, read so that an error in one value does not lose the others.

use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

/// Keys that end a run-on description. Other lines with a colon are taken for its prose.
const KEYS: [&str; 18] = [
    "name",
    "description",
    "tools",
    "allowedtools",
    "disallowedtools",
    "model",
    "color",
    "effort",
    "maxturns",
    "permissionmode",
    "hooks",
    "skills",
    "mcpservers",
    "memory",
    "background",
    "isolation",
    "initialprompt",
    "omitclaudemd",
];

pub(crate) enum Split<'a> {
    Absent,
    Unclosed { line: usize },
    Found { header: &'a str, body: &'a str, line: usize },
}

/// Finds the header. Only blank lines and HTML comments may come before it.
pub(crate) fn split(text: &str) -> Split<'_> {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|open| open.split_once("-->")) {
        rest = after.trim_start();
    }
    let line = crate::text::line_at(text, text.len() - rest.len());
    let Some((_, inside)) = rest.split_once('\n').filter(|(first, _)| is_fence(first)) else {
        return Split::Absent;
    };
    let margin = indent(text.lines().nth(line - 1).unwrap_or_default());
    let mut offset = 0;
    for current in inside.split_inclusive('\n') {
        // A ruler that is indented further belongs to a block of text.
        if is_fence(current) && indent(current) <= margin + 1 {
            return Split::Found {
                header: &inside[..offset],
                body: &inside[offset + current.len()..],
                line,
            };
        }
        offset += current.len();
    }
    Split::Unclosed { line }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

fn indent(line: &str) -> usize {
    line.chars().take_while(|c| c.is_whitespace()).count()
}

/// The header's entries, with keys in lower case and without `-` or `_`. A key may repeat.
pub(crate) fn fields(header: &str) -> Vec<(String, Yaml)> {
    match load(header) {
        Some(Yaml::Hash(map)) => map
            .into_iter()
            .filter_map(|(key, value)| Some((plain_key(key.as_str()?), value)))
            .collect(),
        _ => line_by_line(header),
    }
}

/// `tools` values wherever a line starts with that key, even inside another value.
pub(super) fn stray_tools(header: &str) -> Option<Yaml> {
    let mut lines =
        header.lines().skip_while(|line| entry(line).is_none_or(|(key, _)| key != "tools"));
    let first = lines.next()?;
    let below = lines.take_while(|line| line.trim_start().starts_with('-'));
    Some(value(&below.fold(entry(first)?.1.to_owned(), |all, line| all + "\n" + line)))
}

fn load(source: &str) -> Option<Yaml> {
    // Aliases can multiply a small file into gigabytes, and nesting can overflow the stack.
    let mut depth = 0_i32;
    for token in Scanner::new(source.chars()) {
        match token.1 {
            TokenType::Alias(_) => return None,
            TokenType::BlockSequenceStart
            | TokenType::BlockMappingStart
            | TokenType::FlowSequenceStart
            | TokenType::FlowMappingStart => depth += 1,
            TokenType::BlockEnd | TokenType::FlowSequenceEnd | TokenType::FlowMappingEnd => {
                depth -= 1
            }
            _ => {}
        }
        if depth > 32 {
            return None;
        }
    }
    YamlLoader::load_from_str(source).ok()?.into_iter().next()
}

fn plain_key(key: &str) -> String {
    key.trim().trim_matches(['"', '\'']).replace(['-', '_', ' '], "").to_lowercase()
}

fn entry(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    (!key.trim_start().starts_with('-')).then(|| (plain_key(key), value))
}

fn line_by_line(header: &str) -> Vec<(String, Yaml)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    let mut margin = usize::MAX;
    for line in header.lines() {
        // Below `key:` or `key: |`, deeper lines are that key's value whatever they look like.
        let (in_prose, in_block) = entries.last().map_or((false, false), |(key, value)| {
            let first = value.trim_start_matches(' ');
            (key == "description", first.is_empty() || first.starts_with(['\n', '|', '>']))
        });
        let deeper = indent(line) > margin;
        let starts = entry(line).filter(|(key, _)| match KEYS.contains(&key.as_str()) {
            true => !(deeper && in_block),
            false => !(deeper || in_prose),
        });
        match (starts, entries.last_mut()) {
            (Some((key, value)), _) => {
                margin = indent(line);
                entries.push((key, value.to_owned()));
            }
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => {}
        }
    }
    entries.into_iter().map(|(key, written)| (key, value(&written))).collect()
}

/// One value as YAML, or else as the text that it is.
fn value(written: &str) -> Yaml {
    let source =
        format!("value: {}", written.trim_start_matches(|c: char| c != '\n' && c.is_whitespace()));
    match load(&source) {
        Some(Yaml::Hash(mut map)) if map.len() == 1 => {
            map.pop_front().map_or(Yaml::Null, |(_, value)| value)
        }
        _ => Yaml::String(written.trim().to_owned()),
    }
}
