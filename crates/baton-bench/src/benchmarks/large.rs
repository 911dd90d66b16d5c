//! The five steps in large repositories.

use crate::Bench;
use crate::measure::{Sample, measure, medians};
use crate::project::settle;
use crate::sides::{Baton, FIVE_STEPS, Takt};
use crate::table::{Row, Target, Unit, grouped};

fn settled_run(baton: &mut Baton) -> Sample {
    settle();
    baton.play(FIVE_STEPS).sample
}

pub(super) fn isolated(bench: &Bench) -> Vec<Row> {
    let files = bench.size(20_000);
    let (mut baton, mut takt) = (Baton::new(bench, files), Takt::new(bench, files));
    let [first, takt, warm, git] = medians(bench.rounds(5), || {
        baton.forget();
        let first = settled_run(&mut baton).seconds;
        settle();
        let takt = takt.play_isolated(FIVE_STEPS).sample.seconds;
        let warm = settled_run(&mut baton).seconds;
        settle();
        let git = measure(&baton.scratch, &["git", "worktree", "add", "--detach", "../plain"]);
        baton.scratch.git(&["worktree", "remove", "--force", "../plain"]);
        [first, takt, warm, git.seconds]
    });
    let row = |when: &str, baton, other, target| {
        let what = format!("Five steps, {} files, {when}", grouped(files));
        Unit::Seconds.row(&what, baton, other, target)
    };
    vec![
        row("warm pool", warm, ("takt", takt), Target::OneIn(4)),
        row("first run", first, ("takt", takt), Target::OneIn(2)),
        row("first run", first, ("`git worktree add` alone", git), Target::None),
    ]
}

pub(super) fn huge(bench: &Bench) -> Vec<Row> {
    let files = bench.size(20_000);
    let mut sides = [10 * files, files].map(|files| Baton::new(bench, files));
    let figures: [f64; 8] = medians(bench.rounds(1), || {
        sides.iter().for_each(Baton::forget);
        let [first, warm] = [(); 2].map(|()| sides.each_mut().map(settled_run));
        let [time, memory] = [|run: &Sample| run.seconds, |run: &Sample| run.memory]
            .map(|figure| [&first, &warm].map(|runs| runs.each_ref().map(figure)));
        let figures = [time, memory].as_flattened().as_flattened().try_into();
        figures.expect("two figures of two runs on two sides")
    });
    let kinds = [
        (Unit::Seconds, "first run"),
        (Unit::Seconds, "warm pool"),
        (Unit::Memory, "first run, peak memory"),
        (Unit::Memory, "warm pool, peak memory"),
    ];
    let row = |((unit, what), pair): ((Unit, &str), &[f64])| {
        let what = format!("Five steps, {} files, {what}", grouped(10 * files));
        let smaller = format!("{} files", grouped(files));
        unit.row(&what, pair[0], (&smaller, pair[1]), Target::Times(10.0))
    };
    kinds.into_iter().zip(figures.chunks(2)).map(row).collect()
}
