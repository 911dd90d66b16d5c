//! The rules of the built-in workflows, played through the core.

#![allow(clippy::unwrap_used)]

mod docs_first;
mod feature;
mod language;
mod promises;
mod properties;
mod steering;
mod steps;
mod stored;
mod team;

use baton_core::{Choice, Event};
use baton_sim::Sim;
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
