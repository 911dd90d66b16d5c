//! A run as HTML. The page and the report differ only in their [`Medium`].

mod cost;
mod diff;
mod evidence;
mod gate;
mod history;
mod overview;
mod prose;
mod runs;
mod shell;
mod status;
mod steps;
mod timeline;

use baton_agents::Secrets;
use baton_core::{End, StepId};
use baton_documents::Language;
use baton_engine::leaks::LeakGate;
use baton_engine::{Project, Record, Result, RunDir, Status};
use maud::{Html, html};
pub(crate) use runs::runs;
pub(crate) use shell::{policy, sanitized};

use self::history::History;
use crate::graph::{self, Graph};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Medium {
    /// Served: it follows the run, takes answers, and fetches each [`Part`] when it is opened.
    Page,
    /// One file that holds everything, and no script.
    File,
}

/// What is folded away until the reader asks for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Step(StepId),
    /// A run of the checks, counted from 1.
    Checks(usize),
    Changes,
    Report,
}

pub(crate) struct View<'a> {
    project: &'a Project,
    record: Record,
    medium: Medium,
    language: Language,
    secrets: Secrets,
    /// Only the file has one, since the page stays on this machine.
    leak_gate: Option<&'a LeakGate>,
}

/// The run as one self-contained HTML file, with nothing in it that `gate` would stop.
pub fn report(project: &Project, record: &Record, gate: &LeakGate) -> Result<String> {
    let view = View::of(project, gate.redact_record(record)?, Medium::File);
    Ok(gate.without_home(&View { leak_gate: Some(gate), ..view }.document()?))
}

impl<'a> View<'a> {
    pub(crate) fn open(project: &'a Project, dir: &RunDir, medium: Medium) -> Result<Self> {
        Ok(View::of(project, Record::read(dir)?, medium))
    }

    fn of(project: &'a Project, record: Record, medium: Medium) -> Self {
        let language = record.setup.language;
        View { project, record, medium, language, secrets: project.secrets(), leak_gate: None }
    }

    /// Text from outside the journal, as it may be shown: a diff, a document, a brief or a log.
    fn quoted(&self, text: &str) -> String {
        self.leak_gate.map_or_else(|| self.secrets.mask(text), |gate| gate.redact_quotes(text))
    }

    pub(crate) fn document(&self) -> Result<String> {
        let status = Status::of(self.project, &self.record)?.checking_driver(&self.record.dir);
        let history = History::of(&self.record, status.state);
        let body = html! {
            (self.heading(&status))
            div #columns data-patch {
                div #lead data-patch {
                    (self.gate(&history)?)
                    (self.next_action(&status, &history))
                    (self.overview())
                }
                (self.picture(&history))
                div #rest data-patch {
                    (self.timeline(&history))
                    (self.cases()?)
                    (self.findings())
                    (self.result()?)
                    (self.steps(&history)?)
                    (self.cost())
                }
            }
        };
        let title = format!("{} · {}", status.run, status::label(&status, self.language));
        Ok(shell::document(self.medium, self.language, &title, body))
    }

    pub(crate) fn part(&self, part: Part) -> Result<Html> {
        match part {
            Part::Step(id) => self.step(id),
            Part::Checks(number) => Ok(self.check_run(number)),
            Part::Changes => {
                self.diff(&self.record.state.work.base().tree, &self.record.latest().tree, None)
            }
            Part::Report => {
                let report = self.record.report(self.project)?;
                Ok(prose::markdown(&self.leak_gate.map(|g| g.redact(&report)).unwrap_or(report)))
            }
        }
    }

    /// A line that opens to show a part. An open part is fetched again when `version` changes.
    fn fold(&self, part: Part, version: &str, line: Html) -> Result<Html> {
        let id = part.to_string();
        let address = (self.medium == Medium::Page)
            .then(|| self.address("part", &[("id", &id), ("version", version)]));
        Ok(html! {
            details.fold id=(id) data-part=[address] {
                summary { (line) }
                div.part id={ (id) "-body" } { @if self.medium == Medium::File { (self.part(part)?) } }
            }
        })
    }

    fn address(&self, what: &str, more: &[(&str, &str)]) -> String {
        address(what, &self.record.dir.name, more)
    }

    fn pick(&self, english: &'static str, korean: &'static str) -> &'static str {
        self.language.pick(english, korean)
    }

    fn picture(&self, history: &History) -> Html {
        let state = &self.record.state;
        let current =
            state.progress.at().map(|id| id.as_str()).filter(|_| !state.progress.has_ended());
        let stage_class = |id: &str| {
            let leader = state.workflow().stage(id).map_or(id, |s| s.leader());
            match state.progress.end() {
                _ if current == Some(leader) && state.questions.shown().is_some() => "lit warn",
                _ if current == Some(leader) => "lit busy",
                Some(End::Done { .. }) if id == baton_core::workflow::DONE => "lit good",
                _ if history.visited.contains(leader) => "visited",
                _ => "",
            }
        };
        let title = self.pick("Workflow", "워크플로");
        let label = current.map_or(title.into(), |stage| format!("{title}: {stage}"));
        let drawing = graph::inline(&Graph::of(state.flow()), self.language, &label, &stage_class);
        section("workflow", title, drawing)
    }

    fn result(&self) -> Result<Html> {
        let (state, latest) = (&self.record.state, &self.record.latest().tree);
        let version = self.record.entries.len().to_string();
        let changes = html! { b { (self.pick("Changes", "변경 내용")) } (self.totals(&state.work.base().tree, latest)?) };
        let folds = html! {
            div #result-list .list data-patch {
                (self.fold(Part::Changes, latest, changes)?)
                (self.fold(Part::Report, &version, html! { b { (self.pick("Full report", "전체 보고서")) } })?)
            }
        };
        Ok(list_section("result", self.pick("Result", "결과"), folds))
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Part::Step(id) => write!(f, "step-{id}"),
            Part::Checks(number) => write!(f, "checks-{number}"),
            Part::Changes => f.write_str("changes"),
            Part::Report => f.write_str("report"),
        }
    }
}

impl Part {
    pub(crate) fn parse(id: &str) -> Option<Part> {
        match id.split_once('-') {
            Some(("step", number)) => Some(Part::Step(StepId(number.parse().ok()?))),
            Some(("checks", number)) => Some(Part::Checks(number.parse().ok()?)),
            _ => [Part::Changes, Part::Report].into_iter().find(|part| part.to_string() == id),
        }
    }
}

/// Relative, so that no markup holds the token.
fn address(what: &str, run: &str, more: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!("{what}?{}", query.append_pair("run", run).extend_pairs(more).finish())
}

fn section(id: &str, title: &str, content: Html) -> Html {
    html! { section id=(id) aria-label=(title) { h2 { (title) } (content) } }
}

/// A section whose items the script updates one by one. Each of them needs an id.
fn list_section(id: &str, title: &str, list: Html) -> Html {
    html! { section id=(id) aria-label=(title) data-patch { h2 id={ (id) "-title" } { (title) } (list) } }
}

/// A status, as the CSS class that colours it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Tone {
    Plain,
    Busy,
    Good,
    Warn,
    Bad,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Tone::Plain => "plain",
            Tone::Busy => "busy",
            Tone::Good => "good",
            Tone::Warn => "warn",
            Tone::Bad => "bad",
        }
    }

    fn badge(self, words: &str) -> Html {
        html! { span.badge.(self.class()) { (words) } }
    }
}

fn local(at: jiff::Timestamp, format: &str) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

fn duration(millis: i64, language: Language) -> String {
    let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
    let (h, m, s) = language.pick(("h", "m", "s"), ("시간", "분", "초"));
    match millis {
        ..10_000 => format!("{:.1}{s}", millis.max(0) as f64 / 1000.0),
        10_000..60_000 => format!("{seconds}{s}"),
        60_000..3_600_000 => format!("{minutes}{m} {seconds}{s}"),
        _ => format!("{hours}{h} {minutes}{m}"),
    }
}
