//! All output. Results go to stdout and progress to stderr, and no text from a user, an agent or
//! a file can reach the terminal as a control sequence.
//!
//! A terminal gets colour, wrapping and rendered Markdown. A pipe gets the same words, plain.

pub(crate) mod follow;
pub(crate) mod gate;
mod job_status;
mod line;
mod markdown;
pub(crate) mod menu;
pub(crate) mod patch;
pub(crate) mod progress;
pub(crate) mod prompt;
mod status_lines;
mod stream;
pub(crate) mod summary;
mod table;

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

pub(crate) use line::{Line, Tone};
pub(crate) use stream::Stream;
pub(crate) use table::columns;

/// Whether a person is there to be asked.
pub(crate) fn is_interactive() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// The text with its control characters escaped, except newlines and tabs.
pub(crate) fn escape_controls(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut plain = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => plain.push(c),
            _ if c.is_control() || reorders(c) => plain.extend(c.escape_default()),
            _ => plain.push(c),
        }
    }
    plain
}

/// Prints a result.
pub(crate) fn print(text: &str) {
    Stream::Out.write(&(escape_controls(text.trim_end_matches('\n')) + "\n"));
}

/// Prints text that another program may need byte for byte.
pub(crate) fn print_data(text: &str) {
    if stdout().is_terminal() {
        return print(text);
    }
    let _ = stdout().write_all(text.as_bytes());
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Stream::Out.write(&(serde_json::to_string(value)? + "\n"));
    Ok(())
}

/// Prints progress or advice.
pub(crate) fn note(text: &str) {
    Stream::Err.write(&(escape_controls(text.trim_end_matches('\n')) + "\n"));
}

/// Prints the log messages of baton's crates, which say what they are waiting for.
pub(crate) struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("baton")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            note(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}

pub(crate) fn error(error: &anyhow::Error) {
    let label = Line::of("error:", Tone::Bad).paint(Stream::Err.has_colour());
    Stream::Err.write(&format!("{label} {}\n", escape_controls(&error.to_string())));
}

/// Rows in columns that line up, whatever the width of their characters.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<Line>> =
        rows.iter().map(|row| row.iter().map(Line::plain).collect()).collect();
    columns(&rows, None).iter().map(|line| line.unstyled()).collect::<Vec<_>>().join("\n")
}
