//! What the user does unasked.

use baton_core::*;
use baton_sim::{Sim, words};

use crate::feature_at_review;

fn finished() -> Sim {
    let mut sim = feature_at_review();
    sim.pass("review");
    sim.pass("qa");
    sim
}

#[test]
fn editing_the_approved_spec_asks_for_approval_again() {
    let mut sim = feature_at_review();
    sim.user_edits(&["docs/specs/demo-spec.md"]);
    assert_eq!(sim.waiting(), Some(QuestionKind::Approval));
    assert!(sim.state.approvals.iter().next().is_none());
}

#[test]
fn editing_checked_code_runs_the_checks_before_any_reviewer() {
    let mut sim = feature_at_review();
    sim.user_edits(&["src/app.js"]);
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
    sim.check(true);
    sim.pass("review");
}

#[test]
fn replanning_voids_the_approval() {
    let mut sim = feature_at_review();
    sim.feed(Event::Told { words: words("use a queue"), timing: Timing::Replan });
    sim.pass("plan");
    assert_eq!(sim.waiting(), Some(QuestionKind::Approval));
}

#[test]
fn a_revision_is_reviewed_and_tried_on_its_own() {
    let mut sim = finished();
    sim.feed(Event::Revised { words: words("make it blue") });
    sim.pass("develop");
    sim.check(true);
    sim.pass("review");
    assert_eq!(sim.ready()[0].cases, ["RV-1"]);
}

#[test]
fn a_sync_needs_a_developer_only_for_conflicts() {
    for conflicts in [vec![], vec!["src/app.js".to_string()]] {
        let mut sim = finished();
        let head = Revision { commit: "merged".into(), tree: "merged".into() };
        sim.feed(Event::Synced {
            base: head.clone(),
            head,
            applied: None,
            conflicts: conflicts.clone(),
        });
        if !conflicts.is_empty() {
            sim.pass("develop");
        }
        sim.check(true);
        assert_eq!(sim.outcome(), Some(Outcome::Approved));
    }
}

#[test]
fn replanning_a_route_that_plans_nothing_starts_its_work_again() {
    let mut sim = Sim::of("team");
    sim.play("intake", serde_json::json!({ "route": "direct" }), &[]);
    sim.pass("develop");
    sim.feed(Event::Told { words: words("use a queue"), timing: Timing::Replan });
    sim.pass("develop");
}
