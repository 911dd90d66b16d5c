//! Going on from a session that is already in the folder.

use baton_core::*;
use baton_documents::{ExistingSession, Language, SessionError, find_session, verify_folder};
use baton_sim::Sim;
use serde_json::json;

use crate::sample::{CONDUCTOR, folder, stages};
use crate::*;

fn continued(files: &Files) -> Sim {
    let mut sim = Sim::of("docs-first");
    sim.feed(Event::Imported(unfinished(files)));
    sim
}

#[test]
fn another_pipelines_session_goes_on_with_its_issues_rounds_and_text() {
    const REPORT: &str = "docs/generated/review-report.md";
    let mut files = folder(&stages(1), "REJECTED", "implementation");
    files.insert(REPORT.into(), "# 리뷰 보고서\n\n간격이 다르다.\n".into());
    let mut sim = continued(&files);
    let state = &sim.state;
    assert_eq!(
        (state.mode(), state.progress.at().map(StageId::as_str)),
        (Mode::Chain, Some("implementation"))
    );
    let review = state.workflow().stage("review").unwrap();
    assert_eq!((state.rounds.used(review), state.rounds.allowed(review)), (2, 3));
    assert_eq!(sim.ready()[0].findings, ["F1"]);
    assert_has(&state.reviews.findings()[0].summary, &["재시도 간격"]);
    assert_eq!((state.agreement.in_scope().len(), state.agreement.unresolved().len()), (2, 1));

    finish(&mut sim);
    let written = documents_of(&sim);
    assert!(written[SESSION].starts_with(&files[SESSION]));
    assert!(written[REPORT].starts_with(&files[REPORT]));
    assert_has(&written[REPORT], &["## Round 3: approved"]);
    assert_has(&written[sample::REVIEW], &["`timer-20250301`", "**review_cycle:** 3"]);
    assert_has(&report_of(&sim, Language::English), &["imported, not verified: `document-review`"]);
    files.extend(written);
    let verdict = verify_folder(&docs_first(), &files);
    assert_eq!((verdict.findings, verdict.unfinished), (vec![], None));
}

#[test]
fn a_session_that_stopped_at_its_limit_asks_the_user() {
    let sim = continued(&folder(&stages(3), "REJECTED", "stop"));
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
}

#[test]
fn batons_own_findings_and_gaps_come_back_as_they_were() {
    let mut sim = Sim::of("docs-first");
    sim.play("document-review", json!({ "in_scope": ["log *in* with `a_b`", "2. <b>"] }), &[]);
    sim.pass("guide-generation");
    let gaps = json!([{ "summary": "no OTP", "scope_item": "S2" }, { "summary": "dark mode" }]);
    sim.play("implementation", json!({ "declared_gaps": gaps }), &["app.kt"]);
    sim.check(true);
    assert_eq!(continued(&documents_of(&sim)).state.agreement, sim.state.agreement);

    let finding = json!({ "class": "context_break", "severity": "minor", "summary": "`x`: [y]", "path": "a b.kt", "line": 3 });
    sim.play("review", json!({ "findings": [finding] }), &[]);
    assert_eq!(
        continued(&documents_of(&sim)).state.reviews.findings(),
        sim.state.reviews.findings()
    );
}

#[test]
fn a_finished_session_gives_a_safe_name_to_archive_it_under() {
    let mut files = folder(&stages(0), "APPROVED", "stop");
    assert_eq!(
        find_session(&docs_first(), &files),
        Ok(ExistingSession::Finished { id: "timer-20250301".into() })
    );
    files.insert(SESSION.into(), files[SESSION].replace("timer-20250301", "../../타이머"));
    assert_eq!(
        find_session(&docs_first(), &files),
        Ok(ExistingSession::Finished { id: "타이머".into() })
    );
}

#[test]
fn work_that_cannot_be_placed_is_an_error_and_never_taken_for_an_empty_folder() {
    assert_eq!(find_session(&docs_first(), &project(Files::new())), Ok(ExistingSession::None));
    let mut headless = folder(&stages(0), "APPROVED", "stop");
    headless.remove(SESSION);
    let skipping = folder(&[CONDUCTOR, "implementation"], "", "implementation");
    let prose = Files::from([(SESSION.into(), "# 세션\n어제 구현까지 했다.".into())]);
    for files in [headless, skipping, prose] {
        assert!(matches!(find_session(&docs_first(), &files), Err(SessionError::Broken { .. })));
    }
}

#[test]
fn an_approval_is_never_imported() {
    let mut start = baton_sim::start("feature");
    start.policy.workflow.handoffs = Some("docs/generated".into());
    let mut sim = Sim::new(start);
    sim.pass("refine");
    sim.pass("plan");
    let found = find_session(sim.state.workflow(), &documents_of(&sim));
    assert!(matches!(found, Err(SessionError::NeedsJournal { .. })), "{found:?}");
}
