//! The text after a command: options first, and then the user's words, which stay as typed.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

const WITH_A_VALUE: [&str; 7] =
    ["--allow", "--attach", "--file", "--mode", "--model", "--name", "--workflow"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Arguments<'a> {
    options: Vec<(&'a str, String)>,
    pub(super) words: &'a str,
}

impl<'a> Arguments<'a> {
    pub(super) fn parse(text: &'a str, known: &[&str]) -> Result<Arguments<'a>> {
        let (mut options, mut rest) = (Vec::new(), text.trim());
        while rest.starts_with("--") {
            let end = rest.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(rest.len());
            let (option, after) = rest.split_at(end);
            rest = after.strip_prefix('=').unwrap_or(after).trim_start();
            if option == "--" {
                break;
            }
            if !known.contains(&option) {
                let fix = "put `--` before words that start with dashes";
                bail!(
                    "`{option}` is not one of this command's options ({}); {fix}",
                    known.join(" ")
                );
            }
            let mut value = String::new();
            if WITH_A_VALUE.contains(&option) {
                (value, rest) = first_word(rest);
                if value.is_empty() {
                    bail!("`{option}` needs a value");
                }
            }
            options.push((option, value));
        }
        Ok(Arguments { options, words: rest })
    }

    pub(super) fn value(&self, option: &str) -> Option<String> {
        self.options.iter().rfind(|(name, _)| *name == option).map(|(_, value)| value.clone())
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.value(option).is_some()
    }

    /// An option's paths, as typed. The host's file picker puts `@` before one.
    pub(super) fn paths(&self, option: &str) -> impl Iterator<Item = &str> {
        let given = self.options.iter().filter(move |(name, _)| *name == option);
        given.map(|(_, path)| path.strip_prefix('@').unwrap_or(path))
    }

    pub(super) fn files(&self, option: &str, cwd: &Path, home: Option<&Path>) -> Vec<PathBuf> {
        let resolve = |path: &str| match (path.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => cwd.join(path),
        };
        self.paths(option).map(resolve).collect()
    }
}

/// Splits off one word, with quotes or backslashes as a terminal writes a dropped file's path.
fn first_word(text: &str) -> (String, &str) {
    let (mut word, mut quote, mut chars) = (String::new(), None, text.chars());
    while let Some(c) = chars.next() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) if word.is_empty() || word == "@" => quote = Some(c),
            ('\\', None) => word.extend(chars.next()),
            (_, None) if c.is_ascii_whitespace() => break,
            _ => word.push(c),
        }
    }
    (word, chars.as_str().trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_first_and_the_words_stay_as_typed() {
        let text = r#" --now --attach "화면 1.png" --attach=@~/a\ b.log  it's "--now"
두 번째 줄 "#;
        let arguments = Arguments::parse(text, &["--now", "--attach"]).unwrap();
        assert!(arguments.has("--now"));
        assert_eq!(arguments.words, "it's \"--now\"\n두 번째 줄");
        assert_eq!(
            arguments.files("--attach", "/repo".as_ref(), Some("/home".as_ref())),
            [Path::new("/repo/화면 1.png"), Path::new("/home/a b.log")]
        );
    }

    #[test]
    fn a_mistyped_option_never_becomes_words() {
        assert!(Arguments::parse("--nwo use tabs", &["--now"]).is_err());
        assert!(Arguments::parse("--attach", &["--attach"]).is_err());
        assert_eq!(Arguments::parse("-- --force is gone", &[]).unwrap().words, "--force is gone");
    }
}
