//! Who may say what is in scope, and what is carried over from another pipeline's session.

use baton_core::*;
use baton_sim::{Sim, words};
use serde_json::json;

use crate::{asked, finding, reasons};

fn agreed() -> Sim {
    let mut sim = Sim::of("docs-first");
    sim.play("document-review", json!({ "in_scope": ["login"], "out_of_scope": ["logout"] }), &[]);
    sim
}

/// What is in scope, and what is out.
fn scope(sim: &Sim) -> (Vec<&str>, Vec<&str>) {
    let agreement = &sim.state.agreement;
    let inside = agreement.in_scope().iter().map(|item| &*item.summary);
    (inside.collect(), agreement.out_of_scope().map(|gap| &*gap.summary).collect())
}

/// A session whose reviews all rejected the work.
fn imported(reviews: usize) -> Sim {
    let rejected = ImportedStage {
        stage: "review".into(),
        summary: "no".into(),
        failed: true,
        granted: false,
    };
    let mut sim = Sim::of("docs-first");
    sim.feed(Event::Imported(Box::new(Import {
        history: vec![rejected; reviews],
        in_scope: vec!["login".into()],
        findings: vec![serde_json::from_value(finding("scope_blocker", "major", "leaks")).unwrap()],
        ..Import::default()
    })));
    sim
}

#[test]
fn the_first_word_on_an_item_stands_and_a_developer_has_none() {
    let mut sim = agreed();
    let guides = ["docs/generated/design-intent.md", "docs/generated/code-quality-guide.md"];
    let moved = json!({ "in_scope": ["Logout.", "reset"], "out_of_scope": ["login"] });
    sim.play("guide-generation", moved, &guides);
    sim.play("implementation", json!({ "out_of_scope": ["tests"] }), &["a.js"]);
    assert_eq!(scope(&sim), (vec!["login", "reset"], vec!["logout"]));
}

#[test]
fn replanning_clears_the_scope() {
    let mut sim = agreed();
    sim.feed(Event::Told { words: words("logout too"), timing: Timing::Replan });
    assert_eq!(scope(&sim), (vec![], vec![]));
}

#[test]
fn a_gap_names_only_an_item_that_is_in_scope() {
    let mut sim = agreed();
    sim.pass("guide-generation");
    let gaps = json!({ "declared_gaps": [{ "summary": "later", "scope_item": "S9" }] });
    assert_eq!(
        reasons(sim.play("implementation", gaps, &["a.js"])),
        ["`scope_item` names `S9`, which is no in-scope item's id"]
    );
}

#[test]
fn a_gap_that_no_review_saw_is_a_concern() {
    let mut sim = Sim::of("quick");
    sim.play("develop", json!({ "declared_gaps": [{ "summary": "dark mode" }] }), &["a.js"]);
    let (id, summary) = ("G1".into(), "dark mode".into());
    let gap = Gap { id, summary, agreed: false, undone: None, reviewed: false };
    assert_eq!(rules::concerns(&sim.state), [Concern::UnreviewedGap(&gap)]);
}

#[test]
fn an_imported_session_goes_on_with_its_scope_its_findings_and_its_rounds() {
    let failure = Reason::Findings(vec!["F1".into()]);
    let sim = imported(3);
    assert_eq!(scope(&sim), (vec!["login"], vec![]));
    assert_eq!((&*sim.ready()[0].stage, &sim.ready()[0].reason), ("implementation", &failure));
    assert_eq!(asked(&imported(4)).0, Cause::Limit { rounds: 3, failure });
}
