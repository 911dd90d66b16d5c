//! A run's status, and what the user can do next.

use baton_core::{Driver, Outcome};
use baton_documents::{Language, say, wording};
use baton_engine::{RunState, Status};
use maud::{Html, html};

use super::history::History;
use super::{Medium, Part, Tone, View, duration, local};

/// A request of more characters than this is folded.
const REQUEST_SHOWN: usize = 240;

pub(super) fn label(status: &Status, language: Language) -> &'static str {
    match (status.state, status.outcome) {
        (RunState::Done, Some(outcome)) => wording::outcome(outcome, language),
        (RunState::Done, None) => language.pick("done", "완료"),
        (RunState::Waiting, _) => language.pick("waiting for you", "결정 대기"),
        (RunState::Running, _) => language.pick("running", "실행 중"),
        (RunState::Interrupted, _) => language.pick("interrupted", "중단됨"),
        (RunState::Failed, _) => language.pick("stopped", "멈춤"),
        (RunState::Aborted, _) => language.pick("aborted", "취소됨"),
    }
}

pub(super) fn badge(status: &Status, language: Language) -> Html {
    let tone = match status.state {
        RunState::Done if status.outcome == Some(Outcome::Approved) => Tone::Good,
        RunState::Done | RunState::Waiting => Tone::Warn,
        RunState::Running => Tone::Busy,
        RunState::Failed => Tone::Bad,
        RunState::Interrupted | RunState::Aborted => Tone::Plain,
    };
    tone.badge(label(status, language))
}

impl View<'_> {
    pub(super) fn heading(&self, status: &Status) -> Html {
        let request = self.record.state.request().text.trim();
        let is_long = request.chars().count() > REQUEST_SHOWN || request.lines().count() > 3;
        let (language, protection) = (self.language, self.record.protection());
        let mut facts = vec![status.workflow.clone()];
        facts.extend(
            status.route.iter().map(|route| say!(language, "route {route}", "경로 {route}")),
        );
        facts.extend(self.record.entries.first().map(|entry| local(entry.at, "%F %H:%M %Z")));
        if !protection.is_empty() {
            facts.push(say!(language, "protection: {protection}", "보호: {protection}"));
        }
        html! {
            header #heading {
                @match self.medium {
                    Medium::Page => a #back .crumb href="./" { "← " (self.pick("All runs", "모든 실행")) },
                    Medium::File => span.crumb { (self.pick("baton report", "baton 보고서")) },
                }
                div.title { h1 { (status.run) } span #state { (badge(status, language)) } }
                @if is_long {
                    details #request .request {
                        summary { span { (request.chars().take(REQUEST_SHOWN).collect::<String>()) } }
                        p.words { (request) }
                    }
                } @else {
                    p.request.words { (request) }
                }
                p.quiet { (facts.join(" · ")) }
            }
        }
    }

    /// What is under way, or else the command that moves the run on.
    pub(super) fn next_action(&self, status: &Status, history: &History) -> Html {
        let (english, korean, command) = match status.state {
            RunState::Running if history.running().next().is_some() => return self.now(history),
            RunState::Running if status.driver == Driver::External => {
                ("Its driver takes the next step with", "다음 단계를 받는 명령:", "next")
            }
            RunState::Interrupted => {
                ("Nothing is lost. Go on with", "작업은 남아 있습니다. 이어서 하려면:", "resume")
            }
            RunState::Failed => {
                ("Fix the cause, then go on with", "원인을 해결한 뒤 이어서 하려면:", "resume")
            }
            RunState::Done if !status.applied && self.medium == Medium::Page => (
                "Bring the result into your checkout with",
                "결과를 작업 폴더에 적용하려면:",
                "apply",
            ),
            _ => return html! {},
        };
        html! {
            div #next .card.notice.bad[status.error.is_some()] {
                @if let Some(error) = &status.error { p.words { (error) } }
                p { (self.pick(english, korean)) " " code.command { "baton " (command) " " (status.run) } }
            }
        }
    }

    fn now(&self, history: &History) -> Html {
        html! {
            ul #now .card.notice.busy aria-label=(self.pick("Under way", "진행 중")) {
                @for span in history.running() {
                    @let card = match span.part {
                        Some(Part::Step(id)) => self.record.state.steps.get(id).and_then(|step| step.card.as_ref()),
                        _ => None,
                    };
                    li {
                        b { @if let Some(Part::Checks(_)) = span.part { (self.pick("checks: ", "검사: ")) } (span.name) }
                        span.excerpt { @if let Some(card) = card { (card.title) } }
                        span.quiet { (duration(span.millis(), self.language)) }
                    }
                }
            }
        }
    }
}
