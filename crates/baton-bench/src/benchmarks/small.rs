//! The five steps in a small repository: time, memory, calls and bytes.

use crate::Bench;
use crate::measure::medians;
use crate::project::SMALL;
use crate::sides::{Baton, FIVE_STEPS, Played, Specify, Takt};
use crate::table::{MIB, Row, Target, Unit};

/// One figure of baton, specify and takt, each on its first run in a new repository.
fn compare(bench: &Bench, rounds: usize, figure: fn(&Played) -> f64) -> [f64; 3] {
    medians(rounds, || {
        let played = [
            Baton::new(bench, SMALL).play(FIVE_STEPS),
            Specify::new(bench).play(FIVE_STEPS),
            Takt::new(bench, SMALL).play(FIVE_STEPS),
        ];
        played.each_ref().map(figure)
    })
}

pub(super) fn time(bench: &Bench) -> Vec<Row> {
    let [baton, specify, takt] = compare(bench, bench.rounds(9), |played| played.sample.seconds);
    let row = |other, target| Unit::Seconds.row("Five steps", baton, other, target);
    vec![row(("specify", specify), Target::OneIn(2)), row(("takt", takt), Target::OneIn(8))]
}

pub(super) fn memory(bench: &Bench) -> Vec<Row> {
    let [baton, specify, takt] = compare(bench, bench.rounds(3), |played| played.sample.memory);
    let row = |other| Unit::Memory.row("Peak memory", baton, other, Target::AtMost(20.0 * MIB));
    vec![row(("specify", specify)), row(("takt", takt))]
}

pub(super) fn calls(bench: &Bench) -> Vec<Row> {
    let [baton, specify, takt] = compare(bench, 1, |played| played.calls.len() as f64);
    let row = |other| Unit::Count.row("Agent calls", baton, other, Target::AtMost(5.0));
    vec![row(("specify", specify)), row(("takt", takt))]
}

/// specify has no roles, so its prompts are only what the workflow file says.
pub(super) fn briefs(bench: &Bench) -> Vec<Row> {
    let [baton, _, takt] = compare(bench, 1, |played| played.prompt_bytes() as f64);
    vec![Unit::Text.row("Role prompts and briefs", baton, ("takt", takt), Target::AtMost(17e3))]
}
