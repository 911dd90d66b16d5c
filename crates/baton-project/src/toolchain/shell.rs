//! Just enough of the shell's syntax to see which programs a script runs.

use std::borrow::Cow;

/// The simple commands of a script as written, each with the operator that follows it.
pub(super) fn segments(script: &str) -> Vec<(&str, &str)> {
    let bytes = script.as_bytes();
    let mut segments = Vec::new();
    let (mut start, mut at, mut quote) = (0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        let previous = at.checked_sub(1).map(|before| bytes[before]);
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => at += 1,
            (_, Some(open)) if byte == open => quote = None,
            (_, Some(_)) => {}
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'#', None) if previous.is_none_or(|byte| byte.is_ascii_whitespace()) => {
                at += script[at..].find('\n').unwrap_or(script.len() - at) - 1;
            }
            (b'&', None) if previous == Some(b'>') => {}
            (b'&' | b'|' | b';' | b'\n' | b'(' | b')', None) => {
                let end = at
                    + if b"&|".contains(&byte) && bytes.get(at + 1) == Some(&byte) { 2 } else { 1 };
                segments.push((script[start..at].trim(), &script[at..end]));
                (start, at) = (end, end - 1);
            }
            _ => {}
        }
        at += 1;
    }
    segments.push((script[start..].trim(), ""));
    segments
}

pub(super) fn quote(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("''"))
}

/// A simple command, split into words.
#[derive(Debug, Clone)]
pub(super) struct Command {
    pub words: Vec<String>,
}

impl Command {
    pub(super) fn parse(segment: &str) -> Self {
        let rough = || segment.split_whitespace().map(String::from).collect();
        Self { words: shlex::split(segment).unwrap_or_else(rough) }
    }

    /// The words after `program`, at any position: wrappers such as `npx`, `cross-env` and `uv run`
    /// are too many to list.
    pub(super) fn arguments_of(&self, program: &str) -> Option<&[String]> {
        let is_program = |word: &String| {
            let name = word.rsplit('/').next().unwrap_or(word);
            name == program || name.strip_suffix(".js") == Some(program)
        };
        self.words.iter().position(is_program).map(|at| &self.words[at + 1..])
    }

    pub(super) fn runs(&self, program: &str) -> bool {
        self.arguments_of(program).is_some()
    }

    pub(super) fn runs_any(&self, programs: &[&str]) -> bool {
        programs.iter().any(|program| self.runs(program))
    }

    /// Whether it runs a phrase such as `cargo fmt`.
    pub(super) fn runs_phrase(&self, phrase: &str) -> bool {
        let mut words = phrase.split(' ');
        let arguments = words.next().and_then(|program| self.arguments_of(program));
        arguments.is_some_and(|arguments| {
            words.enumerate().all(|(at, word)| arguments.get(at).is_some_and(|found| found == word))
        })
    }

    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// The value of `--flag=value` or `--flag value`.
    pub(super) fn value_of(&self, flag: &str) -> Option<&str> {
        self.words.iter().enumerate().find_map(|(at, word)| match word.strip_prefix(flag)? {
            "" => self.words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    /// Whether it only prints, or is a shell word that does nothing alone.
    pub(super) fn is_no_op(&self) -> bool {
        self.words.first().is_none_or(|program| {
            ["echo", "printf", "exit", "true", ":"].contains(&program.as_str())
        })
    }
}
