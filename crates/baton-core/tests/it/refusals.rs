//! What may not happen, and the reason that each refusal gives.

use baton_core::*;
use baton_sim::{Sim, start, words};
use serde_json::json;

use crate::{approved_feature, finished_feature, refusal};

fn at_approval() -> Sim {
    let mut sim = Sim::of("feature");
    sim.pass("refine");
    sim.pass("plan");
    sim
}

fn answered(choice: Choice, text: &str) -> Event {
    Event::Answered { choice, words: words(text) }
}

#[test]
fn an_answer_needs_a_question_one_of_its_options_and_sometimes_words() {
    assert_eq!(refusal(&Sim::of("quick"), answered(Choice::Approve, "")), Refusal::NotWaiting);
    let sim = at_approval();
    let options = vec![Choice::Approve, Choice::Reject];
    let not_offered = Refusal::NotAnOption { choice: Choice::Accept, options };
    assert_eq!(refusal(&sim, answered(Choice::Accept, "")), not_offered);
    assert_eq!(refusal(&sim, answered(Choice::Reject, " ")), Refusal::NeedsWords);
    assert_eq!(refusal(&sim, Event::Widened { paths: vec![] }), Refusal::NothingToWiden);
}

#[test]
fn a_plan_is_approved_in_advance_only_if_the_user_said_so() {
    let ahead = Event::ApprovedAhead { documents: vec![] };
    assert_eq!(refusal(&at_approval(), ahead), Refusal::OutOfTurn("an approval in advance"));
}

#[test]
fn a_step_starts_once_and_reports_only_while_it_runs() {
    let mut sim = Sim::of("quick");
    let report = Input::Submit(Box::new(sim.submission(StepId(1), json!({}), &["a.js"])));
    assert_eq!(refusal(&sim, report), Refusal::StepNotRunning(StepId(1)));
    assert_eq!(refusal(&sim, Input::Start(StepId(2))), Refusal::StepNotDue(StepId(2)));
    let id = sim.begin("develop");
    assert_eq!(refusal(&sim, Input::Start(id)), Refusal::StepNotDue(id));
}

#[test]
fn a_check_run_must_be_due_complete_and_of_the_head() {
    let checked = |tree: &TreeId, name: &str| {
        let results = vec![CheckResult { name: name.into(), ..CheckResult::default() }];
        Event::Checked(Box::new(CheckRun { tree: tree.clone(), results, ..CheckRun::default() }))
    };
    let mut sim = Sim::of("quick");
    let base = sim.state.work.head().tree.clone();
    assert_eq!(refusal(&sim, checked(&base, "test")), Refusal::OutOfTurn("a check run"));
    sim.pass("develop");
    assert_eq!(
        refusal(&sim, checked(&base, "test")),
        Refusal::OutOfTurn("a check of another tree")
    );
    assert_eq!(
        refusal(&sim, checked(&sim.state.work.head().tree, "lint")),
        Refusal::OutOfTurn("a run of other checks than the frozen ones")
    );
}

#[test]
fn only_a_finished_run_is_revised_or_applied_and_only_an_unfinished_one_is_steered() {
    let revised = |text| Event::Revised { words: words(text) };
    let mut sim = Sim::of("quick");
    for event in [revised("more"), Event::Applied { checkout: String::new(), skipped: Vec::new() }]
    {
        assert_eq!(refusal(&sim, event), Refusal::NotFinished);
    }
    sim.feed(Event::Aborted);
    for event in [revised("more"), Event::Applied { checkout: String::new(), skipped: Vec::new() }]
    {
        assert_eq!(refusal(&sim, event), Refusal::Aborted);
    }
    let sim = finished_feature();
    assert_eq!(refusal(&sim, revised("")), Refusal::NeedsWords);
    for event in [Event::Paused, Event::Aborted] {
        assert_eq!(refusal(&sim, event), Refusal::Ended);
    }
}

#[test]
fn replanning_needs_a_stage_to_return_to() {
    let replan = Event::Told { words: words("use a queue"), timing: Timing::Replan };
    assert_eq!(refusal(&Sim::of("quick"), replan), Refusal::NowhereToReturn("planning"));
}

#[test]
fn a_reload_must_keep_the_current_stage() {
    let reloaded = Event::Reloaded { policy: Box::new(start("docs-first").policy) };
    assert_eq!(refusal(&approved_feature(), reloaded), Refusal::StageGone("develop".into()));
}

#[test]
fn an_import_comes_before_any_step_and_names_only_known_stages() {
    let sent_to = |id: &str| {
        Event::Imported(Box::new(Import { sent_to: Some(id.into()), ..Import::default() }))
    };
    let mut sim = Sim::of("docs-first");
    assert_eq!(refusal(&sim, sent_to("qa")), Refusal::StageGone("qa".into()));
    sim.begin("document-review");
    assert_eq!(refusal(&sim, sent_to("review")), Refusal::OutOfTurn("an import"));
}

#[test]
fn not_even_the_user_lets_a_step_write_the_approved_spec() {
    let mut sim = approved_feature();
    sim.play("develop", json!({ "blocked": { "kind": "scope" } }), &[]);
    let path = String::from("docs/specs/demo-spec.md");
    let why = "is baton's own, or a document of this run".into();
    let widened = Event::Widened { paths: vec![path.clone()] };
    assert_eq!(refusal(&sim, widened), Refusal::NotAllowed { path, why });
}
