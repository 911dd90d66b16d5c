//! What holds for the documents of every run, played at random from fixed seeds.

use baton_core::*;
use baton_documents::*;
use baton_sim::{Sim, Steering, WORKFLOWS, random_run};

use crate::*;

fn runs(workflow: &str, seeds: u64) -> impl Iterator<Item = (String, Sim)> {
    let steerings = [Steering::Answers, Steering::Everything];
    (0..seeds).flat_map(move |seed| {
        steerings.map(|steering| {
            (
                format!("{workflow} {seed} {steering:?}"),
                random_run(workflow, seed, steering, |_| {}),
            )
        })
    })
}

#[test]
#[ignore = "slow: cargo xtask test"]
fn every_finished_run_verifies_from_its_documents() {
    for (workflow, _) in WORKFLOWS {
        let mut finished = 0;
        for (run, sim) in runs(workflow, if workflow == "docs-first" { 300 } else { 60 }) {
            // The other workflows keep theirs beside the journal, which is a folder like any other.
            let mut rules = sim.state.workflow().clone();
            let prefix = if rules.handoffs.is_some() { "" } else { "docs/generated/" };
            rules.handoffs = Some("docs/generated".into());
            let written = documents_of(&sim).into_iter();
            let files =
                project(written.map(|(path, text)| (format!("{prefix}{path}"), text)).collect());
            if !files.contains_key(SESSION) {
                continue;
            }
            let verdict = verify_folder(&rules, &files);
            assert_eq!(verdict.findings, [], "{run}\n{}", outline(&files));
            assert_eq!(verdict.unfinished.is_none(), sim.outcome().is_some(), "{run}");
            finished += usize::from(sim.outcome().is_some());
        }
        assert!(finished > 30, "only {finished} runs of {workflow} finished");
    }
}

#[test]
#[ignore = "slow: cargo xtask test"]
fn a_run_cut_at_any_point_is_continued_to_a_folder_that_verifies() {
    for (run, sim) in runs("docs-first", 25) {
        let mut earlier = Files::new();
        replay(&sim.journal, |state, history, _| {
            let mut files = project(documents(state, history, Language::Korean));
            if earlier == files || !files.contains_key(SESSION) {
                return;
            }
            earlier = files.clone();
            if let Ok(ExistingSession::Finished { .. }) = find_session(&docs_first(), &files) {
                return assert_eq!(state.progress.at(), None, "{run}");
            }
            let mut next = Sim::of("docs-first");
            next.feed(Event::Imported(unfinished(&files)));
            let review = state.workflow().stage("review").unwrap();
            let left = |state: &State| state.rounds.allowed(review) - state.rounds.used(review);
            // Imported work is checked again, and work whose checks never ended is not on record.
            let places = (
                state.progress.at().map(StageId::as_str),
                next.state.progress.at().map(StageId::as_str),
            );
            let is_a_step_back = matches!(
                places,
                (Some("review"), Some("checks")) | (Some("checks"), Some("implementation"))
            );
            assert!(
                places.0 == places.1 || is_a_step_back,
                "{run} {places:?}\n{}",
                outline(&files)
            );
            assert_eq!(left(&next.state), left(state), "{run}\n{}", outline(&files));
            finish(&mut next);
            files.extend(documents_of(&next));
            assert!(files[SESSION].starts_with(&earlier[SESSION]), "{run}");
            let verdict = verify_folder(&docs_first(), &files);
            assert_eq!(
                (verdict.findings, verdict.unfinished),
                (vec![], None),
                "{run}\n{}",
                outline(&files)
            );
        });
    }
}

#[test]
fn the_session_only_grows_and_finishing_changes_no_document() {
    for (run, sim) in WORKFLOWS.iter().flat_map(|(workflow, _)| runs(workflow, 6)) {
        let mut before = Files::new();
        replay(&sim.journal, |state, history, event| {
            let now = documents(state, history, Language::English);
            for (path, text) in &before {
                assert!(!path.ends_with(SESSION_DOCUMENT) || now[path].starts_with(text), "{run}");
            }
            if matches!(event, Event::Finished { .. } | Event::Applied { .. }) {
                assert_eq!(now, before, "{run}");
            }
            before = now;
        });
        let (history, rendered) = (replay(&sim.journal, |_, _, _| {}), sim.state.rendered_paths());
        let written = history.repository_documents(&sim.state, Language::English);
        assert!(written.iter().all(|(path, _)| rendered.contains(path)), "{run}");
    }
}

#[test]
fn every_question_explains_each_of_its_options_in_both_languages() {
    for (run, sim) in WORKFLOWS.iter().flat_map(|(workflow, _)| runs(workflow, 25)) {
        replay(&sim.journal, |state, _, event| {
            let Event::Asked { question: asked } = event else { return };
            for language in [Language::English, Language::Korean] {
                let has_hangul =
                    headline(state, asked, language).contains(|c| matches!(c, '가'..='힣'));
                assert_eq!(has_hangul, language == Language::Korean, "{run}");
                let text = question(state, asked, language);
                asked
                    .options
                    .iter()
                    .for_each(|choice| assert_has(&text, &[&format!("- `{choice}`: ")]));
            }
        });
    }
}

/// The fields of a session that decide its order.
fn outline(files: &Files) -> String {
    let deciding =
        |line: &&str| ["## ", "user_decision", "_result"].iter().any(|w| line.contains(w));
    files[SESSION].lines().filter(deciding).collect::<Vec<_>>().join("\n")
}
