//! What holds of every run, whatever the workflow, the agents, the checks and the user do.
//!
//! `BATON_SEEDS=1000..3000 cargo test -p baton-core properties` tries other runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use baton_core::*;
use baton_sim::{
    ROLES, Sim, Steering, WORKFLOWS, draft_workflow, random_run_from, random_workflow, start,
    start_with, words,
};
use fastrand::Rng;

const SEEDS: Range<u64> = 0..300;
/// The number of cards that the random player plans.
const CARDS: u32 = 5;

struct Run {
    /// What a failure prints.
    label: String,
    steering: Steering,
    start: Start,
    sim: Sim,
}

/// Playing them proves that each ends and never gets stuck: the player panics otherwise.
static RUNS: LazyLock<Vec<Run>> = LazyLock::new(|| {
    let built_in = WORKFLOWS.map(|(name, _)| start(name));
    let mut runs = Vec::new();
    for seed in seeds() {
        let (workflow, text) = random_workflow(seed);
        let mut starts = vec![(start_with("random", workflow), text)];
        if seed % 2 == 0 {
            let start = &built_in[seed as usize / 2 % built_in.len()];
            starts.push((start.clone(), start.policy.workflow_name.clone()));
        }
        for (start, text) in starts {
            for steering in [Steering::None, Steering::Everything] {
                let label = format!("seed {seed}, {steering:?}, workflow:\n{text}");
                let sim =
                    labelled(&label, || random_run_from(start.clone(), seed, steering, |_| {}));
                let Event::Started(start) = sim.journal[0].event.clone() else {
                    panic!("no start")
                };
                runs.push(Run { label, steering, start: *start, sim });
            }
        }
    }
    runs
});

#[allow(clippy::disallowed_methods, reason = "only the rules must do without the environment")]
fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("BATON_SEEDS") else { return SEEDS };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn labelled<T>(label: &str, test: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(test)).unwrap_or_else(|_| panic!("that was {label}"))
}

fn every_run(mut test: impl FnMut(&Run)) {
    RUNS.iter().for_each(|run| labelled(&run.label, || test(run)));
}

/// Calls `test` with each line of each journal, and the state after it.
fn every_moment(mut test: impl FnMut(&State, &Event)) {
    every_run(|run| {
        let mut state = State::new(run.start.clone());
        for line in &run.sim.journal {
            state.apply(&line.event, &line.consequences);
            test(&state, &line.event);
        }
    });
}

#[test]
fn the_random_workflows_use_the_whole_language() {
    let drafts: Vec<String> = (0..200).map(draft_workflow).collect();
    let valid: Vec<_> = drafts.iter().filter(|text| Workflow::load(text, &ROLES).is_ok()).collect();
    assert!(valid.len() > drafts.len() / 3, "only {} load", valid.len());
    let kinds =
        "precondition intake document approval cards build work checks review qa escalation";
    let keys = "routes beside next on_fail.to on_fail.counter on_fail.in_a_row converge escalate \
                to_owner above_files replan revise handoffs reads cases write render structure";
    let kinds = kinds.split(' ').map(|kind| format!("kind = {kind:?}"));
    for line in kinds.chain(keys.split(' ').map(|key| format!("\n{key}"))) {
        assert!(valid.iter().any(|text| text.contains(&line)), "no workflow has {line}");
    }
}

#[test]
fn every_run_ends_and_its_stored_journal_folds_to_the_live_state() {
    every_run(|run| {
        assert!(run.sim.state.progress.has_ended());
        let mut folded = State::new(run.start.clone());
        for line in &run.sim.journal {
            let stored = serde_json::to_string(&(&line.event, &line.consequences)).unwrap();
            let (event, consequences): (_, Vec<_>) = serde_json::from_str(&stored).unwrap();
            folded.apply(&event, &consequences);
        }
        assert_eq!(folded, run.sim.state);
    });
}

#[test]
fn a_replay_objects_to_no_line() {
    every_run(|run| {
        let mut replay = rules::Replay::new(run.start.clone());
        for line in &run.sim.journal {
            assert_eq!(replay.judge(&line.event, &line.consequences), Ok(()), "{line:?}");
        }
    });
}

#[test]
fn a_refused_input_changes_nothing() {
    let (mut rng, mut refused) = (Rng::with_seed(0), 0);
    every_run(|run| {
        let journal = &run.sim.journal;
        let mut state = State::new(run.start.clone());
        for line in &journal[..rng.usize(1..=journal.len())] {
            state.apply(&line.event, &line.consequences);
        }
        // The run's own events, out of turn, come closest to being allowed.
        let before = state.clone();
        for line in journal {
            if rules::judge(&state, line.event.clone().into()).is_err() {
                refused += 1;
                assert!(rules::decide(&mut state, line.event.clone().into()).is_err());
            }
        }
        assert_eq!(state, before);
    });
    assert!(refused > RUNS.len());
}

#[test]
fn an_unfinished_run_can_be_aborted_at_any_moment() {
    every_moment(|state, _| {
        if !state.progress.has_ended() {
            let mut state = state.clone();
            rules::decide(&mut state, Event::Aborted.into()).unwrap();
            assert!(state.progress.is_aborted() && !state.steps.iter().any(Step::is_open));
            assert_eq!((rules::pending(&state), state.questions.open()), (vec![], None));
        }
    });
}

#[test]
fn no_run_ends_on_stale_or_failed_checks_or_with_an_open_blocker() {
    let mut finished = 0;
    every_moment(|state, event| {
        let Event::Finished { outcome, .. } = event else { return };
        finished += 1;
        let last = state.checks.last().unwrap();
        assert_eq!(last.tree, state.work.head().tree);
        assert!(last.failures().next().is_none() || *outcome == Outcome::AcceptedByUser);

        // A user's own workflow may go from a fix to the end without judging it again.
        let may_be_unjudged =
            state.policy().workflow_name == "random" && *outcome != Outcome::Approved;
        for finding in state.reviews.findings().iter().filter(|f| f.is_open() && f.class.blocks()) {
            let said_fixed = finding.response.as_ref().is_some_and(|r| r.action == Action::Fixed);
            assert!(said_fixed && may_be_unjudged, "{finding:?}");
        }
        for case in state.cases.iter().filter(|case| !case.accepted) {
            let may_be_fixed = state.work.is_stale(case.version) && may_be_unjudged;
            assert!(case.status() != Some(CaseStatus::Fail) || may_be_fixed, "{case:?}");
        }
    });
    assert!(finished > RUNS.len() / 2, "only {finished} runs finished");
}

#[test]
fn nothing_is_built_without_the_approvals_that_guard_it() {
    let mut guarded = 0;
    every_moment(|state, event| {
        let Event::StepStarted { stage, .. } = event else { return };
        let (flow, stage) = (state.flow(), state.workflow().stage(stage).unwrap());
        if stage.kind.report() != Some(ReportKind::Work) || !flow.reachable(None).contains(&stage) {
            return;
        }
        for gate in state.workflow().stages.iter().filter(|s| s.kind == StageKind::Approval) {
            if !flow.reachable(Some(&gate.id)).contains(&stage) {
                guarded += 1;
                let approval = state.approvals.iter().find(|approval| approval.stage == gate.id);
                let approved = approval.map(|approval| &approval.documents);
                assert_eq!(approved, Some(&state.work.documents_of(&gate.reads)), "{}", stage.id);
            }
        }
    });
    assert!(guarded > RUNS.len() / 10, "only {guarded} steps were guarded");
}

#[test]
fn a_run_stays_within_the_calls_that_its_workflow_promises() {
    every_run(|Run { sim, steering, .. }| {
        if *steering == Steering::None {
            let flows = sim.state.workflow().flows();
            let on_route = |flow: &&workflow::Flow| {
                sim.state.progress.route().is_none_or(|route| flow.route == Some(route))
            };
            let promised: Vec<_> = flows.iter().filter(on_route).map(|f| f.calls(CARDS)).collect();
            let made = sim.state.spending.total().calls;
            assert!(promised.iter().any(|calls| made <= calls.most), "{made}, {promised:?}");
            let enough = promised.iter().any(|calls| made >= calls.least);
            assert!(enough || sim.outcome().is_none(), "{made}, {promised:?}");
        }
    });
}

#[test]
fn steps_that_could_write_the_same_file_never_run_together() {
    let mut together = 0;
    every_moment(|state, event| {
        if !matches!(event, Event::StepStarted { .. }) || state.steps.running().count() < 2 {
            return;
        }
        together += 1;
        let scopes: Vec<_> = state.steps.running().map(|step| rules::scope(state, step)).collect();
        assert!(scopes.len() <= state.policy().parallel);
        for file in ["ui/a.js", "ui/b.js", "ui/c.js", "api/a.js", "api/b.js", "index.html"] {
            assert!(scopes.iter().filter(|scope| scope.allows(file)).count() <= 1, "{file}");
        }
    });
    assert!(together > RUNS.len() / 10, "steps ran together only {together} times");
}

#[test]
fn a_journal_folds_and_can_be_aborted_whatever_its_consequences_are() {
    let mut rng = Rng::with_seed(0);
    every_run(|run| {
        let other = &RUNS[rng.usize(..RUNS.len())].sim.journal;
        let mut state = State::new(run.start.clone());
        for line in &run.sim.journal {
            let mut consequences = line.consequences.clone();
            match rng.u8(..6) {
                0 => rng.shuffle(&mut consequences),
                1 => consequences.retain(|_| rng.bool()),
                2 => consequences.clone_from(&other[rng.usize(..other.len())].consequences),
                _ => {}
            }
            state.apply(&line.event, &consequences);
            rules::pending(&state);
        }
        let told = Event::Told { words: words("go on"), timing: Timing::Now };
        for event in [told, Event::Aborted] {
            assert!(state.progress.has_ended() || rules::decide(&mut state, event.into()).is_ok());
        }
    });
}
