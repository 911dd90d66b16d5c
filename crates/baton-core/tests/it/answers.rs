//! The options of each question, and what each answer does.

use baton_core::Choice::{Abort, Accept, Answer, Approve, Reject, Retry};
use baton_core::*;
use baton_sim::{Sim, start, words};
use serde_json::json;

use crate::{asked, consequences, feature_at_review, finding, findings, reasons};

fn answered(choice: Choice) -> Event {
    Event::Answered { choice, words: words("as I say") }
}

fn unwitnessed() -> Sim {
    let mut sim = Sim::of("quick");
    let id = sim.begin("develop");
    let submission = Submission { witnessed: false, ..sim.submission(id, json!({}), &["a.js"]) };
    sim.feed(Input::Submit(Box::new(submission)));
    sim
}

#[test]
fn an_option_that_only_other_rules_offered_is_asked_anew() {
    let mut sim = Sim::of("quick");
    sim.play("develop", json!({ "blocked": { "kind": "other" } }), &[]);
    let today = sim.state.questions.shown().unwrap().clone();
    assert_eq!(today.options, [Retry, Abort]);
    let stored = Question { options: vec![Retry, Accept, Abort], ..today.clone() };
    sim.state.apply(&Event::Asked { question: stored }, &[]);

    let raised = QuestionsChange::Raised(Box::new(today));
    assert_eq!(consequences(&sim, answered(Accept)), [raised.into()]);
    assert_eq!(consequences(&sim, answered(Retry)), [StepsChange::Retried(StepId(1)).into()]);
}

#[test]
fn abort_as_an_answer_cancels_the_step() {
    let aborted = [StepsChange::Cancelled(StepId(1)).into(), ProgressChange::Aborted.into()];
    assert_eq!(consequences(&unwitnessed(), answered(Abort)), aborted);
}

#[test]
fn an_unwitnessed_report_is_dropped_on_retry_and_an_exception_if_accepted() {
    let mut sim = unwitnessed();
    assert_eq!(asked(&sim), (Cause::Unwitnessed, vec![Retry, Accept, Abort]));
    let dropped = StepsChange::HeldReportDropped(StepId(1));
    assert_eq!(consequences(&sim, answered(Retry)), [dropped.into()]);
    sim.answer(Accept);
    assert!(sim.ready()[0].held.is_some());
    assert_eq!(rules::exceptions(&sim.state), [Exception::Unwitnessed]);
}

#[test]
fn once_an_unexplained_change_is_undone_only_a_developers_report_stands() {
    let retry = |workflow, stage| {
        let mut sim = Sim::new(Start { in_place: true, ..start(workflow) });
        sim.play(stage, json!({}), &["CLAUDE.md"]);
        assert_eq!(asked(&sim).0, Cause::Unexplained { paths: vec!["CLAUDE.md".into()] });
        consequences(&sim, answered(Retry))
    };
    assert_eq!(retry("quick", "develop"), []);
    assert_eq!(retry("feature", "refine"), [StepsChange::HeldReportDropped(StepId(1)).into()]);
}

#[test]
fn a_blocked_verdict_may_stand_as_an_exception() {
    let mut sim = feature_at_review();
    sim.pass("review");
    sim.play("qa", json!({ "blocked": { "kind": "other" }, "results": [] }), &[]);
    assert_eq!(asked(&sim).1, [Retry, Accept, Abort]);
    sim.answer(Accept);
    let statuses: Vec<_> = sim.state.cases.iter().map(Case::status).collect();
    assert_eq!(statuses, [Some(CaseStatus::Unchecked); 2]);
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
}

#[test]
fn a_side_effect_that_a_judge_reports_goes_back_to_the_developer_who_may_be_skipped() {
    let mut sim = feature_at_review();
    let review = sim.begin("review");
    sim.end(review, json!({ "blocked": { "kind": "side_effect" } }), &[]);
    sim.answer(Retry);
    assert_eq!(
        (&*sim.ready()[0].stage, &sim.ready()[0].reason),
        ("fix", &Reason::SentBack(review))
    );
    sim.play("fix", json!({ "blocked": { "kind": "other" } }), &[]);
    assert_eq!(asked(&sim).1, [Retry, Accept, Abort]);
    sim.answer(Accept);
    assert_eq!(sim.ready()[0].stage, "review");
}

#[test]
fn answers_and_feedback_are_kept_word_for_word() {
    let mut sim = Sim::of("feature");
    let unclear = |questions| json!({ "unclear": ["where", "flow"], "questions": questions });
    assert_eq!(
        reasons(sim.play("refine", unclear(json!([])), &[])),
        ["so much is unclear that the user must be asked: give `questions`"]
    );
    sim.play("refine", unclear(json!(["Which screen?"])), &[]);
    sim.answer(Answer);
    sim.pass("plan");
    sim.answer(Reject);
    let note = |kind| Note { kind, words: words("as I say") };
    let answer = NoteKind::Answer { questions: vec!["Which screen?".into()] };
    assert_eq!(sim.state.notes.iter().as_slice(), [note(answer), note(NoteKind::Feedback)]);
    assert_eq!(sim.ready()[0].reason, Reason::Rejected);
}

#[test]
fn a_document_edited_at_the_gate_is_shown_again_and_approved_as_edited() {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    sim.pass("plan");
    let before = asked(&sim);
    sim.user_edits(&["docs/specs/demo-spec.md"]);
    assert_ne!(asked(&sim), before);
    sim.answer(Approve);
    let approved: Vec<_> = sim.state.approvals.documents().cloned().collect();
    assert_eq!(approved, sim.state.work.documents_of(&["plan".into()]));
}

#[test]
fn an_escalation_that_fails_leaves_the_question_without_advice() {
    let mut sim = crate::run_of(
        r#"stage = [
            { id = "review", kind = "review", role = "code-reviewer", escalate = "advise" },
            { id = "advise", kind = "escalation", role = "pm" },
        ]"#,
    );
    sim.play("review", findings(&[finding("scope_blocker", "major", "leaks")]), &[]);
    for _ in 0..rules::ATTEMPTS {
        let refused = sim.play("advise", json!({ "options": [] }), &[]);
        assert_eq!(reasons(refused), ["give both `impact` and `options`"]);
    }
    let cause = Cause::Limit { rounds: 0, failure: Reason::Findings(vec!["F1".into()]) };
    let question = Question { cause, options: vec![Retry, Accept, Abort], advice: None };
    assert_eq!(sim.state.questions.shown(), Some(&question));
}
