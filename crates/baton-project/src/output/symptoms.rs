//! Telling whether a check that failed before now fails in some further way.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::excerpt::{FAILURE_MARKS, reports_failure};
use super::fingerprint::stable_lines;

/// What runners put before the name of a failed test, besides a mark.
const VERDICTS: [&str; 6] = ["not ok ", "--- FAIL: ", "FAIL: ", "ERROR: ", "FAILED ", "FAIL "];
/// Words that follow a number in a runner's totals, which change whenever a test is added.
const TOTALS: [&str; 7] = ["fail", "pass", "error", "problem", "test", "example", "of"];

/// The failures that a log reports, and how often each occurs.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptoms(BTreeMap<String, usize>);

impl Symptoms {
    /// The failed tests, where the log names any: passing tests print errors too. Otherwise every
    /// line that reports a failure. `folders` are those in which the check ran.
    pub fn of(log: &str, folders: &[&Path]) -> Self {
        let (mut tests, mut others) = (Self::default(), Self::default());
        for line in stable_lines(log, folders).filter(|line| !is_total(line)) {
            if let Some(test) = failed_test(&line) {
                *tests.0.entry(test.to_owned()).or_default() += 1;
            } else if reports_failure(&line) {
                *others.0.entry(without_positions(&line)).or_default() += 1;
            }
        }
        if tests.0.is_empty() { others } else { tests }
    }

    /// Whether some failure is reported that `earlier` lacks, or more often than there.
    pub fn go_beyond(&self, earlier: &Self) -> bool {
        self.0.iter().any(|(line, count)| earlier.0.get(line).is_none_or(|then| count > then))
    }
}

fn failed_test(line: &str) -> Option<&str> {
    let named = VERDICTS.iter().find_map(|verdict| line.strip_prefix(verdict));
    let name = named.or(line.strip_prefix(FAILURE_MARKS)).or(line.strip_suffix(" FAILED"))?;
    // TAP numbers its tests, pytest adds the message, and rustdoc the line.
    let name = name.trim_start_matches(|c: char| c.is_ascii_digit() || " -".contains(c));
    let tail = if line.starts_with("FAILED ") { " - " } else { " (line " };
    let name = name.split_once(tail).map_or(name, |(name, _)| name);
    // Jest prints "● Console" above a test's output, with the same mark as a failure.
    (name != "Console").then_some(name)
}

/// Drops line and column numbers, since an edit above an old error moves them.
fn without_positions(line: &str) -> String {
    let is_plain = |word: &&str| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit());
    line.split(|c: char| !c.is_alphanumeric()).filter(is_plain).collect::<Vec<_>>().join(" ")
}

fn is_total(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    let counts = |pair: &[&str]| {
        pair[0].trim_start_matches('(').parse::<u32>().is_ok()
            && TOTALS.iter().any(|total| pair[1].starts_with(total))
    };
    // `FAILED (failures=1)` is unittest's total, and `not ok 2 tests the cart` a test's name.
    line.starts_with("FAILED (") || (!line.starts_with("not ok") && words.windows(2).any(counts))
}
