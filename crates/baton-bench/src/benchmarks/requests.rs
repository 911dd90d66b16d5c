//! What the real Claude Code sends to the model for the five steps.

use baton_testkit::{Host, Request};

use crate::Bench;
use crate::project::SMALL;
use crate::sides::{Baton, FIVE_STEPS, plugin, prompt_only};
use crate::table::{Row, Target, Unit};

pub(super) fn requests(bench: &Bench) -> Vec<Row> {
    let baseline = prompt_only::play();
    let mut headless = Baton::on(bench, Host::Claude, SMALL);
    headless.play(FIVE_STEPS);

    let rows = |how: &str, requests: &[Request], bytes_target| {
        let row = |unit: Unit, what: &str, figure: fn(&[Request]) -> usize, target| {
            let baseline = ("a prompt-only PM", figure(&baseline) as f64);
            unit.row(&format!("{what}, {how}"), figure(requests) as f64, baseline, target)
        };
        let bytes = |requests: &[Request]| requests.iter().map(|request| request.bytes).sum();
        [
            row(Unit::Count, "Model requests", <[Request]>::len, Target::Fewer),
            row(Unit::Text, "Request bytes", bytes, bytes_target),
        ]
    };
    let headless = rows("headless", &headless.scratch.requests(), Target::OneIn(2));
    headless.into_iter().chain(rows("plugin", &plugin::play(bench), Target::Fewer)).collect()
}
