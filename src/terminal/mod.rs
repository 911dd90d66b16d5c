//! All output. Results go to stdout and progress to stderr, and no text from a user, an agent or
//! a file can reach the terminal as a control sequence.

pub(crate) mod gate;
pub(crate) mod progress;
pub(crate) mod summary;

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use console::{measure_text_width, pad_str, style};

/// Whether a person is there to be asked.
pub(crate) fn is_interactive() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// The text with each control character, but for newlines and tabs, made visible.
pub(crate) fn inert(text: &str) -> String {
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

/// Prints a result. A reader that has gone, as `head` does, is no error.
pub(crate) fn print(text: &str) {
    let _ = writeln!(stdout(), "{}", inert(text.trim_end_matches('\n')));
}

/// Prints text that another program may need byte for byte, such as a patch.
pub(crate) fn print_data(text: &str) {
    if stdout().is_terminal() {
        return print(text);
    }
    let _ = stdout().write_all(text.as_bytes());
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let _ = writeln!(stdout(), "{}", serde_json::to_string(value)?);
    Ok(())
}

/// Prints progress or advice.
pub(crate) fn note(text: &str) {
    let _ = writeln!(stderr(), "{}", inert(text.trim_end_matches('\n')));
}

pub(crate) fn error(error: &anyhow::Error) {
    let label = style("error:").for_stderr().red().bold();
    let _ = writeln!(stderr(), "{label} {}", inert(&error.to_string()));
}

/// Rows in columns that line up, whatever the width of their characters.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let cell = |text: &String| inert(text).replace(['\n', '\t'], " ");
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|c: &String| measure_text_width(c)).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| pad_str(cell, *width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
