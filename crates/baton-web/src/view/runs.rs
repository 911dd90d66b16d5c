//! The list of a project's runs, those that wait first.

use baton_documents::Language;
use baton_engine::{Project, Status};
use maud::{Html, html};

use super::{Medium, address, cost, local, prose, shell, status};

/// It is in the language of the latest run.
pub(crate) fn runs(project: &Project) -> String {
    let mut unreadable = Vec::new();
    let runs = project.statuses(|error| unreadable.push(error.to_string()));
    let language =
        runs.iter().max_by_key(|run| run.updated).map(|run| run.language).unwrap_or_default();
    let name = project.root().file_name().unwrap_or_default().to_string_lossy();
    let body = html! {
        header #heading { span.crumb { "baton" } div.title { h1 { (name) } } }
        @if !unreadable.is_empty() {
            div #unreadable .card.notice.bad { @for error in &unreadable { p.words { (error) } } }
        }
        @if runs.is_empty() {
            p #empty .card.notice { "There is no run yet. Start one with " code.command { "baton run \"…\"" } }
        } @else {
            nav #runs .list data-patch aria-label=(language.pick("Runs", "실행 목록")) {
                @for run in &runs { (row(run, language)) }
            }
        }
    };
    let title = match runs.iter().filter(|run| run.waiting.is_some()).count() {
        0 => name.to_string(),
        waiting => format!("({waiting}) {name}"),
    };
    shell::document(Medium::Page, language, &title, body)
}

fn row(run: &Status, language: Language) -> Html {
    let question = run.waiting.as_ref().and_then(|waiting| waiting.message.lines().next());
    let stage = run.stage.as_ref().filter(|_| run.outcome.is_none());
    html! {
        a.run.waits[run.waiting.is_some()] id={ "run-" (run.run) } href=(address("run", &run.run, &[])) {
            b { (run.run) }
            (status::badge(run, language))
            span.excerpt {
                (run.workflow)
                @if let Some(stage) = stage { " · " (stage) }
                @if let Some(question) = question { " · " (prose::line(question.trim_start_matches('#'))) }
            }
            span.quiet {
                @if run.cost_usd.is_some() { (cost::dollars(run.cost_usd, run.cost_is_estimate)) " · " }
                (local(run.updated, "%F %H:%M"))
            }
        }
    }
}
