//! Unified diffs, in colour.

use super::{Line, Tone};

pub(crate) fn lines(patch: &str) -> Vec<Line> {
    classified(patch).map(|(tone, line)| Line::of(line, tone)).collect()
}

/// Only the changes and their context, for a patch whose file the reader already knows.
pub(crate) fn hunks(patch: &str, width: Option<usize>) -> Vec<Line> {
    let body = classified(patch).filter(|(tone, _)| *tone != Tone::Strong).skip(1);
    let wrapped = |(tone, line): (Tone, &str)| match (tone, line.split_at_checked(1)) {
        (Tone::Code, _) => vec![Line::of("⋯", Tone::Faint)],
        (_, Some((sign, text))) => Line::of(text, tone).hanging(&Line::of(sign, tone), width),
        (_, None) => vec![Line::of(line, tone)],
    };
    body.flat_map(wrapped).collect()
}

/// A removed `-- note` looks like a file's header, so this goes by position.
fn classified(patch: &str) -> impl Iterator<Item = (Tone, &str)> {
    let mut in_header = false;
    patch.lines().map(move |line| {
        in_header = line.starts_with("diff ") || in_header && !line.starts_with("@@");
        let tone = match line.chars().next() {
            _ if in_header => Tone::Strong,
            Some('@') => Tone::Code,
            Some('+') => Tone::Good,
            Some('-') => Tone::Bad,
            _ => Tone::Plain,
        };
        (tone, line)
    })
}
