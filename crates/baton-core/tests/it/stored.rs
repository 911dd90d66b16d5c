//! Runs that other rules wrote. A run that is played under one policy and stored with another
//! stands in for them, so no old rules are kept.

use baton_core::rules::{Objection, Replay, migrate};
use baton_core::workflow::RoundsChange;
use baton_core::*;
use baton_sim::{Sim, Steering, WORKFLOWS, play_on, random_run, start};
use serde_json::json;

use crate::{approved_feature, feature_at_review, finding, findings};

const SEEDS: u64 = 2;
const CUTS: usize = 3;

fn events(sim: &Sim) -> Vec<Event> {
    sim.journal.iter().map(|line| line.event.clone()).collect()
}

/// The run as a reader finds it, given only its events.
fn migrated(events: &[Event]) -> Sim {
    let Event::Started(start) = &events[0] else { panic!("no start") };
    let mut state = State::new((**start).clone());
    let lines = events.iter().cloned().zip(migrate(start, events.iter()));
    let journal: Vec<_> =
        lines.map(|(event, consequences)| Transition { event, consequences }).collect();
    journal.iter().for_each(|line| state.apply(&line.event, &line.consequences));
    Sim { state, journal }
}

/// What the events alone establish, so that no rules may read it otherwise.
fn facts(state: &State) -> impl PartialEq + std::fmt::Debug + use<> {
    let step = |s: &Step| {
        let is_merged = s.merged.is_some() && s.status == StepStatus::Accepted;
        (
            s.id,
            s.stage.clone(),
            s.role.clone(),
            s.card.clone(),
            s.attempt,
            is_merged,
            s.report.clone(),
        )
    };
    (
        state.steps.iter().filter(|step| step.has_started()).map(step).collect::<Vec<_>>(),
        state.questions.shown().cloned(),
        state.questions.decisions().to_vec(),
        state.progress.end().cloned(),
        state.work.head().clone(),
        state.steps.running().map(|step| step.id).collect::<Vec<_>>(),
        // The last checks may also run after the last stage, and the budget can end anywhere.
        state
            .questions
            .shown()
            .filter(|q| q.cause != Cause::Budget)
            .and(state.stage().map(|s| s.kind).filter(|kind| *kind != StageKind::Checks)),
    )
}

fn finish(mut sim: Sim, seed: u64) {
    // Any line makes the simulator do what is due and needs nobody's help.
    sim.feed(Event::Remarked { text: "It goes on.".into() });
    play_on(sim, seed, Steering::Answers, |_| {});
}

/// Stores a run with `stored` as its start, cuts it off here and there, and reads and finishes it.
fn assert_outlives(played: &Start, stored: &Start, seed: u64) {
    let mut moves = Vec::new();
    let sim = play_on(Sim::new(played.clone()), seed, Steering::Everything, |sim| {
        moves.push((sim.journal.len(), facts(&sim.state)));
    });
    let mut events = events(&sim);
    events[0] = Event::Started(Box::new(stored.clone()));
    for (lines, expected) in moves.iter().rev().step_by(moves.len().div_ceil(CUTS)) {
        if ends_in_an_edit(&events[..*lines]) {
            continue;
        }
        let (sim, name) = (migrated(&events[..*lines]), &stored.policy.workflow_name);
        assert_eq!(facts(&sim.state), *expected, "{name}, seed {seed}, {lines} lines");
        finish(sim, seed);
    }
}

/// Only a later line can tell what the user's edit withdrew.
fn ends_in_an_edit(events: &[Event]) -> bool {
    let goes_on = |event: &&Event| {
        matches!(event, Event::Asked { .. } | Event::Answered { .. } | Event::StepStarted { .. })
    };
    let mut since = events.iter().rev().take_while(|event| !goes_on(event));
    since.any(|event| matches!(event, Event::UserEdited { .. }))
}

/// Tries the change both ways: as the rules of the past, and as those of today.
fn assert_outlives_change(change: impl Fn(&mut Policy)) {
    for (workflow, _) in WORKFLOWS {
        let original = start(workflow);
        let mut changed = original.clone();
        change(&mut changed.policy);
        for seed in (0..SEEDS).filter(|_| changed != original) {
            assert_outlives(&changed, &original, seed);
            assert_outlives(&original, &changed, seed);
        }
    }
}

fn each_stage(change: impl Fn(&mut Stage)) -> impl Fn(&mut Policy) {
    move |policy| policy.workflow.stages.iter_mut().for_each(&change)
}

/// Takes the stages that are picked off every route.
fn skip(picked: impl Fn(&Stage) -> bool) -> impl Fn(&mut Policy) {
    each_stage(move |stage| {
        if picked(stage) {
            stage.routes = vec!["none".into()];
        }
    })
}

#[test]
fn a_run_outlives_other_limits() {
    assert_outlives_change(each_stage(|stage| {
        stage.on_fail.iter_mut().for_each(|edge| edge.limit = Some(u32::from(stage.converge)));
    }));
}

#[test]
fn a_run_outlives_a_skipped_approval() {
    assert_outlives_change(skip(|stage| stage.kind == StageKind::Approval));
}

#[test]
fn a_run_outlives_a_skipped_document() {
    assert_outlives_change(skip(|s| {
        ["impact", "architecture", "guide-generation"].contains(&&*s.id)
    }));
}

#[test]
fn a_run_outlives_skipped_checks() {
    assert_outlives_change(skip(|stage| stage.id == "direct-checks"));
}

#[test]
fn a_run_outlives_a_skipped_review() {
    assert_outlives_change(skip(|stage| stage.kind == StageKind::Review || stage.id == "fix"));
}

#[test]
fn a_run_outlives_another_size_for_qa() {
    assert_outlives_change(each_stage(|stage| stage.above_files.clear()));
}

#[test]
fn a_run_outlives_other_reasons_to_ask() {
    assert_outlives_change(|policy| {
        policy.structure = None;
        each_stage(|stage| (stage.escalate, stage.ask_when_unclear) = (None, None))(policy);
    });
}

#[test]
fn a_run_outlives_another_budget() {
    assert_outlives_change(|policy| policy.budget.usd = Some(3.0));
}

#[test]
fn an_answer_counts_though_these_rules_would_have_withdrawn_its_question() {
    let mut sim = feature_at_review();
    sim.user_edits(&["a.js"]);
    let mut events = events(&sim);
    let options = vec![Choice::Retry, Choice::Abort];
    let question = Question { cause: Cause::Budget, options, advice: None };
    events.insert(events.len() - 1, Event::Asked { question: question.clone() });
    events.push(Event::Answered { choice: Choice::Abort, words: Words::default() });
    let read = migrated(&events).state;
    assert_eq!(read.questions.decisions().last().unwrap().question, question);
    assert!(read.progress.is_aborted());
}

#[test]
fn a_run_outlives_approval_in_advance_and_another_pace() {
    assert_outlives_change(|policy| (policy.approve_ahead, policy.parallel) = (true, 1));
}

#[test]
fn a_run_outlives_other_options() {
    let mut sim = approved_feature();
    while sim.waiting().is_none() {
        sim.pass("develop");
        sim.check(false);
    }
    let mut events = events(&sim);
    let Some(Event::Asked { question }) = events.last_mut() else { panic!("no question") };
    question.options = vec![Choice::Approve, Choice::Abort];
    let question = question.clone();

    let mut waiting = migrated(&events);
    assert_eq!(waiting.state.questions.shown(), Some(&question));
    waiting.answer(Choice::Approve);
    let asked_again = waiting.state.questions.shown().unwrap();
    assert_eq!(asked_again, sim.state.questions.shown().unwrap());

    // Where the journal shows what the choice did, it is not asked again.
    events.push(Event::Answered { choice: Choice::Approve, words: Words::default() });
    sim.answer(Choice::Accept);
    sim.pass("review");
    events.extend_from_slice(&self::events(&sim)[events.len()..]);
    let answered = migrated(&events);
    assert_eq!(answered.state.questions.decisions().last().unwrap().question, question);
    assert_eq!(rules::pending(&answered.state), rules::pending(&sim.state));
    finish(answered, 0);
}

#[test]
fn a_review_goes_on_though_these_rules_would_have_dropped_it() {
    let mut sim = feature_at_review();
    let step = sim.begin("review");
    sim.end(step, findings(&[finding("scope_blocker", "major", "It leaks")]), &[]);
    let mut events = events(&sim);
    let accepted = sim.submission(step, json!({}), &[]).accepted;
    events.insert(events.len() - 1, Event::UserEdited { accepted });
    let read = migrated(&events).state;
    assert_eq!(read.reviews.findings(), sim.state.reviews.findings());
    assert_eq!(rules::pending(&read), rules::pending(&sim.state));
}

#[test]
fn a_choice_that_is_no_longer_offered_keeps_its_effect() {
    let mut sim = approved_feature();
    let step = sim.begin("develop");
    sim.end(step, json!({ "blocked": { "kind": "other" } }), &[]);
    assert!(!sim.state.questions.shown().unwrap().options.contains(&Choice::Accept));
    let answered = Event::Answered { choice: Choice::Accept, words: Words::default() };
    let read = migrated(&[events(&sim), vec![answered, Event::Checked(Box::default())]].concat());
    let Some(Transition { consequences, .. }) = read.journal.iter().nth_back(1) else { panic!() };
    assert_eq!(consequences[0], StepsChange::Cancelled(step).into());
}

#[test]
fn a_run_outlives_more_repairs() {
    let mut sim = approved_feature();
    for _ in 0..rules::ATTEMPTS + 2 {
        let event = sim.play("develop", json!({ "summary": "" }), &["a.js"]);
        let Event::StepRefused { step, .. } = event else { panic!("not refused") };
        // The next attempt starts with its repairs restored, so the user is never asked.
        sim.state.apply(&Event::Migrated, &[StepsChange::Retried(step).into()]);
    }
    sim.pass("develop");
    let read = migrated(&events(&sim));
    assert_eq!(facts(&read.state), facts(&sim.state));
    assert_eq!(rules::pending(&read.state), [Effect::Check]);
}

#[test]
fn a_run_outlives_fewer_repairs() {
    let mut sim = approved_feature();
    let event = sim.play("develop", json!({ "summary": "" }), &["a.js"]);
    let Event::StepRefused { step, reasons, .. } = event else { panic!("not refused") };
    let cause = Cause::RepairsSpent { step, reasons };
    let question = Question { cause, options: vec![Choice::Retry, Choice::Abort], advice: None };
    let mut read = migrated(&[events(&sim), vec![Event::Asked { question }]].concat());
    assert_eq!(read.state.steps.get(step).unwrap().status, StepStatus::Blocked);
    read.answer(Choice::Retry);
    assert_eq!(rules::pending(&read.state), [Effect::Step(step)]);
}

/// The lines that these rules would not have written, counted from 0.
fn objections(journal: &[Transition]) -> Vec<(usize, Objection)> {
    let Event::Started(start) = &journal[0].event else { panic!("no start") };
    let mut replay = Replay::new((**start).clone());
    let judged = journal.iter().map(|line| replay.judge(&line.event, &line.consequences));
    judged.enumerate().filter_map(|(line, judged)| Some((line, judged.err()?))).collect()
}

#[test]
fn unchanged_rules_migrate_a_run_to_what_they_recorded_and_object_to_nothing() {
    for (workflow, _) in WORKFLOWS {
        for seed in 0..SEEDS * 5 {
            let sim = random_run(workflow, seed, Steering::Everything, |_| {});
            assert_eq!(migrated(&events(&sim)).journal, sim.journal, "{workflow}, seed {seed}");
            assert_eq!(objections(&sim.journal), []);
        }
    }
}

#[test]
fn other_consequences_on_one_line_cause_no_objection_to_the_next() {
    let mut sim = feature_at_review();
    let line = sim.journal.len() - 1;
    let note = Item { id: "U1".into(), summary: "Other rules noted this.".into() };
    let more =
        [AgreementChange::IssueOpened(note).into(), RoundsChange::Used("review".into()).into()];
    sim.state.apply(&Event::Migrated, &more);
    sim.journal[line].consequences.extend(more);
    let sim = play_on(sim, 0, Steering::Answers, |_| {});
    assert_eq!(objections(&sim.journal), [(line, Objection::OtherConsequences)]);
}

#[test]
fn a_refused_line_still_counts_for_the_lines_after_it() {
    let mut sim = approved_feature();
    let (step, line) = (sim.begin("develop"), sim.journal.len());
    let mut before = sim.state.clone();
    sim.end(step, json!({}), &["a.js"]);
    let Transition { event, consequences } = &mut sim.journal[line];
    let Event::StepAccepted { accepted, .. } = event else { panic!("not accepted") };
    accepted.changes[0].path = "CLAUDE.md".into();
    before.apply(event, consequences);
    sim.state = before;
    let sim = play_on(sim, 0, Steering::Answers, |_| {});
    let objections = objections(&sim.journal);
    assert!(
        matches!(objections[..], [(at, Objection::Refused(_))] if at == line),
        "{objections:?}"
    );
}
