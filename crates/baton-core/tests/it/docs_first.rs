//! The re-entry loop, and which gaps count.

use baton_core::*;
use baton_sim::Sim;
use serde_json::{Value, json};

use crate::{assert_refused, finding, findings};

/// A run at its review, where `login` is in scope (S1) and `export` is out (G1).
fn at_review(developer_says: Value) -> Sim {
    let mut sim = Sim::of("docs-first");
    sim.play("document-review", json!({ "in_scope": ["login"], "out_of_scope": ["export"] }), &[]);
    sim.pass("guide-generation");
    sim.play("implementation", developer_says, &["app.kt"]);
    sim.check(true);
    sim
}

#[test]
fn the_pair_repeats_three_more_times() {
    let mut sim = at_review(json!({}));
    for round in 0..4 {
        if round > 0 {
            sim.pass("implementation");
            sim.check(true);
        }
        sim.play("review", findings(&[finding("context_break", "minor", "lost")]), &[]);
    }
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
}

#[test]
fn only_a_gap_outside_the_scope_counts() {
    let declares = |gap: Value| json!({ "declared_gaps": [gap] });
    for (developer_says, gap, counts) in [
        (json!({}), "G1", true),
        (json!({}), "G7", false),
        (json!({ "out_of_scope": ["search"] }), "G2", false),
        (declares(json!({ "summary": "dark mode" })), "G2", true),
        (declares(json!({ "summary": "no OTP", "scope_item": "S1" })), "G2", false),
        (declares(json!({ "summary": "Login." })), "G2", false),
    ] {
        let mut sim = at_review(developer_says.clone());
        let mut declared = finding("declared_gap", "major", "left out");
        declared["gap"] = json!(gap);
        sim.play("review", findings(&[declared]), &[]);
        let expected = counts.then_some(Outcome::DoneWithConcerns);
        assert_eq!(sim.outcome(), expected, "{developer_says} {gap}");
    }
}

#[test]
fn an_admitted_gap_within_the_scope_blocks_even_if_the_reviewer_misses_it() {
    let mut sim =
        at_review(json!({ "declared_gaps": [{ "summary": "no OTP", "scope_item": "S1" }] }));
    sim.pass("review");
    sim.pass("implementation");
    sim.check(true);
    sim.pass("review");
    assert_eq!(sim.outcome(), Some(Outcome::Approved));
}

#[test]
fn a_hand_off_needs_evidence_next_actions_and_paths() {
    for (fields, reason) in [
        (json!({ "evidence_paths": [] }), "`evidence_paths`"),
        (json!({ "next_actions": [] }), "`next_actions`"),
        (json!({ "unresolved_issues": ["It is unclear."] }), "names no path"),
    ] {
        assert_refused(&Sim::of("docs-first").play("document-review", fields, &[]), reason);
    }
}

#[test]
fn an_unresolved_issue_is_carried_until_a_report_resolves_it() {
    let mut sim = at_review(json!({ "unresolved_issues": ["app.kt has no retry"] }));
    assert_eq!(sim.state.agreement.unresolved().len(), 1);
    sim.play("review", json!({ "resolved_issues": ["U1"], "next_actions": [] }), &[]);
    assert!(sim.state.agreement.unresolved().is_empty());
}
