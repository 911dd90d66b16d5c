//! Telling whether a check that failed before now fails in some further way.
//!
//! A line that the earlier log lacks is a further failure unless something explains it. How much can
//! be explained depends on what the log offers: see [`Scan::finish`].

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::excerpt::{FAILURE_MARKS, reports_failure, shorten};
use super::fingerprint::{short_digest, stable_lines};

/// What runners put before the name of a failed test, besides a mark.
const VERDICTS: [&str; 6] = ["not ok ", "--- FAIL: ", "FAIL: ", "ERROR: ", "FAILED ", "FAIL "];
/// How the words begin that a runner's totals count: what went wrong, and the rest.
const FAULTS: [&str; 3] = ["fail", "error", "problem"];
const OTHER_TOTALS: [&str; 3] = ["pass", "test", "example"];
/// What shells, runtimes and compilers print when a program dies or cannot start, in lower case.
const CRASHES: [&str; 20] = [
    "traceback (most recent call last)",
    "segmentation fault",
    "core dumped",
    "bus error",
    "illegal instruction",
    "stack overflow",
    "out of memory",
    "(signal: ",
    "fatal error",
    "fatal python error",
    "panic: ",
    "exception in thread",
    "unhandled",
    "node.js v",
    "syntax error",
    "syntaxerror",
    "command not found",
    ": error",
    " - error ts",
    "error[e",
];
const CRASH_ENDINGS: [&str; 3] = ["killed", "aborted", ": not found"];

/// A longer line is read in pieces.
const LINE_BYTES: u64 = 64 << 10;
const SAMPLE_BYTES: usize = 200;
/// The most distinct lines of one kind. A log with more cannot be compared by that kind.
const DISTINCT_LINES: usize = 50_000;

/// What a failed check's whole output says is wrong.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptoms {
    lines: Tally,
    /// The failures that the runners' totals add up to.
    counted: u64,
    ending: Ending,
}

/// How a failed check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// What is known of a log besides its text.
pub struct LogContext<'a> {
    /// The folders in which the check ran.
    pub folders: &'a [&'a Path],
    pub ending: Ending,
    /// A report beside the log names the failed tests.
    pub has_report: bool,
    /// The log was too long to keep, and lacks its end.
    pub is_cut: bool,
    /// Hides the secrets in a line.
    pub mask: &'a dyn Fn(&str) -> String,
}

impl Symptoms {
    /// Reads a log of any length in bounded memory.
    pub fn read(mut log: impl BufRead, context: &LogContext) -> io::Result<Self> {
        let (mut scan, mut piece, mut starts_line) = (Scan::default(), Vec::new(), true);
        while log.by_ref().take(LINE_BYTES).read_until(b'\n', &mut piece)? > 0 {
            let text = String::from_utf8_lossy(&piece);
            // A later piece of a line may begin within a secret, so it is never shown.
            let sample = || {
                let masked = (context.mask)(if starts_line { &text } else { "…" });
                shorten(super::plain_lines(&masked).collect(), SAMPLE_BYTES)
            };
            stable_lines(&text, context.folders).for_each(|line| scan.add(&line, sample));
            starts_line = piece.ends_with(b"\n");
            piece.clear();
        }
        Ok(scan.finish(context))
    }

    /// Whether this may be a failure that `earlier` is not. Where that cannot be told, it may.
    pub fn go_beyond(&self, earlier: &Self) -> bool {
        // Some runners exit with the number of failures.
        let has_improved = matches!((self.ending, earlier.ending), (Ending::Code(now), Ending::Code(then)) if now < then)
            && self.lines.total() < earlier.lines.total();
        self.lines.is_partial
            || self.counted > earlier.counted
            || (self.ending != earlier.ending && !has_improved)
            || !self.lines_beyond(earlier).is_empty()
    }

    /// The lines that `earlier` lacks or has less often, in the order of the log.
    pub fn lines_beyond(&self, earlier: &Self) -> Vec<&str> {
        let is_new = |(key, seen): &(&String, &Seen)| {
            earlier.lines.by_key.get(*key).is_none_or(|then| seen.times > then.times)
        };
        let mut lines: Vec<&Seen> =
            self.lines.by_key.iter().filter(is_new).map(|it| it.1).collect();
        lines.sort_by_key(|seen| seen.position);
        lines.into_iter().map(|seen| &*seen.sample).collect()
    }

    /// Equal for two logs with the same symptoms.
    pub fn digest(&self) -> String {
        let lines = self.lines.by_key.iter().map(|(key, seen)| format!("{key} {}", seen.times));
        let rest = format!("{} {:?} {}", self.counted, self.ending, self.lines.is_partial);
        short_digest(lines.chain([rest]))
    }
}

/// Lines by the digest of what stays the same in them from run to run.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Tally {
    by_key: BTreeMap<String, Seen>,
    is_partial: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Seen {
    times: u64,
    position: u64,
    sample: String,
}

impl Tally {
    fn add(&mut self, key: &str, position: u64, sample: impl Fn() -> String) {
        let (key, is_full) = (short_digest([key]), self.by_key.len() >= DISTINCT_LINES);
        match self.by_key.get_mut(&key) {
            Some(seen) => seen.times += 1,
            None if is_full => self.is_partial = true,
            None => drop(self.by_key.insert(key, Seen { times: 1, position, sample: sample() })),
        }
    }

    fn absorb(&mut self, other: Tally) {
        self.is_partial |= other.is_partial;
        for (key, seen) in other.by_key {
            let (times, is_full) = (seen.times, self.by_key.len() >= DISTINCT_LINES);
            match self.by_key.get_mut(&key) {
                Some(known) => known.times += times,
                None if is_full => self.is_partial = true,
                None => drop(self.by_key.insert(key, seen)),
            }
        }
    }

    fn total(&self) -> u64 {
        self.by_key.values().map(|seen| seen.times).sum()
    }
}

/// The lines of a log so far, by kind.
#[derive(Default)]
struct Scan {
    position: u64,
    tests: Tally,
    crashes: Tally,
    errors_before_totals: Tally,
    errors_since_totals: Tally,
    plain: Tally,
    /// The plain lines without the files that they name.
    wordings: Tally,
    /// None until a runner has printed its totals.
    counted: Option<u64>,
}

impl Scan {
    fn add(&mut self, line: &str, sample: impl Fn() -> String + Copy) {
        self.position += 1;
        let position = self.position;
        if let Some(test) = failed_test(line) {
            self.tests.add(test, position, sample);
        } else if is_crash(line) {
            self.crashes.add(&without_positions(line), position, sample);
        } else if let Some(faults) = faults_in_totals(line) {
            self.counted = Some(self.counted.unwrap_or(0).saturating_add(faults));
            self.errors_before_totals.absorb(std::mem::take(&mut self.errors_since_totals));
        } else if reports_failure(line) {
            self.errors_since_totals.add(&without_positions(line), position, sample);
        } else {
            self.plain.add(&without_positions(line), position, sample);
            let words = line.split(' ').filter(|word| !is_file_name(word));
            self.wordings.add(
                &without_positions(&words.collect::<Vec<_>>().join(" ")),
                position,
                sample,
            );
        }
    }

    /// Failed tests and crashes always count. So do errors, except those that a runner which names
    /// its failed tests has summed up, since passing tests print errors too. Plain lines count where
    /// nothing else says what failed, and by their wording where no totals show that all was said.
    fn finish(self, context: &LogContext) -> Symptoms {
        let names_tests = context.has_report || self.tests.total() > 0;
        let mut lines = self.tests;
        lines.absorb(self.crashes);
        lines.absorb(self.errors_since_totals);
        if !names_tests {
            lines.absorb(self.errors_before_totals);
        }
        if !names_tests && lines.total() == 0 {
            lines.absorb(self.plain);
            // So that a silent failure is not taken for an earlier one that had a message.
            lines.add("\n", self.position, || "(no line says what failed)".to_owned());
        } else if !context.has_report && self.counted.is_none() {
            let mut wordings = self.wordings;
            wordings.by_key.values_mut().for_each(|seen| seen.times = 1);
            lines.absorb(wordings);
        }
        lines.is_partial |= context.is_cut;
        Symptoms { lines, counted: self.counted.unwrap_or(0), ending: context.ending }
    }
}

fn failed_test(line: &str) -> Option<&str> {
    let named = VERDICTS.iter().find_map(|verdict| line.strip_prefix(verdict));
    let name = named.or(line.strip_prefix(FAILURE_MARKS)).or(line.strip_suffix(" FAILED"))?;
    // `FAILED (failures=1)` and `✖ 2 problems` are totals, but `not ok 2 tests the cart` is a test.
    let opening = name.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
    if !line.starts_with("not ok") && faults_in_totals(&opening).is_some() {
        return None;
    }
    // TAP numbers its tests, pytest adds the message, and rustdoc the line.
    let name = match line.starts_with("not ok") {
        true => name.trim_start_matches(|c: char| c.is_ascii_digit() || " -".contains(c)),
        false => name.trim_start(),
    };
    let tail = if line.starts_with("FAILED ") { " - " } else { " (line " };
    let name = name.split_once(tail).map_or(name, |(name, _)| name);
    // Jest prints "● Console" above a test's output, with the same mark as a failure.
    (name != "Console").then_some(name)
}

fn is_crash(line: &str) -> bool {
    let line = line.to_lowercase();
    CRASHES.iter().any(|mark| line.contains(mark))
        || CRASH_ENDINGS.iter().any(|mark| line.ends_with(mark))
}

/// The failures that a line of totals counts: `1 failed, 3 passed`, `# fail 1` or `(errors=1)`.
fn faults_in_totals(line: &str) -> Option<u64> {
    let words: Vec<&str> = line
        .split(|c: char| c.is_whitespace() || "(),;".contains(c))
        .filter(|it| !it.is_empty())
        .collect();
    let count = |number: &str, word: &str| {
        let is = |kinds: [&str; 3]| kinds.iter().any(|kind| word.starts_with(kind));
        let number = u64::from(number.parse::<u32>().ok()?);
        if is(FAULTS) { Some(number) } else { is(OTHER_TOTALS).then_some(0) }
    };
    if let ["#" | "ℹ", word, number] = words[..] {
        return count(number, word);
    }
    let assigned = words.iter().filter_map(|word| word.split_once('='));
    let counts = assigned.filter_map(|(word, number)| count(number, word));
    counts.chain(words.windows(2).filter_map(|pair| count(pair[0], pair[1]))).reduce(|a, b| a + b)
}

/// Drops numbers and hashes, since an edit above an old error moves its line.
fn without_positions(line: &str) -> String {
    let is_hash = |word: &str| word.len() >= 8 && word.chars().all(|c| c.is_ascii_hexdigit());
    let is_plain = |word: &&str| word.starts_with(char::is_alphabetic) && !is_hash(word);
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| is_plain(&word.trim_start_matches('_')))
        .collect::<Vec<_>>()
        .join(" ")
}

fn is_file_name(word: &str) -> bool {
    word.contains('/') || word.trim_end_matches('.').contains('.')
}
