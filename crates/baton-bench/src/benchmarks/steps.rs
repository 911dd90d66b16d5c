//! What each further step costs: the time from one agent's start to the next's.

use std::fs::File;
use std::io::Write;

use baton_testkit::moves::write;
use baton_testkit::{Scratch, Script};

use crate::measure::{median, medians, seconds_of};
use crate::project::{self, SMALL};
use crate::sides::{Baton, MOST_ROUNDS, Takt, period};
use crate::table::{Row, Target, Unit, grouped};
use crate::{Bench, work};

/// How many steps of each kind one run has.
const STEPS: usize = 20;

pub(super) fn further_step(bench: &Bench) -> Vec<Row> {
    let [baton, takt] = medians(bench.rounds(3), || {
        let played =
            [Baton::new(bench, SMALL).play(MOST_ROUNDS), Takt::new(bench, SMALL).play(MOST_ROUNDS)];
        played.map(|played| played.period_of("implement") / 2.0)
    });
    let mut rows =
        vec![Unit::Seconds.row("Each further step", baton, ("takt", takt), Target::OneIn(5))];
    rows.extend(
        [SMALL, bench.size(20_000)].into_iter().flat_map(|files| against_git(bench, files)),
    );
    rows
}

fn against_git(bench: &Bench, files: usize) -> [Row; 2] {
    let mut baton = Baton::new(bench, files);
    baton.set("workflows/chain.toml", &chain());
    let plain = Scratch::new();
    project::fill(&plain, files);
    project::settle();

    let mut versions = 1..;
    let [changed, unchanged, git] = medians(bench.rounds(3), || {
        let script =
            (0..STEPS).zip(&mut versions).fold(Script::new(), |script, (step, version)| {
                script.on(&format!("change{step}"), [write(work::CODE_FILE, work::code(version))])
            });
        let (_, calls) = baton.run("chain", script);
        assert_eq!(calls.len(), 2 * STEPS);
        let git = median(versions.by_ref().take(STEPS).map(|step| git_sequence(&plain, step)));
        [period(&calls, "change"), period(&calls, "look"), git]
    });
    let row = |what: &str, baton, target| {
        let what = format!("A step that changed {what}, {} files", grouped(files));
        Unit::Seconds.row(&what, baton, ("five git calls, two syncs", git), target)
    };
    [row("a file", changed, Target::Times(1.25)), row("nothing", unchanged, Target::OneIn(2))]
}

/// Steps that each change a file, the checks, then steps that change nothing.
fn chain() -> String {
    let stages = |id: &str, kind: &str, role: &str| -> String {
        let stage =
            |step| format!("[[stage]]\nid = '{id}{step}'\nkind = '{kind}'\nrole = '{role}'\n");
        (0..STEPS).map(stage).collect()
    };
    format!(
        "version = 1\ndescription = 'A chain.'\n{}[[stage]]\nid = 'checks'\nkind = 'checks'\n{}",
        stages("change", "work", "developer"),
        stages("look", "review", "code-reviewer")
    )
}

/// The least that records a step with git: capture, compare, commit, and log its start and end.
fn git_sequence(repo: &Scratch, version: usize) -> f64 {
    repo.write(work::CODE_FILE, work::code(version));
    let log = File::options().create(true).append(true).open(repo.root().join("log"));
    let mut log = log.expect("the scratch folder is writable");
    let mut record = |line: &str| {
        writeln!(log, "{line}").and_then(|()| log.sync_data()).expect("the log is writable");
    };
    // A program found by PATH in a cleared environment would be started by a slower fork.
    let program = repo.root().join("bin/git");
    let git = |arguments: &[&str]| {
        repo.run(&program, arguments).assert_code(0).stdout.trim_end().to_owned()
    };
    seconds_of(|| {
        record("started");
        git(&["add", "--all"]);
        let tree = git(&["write-tree"]);
        assert_eq!(git(&["diff-tree", "-r", "--name-only", "HEAD", &tree]), work::CODE_FILE);
        let commit = git(&["commit-tree", &tree, "-p", "HEAD", "-m", "A step"]);
        record(&commit);
        git(&["update-ref", "HEAD", &commit]);
    })
}
