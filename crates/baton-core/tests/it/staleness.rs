//! Whether checks, reviews and cases still say anything about the code.

use baton_core::*;
use baton_sim::{Sim, words};
use serde_json::json;

use crate::{feature_at_review, finished_feature};

/// The paths that changed since, and whether a sync came.
fn since(sim: &Sim, seen: CodeVersion) -> Option<(Vec<&str>, bool)> {
    let changed = sim.state.work.changed_since(seen);
    assert_eq!(sim.state.work.is_stale(seen), changed.is_some());
    changed.map(|changed| (changed.paths.iter().map(|p| p.as_str()).collect(), changed.synced))
}

#[test]
fn a_change_to_the_code_outdates_only_what_came_before_it() {
    let mut sim = finished_feature();
    let reviewed = sim.state.reviews.rounds()[0].version;
    assert_eq!(since(&sim, reviewed), None);
    sim.user_edits(&["b.js"]);
    sim.check(true);
    let checked = sim.state.checks.version().unwrap();
    sim.user_edits(&["a.js"]);
    assert_eq!(since(&sim, reviewed), Some((vec!["a.js", "b.js"], false)));
    assert_eq!(since(&sim, checked), Some((vec!["a.js"], false)));
}

#[test]
fn the_runs_own_documents_and_screenshots_outdate_nothing() {
    let mut sim = feature_at_review();
    let checked = sim.state.checks.version().unwrap();
    sim.pass("review");
    sim.play("qa", json!({}), &["+docs/qa/screenshots/demo/a.png"]);
    assert_eq!(sim.outcome(), Some(Outcome::Approved));
    sim.user_edits(&["docs/specs/demo-spec.md"]);
    assert_eq!(since(&sim, checked), None);
}

#[test]
fn a_sync_outdates_everything_and_names_no_path() {
    let mut sim = finished_feature();
    let tried = sim.state.cases.iter().next().unwrap().version;
    let head = Revision { commit: "merged".into(), tree: "merged".into() };
    sim.feed(Event::Synced {
        base: head.clone(),
        origin: None,
        head,
        applied: None,
        conflicts: vec![],
    });
    assert_eq!(since(&sim, tried), Some((vec![], true)));
    assert_eq!(since(&sim, sim.state.work.version()), None);
}

#[test]
fn a_change_after_a_pass_is_checked_again() {
    let mut sim = finished_feature();
    sim.feed(Event::Revised { words: words("make it blue") });
    sim.pass("develop");
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}
