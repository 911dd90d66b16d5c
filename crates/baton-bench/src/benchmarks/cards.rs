//! Cards in parallel, with agents that only sleep, in the `team` workflow.

use std::time::Duration;

use baton_testkit::moves::{finish_with, sleep, write};
use baton_testkit::{Host, Script, json};

use crate::Bench;
use crate::measure::medians;
use crate::project::{SMALL, settle};
use crate::sides::Baton;
use crate::table::{Row, Target, Unit};

/// The steps of the `small` route that are not cards.
const OTHER_STEPS: [&str; 4] = ["intake", "impact", "cards", "qa"];

struct Card {
    seconds: f64,
    /// The places of earlier cards.
    after: Vec<usize>,
}

struct Feature {
    cards: Vec<Card>,
    /// What each of [`OTHER_STEPS`] takes.
    step_seconds: f64,
    check_seconds: f64,
}

/// Seconds of the whole run, and from the report with the cards to the start of QA, less the check.
struct Taken {
    run: f64,
    build: f64,
}

impl Feature {
    fn longest_chain(&self) -> f64 {
        let mut ends: Vec<f64> = Vec::new();
        for card in &self.cards {
            ends.push(card.seconds + card.after.iter().map(|&at| ends[at]).fold(0.0, f64::max));
        }
        ends.into_iter().fold(0.0, f64::max)
    }

    fn critical_path(&self) -> f64 {
        OTHER_STEPS.len() as f64 * self.step_seconds + self.longest_chain() + self.check_seconds
    }

    fn script(&self) -> Script {
        let think = |seconds: f64| sleep(Duration::from_secs_f64(seconds));
        let (id, file) = (|at: &usize| format!("c{at}"), |at: usize| format!("src/card{at}.js"));
        let cards = self.cards.iter().enumerate().map(|(at, card)| {
            json!({"id": id(&at), "role": "developer", "title": "A part", "files": [file(at)],
                "done_when": ["It works"], "after": card.after.iter().map(id).collect::<Vec<_>>()})
        });
        let reports = [
            json!({"route": "small"}),
            json!({}),
            json!({"cards": Vec::from_iter(cards)}),
            json!({}),
        ];
        let script = OTHER_STEPS.into_iter().zip(reports).fold(Script::new(), |script, step| {
            script.on(step.0, [think(self.step_seconds), finish_with(step.1)])
        });
        self.cards.iter().enumerate().fold(script, |script, (at, card)| {
            script.on_card(
                "build",
                &id(&at),
                [think(card.seconds), write(file(at), "export {};\n")],
            )
        })
    }

    /// Plays it in a new repository, so that every worktree has to be made.
    fn play(&self, bench: &Bench, slots: usize) -> Taken {
        let mut baton = Baton::new(bench, SMALL);
        let check = format!("sleep {} && ls src/card0.js", self.check_seconds);
        let config = format!("checks.test = '{check}'\nlimits.parallel = {slots}\n");
        baton.set("config.toml", &(Host::Command.config() + &config));
        settle();
        let (sample, calls) = baton.run("team", self.script());
        assert_eq!(calls.len(), OTHER_STEPS.len() + self.cards.len());
        let delivered = baton.scratch.git(&["diff", "--name-only", "main", "baton/run-1"]);
        assert_eq!(delivered.lines().count(), self.cards.len());

        let planned = baton.scratch.calls_to("cards")[0].ended.expect("the cards were reported");
        let build = baton.scratch.calls_to("qa")[0].started - planned;
        Taken { run: sample.seconds, build: build.as_secs_f64() - self.check_seconds }
    }
}

/// Four independent cards, and two that each build on two of them.
pub(super) fn six_cards(bench: &Bench) -> Vec<Row> {
    let seconds = |millis: usize| bench.size(millis) as f64 / 1e3;
    let turn = seconds(250);
    let graph = [vec![], vec![], vec![], vec![], vec![0, 1], vec![2, 3]];
    let feature = Feature {
        cards: graph.map(|after| Card { seconds: 16.0 * turn, after }).into(),
        step_seconds: 2.0 * turn,
        check_seconds: seconds(5000),
    };
    let [parallel, sequence] =
        medians(bench.rounds(1), || [4, 1].map(|slots| feature.play(bench, slots).run));
    let row = |other, target| Unit::Seconds.row("A six-card feature", parallel, other, target);
    vec![
        row(("in sequence", sequence), Target::OneIn(2)),
        row(("its critical path", feature.critical_path()), Target::Times(1.1)),
    ]
}

pub(super) fn random_graphs(bench: &Bench) -> Vec<Row> {
    let play = |seed: usize| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let card = |at: usize, random: &mut fastrand::Rng| Card {
            seconds: bench.size(random.usize(500..=2000)) as f64 / 1e3,
            after: (0..at).filter(|_| random.f64() < 0.25).collect(),
        };
        let cards = (0..random.usize(6..=12)).map(|at| card(at, &mut random)).collect();
        let feature = Feature { cards, step_seconds: 0.0, check_seconds: 0.0 };
        (feature.play(bench, feature.cards.len()).build, feature.longest_chain())
    };
    let mut builds: Vec<(f64, f64)> = (0..bench.rounds(7)).map(play).collect();
    builds.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    let row = |which: &str, (build, path): (f64, f64)| {
        let what = format!("The {which} of {} random card graphs", builds.len());
        Unit::Seconds.row(&what, build, ("its critical path", path), Target::Times(1.1))
    };
    vec![row("median", builds[builds.len() / 2]), row("worst", builds[builds.len() - 1])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_critical_path_takes_the_longest_chain_in_seconds() {
        let cards =
            [(1.0, vec![]), (5.0, vec![]), (1.0, vec![0]), (2.0, vec![1, 2]), (3.0, vec![2])];
        let cards = cards.map(|(seconds, after)| Card { seconds, after }).into();
        let feature = Feature { cards, step_seconds: 0.5, check_seconds: 10.0 };
        assert_eq!((feature.longest_chain(), feature.critical_path()), (7.0, 19.0));
    }
}
