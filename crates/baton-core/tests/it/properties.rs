//! What holds of every run, whatever agents, checks and the user do. Each run is one seed.

use baton_core::*;
use baton_sim::{Sim, Steering, WORKFLOWS, random_run};

const SEEDS: u64 = 120;

fn every_run(steering: Steering, mut watch: impl FnMut(&Sim), mut at_end: impl FnMut(Sim)) {
    for (workflow, _) in WORKFLOWS {
        (0..SEEDS).for_each(|seed| at_end(random_run(workflow, seed, steering, &mut watch)));
    }
}

#[test]
fn every_run_ends_and_its_journal_replays_to_the_live_state() {
    every_run(
        Steering::Everything,
        |_| {},
        |sim| {
            let lines: Vec<_> = sim.journal.iter().map(|t| (&t.event, &t.consequences)).collect();
            let stored = serde_json::to_string(&lines).unwrap();
            let lines: Vec<(Event, Vec<Consequence>)> = serde_json::from_str(&stored).unwrap();
            let Event::Started(start) = &lines[0].0 else { panic!("no start") };
            let mut replayed = State::new((**start).clone());
            lines.iter().for_each(|(event, consequences)| replayed.apply(event, consequences));
            assert_eq!(replayed, sim.state);
        },
    );
}

#[test]
fn no_run_is_done_on_stale_or_failed_checks_or_with_an_open_blocker() {
    let mut finished = 0;
    let watch = |sim: &Sim| {
        let Some(outcome) = sim.outcome() else { return };
        let (state, last) = (&sim.state, sim.state.checks.last().unwrap());
        finished += 1;
        assert_eq!(last.tree, state.work.head().tree);
        assert!(last.failures().next().is_none() || outcome == Outcome::AcceptedByUser);
        assert!(
            !state.reviews.findings().iter().any(|f| f.is_open() && f.class.blocks()),
            "{:?}",
            state.reviews.findings()
        );
        assert!(!state.cases.iter().any(|c| c.status() == Some(CaseStatus::Fail) && !c.accepted));
    };
    every_run(Steering::Everything, watch, drop);
    assert!(finished > SEEDS, "only {finished} runs finished");
}

#[test]
fn nothing_is_built_without_a_standing_approval() {
    let watch = |sim: &Sim| {
        let gated = sim.state.policy().workflow_name == "feature"
            || sim.state.progress.route() == Some("large");
        let building = sim.state.steps.running().any(|step| step.kind == ReportKind::Work);
        assert!(!(gated && building && sim.state.approvals.iter().next().is_none()));
    };
    every_run(Steering::Everything, watch, drop);
}

#[test]
fn a_run_stays_within_the_calls_that_its_workflow_promises() {
    let at_end = |sim: Sim| {
        let flows = sim.state.workflow().flows();
        let most = flows.iter().map(|flow| flow.calls(5).most).max().unwrap();
        assert!(sim.state.spending.total().calls <= most);
        assert!(
            sim.outcome().is_none()
                || sim.state.spending.total().calls >= sim.state.flow().calls(5).least
        );
    };
    every_run(Steering::None, |_| {}, at_end);
}

#[test]
fn cards_that_could_write_the_same_file_never_run_together() {
    let mut together = 0;
    for seed in 0..SEEDS * 3 {
        random_run("team", seed, Steering::Answers, |sim| {
            let scopes: Vec<Scope> =
                sim.state.steps.running().map(|step| rules::scope(&sim.state, step)).collect();
            together += usize::from(scopes.len() > 1);
            assert!(scopes.len() <= sim.state.policy().parallel);
            for file in ["ui/a.js", "ui/b.js", "ui/c.js", "api/a.js", "api/b.js", "index.html"] {
                assert!(scopes.iter().filter(|scope| scope.allows(file)).count() <= 1, "{file}");
            }
        });
    }
    assert!(together > 100, "steps ran together only {together} times");
}
