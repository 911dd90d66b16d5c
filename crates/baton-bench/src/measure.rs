//! Times commands, and takes medians of sides that alternate.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use baton_testkit::{Ran, Scratch};

/// One run of a command.
pub(crate) struct Sample {
    pub(crate) seconds: f64,
    /// The peak resident size of its largest process, in bytes.
    pub(crate) memory: f64,
    pub(crate) ran: Ran,
}

/// Runs a command line in the scratch project. It must exit with 0.
#[track_caller]
pub(crate) fn measure(scratch: &Scratch, line: &[&str]) -> Sample {
    let sample = finish(scratch, metered(scratch, line).output().expect("meter starts").into());
    sample.ran.assert_code(0);
    sample
}

/// The command line under `meter`, for a caller that talks to it and then calls [`finish`].
pub(crate) fn metered(scratch: &Scratch, line: &[&str]) -> Command {
    let mut command = scratch.command(sibling("meter"));
    command.arg(scratch.root().join("reading")).args(line);
    command
}

pub(crate) fn finish(scratch: &Scratch, ran: Ran) -> Sample {
    let file = scratch.root().join("reading");
    assert!(file.exists(), "the program did not start: {}", ran.stderr);
    let reading = scratch.read(&file);
    std::fs::remove_file(file).expect("the scratch folder is writable");
    let (seconds, memory) = reading.split_once(' ').expect("a reading has two numbers");
    Sample { seconds: number(seconds), memory: number(memory), ran }
}

pub(crate) fn number(text: &str) -> f64 {
    text.parse().unwrap_or_else(|_| panic!("{text:?} is no number"))
}

/// Another program of this crate.
pub(crate) fn sibling(name: &str) -> PathBuf {
    env::current_exe().expect("this program has a path").with_file_name(name)
}

pub(crate) fn seconds_of(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// Plays `round` this many times, and returns the median of each of its figures. A round measures
/// every side once, so that a change in the machine's load meets them all alike.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut round: impl FnMut() -> [f64; N],
) -> [f64; N] {
    let figures: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|side| median(figures.iter().map(|round| round[side])))
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    assert!(!values.is_empty(), "nothing was measured");
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_gets_its_own_median() {
        let mut rounds = [[9.0, 1.0], [1.0, 2.0], [2.0, 80.0], [4.0, 4.0]].into_iter().cycle();
        assert_eq!(medians(4, || rounds.next().unwrap()), [3.0, 3.0]);
        assert_eq!(medians(3, || rounds.next().unwrap()), [2.0, 2.0]);
    }
}
