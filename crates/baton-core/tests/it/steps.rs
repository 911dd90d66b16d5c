//! The life of a step, and of the checks that follow it.

use baton_core::*;
use baton_sim::{Sim, start};
use serde_json::json;

use crate::{approved_feature, assert_refused, feature_at_review};

#[test]
fn a_failing_check_goes_back_three_times_and_then_to_the_user() {
    let mut sim = Sim::of("quick");
    for _ in 0..4 {
        sim.pass("develop");
        sim.check(false);
    }
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    sim.answer(Choice::Retry);
    sim.pass("develop");
    sim.check(false);
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit), "a retry grants one round");
    sim.answer(Choice::Accept);
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn the_same_failure_on_the_same_code_goes_to_the_user_early() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check(false);
    sim.play("develop", json!({}), &[]);
    sim.check(false);
    assert_eq!(sim.state.questions.shown().unwrap().cause, Cause::NoProgress);
}

#[test]
fn a_run_with_no_checks_is_never_approved() {
    let mut start = start("quick");
    start.policy.checks.clear();
    let mut sim = Sim::new(start);
    sim.pass("develop");
    sim.check_with(|_| {});
    assert_eq!(sim.outcome(), Some(Outcome::DoneWithConcerns));
}

#[test]
fn a_step_gets_two_repairs_which_use_no_round() {
    let mut sim = Sim::of("quick");
    assert_refused(&sim.play("develop", json!({}), &[]), "no file changed");
    assert_refused(&sim.play("develop", json!({"summary": 3}), &["a.js"]), "`summary`");
    assert_refused(&sim.play("develop", json!({}), &["a.js", "CLAUDE.md"]), "CLAUDE.md");
    assert_eq!(sim.waiting(), Some(QuestionKind::Blocked));
    sim.answer(Choice::Retry);
    sim.pass("develop");
    let (rounds, stage) = (&sim.state.rounds, sim.state.stage().unwrap());
    assert_eq!((rounds.used(stage), rounds.allowed(stage)), (0, 3));
}

#[test]
fn a_developer_cannot_touch_the_approved_spec_or_batons_documents() {
    for path in ["docs/specs/demo-spec.md", "docs/reviews/demo-review.md", ".baton/config.toml"] {
        assert_refused(&approved_feature().play("develop", json!({}), &["a.js", path]), path);
    }
}

#[test]
fn a_reviewer_that_edits_loses_its_verdict_but_litter_costs_nothing() {
    let mut sim = feature_at_review();
    assert_refused(&sim.play("review", json!({}), &["src/app.js"]), "verdict is void");
    assert_refused(&sim.play("review", json!({"findings": null}), &[]), "must give `findings`");
    let event = sim.play("review", json!({}), &["+coverage/index.html"]);
    assert!(matches!(event, Event::StepAccepted { accepted, .. } if accepted.changes.is_empty()));
}

#[test]
fn in_place_a_stray_change_is_a_question_and_the_report_is_kept() {
    let mut sim = Sim::new(Start { in_place: true, ..start("quick") });
    sim.play("develop", json!({}), &["a.js", "CLAUDE.md"]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Blocked));
    sim.answer(Choice::Accept);
    sim.user_edits(&["CLAUDE.md"]);
    assert!(sim.ready()[0].held.is_some());
}

#[test]
fn a_replay_rejects_what_the_rules_would_not_have_accepted() {
    let mut sim = Sim::of("quick");
    let id = sim.begin("develop");
    let accepted =
        rules::judge(&sim.state, Input::Submit(Box::new(sim.submission(id, json!({}), &["a.js"]))));
    let mut forged = accepted.unwrap();
    if let Event::StepAccepted { accepted, .. } = &mut forged {
        accepted.changes[0].path = ".claude/settings.json".into();
    }
    assert!(matches!(
        rules::decide(&mut sim.state, forged.into()),
        Err(Refusal::Unacceptable { .. })
    ));
    let early = Event::Finished {
        outcome: Outcome::Approved,
        result: sim.state.work.head().clone(),
        branch: None,
    };
    assert!(rules::decide(&mut sim.state, early.into()).is_err());
}

#[test]
fn a_spent_budget_stops_the_next_agent_until_it_is_granted_again() {
    let mut start = start("feature");
    start.policy.budget.usd = Some(1.0);
    let mut sim = Sim::new(start);
    let id = sim.begin("refine");
    let mut submission = sim.submission(id, json!({}), &[]);
    submission.attempt.usage.cost_usd = Some(1.5);
    sim.feed(Input::Submit(Box::new(submission)));
    assert_eq!(sim.waiting(), Some(QuestionKind::Budget));
    sim.answer(Choice::Retry);
    sim.pass("plan");
}

#[test]
fn every_schema_names_only_fields_that_exist() {
    use ReportKind::*;
    for kind in [Intake, Document, Cards, Work, Review, Qa, Escalation] {
        let schema = report_schema(kind, &["small"], true);
        for (name, property) in schema["properties"].as_object().unwrap() {
            assert!(property["type"].is_string(), "{kind:?}.{name} is {property}");
        }
        assert!(!schema.to_string().contains("null"), "{schema}");
    }
}
