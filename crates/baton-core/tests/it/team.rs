//! Routes, cards, rework and escalation.

use baton_core::*;
use baton_sim::Sim;
use serde_json::{Value, json};

use crate::assert_refused;

fn card(id: &str, role: &str, file: &str, after: &[&str]) -> Value {
    json!({ "id": id, "role": role, "files": [file], "after": after, "done_when": [format!("{id} works")] })
}

fn at_cards() -> Sim {
    let mut sim = Sim::of("team");
    sim.play("intake", json!({ "route": "small" }), &[]);
    sim.pass("impact");
    sim
}

fn at_build() -> Sim {
    let mut sim = at_cards();
    let cards = [
        card("link", "integration", "api.js", &[]),
        card("page", "markup", "index.html", &[]),
        card("wire", "frontend", "ui.js", &["page"]),
    ];
    sim.play("cards", json!({ "cards": cards }), &[]);
    sim
}

fn built() -> Sim {
    let mut sim = at_build();
    ["page", "link", "wire"].into_iter().for_each(|card| sim.pass(card));
    sim
}

fn ready_cards(sim: &Sim) -> Vec<&str> {
    sim.ready().iter().map(|step| step.card.as_ref().unwrap().id.as_str()).collect()
}

fn fail_in(sim: &mut Sim, files: &[&str]) {
    sim.check_with(|run| {
        run.results[0].status = CheckStatus::Fail;
        run.results[0].files = files.iter().map(|file| file.to_string()).collect();
    });
}

#[test]
fn the_direct_route_makes_two_calls_unless_it_spans_more_than_three_files() {
    for (files, outcome) in
        [(&["a", "b", "c"][..], Some(Outcome::Approved)), (&["a", "b", "c", "d"], None)]
    {
        let mut sim = Sim::of("team");
        sim.play("intake", json!({ "route": "direct" }), &[]);
        sim.play("develop", json!({}), files);
        sim.check(true);
        assert_eq!((sim.outcome(), sim.state.usage.calls), (outcome, 2));
        assert_eq!(sim.state.at.as_deref(), outcome.is_none().then_some("qa"));
    }
}

#[test]
fn the_large_route_plans_side_by_side_and_shows_all_three_documents() {
    let mut sim = Sim::of("team");
    assert_refused(&sim.play("intake", json!({ "route": "huge" }), &[]), "direct, large, small");
    sim.play("intake", json!({ "route": "large" }), &[]);
    sim.pass("impact");
    assert_eq!(sim.ready().len(), 2);
    sim.pass("architecture");
    sim.pass("design");
    let cause = sim.state.waiting.unwrap().cause;
    assert!(matches!(cause, Cause::Approval { documents, .. } if documents.len() == 3));
}

#[test]
fn bad_cards_go_back_with_the_reason() {
    for (cards, reason) in [
        (vec![card("a", "markup", "x", &["b"]), card("b", "markup", "y", &["a"])], "cycle"),
        (vec![card("a", "pm", "x", &[])], "unknown role `pm`"),
        (vec![card("a", "markup", "x", &["z"])], "unknown card `z`"),
        (vec![card("a", "markup", "../x", &[])], "outside the scope"),
        (vec![card("a", "markup", "CLAUDE.md", &[])], "outside the scope"),
        (vec![], "1 to 100 cards"),
    ] {
        assert_refused(&at_cards().play("cards", json!({ "cards": cards }), &[]), reason);
    }
}

#[test]
fn a_card_starts_when_its_own_predecessors_are_in_longest_chain_first() {
    let mut sim = at_build();
    assert_eq!(ready_cards(&sim), ["page", "link"]);
    sim.begin("link");
    sim.pass("page");
    assert_eq!(ready_cards(&sim), ["wire"]);
}

#[test]
fn a_blocked_card_lets_the_others_finish_and_can_be_widened() {
    let mut sim = at_build();
    assert_refused(&sim.play("link", json!({}), &["api.js", "lib.js"]), "lib.js");
    sim.play("link", json!({ "blocked": { "kind": "scope", "paths": ["lib.js"] } }), &[]);
    sim.pass("page");
    sim.pass("wire");
    assert_eq!(sim.waiting(), Some(QuestionKind::Blocked));
    sim.answer(Choice::Accept);
    sim.play("link", json!({}), &["api.js", "lib.js"]);
    assert_eq!(sim.state.pending(), [Effect::Check]);
}

#[test]
fn a_fault_goes_to_its_owner_and_the_fourth_to_the_user_with_options() {
    let mut sim = built();
    for (files, owner, scope) in [
        (&["ui.js"][..], "frontend", 1),
        (&["ui.js", "api.js"], "developer", 3),
        (&[], "developer", 3),
    ] {
        fail_in(&mut sim, files);
        let step = sim.ready()[0];
        assert_eq!((step.role.as_str(), sim.state.scope(step).allow.len()), (owner, scope));
        sim.pass("rework");
    }
    sim.check(true);
    let failed = baton_sim::results(&sim.ready()[0].cases, |_| "fail");
    sim.play("qa", json!({ "results": failed }), &[]);
    sim.pass("escalate");
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    assert_eq!(sim.state.waiting.unwrap().advice.unwrap().options, ["wait", "ship"]);
}

#[test]
fn a_side_effect_is_escalated_at_once() {
    let mut sim = built();
    sim.check(true);
    sim.play("qa", json!({ "blocked": { "kind": "side_effect", "impact": "logs out" } }), &[]);
    sim.pass("escalate");
    assert_eq!(sim.waiting(), Some(QuestionKind::Blocked));
    sim.answer(Choice::Retry);
    sim.pass("rework");
}
