//! The life of a step, and of the checks that follow it.

use baton_core::*;
use baton_sim::{Sim, start};
use serde_json::json;

use crate::{
    approved_feature, asked, assert_refused, feature_at_review, finding, findings, reasons,
};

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
fn a_reviewer_that_edits_loses_its_verdict_but_stray_files_cost_nothing() {
    let mut sim = feature_at_review();
    assert_refused(&sim.play("review", json!({}), &["src/app.js"]), "verdict is void");
    assert_refused(&sim.play("review", json!({"findings": null}), &[]), "must give `findings`");
    let event = sim.play("review", json!({}), &["+coverage/index.html"]);
    assert!(matches!(event, Event::StepAccepted { accepted, .. } if accepted.changes.is_empty()));
}

#[test]
fn in_place_an_unexplained_change_is_a_question_and_the_report_is_kept() {
    let mut sim = Sim::new(Start { in_place: true, ..start("quick") });
    sim.play("develop", json!({}), &["a.js", "CLAUDE.md"]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Blocked));
    sim.answer(Choice::Accept);
    sim.user_edits(&["CLAUDE.md"]);
    assert!(sim.ready()[0].held.is_some());
}

#[test]
fn an_event_that_the_rules_would_not_have_written_is_refused() {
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

/// The reasons why a sound attempt is refused, once `spoil` has changed it.
fn refused_for(
    mut sim: Sim,
    stage: &str,
    files: &[&str],
    spoil: fn(&mut Submission),
) -> Vec<String> {
    let id = sim.begin(stage);
    let mut submission = sim.submission(id, json!({}), files);
    spoil(&mut submission);
    reasons(sim.feed(Input::Submit(Box::new(submission))))
}

#[test]
fn missing_evidence_and_conflict_markers_are_refused() {
    let refused = refused_for(Sim::of("quick"), "develop", &["a.js"], |submission| {
        submission.absent.push("b.js".into());
        submission.conflicted.push("a.js".into());
    });
    assert_eq!(
        refused,
        [
            "the evidence `b.js` is not a file or folder in the workspace",
            "`a.js` has conflict markers; resolve them"
        ]
    );
}

#[test]
fn an_empty_document_is_refused() {
    let plan = |spoil| {
        let mut sim = Sim::of("feature");
        sim.pass("refine");
        refused_for(sim, "plan", &["docs/specs/demo-spec.md", "docs/test-cases/demo-tc.md"], spoil)
    };
    const EMPTY_BLOB: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
    assert_eq!(
        plan(|submission| submission.accepted.changes[0].blob = Some(EMPTY_BLOB.into())),
        ["`docs/specs/demo-spec.md` is empty"]
    );
}

#[test]
fn an_intake_picks_one_of_the_routes() {
    let refused = Sim::of("team").play("intake", json!({ "route": "huge" }), &[]);
    assert_eq!(reasons(refused), ["`route` must be one of: direct, large, small"]);
}

#[test]
fn a_verdict_comes_from_the_findings_and_keeping_one_needs_a_reason() {
    let mut sim = feature_at_review();
    let blank = findings(&[finding("follow_up", "minor", " ")]);
    assert_eq!(reasons(sim.play("review", blank, &[])), ["every finding needs a `summary`"]);
    let blocker = finding("scope_blocker", "major", "leaks");
    sim.play("review", json!({ "summary": "APPROVED", "findings": [blocker] }), &[]);
    let kept = json!({ "responses": [{ "finding": "F1", "action": "kept" }] });
    assert_eq!(reasons(sim.play("fix", kept, &[])), ["F1 is kept with no `reason`"]);
}

#[test]
fn a_point_made_twice_is_one_finding_in_its_most_serious_form() {
    let mut sim = feature_at_review();
    let twice =
        [finding("scope_blocker", "major", "It leaks."), finding("follow_up", "minor", "it leaks")];
    sim.play("review", findings(&twice), &[]);
    let classes: Vec<_> = sim.state.reviews.findings().iter().map(|f| f.class).collect();
    assert_eq!(classes, [Class::ScopeBlocker]);
}

#[test]
fn a_suspended_attempt_uses_no_repair() {
    let mut sim = Sim::of("quick");
    for _ in 0..=rules::ATTEMPTS {
        let step = sim.begin("develop");
        sim.feed(Event::StepSuspended { step, attempt: Attempt::default() });
    }
    assert_eq!(sim.ready()[0].attempt, 1);
}

#[test]
fn a_role_continues_its_own_conversation_and_no_other() {
    let mut sim = approved_feature();
    let conversation = Conversation { agent: "a".into(), id: "1".into(), handle: json!(null) };
    let id = sim.begin("develop");
    let mut submission = sim.submission(id, json!({}), &["a.js"]);
    submission.attempt.conversation = Some(conversation.clone());
    sim.feed(Input::Submit(Box::new(submission)));
    sim.check(true);
    assert_eq!(sim.ready()[0].conversation, None);
    sim.play("review", findings(&[finding("follow_up", "minor", "name")]), &[]);
    assert_eq!(sim.ready()[0].conversation, Some(conversation));
}

#[test]
fn steps_side_by_side_share_the_budget_and_take_turns_in_place() {
    let planning = |in_place| {
        let mut start = Start { in_place, ..start("team") };
        start.policy.budget.usd = Some(3.0);
        let mut sim = Sim::new(start);
        sim.play("intake", json!({ "route": "large" }), &[]);
        sim.pass("impact");
        sim
    };
    let sim = planning(false);
    assert_eq!((sim.ready().len(), planning(true).ready().len()), (2, 1));
    assert_eq!(rules::budget_share(&sim.state), Some(1.5));
    let over =
        |usd| rules::is_over_budget(&sim.state, Usage { cost_usd: Some(usd), ..Usage::default() });
    assert_eq!((over(2.9), over(3.0)), (false, true));
}

#[test]
fn in_place_an_edit_by_the_user_explains_a_change_before_it_is_asked_about() {
    let mut sim = Sim::new(Start { in_place: true, ..start("quick") });
    let id = sim.begin("develop");
    sim.feed(Event::Unexplained { paths: vec!["a.js".into()] });
    sim.feed(Event::Unexplained { paths: vec!["b.js".into()] });
    sim.user_edits(&["b.js"]);
    sim.end(id, json!({}), &[]);
    assert_eq!(asked(&sim).0, Cause::Unexplained { paths: vec!["a.js".into()] });
}
