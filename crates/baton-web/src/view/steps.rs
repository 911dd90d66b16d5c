//! The list of steps, and what each holds: its report, diff and brief, or the checks' output.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use baton_core::{CheckStatus, Event, Step, StepId, StepStatus};
use baton_documents::{say, wording};
use baton_engine::Result;
use maud::{Html, html};

use super::history::{History, Item, Span};
use super::{Part, Tone, View, cost, duration, list_section, local, prose};

/// Of a longer log only the end is shown.
const LOG_BYTES: u64 = 64 << 10;
const BRIEF_BYTES: u64 = 2 << 20;
const EXCERPT_CHARS: usize = 160;

impl View<'_> {
    pub(super) fn steps(&self, history: &History) -> Result<Html> {
        if history.items.is_empty() {
            return Ok(html! {});
        }
        let mut attempts: BTreeMap<Part, Vec<&Span>> = BTreeMap::new();
        for (part, span) in history.spans.iter().filter_map(|span| Some((span.part?, span))) {
            attempts.entry(part).or_default().push(span);
        }
        let row = |part: Part, name: &str, excerpt: Html, spent: Option<String>| {
            let spans = attempts.get(&part).map_or(&[][..], Vec::as_slice);
            let tone = spans.last().map_or(Tone::Plain, |span| span.tone);
            let took = duration(spans.iter().map(|span| span.millis()).sum(), self.language);
            let line = html! {
                b.mark.(tone.class()) { (name) }
                span.excerpt { (excerpt) }
                span.quiet {
                    @if let Some(spent) = spent { (spent) " · " }
                    @if tone != Tone::Busy { (took) }
                }
            };
            self.fold(part, &spans.len().to_string(), line)
        };
        let list = html! {
            div #step-list .list data-patch {
                @for (index, (at, item)) in history.items.iter().enumerate() {
                    @match item {
                        Item::Step(id, name) => @if let Some(step) = self.record.state.steps.get(*id) {
                            @let spent = step.usage.cost_usd.map(|_| cost::dollars(step.usage.cost_usd, step.usage.estimated));
                            (row(Part::Step(*id), name, self.excerpt(step, history), spent)?)
                        },
                        Item::Checks(number, line) => (row(Part::Checks(*number), line, html! {}, None)?),
                        Item::Note(line) => p.note id={ "note-" (index) } {
                            span { (line) } span.quiet { (local(*at, "%H:%M")) }
                        },
                    }
                }
            }
        };
        Ok(list_section("steps", self.pick("Steps", "단계"), list))
    }

    fn excerpt(&self, step: &Step, history: &History) -> Html {
        let is_running = history.running().any(|span| span.part == Some(Part::Step(step.id)));
        let state = match step.status {
            StepStatus::Accepted => None,
            StepStatus::Blocked => Some(self.pick("blocked", "진행 불가")),
            StepStatus::Cancelled => Some(self.pick("cancelled", "취소됨")),
            _ if is_running => Some(self.pick("running", "실행 중")),
            StepStatus::Queued | StepStatus::Running => Some(self.pick("unfinished", "미완료")),
        };
        let refused = history.refusals.get(&step.id);
        let refused =
            refused.map(|count| say!(self.language, "refused ×{count}", "{count}번 거부됨"));
        let summary = step.report.as_ref().map(|r| r.summary.chars().take(EXCERPT_CHARS).collect());
        let words: Vec<String> =
            state.map(String::from).into_iter().chain(refused).chain(summary).collect();
        html! { (words.join(" · ")) }
    }

    pub(super) fn step(&self, id: StepId) -> Result<Html> {
        let Some(step) = self.record.state.steps.get(id) else { return Ok(html! {}) };
        let refusals = self.record.entries.iter().flat_map(|entry| match &entry.event {
            Event::StepRefused { step, reasons, .. } if *step == id => &reasons[..],
            _ => &[],
        });
        let briefs = (1..=step.attempt).filter_map(|attempt| {
            let file = if attempt == 1 { "brief.md".into() } else { format!("brief-{attempt}.md") };
            Some((attempt, self.tail(&self.record.dir.step(id).join(file), BRIEF_BYTES)?))
        });
        Ok(html! {
            @if let Some(card) = &step.card { p { b { (card.title) } " " code { (card.files.join(", ")) } } }
            @for reason in refusals { p.words { span.bad { (self.pick("Refused: ", "거부됨: ")) } (reason) } }
            @if let Some(report) = &step.report {
                (prose::markdown(&report.summary))
                @for finding in report.findings.iter().flatten() { p.words { "• " (finding.summary) } }
                @for response in &report.responses {
                    p.words { b { (response.finding) } " " (self.action(response.action)) ": " (response.reason) }
                }
                @for result in &report.results {
                    p.words { b { (result.case) } " " (self.case_badge(Some(result.status))) " " (result.note) }
                }
            }
            @if let Some((before, after)) = step.merged.as_ref().filter(|_| !step.changes.is_empty()) {
                (self.diff(&before.tree, &after.tree, None)?)
            }
            @for (attempt, brief) in briefs {
                @let title = match attempt {
                    1 => say!(self.language, "Brief", "지시문"),
                    _ => say!(self.language, "Brief of attempt {attempt}", "{attempt}번째 시도의 지시문"),
                };
                (aside(&title, &brief))
            }
            @if let Some(report) = &step.report {
                (aside(self.pick("Report as given", "보고 원문"), &serde_json::to_string_pretty(report).unwrap_or_default()))
            }
        })
    }

    pub(super) fn check_run(&self, number: usize) -> Html {
        let run =
            number.checked_sub(1).and_then(|index| self.record.state.checks.runs().get(index));
        html! {
            @for result in run.iter().flat_map(|run| &run.results) {
                @let file = format!("{}.log", result.name.replace('/', "-"));
                @let log = self.tail(&self.record.dir.checks(number).join(file), LOG_BYTES);
                p { (prose::line(&wording::check(result, self.language))) }
                @if result.status == CheckStatus::Fail { pre { (result.output) } }
                @if let Some(log) = log.filter(|log| !log.trim().is_empty()) { (aside(self.pick("Output", "출력"), &log)) }
            }
        }
    }

    /// The last bytes of one of the run's files; none if it was never written or has been cleaned.
    fn tail(&self, path: &Path, most: u64) -> Option<String> {
        let mut file = File::open(path).ok()?;
        let skipped =
            file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(most))).ok()?;
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes).ok()?;
        let text = self.quoted(&console::strip_ansi_codes(&String::from_utf8_lossy(&bytes)));
        Some(if skipped > 0 { format!("… {}\n{text}", path.display()) } else { text })
    }
}

fn aside(title: &str, text: &str) -> Html {
    html! { details.aside { summary { (title) } pre { (text) } } }
}
