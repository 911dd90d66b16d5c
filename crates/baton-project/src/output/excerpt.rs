//! The failing part of a long log.

use std::collections::BTreeSet;

const GAP: &str = "[…]\n";
const LONGEST_LINE: usize = 400;
const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 14;

const FAILURE_WORDS: [&str; 13] = [
    "error",
    "errors",
    "fail",
    "fails",
    "failed",
    "failure",
    "failures",
    "failing",
    "panic",
    "panicked",
    "fatal",
    "traceback",
    "assert",
];
pub(super) const FAILURE_MARKS: [char; 6] = ['✖', '✗', '✕', '×', '●', '❌'];
const FAILURE_STARTS: [&str; 3] = ["not ok", "E  ", "e: "];
const SUCCESS_STARTS: [&str; 8] =
    ["ok ", "✓", "✔", "√", "PASS", "--- PASS", "=== RUN", "# Subtest"];

/// At most `budget` bytes of plain text: the first failures with their context, and the end of
/// the log, where tools sum up. A log that fits is given whole.
pub fn failing_part(log: &str, budget: usize) -> String {
    let lines: Vec<String> = super::plain_lines(log).collect();
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() <= budget {
        return lines.join("\n").trim_matches('\n').to_owned();
    }
    let longest = LONGEST_LINE.min(budget / 2);
    let lines: Vec<String> = lines.into_iter().map(|line| shorten(line, longest)).collect();
    let mut chosen = Selection { lines: &lines, kept: BTreeSet::new(), bytes: GAP.len() };
    chosen.add((0..lines.len()).rev(), budget / 4);
    for at in (0..lines.len()).filter(|at| reports_failure(&lines[*at])) {
        let after =
            (at + 1..lines.len()).take(LINES_AFTER).take_while(|at| !reports_success(&lines[*at]));
        let before =
            (0..at).rev().take(LINES_BEFORE).take_while(|at| !reports_success(&lines[*at]));
        if !chosen.add([at].into_iter().chain(before).chain(after), budget) {
            break;
        }
    }
    // With no failure recognised, the end of the log is the best guess.
    if !lines.iter().any(|line| reports_failure(line)) {
        chosen.add((0..lines.len()).rev(), budget);
    }
    let mut text = chosen.render();
    text.truncate(text.floor_char_boundary(budget));
    text
}

pub(super) fn shorten(mut line: String, longest: usize) -> String {
    if line.len() > longest {
        line.truncate(line.floor_char_boundary(longest));
        line.push('…');
    }
    line
}

pub(super) fn reports_success(line: &str) -> bool {
    let line = line.trim();
    SUCCESS_STARTS.iter().any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.ends_with("... ignored")
        || line.contains(" PASSED")
}

pub(super) fn reports_failure(line: &str) -> bool {
    if reports_success(line) {
        return false;
    }
    let words: Vec<_> = line
        .split(|c: char| !c.is_alphanumeric() && !"_/-".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let alarms = |(at, word): (usize, &&str)| {
        let counts_none = (at > 0 && words[at - 1] == "0") || words[at + 1..] == ["0"];
        let is_alarm = FAILURE_WORDS.iter().any(|alarm| word.eq_ignore_ascii_case(alarm));
        !counts_none && (is_alarm || word.ends_with("Error") || word.ends_with("Exception"))
    };
    FAILURE_STARTS.iter().any(|start| line.trim_start().starts_with(start))
        || line.trim_start().starts_with(FAILURE_MARKS)
        || words.iter().enumerate().any(alarms)
}

struct Selection<'a> {
    lines: &'a [String],
    kept: BTreeSet<usize>,
    bytes: usize,
}

impl Selection<'_> {
    /// Keeps lines until one would pass `budget`, and says whether all fitted.
    fn add(&mut self, wanted: impl Iterator<Item = usize>, budget: usize) -> bool {
        for at in wanted {
            if self.kept.contains(&at) {
                continue;
            }
            let adjoins = self.kept.contains(&(at + 1)) || self.kept.contains(&at.wrapping_sub(1));
            let cost = self.lines[at].len() + 1 + if adjoins { 0 } else { GAP.len() };
            if self.bytes + cost > budget {
                return false;
            }
            self.bytes += cost;
            self.kept.insert(at);
        }
        true
    }

    fn render(&self) -> String {
        let mut text = String::new();
        let mut next = 0;
        for &at in &self.kept {
            text.extend([if at > next { GAP } else { "" }, &self.lines[at], "\n"]);
            next = at + 1;
        }
        text.push_str(if next < self.lines.len() { GAP } else { "" });
        text.trim_end().to_owned()
    }
}
