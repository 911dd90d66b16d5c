//! Telling whether a check that failed before now fails in some further way.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::excerpt::reports_failure;
use super::fingerprint::steady_lines;

/// Words that follow a number in a runner's totals, which change whenever a test is added.
const TOTALS: [&str; 7] = ["fail", "pass", "error", "problem", "test", "example", "of"];

/// The lines of a log that report a failure, and how often each occurs. Words with digits are
/// left out of them, since an edit above an old fault moves its line number.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptoms(BTreeMap<String, usize>);

impl Symptoms {
    /// `folders` are those in which the check ran.
    pub fn of(log: &str, folders: &[&Path]) -> Self {
        let mut counts = BTreeMap::new();
        for line in steady_lines(log, folders).filter(|line| reports_failure(line)) {
            let words: Vec<&str> = line
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .collect();
            if !is_total(&line) {
                let plain =
                    words.iter().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
                *counts.entry(plain.copied().collect::<Vec<_>>().join(" ")).or_default() += 1;
            }
        }
        Self(counts)
    }

    /// Whether some failure is reported that `earlier` lacks, or more often than there.
    pub fn go_beyond(&self, earlier: &Self) -> bool {
        self.0.iter().any(|(line, count)| earlier.0.get(line).is_none_or(|then| count > then))
    }
}

fn is_total(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    // TAP numbers its tests: `not ok 2 tests the cart`.
    !line.starts_with("not ok")
        && words.windows(2).any(|pair| {
            pair[0].trim_start_matches('(').parse::<u32>().is_ok()
                && TOTALS.iter().any(|total| pair[1].starts_with(total))
        })
}
