//! Spec, approval, two reviews at most, and QA.

use baton_core::*;
use baton_sim::{Sim, results, start};
use serde_json::json;

use crate::{approved_feature, assert_refused, feature_at_review, finding, findings};

const SPEC: &str = "docs/specs/demo-spec.md";
const CASES: &str = "docs/test-cases/demo-tc.md";

fn kept(id: &str) -> serde_json::Value {
    json!({ "responses": [{ "finding": id, "action": "kept", "reason": "by design" }] })
}

/// The second review has just raised a new critical finding, F2.
fn second_review_is_critical() -> Sim {
    let mut sim = feature_at_review();
    sim.play("review", findings(&[finding("scope_blocker", "major", "leaks")]), &[]);
    sim.pass("fix");
    sim.check(true);
    let new = [
        finding("scope_blocker", "critical", "crashes"),
        finding("scope_blocker", "major", "slow"),
    ];
    sim.play("review", findings(&new), &[]);
    assert_eq!(sim.ready()[0].findings, ["F2"]);
    assert_eq!(sim.state.reviews.finding(&"F3".into()).unwrap().class, Class::FollowUp);
    sim
}

#[test]
fn a_clean_run_makes_five_calls() {
    let mut sim = feature_at_review();
    sim.pass("review");
    sim.pass("qa");
    assert_eq!((sim.outcome(), sim.state.spending.total().calls), (Some(Outcome::Approved), 5));
}

#[test]
fn a_missing_structure_section_stops_the_run_before_any_call() {
    let mut start = start("feature");
    start.policy.structure = None;
    let mut sim = Sim::new(start);
    assert_eq!((sim.waiting(), sim.state.steps.iter().len()), (Some(QuestionKind::Structure), 0));
    sim.answer(Choice::Generate);
    sim.pass("refine");
}

#[test]
fn the_user_is_asked_three_questions_at_most_and_only_when_two_things_are_unclear() {
    let ask = |unclear| {
        let mut sim = Sim::of("feature");
        sim.play("refine", json!({ "unclear": unclear, "questions": ["a", "b", "c", "d"] }), &[]);
        sim.state.questions.shown().map(|question| question.cause.clone())
    };
    assert_eq!(ask(["flow", "flow"]), None);
    let questions = ["a", "b", "c"].map(String::from).to_vec();
    assert_eq!(ask(["flow", "where"]), Some(Cause::Unclear { questions }));
}

#[test]
fn a_plan_needs_both_documents_and_a_revision_must_change_one() {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    assert_refused(&sim.play("plan", json!({}), &[SPEC]), "demo-tc.md` was not written");
    assert_refused(&sim.play("plan", json!({}), &[SPEC, CASES, "src/a.js"]), "src/a.js");
    sim.pass("plan");
    sim.answer(Choice::Reject);
    assert_refused(&sim.play("plan", json!({}), &[]), "unchanged");
    sim.play("plan", json!({}), &[SPEC]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Approval));
}

#[test]
fn check_failures_count_only_in_a_row() {
    let mut sim = approved_feature();
    for passes in [false, false, false, true] {
        sim.pass("develop");
        sim.check(passes);
    }
    sim.play("review", findings(&[finding("follow_up", "minor", "name")]), &[]);
    sim.pass("fix");
    sim.check(false);
    sim.pass("develop");
}

#[test]
fn a_kept_minor_finding_needs_no_second_review() {
    let mut sim = feature_at_review();
    sim.play("review", findings(&[finding("follow_up", "minor", "name")]), &[]);
    assert_refused(
        &sim.play("fix", json!({ "responses": [] }), &["a.js"]),
        "no entry for the finding F1",
    );
    sim.play("fix", kept("F1"), &[]);
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::DoneWithConcerns));
}

#[test]
fn a_blocker_that_the_second_review_repeats_waits_for_the_user() {
    let mut sim = feature_at_review();
    let blocker = findings(&[finding("scope_blocker", "major", "leaks")]);
    sim.play("review", blocker.clone(), &[]);
    sim.play("fix", kept("F1"), &[]);
    sim.play("review", blocker, &[]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    sim.answer(Choice::Retry);
    sim.pass("fix");
    sim.check(true);
    sim.pass("review");
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::Approved));
}

#[test]
fn a_critical_finding_kept_after_the_last_review_waits_for_the_user() {
    let mut sim = second_review_is_critical();
    sim.play("fix", kept("F2"), &[]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    sim.answer(Choice::Accept);
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn a_critical_finding_fixed_after_the_last_review_becomes_a_case_that_must_be_tried() {
    let mut sim = second_review_is_critical();
    sim.pass("fix");
    sim.check(true);
    let cases = sim.ready()[0].cases.clone();
    assert_eq!(cases, ["TC-001", "TC-002", "F2"]);
    let untried = results(&cases, |case| if case == "F2" { "unchecked" } else { "pass" });
    sim.play("qa", json!({ "results": untried }), &[]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    sim.answer(Choice::Retry);
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::DoneWithConcerns));
}

#[test]
fn only_failed_cases_are_tried_again_three_times_at_most() {
    let mut sim = feature_at_review();
    sim.pass("review");
    for cycle in 0..4 {
        if cycle > 0 {
            sim.pass("qa-fix");
            sim.check(true);
            assert_eq!(sim.ready()[0].cases, ["TC-002"]);
        }
        let given =
            results(&sim.ready()[0].cases, |id| if id == "TC-002" { "fail" } else { "unchecked" });
        sim.play("qa", json!({ "results": given }), &["+docs/qa/screenshots/demo/a.png"]);
    }
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    assert_eq!(sim.state.reviews.rounds().len(), 1);
}
