//! Old failures, public API and edited tests: what is the user's to decide.

use baton_core::*;
use baton_sim::{Sim, start};
use serde_json::json;

use crate::asked;

fn changes_contracts(run: &mut CheckRun) {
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
fn a_violation_and_a_test_edit_are_one_question_and_the_answer_is_remembered() {
    let mut sim = crate::approved_feature();
    sim.pass("develop");
    sim.check_with(changes_contracts);
    assert_eq!(sim.waiting(), Some(QuestionKind::Contract));
    sim.answer(Choice::Accept);
    sim.play("review", crate::findings(&[crate::finding("follow_up", "minor", "name")]), &[]);
    sim.pass("fix");
    sim.check_with(changes_contracts);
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
        let plan = json!({ "changes_api": ["`send()` takes a recipient"], "changes_tests": ["test/send.test.ts"] });
        sim.play("plan", plan, &["docs/specs/demo-spec.md", "docs/test-cases/demo-tc.md"]);
        if !approve_ahead {
            sim.answer(Choice::Approve);
        }
        sim.pass("develop");
        sim.check_with(changes_contracts);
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
fn an_accepted_old_failure_does_not_waive_a_new_one() {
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

/// The question that follows a check run with a violation and a test edit, as `change` leaves them.
fn question_after(plan: serde_json::Value, change: fn(&mut Inspection)) -> Option<QuestionKind> {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    sim.play("plan", plan, &["docs/specs/demo-spec.md", "docs/test-cases/demo-tc.md"]);
    sim.answer(Choice::Approve);
    sim.pass("develop");
    sim.check_with(|run| {
        changes_contracts(run);
        change(&mut run.inspection);
    });
    sim.waiting()
}

#[test]
fn a_test_edit_is_asked_about_only_if_the_originals_fail() {
    let plan = || json!({ "changes_api": ["Client.send"] });
    assert_eq!(question_after(plan(), |_| {}), Some(QuestionKind::TestsChanged));
    let harmless =
        |found: &mut Inspection| found.test_edit.as_mut().unwrap().originals_fail.clear();
    assert_eq!(question_after(plan(), harmless), None);
}

#[test]
fn a_plan_covers_a_name_or_a_contract_file_but_never_a_structure_rule() {
    let plan = |line| json!({ "changes_api": [line], "changes_tests": ["test/send.test.ts"] });
    let contract = Some(QuestionKind::Contract);
    assert_eq!(question_after(plan("post(send)"), |_| {}), contract);
    let file = |found: &mut Inspection| found.violations[0].kind = ViolationKind::ContractFile;
    assert_eq!(question_after(plan("`src/client.ts`: a new field"), file), None);
    let rule = |found: &mut Inspection| found.violations[0].kind = ViolationKind::Structure;
    assert_eq!(question_after(plan("send in src/client.ts"), rule), contract);
}

#[test]
fn a_plan_waives_exactly_the_files_that_it_lists() {
    let after = |entry| {
        question_after(json!({ "changes_api": ["Client.send"], "changes_tests": [entry] }), |_| {})
    };
    for entry in [
        "./test/send.test.ts",
        "`test/send.test.ts` gets a recipient",
        "a.ts, test/send.test.ts: both",
    ] {
        assert_eq!(after(entry), None, "{entry}");
    }
    for entry in
        ["test", "test/", "**", "test/a.ts: update the test", "test/a.ts (not test/send.test.ts)"]
    {
        assert_eq!(after(entry), Some(QuestionKind::TestsChanged), "{entry}");
    }
}

#[test]
fn a_plan_waives_exactly_the_names_that_it_lists() {
    let plan =
        |names: &[&str]| json!({ "changes_api": names, "changes_tests": ["test/send.test.ts"] });
    for entry in ["Client.send(text, to)", "Client::send: takes a recipient", "`post`, `send`"] {
        assert_eq!(question_after(plan(&[entry]), |_| {}), None, "{entry}");
    }
    let contract = Some(QuestionKind::Contract);
    for entry in
        ["Server.send", "Client", "post: will send twice", "send a receipt", "post(a, send)", ""]
    {
        assert_eq!(question_after(plan(&[entry]), |_| {}), contract, "{entry}");
    }
    let two = |found: &mut Inspection| {
        found
            .violations
            .push(Violation { name: "Server.send".into(), ..found.violations[0].clone() });
    };
    assert_eq!(question_after(plan(&["send"]), two), contract);
    assert_eq!(question_after(plan(&["Client.send", "Server.send"]), two), None);
}

#[test]
fn a_refused_contract_change_goes_back_to_the_developer() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check_with(changes_contracts);
    sim.answer(Choice::Retry);
    assert_eq!(sim.ready()[0].reason, Reason::ContractChangeRefused);
}

#[test]
fn a_waiver_covers_one_form_of_a_violation_and_no_failing_check() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check_with(|run| {
        changes_contracts(run);
        run.results[0].status = CheckStatus::Fail;
    });
    sim.answer(Choice::Accept);
    assert_eq!(sim.ready()[0].reason, Reason::ChecksFailed);
    sim.pass("develop");
    sim.check_with(|run| {
        changes_contracts(run);
        run.inspection.violations[0].after = None;
    });
    let violations = sim.state.checks.last().unwrap().inspection.violations.clone();
    assert_eq!(asked(&sim).0, Cause::ContractChange { violations, tests: None });
}
