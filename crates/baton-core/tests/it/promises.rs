//! Old failures, public API and edited tests: what is the user's to decide.

use baton_core::*;
use baton_sim::{Sim, start};
use serde_json::json;

fn breaks_promises(run: &mut CheckRun) {
    run.inspection.violations.push(Violation {
        kind: ViolationKind::Api,
        name: "Client.send".into(),
        path: "src/client.ts".into(),
        before: Some("send(text)".into()),
        after: Some("send(text, to)".into()),
        uses: Vec::new(),
    });
    run.inspection.test_edit = Some(TestEdit {
        files: vec!["test/send.test.ts".into()],
        diff: String::new(),
        fingerprint: "edit".into(),
        originals_fail: vec!["test".into()],
    });
}

fn failed_before(run: &mut CheckRun) {
    (run.results[0].status, run.results[0].failed_before) = (CheckStatus::Fail, true);
}

#[test]
fn contract_and_tests_are_one_question_and_the_answer_is_remembered() {
    let mut sim = crate::approved_feature();
    sim.pass("develop");
    sim.check_with(breaks_promises);
    assert_eq!(sim.waiting(), Some(QuestionKind::Contract));
    sim.answer(Choice::Accept);
    sim.play("review", crate::findings(&[crate::finding("follow_up", "minor", "name")]), &[]);
    sim.pass("fix");
    sim.check_with(breaks_promises);
    sim.pass("review");
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn a_plan_covers_what_it_declares_only_if_the_user_saw_it() {
    for approve_ahead in [false, true] {
        let mut start = start("feature");
        start.policy.approve_ahead = approve_ahead;
        let mut sim = Sim::new(start);
        sim.pass("refine");
        let plan =
            json!({ "changes_api": ["`send()` takes a recipient"], "changes_tests": ["test/"] });
        sim.play("plan", plan, &["docs/specs/demo-spec.md", "docs/test-cases/demo-tc.md"]);
        if !approve_ahead {
            sim.answer(Choice::Approve);
        }
        sim.pass("develop");
        sim.check_with(breaks_promises);
        assert_eq!(sim.waiting(), approve_ahead.then_some(QuestionKind::Contract));
    }
}

#[test]
fn an_old_failure_is_told_once_and_burns_no_round() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check_with(failed_before);
    assert_eq!(sim.waiting(), Some(QuestionKind::FailingBefore));
    sim.answer(Choice::Retry);
    for _ in 0..4 {
        sim.pass("develop");
        sim.check_with(failed_before);
    }
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
}

#[test]
fn an_accepted_old_failure_does_not_excuse_a_new_one() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check_with(failed_before);
    sim.answer(Choice::Accept);
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
    sim.feed(Event::Revised { words: baton_sim::words("again") });
    sim.pass("develop");
    sim.check(false);
    assert_eq!(sim.ready()[0].reason, Reason::ChecksFailed);
}
