//! Standard output and standard error, and the live lines that stand below all that they print.

use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::{Mutex, MutexGuard, PoisonError};

use console::Term;

use super::{Line, escape_controls, markdown};

/// Longer lines of prose are hard to read, however wide the window.
const PROSE_COLUMNS: usize = 110;
/// From the cursor's line to the end of the screen.
const ERASE: &str = "\r\x1b[J";

/// Draws the live lines. It leaves the cursor above them, so that they can be erased without
/// counting rows, even after the window was resized or `^C` was echoed.
static LIVE: Mutex<String> = Mutex::new(String::new());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

impl Stream {
    /// None for a pipe or a file, whose lines are never wrapped.
    pub(crate) fn width(self) -> Option<usize> {
        let term = match self {
            Stream::Out => stdout().is_terminal().then(Term::stdout),
            Stream::Err => stderr().is_terminal().then(Term::stderr),
        };
        term.map(|term| term.size().1.into())
    }

    pub(crate) fn prose_width(self) -> Option<usize> {
        self.width().map(|width| width.min(PROSE_COLUMNS))
    }

    pub(super) fn has_colour(self) -> bool {
        match self {
            Stream::Out => console::colors_enabled(),
            Stream::Err => console::colors_enabled_stderr(),
        }
    }

    pub(crate) fn lines(self, lines: &[Line]) {
        let in_colour = self.has_colour();
        self.write(&lines.iter().map(|line| line.paint(in_colour) + "\n").collect::<String>());
    }

    pub(crate) fn blank(self) {
        self.write("\n");
    }

    /// Prints `text` after `lead`, wrapped under itself.
    pub(crate) fn item(self, lead: &Line, text: &Line) {
        self.lines(&text.hanging(lead, self.width()));
    }

    /// A terminal gets it rendered, and a pipe gets the source.
    pub(crate) fn markdown(self, source: &str) {
        match self.prose_width() {
            Some(width) => self.lines(&markdown::render(source, width)),
            None => self.write(&(escape_controls(source.trim_end()) + "\n")),
        }
    }

    /// A reader that has gone, as `head` does, is no error.
    pub(super) fn write(self, text: &str) {
        let live = live();
        if !live.is_empty() {
            to_stderr(ERASE);
        }
        match self {
            Stream::Out => drop(stdout().write_all(text.as_bytes())),
            Stream::Err => to_stderr(text),
        }
        to_stderr(&live);
    }
}

/// Whether lines can be drawn and then changed.
pub(super) fn can_show_live() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

/// Replaces the live lines with those that `lines` makes for the terminal's width.
pub(super) fn show_live(lines: impl FnOnce(usize) -> Vec<Line>) {
    let (rows, columns) = Term::stderr().size();
    // A character in the last column would wrap on some terminals.
    let width = usize::from(columns).saturating_sub(1);
    let mut lines = lines(width);
    lines.truncate(usize::from(rows).saturating_sub(1));
    let row = |line: Line| format!("\n{}\x1b[K", line.cut(width).paint(Stream::Err.has_colour()));
    let drawing = match lines.len() {
        0 => String::new(),
        count => {
            format!(
                "\r\x1b[K{}\x1b[J\r\x1b[{count}A",
                String::from_iter(lines.into_iter().map(row))
            )
        }
    };
    let mut live = live();
    if drawing != *live {
        to_stderr(if drawing.is_empty() { ERASE } else { &drawing });
        *live = drawing;
    }
}

fn live() -> MutexGuard<'static, String> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn to_stderr(text: &str) {
    let _ = stderr().write_all(text.as_bytes());
}
