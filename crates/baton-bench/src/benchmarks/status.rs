//! `status`, with one run and with a long history.

use crate::Bench;
use crate::measure::medians;
use crate::project::SMALL;
use crate::sides::{Baton, FIVE_STEPS, Specify};
use crate::table::{Row, Target, Unit, grouped};

pub(super) fn status(bench: &Bench) -> Vec<Row> {
    let past = bench.size(1000);
    let mut sides = [0, past].map(|runs| {
        let mut baton = Baton::new(bench, SMALL);
        baton.add_past_runs(runs);
        baton.play(FIVE_STEPS);
        baton
    });
    let mut specify = Specify::new(bench);
    specify.play(FIVE_STEPS);
    let [new, old, specify] = medians(bench.rounds(15), || {
        let [new, old] = sides.each_mut().map(|baton| {
            let sample = baton.measure(&["status"]);
            sample.ran.assert_says(&baton.last());
            sample.seconds
        });
        [new, old, specify.status().seconds]
    });
    let row = |what: &str, baton| {
        Unit::Seconds.row(what, baton, ("specify, one run", specify), Target::OneIn(30))
    };
    vec![row("`status`", new), row(&format!("`status`, {} past runs", grouped(past)), old)]
}
