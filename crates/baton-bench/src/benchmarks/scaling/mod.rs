//! How the other commands grow: each on a small project, a usual one, and one ten times that.

mod subject;

use std::fmt::Write;

use subject::Subject;

use crate::measure::{Sample, medians};
use crate::project::SMALL;
use crate::sides::{FIVE_STEPS, STEPS_LEFT};
use crate::table::{Unit, grouped, verdict};
use crate::{Bench, work};

/// Every dimension grows at once, so a cost that is the product of two shows as a hundredfold.
#[derive(Clone, Copy)]
struct Size {
    files: usize,
    changed: usize,
    rounds: usize,
    roles: usize,
    past_runs: usize,
    /// In the transcript that `audit` reads.
    tool_calls: usize,
}

const LEAST: Size =
    Size { files: SMALL, changed: 1, rounds: FIVE_STEPS, roles: 1, past_runs: 1, tool_calls: 10 };
const USUAL: Size =
    Size { files: 1000, changed: 20, rounds: 5, roles: 20, past_runs: 5, tool_calls: 2000 };

impl Size {
    fn map(self, change: impl Fn(usize) -> usize) -> Size {
        let Size { files, changed, rounds, roles, past_runs, tool_calls } = self;
        let [files, changed, rounds, roles, past_runs, tool_calls] =
            [files, changed, rounds, roles, past_runs, tool_calls].map(change);
        Size { files, changed, rounds, roles, past_runs, tool_calls }
    }

    fn describe(self) -> String {
        let Size { files, changed, rounds, roles, past_runs, tool_calls } = self;
        let counts = [
            ("files", files),
            ("changed", changed),
            ("steps", 1 + 2 * rounds),
            ("role files", roles),
            ("past runs", past_runs),
            ("tool calls in the transcript", tool_calls),
        ];
        counts.map(|(what, count)| format!("{what} {}", grouped(count))).join("; ")
    }
}

type Probe = fn(&mut Subject) -> Sample;

const COMMANDS: &[(&str, Probe)] = &[
    ("`status`", |subject| subject.on_run("status", &subject.baton.last())),
    ("`list`", |subject| subject.says(&["list"], &subject.baton.last())),
    ("`log`", |subject| subject.on_run("log", "review")),
    ("`roles`", |subject| subject.says(&["roles"], &format!("expert{}", subject.size.roles))),
    ("`verify`", |subject| subject.says(&["verify", &subject.baton.last(), "--json"], "true")),
    ("`diff`", |subject| subject.on_run("diff", work::CODE_FILE)),
    ("`report`", |subject| subject.on_run("report", work::CODE_FILE)),
    ("`apply`", |subject| subject.apply()),
    ("`init`", |subject| subject.init()),
    ("`audit`", |subject| subject.audit()),
    ("The page of a run", |subject| subject.page()),
    ("The MCP server and `next`", |subject| subject.plugin.call_next()),
    ("A step's three hooks", |Subject { plugin, .. }| {
        let hooks = [plugin.start_step(), plugin.allowed_edit(), plugin.end_step()];
        let both = |a: Sample, b: Sample| Sample {
            seconds: a.seconds + b.seconds,
            memory: a.memory.max(b.memory),
            ..b
        };
        hooks.into_iter().reduce(both).expect("there are three")
    }),
];

pub(super) fn table(bench: &Bench) -> String {
    let usual = USUAL.map(|count| bench.size(count));
    let sizes = [LEAST, usual, usual.map(|count| 10 * count)];
    let mut subjects = sizes.map(|size| Subject::new(bench, size));

    let mut table = String::from(
        "| Command | Small | Usual | Ten times | Growth in time, memory | At most 10× |\n\
         |---|--:|--:|--:|--:|---|\n",
    );
    table += &row("`run`", figures(subjects.each_ref().map(|subject| &subject.run)));
    for (name, probe) in COMMANDS {
        let round = || figures(subjects.each_mut().map(probe).each_ref());
        table += &row(name, medians(bench.rounds(5).min(STEPS_LEFT), round));
    }
    for (name, size) in ["Small", "Usual", "Ten times"].into_iter().zip(sizes) {
        write!(table, "\n- {name}: {}.", size.describe()).expect("a string grows");
    }
    table + "\n"
}

/// The time and memory of each size.
fn figures([small, usual, large]: [&Sample; 3]) -> [f64; 6] {
    [small.seconds, small.memory, usual.seconds, usual.memory, large.seconds, large.memory]
}

fn row(name: &str, figures: [f64; 6]) -> String {
    let cell =
        |pair: &[f64]| format!("{}, {}", Unit::Seconds.show(pair[0]), Unit::Memory.show(pair[1]));
    let cells = figures.chunks(2).map(cell).collect::<Vec<_>>().join(" | ");
    let (time, memory) = (figures[4] / figures[2], figures[5] / figures[3]);
    let result = verdict(time.max(memory) <= 10.0);
    format!("| {name} | {cells} | {time:.1}×, {memory:.1}× | {result} |\n")
}
