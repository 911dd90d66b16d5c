//! What holds in workflows that are shaped unlike the built-in ones.

use baton_core::Choice::{Abort, Accept, Approve, Retry};
use baton_core::workflow::Calls;
use baton_core::*;
use baton_sim::{Sim, results, words};
use serde_json::json;

use crate::{asked, finding, findings, refusal, run_of, workflow};

/// The judge's way back leads to the end, and never to the judge again.
fn judged_once_by(kind: &str) -> Sim {
    let mut sim = run_of(&format!(
        r#"stage = [
            {{ id = "develop", kind = "work", role = "developer" }},
            {{ id = "judge", kind = "{kind}", role = "pm", on_fail = {{ to = "fix", limit = 1 }}, next = "done" }},
            {{ id = "fix", kind = "work", role = "developer" }},
        ]"#
    ));
    sim.pass("develop");
    let failed = results(&sim.ready()[0].cases, |_| "fail");
    let blocker = finding("scope_blocker", "major", "leaks");
    sim.play("judge", json!({ "findings": [blocker], "results": failed }), &[]);
    sim
}

fn replan() -> Event {
    Event::Told { words: words("use a queue"), timing: Timing::Replan }
}

#[test]
fn a_blocker_that_is_kept_and_never_reviewed_again_goes_to_the_user() {
    let mut sim = judged_once_by("review");
    let kept = json!({ "responses": [{ "finding": "F1", "action": "kept", "reason": "so" }] });
    sim.play("fix", kept, &[]);
    let limit = Cause::Limit { rounds: 0, failure: Reason::Findings(vec!["F1".into()]) };
    assert_eq!(asked(&sim), (limit, vec![Retry, Accept, Abort]));
    sim.answer(Accept);
    sim.check(true);
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn a_fix_that_is_never_judged_is_a_concern() {
    for kind in ["review", "qa"] {
        let mut sim = judged_once_by(kind);
        sim.pass("fix");
        sim.check(true);
        assert_eq!(sim.outcome(), Some(Outcome::DoneWithConcerns), "{kind}");
    }
}

#[test]
fn a_failed_case_that_nobody_works_on_goes_to_the_user() {
    let mut sim = run_of(
        r#"stage = [
            { id = "qa", kind = "qa", role = "pm", on_fail = { to = "note", limit = 1 } },
            { id = "note", kind = "document", role = "pm" },
        ]"#,
    );
    sim.play("qa", json!({ "results": [{ "case": "DC-1", "status": "fail" }] }), &[]);
    sim.pass("note");
    let failure = Reason::CasesFailed(vec!["DC-1".into()]);
    assert_eq!(asked(&sim).0, Cause::Limit { rounds: 0, failure });
    sim.answer(Accept);
    sim.check(true);
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn a_retry_with_no_way_back_does_not_jump_over_an_approval() {
    let mut sim = run_of(
        r#"stage = [
            { id = "audit", kind = "review", role = "pm" },
            { id = "plan", kind = "document", role = "planner" },
            { id = "approve", kind = "approval", reads = ["plan"] },
            { id = "develop", kind = "work", role = "developer" },
        ]"#,
    );
    sim.play("audit", findings(&[finding("scope_blocker", "major", "leaks")]), &[]);
    sim.answer(Retry);
    sim.pass("plan");
    assert_eq!(sim.waiting(), Some(QuestionKind::Approval));
}

#[test]
fn a_retry_with_no_way_back_does_not_rely_on_the_approval_of_an_earlier_plan() {
    let mut sim = run_of(
        r#"stage = [
            { id = "plan", kind = "document", role = "planner", documents = ["plan.md"] },
            { id = "audit", kind = "review", role = "pm" },
            { id = "approve", kind = "approval", reads = ["plan"] },
            { id = "develop", kind = "work", role = "developer" },
            { id = "checks", kind = "checks", on_fail = { to = "plan", limit = 1 } },
        ]"#,
    );
    sim.pass("plan");
    sim.pass("audit");
    sim.answer(Approve);
    sim.pass("develop");
    sim.check(false);
    sim.pass("plan");
    sim.play("audit", findings(&[finding("scope_blocker", "major", "leaks")]), &[]);
    sim.answer(Retry);
    assert_eq!(sim.waiting(), Some(QuestionKind::Approval));
}

#[test]
fn a_retry_with_no_way_back_does_not_jump_over_the_choice_of_a_route() {
    let mut sim = run_of(
        r#"routes = { small = "any" }
        stage = [
            { id = "checks", kind = "checks" },
            { id = "intake", kind = "intake", role = "pm" },
            { id = "develop", kind = "work", role = "developer" },
        ]"#,
    );
    sim.check(false);
    sim.answer(Retry);
    assert_eq!(sim.ready()[0].stage, "intake");
}

#[test]
fn replanning_keeps_an_approval_that_comes_before_the_planning() {
    let mut sim = run_of(
        r#"replan = "design"
        stage = [
            { id = "goal", kind = "document", role = "pm" },
            { id = "approve", kind = "approval", reads = ["goal"] },
            { id = "design", kind = "document", role = "planner" },
            { id = "develop", kind = "work", role = "developer" },
        ]"#,
    );
    sim.pass("goal");
    sim.answer(Approve);
    sim.pass("design");
    sim.feed(replan());
    assert_eq!(sim.state.approvals.iter().map(|a| &*a.stage).collect::<Vec<_>>(), ["approve"]);
    sim.pass("design");
}

#[test]
fn a_run_is_not_reopened_into_a_cycle_that_its_route_never_reaches() {
    let mut sim = run_of(
        r#"routes = { small = "skips the work", large = "does it" }
        stage = [
            { id = "intake", kind = "intake", role = "pm" },
            { id = "note", kind = "document", role = "pm", routes = ["small"], next = "done" },
            { id = "develop", kind = "work", role = "developer" },
            { id = "checks", kind = "checks", routes = ["large"], on_fail = { to = "again", limit = 1 }, next = "done" },
            { id = "again", kind = "document", role = "pm", next = "develop" },
        ]"#,
    );
    sim.play("intake", json!({ "route": "small" }), &[]);
    sim.pass("note");
    sim.check(true);
    let revised = Event::Revised { words: words("more") };
    assert_eq!(refusal(&sim, revised), Refusal::NowhereToReturn("work"));
}

#[test]
fn a_build_with_no_cards_is_passed() {
    let mut sim = run_of(
        r#"routes = { small = "skips the work", large = "does it" }
        revise = "prepare"
        stage = [
            { id = "intake", kind = "intake", role = "pm" },
            { id = "note", kind = "document", role = "pm", routes = ["small"], next = "done" },
            { id = "cards", kind = "cards", role = "pm", card_roles = ["markup"] },
            { id = "prepare", kind = "work", role = "developer" },
            { id = "build", kind = "build" },
        ]"#,
    );
    sim.play("intake", json!({ "route": "small" }), &[]);
    sim.pass("note");
    sim.check(true);
    sim.feed(Event::Revised { words: words("more") });
    sim.pass("prepare");
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}

#[test]
fn a_workflow_with_no_checks_stage_is_checked_before_it_ends() {
    let mut sim = run_of(r#"stage = [{ id = "develop", kind = "work", role = "developer" }]"#);
    sim.pass("develop");
    sim.check(false);
    assert_eq!(asked(&sim).0, Cause::Limit { rounds: 0, failure: Reason::ChecksFailed });
    sim.answer(Retry);
    sim.pass("develop");
    sim.check(true);
    assert_eq!(sim.outcome(), Some(Outcome::Approved));
}

#[test]
fn the_fewest_calls_allow_for_a_short_cut_and_for_qa_with_nothing_to_try() {
    let short_cut = workflow(
        r#"stage = [
            { id = "audit", kind = "review", role = "pm", on_fail = { to = "develop", limit = 1 } },
            { id = "plan", kind = "document", role = "planner" },
            { id = "develop", kind = "work", role = "developer" },
        ]"#,
    );
    assert_eq!(short_cut.flow(None).calls(0), Calls { least: 2, most: 9 });
    let one_card = workflow(
        r#"stage = [
            { id = "cards", kind = "cards", role = "pm", card_roles = ["markup"] },
            { id = "qa", kind = "qa", role = "pm", on_fail = { to = "build", limit = 1 } },
            { id = "build", kind = "build" },
        ]"#,
    );
    assert_eq!(one_card.flow(None).calls(5), Calls { least: 3, most: 21 });
    let twice = workflow(
        r#"stage = [{ id = "a", kind = "qa", role = "pm" }, { id = "b", kind = "qa", role = "pm" }]"#,
    );
    assert_eq!(twice.flow(None).calls(0), Calls { least: 1, most: 6 });
}
