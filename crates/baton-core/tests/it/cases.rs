//! Where QA's cases come from, and when a result is forgotten.

use baton_core::*;
use baton_sim::{Sim, start, words};
use serde_json::json;

use crate::{consequences, feature_at_review, finished_feature, reasons, run_of};

fn cases(sim: &Sim) -> Vec<(&str, &str)> {
    sim.state.cases.iter().map(|case| (&*case.id, &*case.summary)).collect()
}

#[test]
fn the_requests_criteria_come_first_and_none_is_listed_twice() {
    let mut start = start("team");
    start.request.done_criteria = vec!["It waits.".into()];
    start.request.existing_behaviour = vec!["login works".into()];
    let mut sim = Sim::new(start);
    sim.play(
        "intake",
        json!({ "route": "direct", "done_criteria": ["it  waits", "it says so"] }),
        &[],
    );
    assert_eq!(
        cases(&sim),
        [("DC-1", "It waits."), ("EB-1", "login works"), ("DC-2", "it says so")]
    );
}

#[test]
fn a_planners_cases_stand_in_for_the_intakes_criteria() {
    let mut sim = Sim::of("feature");
    sim.play("refine", json!({ "done_criteria": ["it waits"] }), &[]);
    sim.pass("plan");
    assert_eq!(cases(&sim), [("TC-001", "case TC-001"), ("TC-002", "case TC-002")]);
}

#[test]
fn with_no_criteria_the_request_is_the_one_case() {
    let sim = run_of(r#"stage = [{ id = "qa", kind = "qa", role = "qa-tester" }]"#);
    assert_eq!(cases(&sim), [("DC-1", "Add a cooldown.")]);
}

#[test]
fn an_edited_case_document_replaces_only_the_cases_that_changed() {
    let sim = feature_at_review();
    let item = |id: &str, summary: &str| Item { id: id.into(), summary: summary.into() };
    let cases = Some(vec![item("TC-001", "case TC-001"), item("TC-002", "reworded")]);
    let accepted = AcceptedChanges { cases, ..AcceptedChanges::default() };
    let mut changes = consequences(&sim, Event::UserEdited { accepted });
    changes.retain(|change| matches!(change, Consequence::Cases(_)));
    let (id, source) = (CaseId::from("TC-002"), CaseSource::Document);
    let added = CasesChange::Added { id: id.clone(), summary: "reworded".into(), source };
    assert_eq!(changes, [CasesChange::Removed(id).into(), added.into()]);
}

#[test]
fn a_changed_spec_has_every_case_tried_again() {
    let mut sim = finished_feature();
    sim.user_edits(&["docs/specs/demo-spec.md"]);
    assert_eq!(sim.state.cases.iter().map(Case::status).collect::<Vec<_>>(), [None, None]);
}

#[test]
fn the_same_revision_asked_for_twice_is_one_case_tried_twice() {
    let mut sim = finished_feature();
    for _ in 0..2 {
        sim.feed(Event::Revised { words: words("make it blue") });
        sim.pass("develop");
        sim.check(true);
        sim.pass("review");
        assert_eq!(sim.ready()[0].cases, ["RV-1"]);
        sim.pass("qa");
    }
}

#[test]
fn qa_answers_each_case_once_and_an_unchecked_one_is_a_concern() {
    let mut sim = feature_at_review();
    sim.pass("review");
    let result = |case, status| json!({ "case": case, "status": status });
    let twice = json!({ "results": [result("TC-001", "pass"), result("TC-001", "pass")] });
    assert_eq!(
        reasons(sim.play("qa", twice, &[])),
        [
            "`results` has an unknown or repeated case: `TC-001`",
            "`results` has no entry for the case TC-002"
        ]
    );
    sim.play(
        "qa",
        json!({ "results": [result("TC-001", "pass"), result("TC-002", "unchecked")] }),
        &[],
    );
    let unchecked = sim.state.cases.get(&"TC-002".into()).unwrap();
    assert_eq!(rules::concerns(&sim.state), [Concern::UncheckedCase(unchecked)]);
}
