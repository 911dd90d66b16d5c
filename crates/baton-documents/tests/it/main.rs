//! Documents of runs played through the core, and folders that other pipelines wrote.

#![allow(clippy::unwrap_used)]

mod hostile;
mod import;
mod properties;
mod reading;
mod sample;
mod verify;

use std::collections::BTreeMap;

use baton_core::{Event, Import, State, Transition, Workflow};
use baton_documents::{ExistingSession, Facts, Language, RunHistory, final_report, find_session};
use baton_sim::Sim;
use jiff::Timestamp;

type Files = BTreeMap<String, String>;

const SESSION: &str = "docs/generated/session-context.md";

fn docs_first() -> Workflow {
    baton_sim::start("docs-first").policy.workflow
}

/// Replays a journal, calling `watch` after each event.
fn replay(
    journal: &[Transition],
    mut watch: impl FnMut(&State, &RunHistory, &Event),
) -> RunHistory {
    let Event::Started(start) = &journal[0].event else {
        panic!("a journal begins with its start")
    };
    let (mut state, mut history) = (State::new(*start.clone()), RunHistory::default());
    for (index, Transition { event, consequences }) in journal.iter().enumerate() {
        state.apply(event, consequences);
        history.observe(&state, Timestamp::from_second(index as i64).unwrap(), event, consequences);
        watch(&state, &history, event);
    }
    history
}

/// Every document of a run, wherever it goes.
fn documents(state: &State, history: &RunHistory, language: Language) -> Files {
    let side = history.side_documents(state, language);
    history.repository_documents(state, language).into_iter().chain(side).collect()
}

fn documents_of(sim: &Sim) -> Files {
    documents(&sim.state, &replay(&sim.journal, |_, _, _| {}), Language::English)
}

fn report_of(sim: &Sim, language: Language) -> String {
    final_report(&sim.state, &replay(&sim.journal, |_, _, _| {}), &Facts::default(), language)
}

/// A project that holds these documents, and what they rest on.
fn project(documents: Files) -> Files {
    let given = ["docs/PRD.md", "docs/TRD.md"].map(|path| (path.to_string(), "text".to_string()));
    given.into_iter().chain(documents).collect()
}

#[track_caller]
fn unfinished(files: &Files) -> Box<Import> {
    match find_session(&docs_first(), files) {
        Ok(ExistingSession::Unfinished(import)) => import,
        other => panic!("{other:?}\n{}", files[SESSION]),
    }
}

/// Plays a docs-first run to its end, with everything going well.
fn finish(sim: &mut Sim) {
    while !sim.state.progress.has_ended() {
        match sim.ready().first().map(|step| step.stage.clone()) {
            Some(stage) => sim.pass(&stage),
            None if sim.waiting().is_some() => sim.answer(baton_core::Choice::Retry),
            None => sim.check_with(|_| {}),
        }
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
