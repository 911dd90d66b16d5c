//! Routes, cards, rework and escalation.

use baton_core::*;
use baton_sim::Sim;
use serde_json::{Value, json};

use crate::assert_refused;

fn card(id: &str, role: &str, file: &str, after: &[&str]) -> Value {
    json!({ "id": id, "role": role, "files": [file], "after": after, "done_when": [format!("{id} works")] })
}

fn at_cards() -> Sim {
    at_cards_with(&[])
}

fn at_cards_with(scopes: &[(&str, &[&str])]) -> Sim {
    let mut start = baton_sim::start("team");
    let owned = |globs: &[&str]| globs.iter().map(|glob| glob.to_string()).collect();
    start.policy.scopes.extend(scopes.iter().map(|(role, globs)| (role.to_string(), owned(globs))));
    let mut sim = Sim::new(start);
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
        assert_eq!((sim.outcome(), sim.state.spending.total().calls), (outcome, 2));
        assert_eq!(sim.state.progress.at().map(StageId::as_str), outcome.is_none().then_some("qa"));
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
    let cause = sim.state.questions.shown().unwrap().cause.clone();
    assert!(matches!(cause, Cause::Approval { documents, .. } if documents.len() == 3));
}

#[test]
fn bad_cards_go_back_with_the_reason() {
    for (cards, reason) in [
        (vec![card("a", "markup", "x", &["b"]), card("b", "markup", "y", &["a"])], "cycle"),
        (vec![card("a", "pm", "x", &[])], "unknown role `pm`"),
        (vec![card("a", "markup", "x", &["z"])], "unknown card `z`"),
        (vec![card("a", "markup", "../x", &[])], "outside the project"),
        (vec![card("a", "markup", ".", &[])], "`**` names all"),
        (vec![card("a", "markup", "src/{a,b.js", &[])], "unpaired"),
        (vec![card("a", "markup", &"{a,b}".repeat(40), &[])], "too many braces"),
        (vec![card("a", "markup", r"src\a.js", &[])], "backslash"),
        (vec![card("a", "markup", "!src/b.js", &[])], "cannot leave files out"),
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
fn cards_whose_files_overlap_take_turns() {
    let mut sim = at_cards();
    let cards = [card("all", "markup", "ui/**", &[]), card("one", "frontend", "ui/a.js", &[])];
    sim.play("cards", json!({ "cards": cards }), &[]);
    assert_eq!(ready_cards(&sim), ["all"]);
    sim.pass("all");
    assert_eq!(ready_cards(&sim), ["one"]);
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
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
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
        assert_eq!(
            (step.role.as_str(), rules::scope(&sim.state, step).allow.len()),
            (owner, scope)
        );
        sim.pass("rework");
    }
    sim.check(true);
    let failed = baton_sim::results(&sim.ready()[0].cases, |_| "fail");
    sim.play("qa", json!({ "results": failed }), &[]);
    sim.pass("escalate");
    assert_eq!(sim.waiting(), Some(QuestionKind::Limit));
    assert_eq!(
        sim.state.questions.shown().unwrap().advice.clone().unwrap().options,
        ["wait", "ship"]
    );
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

fn asks_for(paths: &[&str]) -> Value {
    json!({ "blocked": { "kind": "scope", "paths": paths } })
}

/// A run whose only card, of markup, is due.
fn one_card(file: &str, scopes: &[(&str, &[&str])]) -> Sim {
    let mut sim = at_cards_with(scopes);
    let event = sim.play("cards", json!({ "cards": [card("a", "markup", file, &[])] }), &[]);
    assert!(matches!(event, Event::StepAccepted { .. }), "{event:?}");
    sim
}

fn next_scope(sim: &Sim) -> (&str, Vec<String>) {
    (&sim.ready()[0].role, rules::scope(&sim.state, sim.ready()[0]).allow)
}

#[test]
fn a_cards_braces_are_in_scope_if_each_choice_is() {
    let markup: &[(&str, &[&str])] = &[("markup", &["**/*.css", "**/*.html"])];
    one_card("ui/*.{html,css}", markup);
    one_card("{ui/a.css,b.html}", markup);
    let cards = json!({ "cards": [card("a", "markup", "ui/*.{html,js}", &[])] });
    assert_refused(&at_cards_with(markup).play("cards", cards, &[]), "outside the scope");
}

#[test]
fn accept_grants_what_was_asked_for_and_never_reads_paths_out_of_the_users_words() {
    let mut sim = one_card("a.html", &[]);
    sim.play("a", asks_for(&[".eslintrc.json", "CLAUDE.md", ".baton/config.toml"]), &[]);
    let words = baton_sim::words("yes, but do not touch secret.js");
    sim.feed(Event::Answered { choice: Choice::Accept, words });
    assert_eq!(next_scope(&sim).1, ["a.html", ".eslintrc.json", "CLAUDE.md"]);
    sim.play("a", json!({}), &[".eslintrc.json", "CLAUDE.md"]);
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}

#[test]
fn the_user_can_name_the_files_also_for_a_step_that_never_asked() {
    let mut sim = one_card("a.html", &[("markup", &["*.html"])]);
    for _ in 0..rules::ATTEMPTS {
        assert_refused(&sim.play("a", json!({}), &["a.html", "Makefile"]), "Makefile");
    }
    let allow = |path: &str| Event::Widened { paths: vec![path.into()] };
    for path in [".baton/config.toml", "../x", "docs/plans/demo-plan.md"] {
        let refusal = rules::judge(&sim.state, allow(path).into());
        assert!(matches!(refusal, Err(Refusal::NotAllowed { .. })), "{path}");
    }
    sim.feed(allow("Makefile"));
    sim.answer(Choice::Retry);
    sim.play("a", json!({}), &["a.html", "Makefile"]);
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}

#[test]
fn a_file_that_a_card_gained_is_its_roles_to_fix() {
    let mut sim = at_build();
    sim.pass("link");
    sim.play("page", asks_for(&[]), &[]);
    sim.answer(Choice::Accept);
    sim.play("page", json!({}), &["index.html", "util.js"]);
    sim.pass("wire");
    fail_in(&mut sim, &["util.js"]);
    assert_eq!(next_scope(&sim), ("markup", vec!["index.html".into(), "util.js".into()]));
    sim.pass("rework");
    fail_in(&mut sim, &["api.js"]);
    assert_eq!(next_scope(&sim), ("integration", vec!["api.js".into()]));
}

#[test]
fn an_unclear_fault_goes_to_a_role_that_may_write_what_it_is_given() {
    for (developer, role, file) in [("api/**", "developer", "api/a"), ("db/**", "markup", "ui/a")] {
        let mut sim = at_cards_with(&[("developer", &[developer])]);
        let cards = [card("a", "markup", "ui/a", &[]), card("b", "integration", "api/a", &[])];
        sim.play("cards", json!({ "cards": cards }), &[]);
        ["a", "b"].into_iter().for_each(|card| sim.pass(card));
        fail_in(&mut sim, &[]);
        assert_eq!(next_scope(&sim), (role, vec![file.into()]));
        sim.pass("rework");
    }
}

#[test]
fn a_card_with_nothing_to_do_can_be_skipped_and_the_outcome_says_so() {
    let mut sim = at_build();
    sim.pass("link");
    // The second time, there is nothing left to grant.
    for _ in 0..2 {
        sim.play("page", asks_for(&["lib.js"]), &[]);
        sim.answer(Choice::Accept);
    }
    sim.pass("wire");
    sim.check(true);
    assert_eq!(sim.ready()[0].cases.len(), 3);
    sim.pass("qa");
    assert_eq!(sim.outcome(), Some(Outcome::AcceptedByUser));
    assert_eq!(rules::exceptions(&sim.state), [Exception::SkippedCard(&sim.state.cards.all()[1])]);
}

#[test]
fn a_changed_manifest_brings_its_lock_file_whatever_pattern_holds_it() {
    let mut sim = one_card("pkg/**", &[("markup", &["pkg/**"])]);
    assert_refused(&sim.play("a", json!({}), &["pkg/a.js", "yarn.lock"]), "yarn.lock");
    sim.play("a", json!({}), &["pkg/package.json", "yarn.lock"]);
    assert_eq!(rules::pending(&sim.state), [Effect::Check]);
}

#[test]
fn a_way_back_to_the_build_gives_each_card_only_what_concerns_it() {
    let mut start = baton_sim::start("team");
    let review = "[[stage]]\nid = 'review'\nkind = 'review'\nrole = 'code-reviewer'\n\
                  on_fail = { to = 'build', limit = 2 }\n[[stage]]\nid = \"checks\"";
    let text = baton_sim::WORKFLOWS[2].1.replace("[[stage]]\nid = \"checks\"", review);
    start.policy.workflow = Workflow::load(&text, &baton_sim::ROLES).unwrap();
    let mut sim = Sim::new(start);
    sim.play("intake", json!({ "route": "small" }), &[]);
    sim.pass("impact");
    let cards = [card("a", "markup", "a", &[]), card("b", "markup", "b", &["a"])];
    sim.play("cards", json!({ "cards": cards }), &[]);
    ["a", "b"].into_iter().for_each(|card| sim.pass(card));

    let mut blocker = crate::finding("scope_blocker", "major", "b is wrong");
    blocker["path"] = json!("b");
    sim.play("review", crate::findings(&[blocker]), &[]);
    assert_eq!(ready_cards(&sim), ["b"]);
    sim.pass("b");

    sim.play("review", crate::findings(&[crate::finding("scope_blocker", "major", "slow")]), &[]);
    sim.pass("a");
    let kept = json!({"responses": [{"finding": "F2", "action": "kept", "reason": "not mine"}]});
    sim.play("b", kept, &[]);
    assert_eq!(sim.state.reviews.findings()[1].response.as_ref().unwrap().action, Action::Fixed);
    assert_eq!(sim.state.progress.at().map(StageId::as_str), Some("review"));
}

#[test]
fn rules_that_would_strand_a_card_are_not_reloaded() {
    let sim = one_card("ui/a", &[]);
    let mut rules = (**sim.state.policy()).clone();
    rules.scopes.insert("markup".into(), vec!["zz/**".into()]);
    let refusal = rules::judge(&sim.state, Event::Reloaded { policy: Box::new(rules) }.into());
    assert_eq!(refusal.unwrap_err(), Refusal::CardStranded("a".into()));
}
