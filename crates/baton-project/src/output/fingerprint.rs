//! Telling whether two failures are the same one.

use std::collections::BTreeSet;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::excerpt::reports_success;

const TEMP_FOLDERS: [&str; 4] = ["/private/var/folders/", "/var/folders/", "/var/tmp/", "/tmp/"];
const TIME_UNITS: [&str; 12] =
    ["ns", "µs", "us", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "h"];
/// What comes before a number that differs from run to run.
const VOLATILE_AFTER: [&str; 11] = [
    "duration_ms",
    "duration_ms:",
    "pid",
    "pid:",
    "pid=",
    "seed",
    "seed:",
    "seed=",
    "(node:",
    "localhost:",
    "127.0.0.1:",
];
/// Lines that depend on how warm the build is.
const PROGRESS: [&str; 10] = [
    "Compiling ",
    "Checking ",
    "Downloading ",
    "Downloaded ",
    "Updating ",
    "Blocking ",
    "Finished ",
    "> Task ",
    "Starting a Gradle Daemon",
    "go: downloading ",
];

/// A hash of a failed check's output. It ignores timings, temporary paths, the order of lines,
/// tests that passed, and the `folders` in which this run took place (its worktree and temp folder).
pub fn fingerprint(log: &str, folders: &[&Path]) -> String {
    short_digest(stable_lines(log, folders).collect::<BTreeSet<String>>())
}

pub(super) fn short_digest(lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let digest = lines
        .into_iter()
        .fold(Sha256::new(), |hash, line| hash.chain_update(line).chain_update("\n"));
    digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The lines of a log that stay the same from run to run, without the tests that passed.
pub(super) fn stable_lines(log: &str, folders: &[&Path]) -> impl Iterator<Item = String> {
    let mut folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
    let is_progress = |line: &str| {
        PROGRESS.iter().any(|start| line.trim_start().starts_with(start))
            || line.contains(" actionable task")
    };
    super::plain_lines(log)
        .filter(move |line| {
            !reports_success(line) && (!is_progress(line) || line.ends_with("FAILED"))
        })
        .map(move |line| {
            folders.iter().fold(line, |line, folder| line.replace(folder.as_ref(), "."))
        })
        .map(|line| without_volatile_numbers(&without_temp_paths(&line)))
        .filter(|line| !line.is_empty())
}

fn without_temp_paths(line: &str) -> String {
    let words = line.split_whitespace().map(|word| {
        let start = TEMP_FOLDERS.iter().filter_map(|folder| word.find(folder)).min();
        // Separator lines are trimmed, since their length depends on the timing printed inside
        // them.
        start.map_or(word, |start| &word[..start]).trim_matches('=')
    });
    words.collect::<Vec<_>>().join(" ").trim().to_owned()
}

fn without_volatile_numbers(line: &str) -> String {
    let mut kept = String::new();
    let mut rest = line;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        kept.push_str(&rest[..start]);
        rest = &rest[start..];
        let end =
            |text: &str, within: fn(char) -> bool| text.find(|c| !within(c)).unwrap_or(text.len());
        if let Some(address) =
            rest.strip_prefix("0x").filter(|hex| end(hex, |c| c.is_ascii_hexdigit()) >= 8)
        {
            rest = &address[end(address, |c| c.is_ascii_hexdigit())..];
            continue;
        }
        let (number, after) =
            rest.split_at(end(rest, |c| c.is_ascii_digit() || ".:-_T".contains(c)));
        let spaced = after.trim_start();
        let (unit, after_unit) = spaced.split_at(end(spaced, char::is_alphabetic));
        let is_clock =
            number.matches(':').count() >= 2 && !kept.ends_with(':') && !number.ends_with(':');
        let is_stamp = is_clock || (number.len() >= 10 && number.matches('-').count() >= 2);
        let is_thread = kept.ends_with("' (") && after.starts_with(") panicked");
        let is_labelled = VOLATILE_AFTER.iter().any(|label| kept.trim_end().ends_with(label));
        rest = after;
        if TIME_UNITS.contains(&unit) {
            rest = after_unit.trim_start();
        } else if !(is_stamp || is_thread || is_labelled) {
            kept.push_str(number);
        }
    }
    // Some runners print a time in brackets only for slow tests.
    (kept + rest).replace("()", "").trim().to_owned()
}
