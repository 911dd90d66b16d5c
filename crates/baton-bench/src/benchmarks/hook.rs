//! `baton hook`, against the least that a hook written for Node.js can take.

use baton_testkit::Scratch;

use crate::Bench;
use crate::measure::{measure, medians};
use crate::project::SMALL;
use crate::sides::{Conversation, STEPS_LEFT};
use crate::table::{Row, Target, Unit, grouped};

pub(super) fn hook(bench: &Bench) -> Vec<Row> {
    let steps = bench.size(1000);
    let idle = Conversation::without_a_run(bench, SMALL);
    let mut busy = Conversation::after(bench, SMALL, steps);
    let plain = Scratch::empty().with_tools(&["node"]);
    let [no_run, edit, start, end, node] =
        medians(bench.rounds(STEPS_LEFT).min(STEPS_LEFT), || {
            let start = busy.start_step();
            busy.edit("check.sh").ran.assert_says("deny");
            let (no_run, edit) = (idle.allowed_edit(), busy.allowed_edit());
            let node = measure(&plain, &["node", "-e", "0"]);
            [no_run, edit, start, busy.end_step(), node].map(|sample| sample.seconds)
        });
    let row =
        |what: &str, baton, target| Unit::Seconds.row(what, baton, ("`node -e 0`", node), target);
    let late = |what: &str| format!("{what}, after {} steps", grouped(steps));
    vec![
        row("The hook on a tool call, no run", no_run, Target::OneIn(10)),
        row(&late("The hook on a tool call"), edit, Target::OneIn(10)),
        row(&late("The hook that starts a step"), start, Target::None),
        row(&late("The hook that judges a step"), end, Target::None),
    ]
}
