//! How the other commands grow: each on a small project, a usual one, and one ten times that.

use std::fmt::Write;

use crate::measure::{Sample, medians};
use crate::project::{self, SMALL};
use crate::sides::{Baton, FIVE_STEPS, script, workflow};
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
}

const LEAST: Size = Size { files: SMALL, changed: 1, rounds: FIVE_STEPS, roles: 1, past_runs: 1 };
const USUAL: Size = Size { files: 2000, changed: 20, rounds: 10, roles: 20, past_runs: 20 };

impl Size {
    fn map(self, change: impl Fn(usize) -> usize) -> Size {
        let Size { files, changed, rounds, roles, past_runs } = self;
        let [files, changed, rounds, roles, past_runs] =
            [files, changed, rounds, roles, past_runs].map(change);
        Size { files, changed, rounds, roles, past_runs }
    }

    fn describe(self) -> String {
        let Size { files, changed, rounds, roles, past_runs } = self;
        let (files, steps) = (grouped(files), 1 + 2 * rounds);
        format!(
            "{files} files, {changed} changed, {steps} steps, {roles} roles, {past_runs} past runs"
        )
    }
}

/// A project of some size with a finished run.
struct Subject {
    baton: Baton,
    size: Size,
    run: Sample,
}

impl Subject {
    fn new(bench: &Bench, size: Size) -> Subject {
        let mut baton = Baton::new(bench, size.files);
        for number in 1..=size.roles {
            let advice = "- Read the code before you answer.\n".repeat(40);
            let text = format!("---\nname: expert{number}\ndescription: An expert\n---\n{advice}");
            baton.scratch.write(format!(".claude/agents/expert{number}.md"), text);
        }
        baton.set("workflows/common.toml", &workflow(size.rounds));
        baton.add_past_runs(size.past_runs);
        project::settle();
        let (run, calls) = baton.run("common", script(size.rounds, size.changed - 1));
        assert_eq!(calls.len(), 1 + 2 * size.rounds);
        Subject { baton, size, run }
    }

    /// Measures a command that must print `proof`.
    #[track_caller]
    fn says(&self, arguments: &[&str], proof: &str) -> Sample {
        let sample = self.baton.measure(arguments);
        sample.ran.assert_says(proof);
        sample
    }

    fn on_run(&self, command: &str, proof: &str) -> Sample {
        self.says(&[command, &self.baton.last()], proof)
    }

    /// Applies the run, then puts the checkout and the run's record back for the next round.
    fn apply(&self) -> Sample {
        let scratch = &self.baton.scratch;
        let record = format!(".git/baton/runs/{}", self.baton.last());
        scratch.run("cp", &["-pR", &record, "../record"]).assert_code(0);
        let sample = self.on_run("apply", "");
        assert_eq!(scratch.read(work::CODE_FILE), work::code(self.size.rounds));
        scratch.run("rm", &["-r", &record]).assert_code(0);
        scratch.run("mv", &["../record", &record]).assert_code(0);
        self.discard_changes();
        sample
    }

    fn discard_changes(&self) {
        self.baton.scratch.git(&["reset", "--quiet", "--hard"]);
        self.baton.scratch.git(&["clean", "--quiet", "--force", "-d"]);
    }
}

type Probe = fn(&Subject) -> Sample;

const COMMANDS: &[(&str, Probe)] = &[
    ("`status`", |subject| subject.on_run("status", &subject.baton.last())),
    ("`list`", |subject| subject.says(&["list"], &subject.baton.last())),
    ("`log`", |subject| subject.on_run("log", "review")),
    ("`roles`", |subject| subject.says(&["roles"], &format!("expert{}", subject.size.roles))),
    ("`verify`", |subject| subject.says(&["verify", &subject.baton.last(), "--json"], "true")),
    ("`diff`", |subject| subject.on_run("diff", work::CODE_FILE)),
    ("`report`", |subject| subject.on_run("report", work::CODE_FILE)),
    ("`apply`", Subject::apply),
];

pub(super) fn table(bench: &Bench) -> String {
    let usual = USUAL.map(|count| bench.size(count));
    let sizes = [LEAST, usual, usual.map(|count| 10 * count)];
    let subjects = sizes.map(|size| Subject::new(bench, size));

    let mut table = String::from(
        "| Command | Small | Usual | Ten times | Growth in time, memory | At most 10× |\n\
         |---|--:|--:|--:|--:|---|\n",
    );
    table += &row("`run`", figures(subjects.each_ref().map(|subject| &subject.run)));
    for (name, probe) in COMMANDS {
        let round = || figures(subjects.each_ref().map(probe).each_ref());
        table += &row(name, medians(bench.rounds(5), round));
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
