//! The rules of a run, played through the core.

#![allow(clippy::unwrap_used)]

mod agreement;
mod answers;
mod cases;
mod contracts;
mod docs_first;
mod feature;
mod language;
mod own_workflows;
mod properties;
mod refusals;
mod rounds;
mod staleness;
mod steering;
mod steps;
mod stored;
mod team;

use baton_core::{Cause, Choice, Consequence, Event, Input, Refusal, Workflow, rules};
use baton_sim::{ROLES, Sim, start_with};
use serde_json::{Value, json};

/// A `feature` run whose spec has just been approved.
fn approved_feature() -> Sim {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    sim.pass("plan");
    sim.answer(Choice::Approve);
    sim
}

/// A `feature` run whose first review is due.
fn feature_at_review() -> Sim {
    let mut sim = approved_feature();
    sim.pass("develop");
    sim.check(true);
    sim
}

/// A `feature` run that has ended as approved.
fn finished_feature() -> Sim {
    let mut sim = feature_at_review();
    sim.pass("review");
    sim.pass("qa");
    sim
}

#[track_caller]
fn workflow(text: &str) -> Workflow {
    Workflow::load(&format!("version = 1\n{text}"), &ROLES).unwrap()
}

#[track_caller]
fn run_of(text: &str) -> Sim {
    Sim::new(start_with("own", workflow(text)))
}

/// What would follow from the input now.
#[track_caller]
fn consequences(sim: &Sim, input: impl Into<Input>) -> Vec<Consequence> {
    rules::decide(&mut sim.state.clone(), input.into()).unwrap().consequences
}

#[track_caller]
fn refusal(sim: &Sim, input: impl Into<Input>) -> Refusal {
    rules::judge(&sim.state, input.into()).unwrap_err()
}

/// The question that the run waits on, and its options.
#[track_caller]
fn asked(sim: &Sim) -> (Cause, Vec<Choice>) {
    let question = sim.state.questions.shown().unwrap().clone();
    (question.cause, question.options)
}

/// Why the attempt was refused.
#[track_caller]
fn reasons(event: Event) -> Vec<String> {
    let Event::StepRefused { reasons, .. } = event else { panic!("not refused: {event:?}") };
    reasons
}

fn finding(class: &str, severity: &str, summary: &str) -> Value {
    json!({ "class": class, "severity": severity, "summary": summary })
}

fn findings(all: &[Value]) -> Value {
    json!({ "findings": all })
}

#[track_caller]
fn assert_refused(event: &Event, reason: &str) {
    let Event::StepRefused { reasons, .. } = event else { panic!("not refused: {event:?}") };
    assert!(reasons.iter().any(|given| given.contains(reason)), "{reasons:?}");
}
