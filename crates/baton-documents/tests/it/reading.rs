//! What questions, progress, round documents and the report tell a reader.

use baton_core::*;
use baton_documents::{Language, describe, question};
use baton_sim::{Sim, results};
use serde_json::json;

use crate::*;

/// A feature with two reviews, a failed case that is fixed, and a case that QA could not check.
fn feature() -> Sim {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    sim.pass("plan");
    sim.answer(Choice::Approve);
    sim.pass("develop");
    sim.check(true);
    let finding = json!({ "class": "scope_blocker", "severity": "major", "summary": "It leaks.", "path": "src/app.js", "line": 7 });
    sim.play("review", json!({ "findings": [finding] }), &[]);
    let response = json!({ "finding": "F1", "action": "fixed", "reason": "Closed the timer." });
    sim.play("fix", json!({ "responses": [response] }), &["src/app.js"]);
    sim.check(true);
    sim.pass("review");
    let shot = "docs/qa/screenshots/demo/첫 화면.png";
    let first = json!([
        { "case": "TC-001", "status": "pass", "evidence_paths": [shot] },
        { "case": "TC-002", "status": "fail", "note": "No wait." },
    ]);
    sim.play("qa", json!({ "results": first }), &[&format!("+{shot}")]);
    sim.play("qa-fix", json!({}), &["+src/wait.js"]);
    sim.check_with(|run| {
        run.results[0].flaky = true;
        run.inspection.dropped_tests.push("waits twice".into());
    });
    sim.play("qa", json!({ "results": results(&["TC-002".into()], |_| "unchecked") }), &[]);
    sim
}

fn asked(sim: &Sim) -> String {
    question(&sim.state, sim.state.questions.shown().unwrap(), Language::English)
}

#[test]
fn progress_counts_the_rounds() {
    let mut log = String::new();
    replay(&feature().journal, |state, _, event| {
        log.extend(describe(state, event, Language::English).map(|line| line + "\n"));
    });
    assert_has(
        &log,
        &[
            "review 1/2 (code-reviewer) started\nreview 1/2 (code-reviewer) rejected, 1 open",
            "review 2/2 (code-reviewer) started\nreview 2/2 (code-reviewer) approved",
            "qa 1/4 (qa-tester) started\nqa 1/4 (qa-tester) passed 1 of 2",
            "qa 2/4 (qa-tester) started\nqa 2/4 (qa-tester) passed 0 of 1",
        ],
    );
}

#[test]
fn review_and_qa_documents_keep_every_round() {
    let files = documents_of(&feature());
    assert_has(
        &files["docs/reviews/demo-review.md"],
        &[
            "## Round 1: rejected\n\nSaw tree `tree-",
            "`src/app.js:7`: It leaks.\n  - Development says it is fixed: Closed the timer.",
            "## Round 2: approved",
        ],
    );
    assert_has(
        &files["docs/qa/demo-qa-result.md"],
        &[
            "## Round 1: 1 passed, 1 failed",
            "`TC-001` case TC-001\n  - ![첫 화면.png](screenshots/demo/첫%20화면.png)",
            "## Round 2: 1 could not be checked",
        ],
    );
}

#[test]
fn the_report_keeps_claims_apart_from_what_was_verified() {
    let report = report_of(&feature(), Language::English);
    assert_has(
        &report,
        &[
            "# demo: done, with concerns",
            "## Done criteria: 1 of 2 verified",
            "Development says done · QA: **could not be checked**",
            "- [ ] `TC-002`",
            "flaky",
            "Removed or newly skipped: `waits twice`",
            "The last review did not see the final code; changed after it: `src/wait.js`.",
            "not tried again after the code changed: `TC-001`.",
            "| developer | 3 | – | – | – |",
        ],
    );
    assert!(!report.contains("## Exceptions") && !report.contains("independent"));
}

#[test]
fn the_report_owns_up_to_no_checks_chain_mode_and_a_shared_conversation() {
    let mut start = baton_sim::start("docs-first");
    (start.mode, start.policy.checks) = (Mode::Chain, Vec::new());
    let mut sim = Sim::new(start);
    sim.pass("document-review");
    sim.pass("guide-generation");
    assert_has(
        &report_of(&sim, Language::English),
        &["# demo: not finished", "at `implementation`"],
    );
    let id = sim.begin("implementation");
    let mut submission = sim.submission(id, json!({}), &["app.kt"]);
    submission.attempt.conversation =
        Some(Conversation { agent: "claude".into(), id: "c1".into(), handle: json!(null) });
    sim.feed(Input::Submit(Box::new(submission)));
    finish(&mut sim);
    let caveats = ["built and tested nothing", "quality was not judged", "was not independent"];
    assert_has(&report_of(&sim, Language::English), &caveats);
}

#[test]
fn a_question_gives_the_facts_that_decide_it() {
    let mut sim = Sim::of("quick");
    sim.pass("develop");
    sim.check_with(|run| {
        run.inspection.violations.push(Violation {
            kind: ViolationKind::Api,
            name: "send".into(),
            path: "src/index.ts".into(),
            before: Some("send(a)".into()),
            after: Some("send(a,\n  b)".into()),
            uses: vec!["src/chat.ts:4".into()],
        });
        run.inspection.test_edit = Some(TestEdit {
            files: vec!["send.test.ts".into()],
            diff: "-expect(3)\n+expect(4)".into(),
            fingerprint: "f".into(),
            originals_fail: vec!["test".into()],
        });
        (run.results[0].status, run.results[0].failed_before) = (CheckStatus::Fail, true);
        run.results[0].output = "expected 3, got 4".into();
    });
    let facts =
        ["Before: `send(a)`", "After: `send(a, b)`", "`src/chat.ts:4`", "```diff\n-expect(3)"];
    assert_has(&asked(&sim), &facts);
    sim.answer(Choice::Accept);
    assert_has(&asked(&sim), &["before this run: test", "expected 3, got 4", "old failures fixed"]);
}

#[test]
fn repairs_and_check_loops_stay_in_one_section() {
    let mut sim = Sim::of("docs-first");
    sim.pass("document-review");
    sim.pass("guide-generation");
    sim.play("implementation", json!({}), &[]);
    sim.pass("implementation");
    sim.check(false);
    finish(&mut sim);
    let files = documents_of(&sim);
    assert_eq!(files[SESSION].matches("**current_stage:** `implementation`").count(), 1);
    let fields = ["**test_results:**\n  - test: passed", "**test_coverage:** not measured"];
    assert_has(&files["docs/generated/handoff-manifest.md"], &fields);
}
