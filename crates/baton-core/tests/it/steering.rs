//! What the user does unasked.

use baton_core::workflow::RoundsChange;
use baton_core::*;
use baton_sim::{Sim, words};

use crate::{approved_feature, asked, consequences, feature_at_review, finished_feature};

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
    let mut sim = finished_feature();
    sim.feed(Event::Revised { words: words("make it blue") });
    sim.pass("develop");
    sim.check(true);
    sim.pass("review");
    assert_eq!(sim.ready()[0].cases, ["RV-1"]);
}

#[test]
fn a_sync_needs_a_developer_only_for_conflicts() {
    for conflicts in [vec![], vec!["src/app.js".to_string()]] {
        let mut sim = finished_feature();
        let head = Revision { commit: "merged".into(), tree: "merged".into() };
        sim.feed(Event::Synced {
            base: head.clone(),
            origin: None,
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

fn told(timing: Timing) -> Event {
    Event::Told { words: words("mind the colours"), timing }
}

fn reloaded(sim: &Sim, change: impl FnOnce(&mut Policy)) -> Event {
    let mut policy = Policy::clone(sim.state.policy());
    change(&mut policy);
    Event::Reloaded { policy: Box::new(policy) }
}

#[test]
fn telling_now_or_resuming_restarts_the_running_step_and_telling_later_does_not() {
    let mut sim = Sim::of("quick");
    let requeued = [Consequence::from(StepsChange::Requeued(sim.begin("develop")))];
    assert_eq!(consequences(&sim, told(Timing::Later)), []);
    assert_eq!(consequences(&sim, told(Timing::Now)), requeued);
    assert_eq!(consequences(&sim, Event::Resumed { driver: Driver::Headless }), requeued);
}

#[test]
fn a_note_is_a_concern_until_a_step_starts() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.feed(told(Timing::Later));
    assert_eq!(rules::concerns(&sim.state), [Concern::UnreadNote("mind the colours")]);
    sim.check(false);
    sim.begin("develop");
    assert_eq!(rules::concerns(&sim.state), []);
}

#[test]
fn replanning_before_the_plan_stays_where_the_run_is() {
    let mut sim = Sim::of("feature");
    sim.feed(told(Timing::Replan));
    assert_eq!(sim.ready()[0].stage, "refine");
}

#[test]
fn a_pause_lets_the_step_end_and_stops_work_but_not_questions() {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    let plan = sim.begin("plan");
    sim.feed(Event::Paused);
    let documents = ["docs/specs/demo-spec.md", "docs/test-cases/demo-tc.md"];
    sim.end(plan, serde_json::json!({}), &documents);
    sim.answer(Choice::Approve);
    assert_eq!(rules::pending(&sim.state), []);
    sim.feed(Event::Resumed { driver: Driver::Headless });
    assert_eq!(rules::pending(&sim.state), [Effect::Step(StepId(3))]);
}

#[test]
fn nothing_is_due_while_a_run_is_halted() {
    let mut sim = Sim::of("quick");
    sim.feed(Event::Halted { cause: "no credit".into() });
    assert_eq!(rules::pending(&sim.state), []);
}

#[test]
fn an_edit_reopens_a_finished_run_for_its_checks() {
    let mut sim = finished_feature();
    sim.user_edits(&["src/app.js"]);
    assert_eq!((sim.outcome(), rules::pending(&sim.state)), (None, vec![Effect::Check]));
}

#[test]
fn an_edit_by_the_user_may_leave_rework_with_nothing_to_change() {
    let mut sim = finished_feature();
    sim.feed(Event::Revised { words: words("make it blue") });
    sim.user_edits(&["src/app.js"]);
    sim.play("develop", serde_json::json!({}), &[]);
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}

#[test]
fn a_revision_renews_the_budget_and_the_rounds() {
    let mut sim = Sim::of("quick");
    for passes in [false, true] {
        sim.pass("develop");
        sim.check(passes);
    }
    let renewed = [
        ReviewsChange::Restarted.into(),
        ProgressChange::Reopened.into(),
        SpendingChange::BudgetRenewed.into(),
        RoundsChange::AllReset.into(),
        ProgressChange::StageEntered(Some("develop".into())).into(),
    ];
    assert_eq!(consequences(&sim, Event::Revised { words: words("more") })[1..6], renewed);
}

#[test]
fn an_aborted_revision_leaves_the_finished_result_to_apply() {
    let mut sim = finished_feature();
    let result = sim.state.progress.result().cloned();
    sim.feed(Event::Revised { words: words("make it blue") });
    sim.pass("develop");
    sim.feed(Event::Aborted);
    sim.feed(Event::Applied { checkout: String::new(), skipped: Vec::new() });
    assert_eq!(sim.state.work.applied(), result.as_ref());
}

#[test]
fn a_reload_outdates_the_checks_only_if_it_changes_them() {
    let sim = feature_at_review();
    assert_eq!(consequences(&sim, reloaded(&sim, |policy| policy.parallel = 1)), []);
    let stricter = reloaded(&sim, |policy| policy.checks.push("lint".into()));
    assert_eq!(consequences(&sim, stricter), [ChecksChange::Outdated.into()]);
}

#[test]
fn a_reload_that_brings_the_structure_section_withdraws_the_question() {
    let mut start = baton_sim::start("feature");
    start.policy.structure = None;
    let mut sim = Sim::new(start);
    sim.feed(reloaded(&sim, |policy| policy.structure = Some("src/".into())));
    sim.pass("refine");
}

#[test]
fn a_reload_can_spend_the_budget_and_lift_it_again() {
    let mut sim = approved_feature();
    sim.feed(reloaded(&sim, |policy| policy.budget.tokens = Some(0)));
    assert_eq!(asked(&sim), (Cause::Budget, vec![Choice::Retry, Choice::Abort]));
    let lifted = reloaded(&sim, |policy| policy.budget.tokens = None);
    assert_eq!(consequences(&sim, lifted), [QuestionsChange::ShownWithdrawn.into()]);
}
