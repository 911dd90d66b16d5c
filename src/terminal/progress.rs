//! A run's progress: a line for each event, above the live status lines.

use std::collections::BTreeMap;

use baton_core::{CaseStatus, CheckRun, Event, Outcome, State, StepId};
use baton_documents::{Language, describe};
use baton_engine::{Activity, Entry, Record, RunDir, RunUpdate};
use jiff::Timestamp;
use serde_json::json;

use super::job_status::{self, Job, JobStatuses};
use super::status_lines::StatusLines;
use super::stream::can_show_live;
use super::summary::{clock, spent};
use super::{Line, Stream, Tone, print_json};

/// How much of a failed check's output is shown. The report and the role get more.
const OUTPUT_LINES: usize = 6;
/// A quicker step is shown without its time.
const NOTABLE_SECONDS: i64 = 10;

pub(crate) fn observer(json: bool) -> impl FnMut(&Record, RunUpdate) + Send {
    let (mut view, mut statuses) = (View::new(json), JobStatuses::default());
    move |record, update| match update {
        RunUpdate::Recorded(entry) => {
            statuses.prune(record);
            view.event(&record.state, entry, record.setup.language);
            view.show_active(record);
        }
        RunUpdate::Activity(job, activity) => {
            let status = statuses.record(&record.dir, job, activity);
            match (&view.status_lines, activity) {
                (Some(status_lines), _) => {
                    // A resumed run may go straight to its checks, with no event before them.
                    if !status_lines.has(job) {
                        view.update_status_lines(record, status.at);
                    }
                    status_lines.set_status(status);
                }
                (None, Activity::Waiting(why)) => super::note(why),
                (None, Activity::Doing(check)) if job.is_none() => {
                    super::note(&format!("running {check}"))
                }
                (None, _) => {}
            }
        }
    }
}

/// One line of the `--json` event stream.
pub(crate) fn event_line(run: &str, entry: &Entry) -> serde_json::Value {
    json!({ "run": run, "at": entry.at, "event": entry.event })
}

pub(crate) struct View {
    json: bool,
    status_lines: Option<StatusLines>,
    /// When the latest attempt of each step began.
    began: BTreeMap<StepId, Timestamp>,
}

impl View {
    pub(crate) fn new(json: bool) -> View {
        View {
            json,
            status_lines: (!json && can_show_live()).then(StatusLines::show),
            began: BTreeMap::new(),
        }
    }

    /// `state` is the state after the entry.
    pub(crate) fn event(&mut self, state: &State, entry: &Entry, language: Language) {
        if self.json {
            return drop(print_json(&event_line(state.name(), entry)));
        }
        if let Event::StepStarted { step, .. } = entry.event {
            self.began.insert(step, entry.at);
            if self.status_lines.is_some() {
                return;
            }
        }
        let Some(text) = describe(state, &entry.event, language) else { return };
        let line = Line::plain(text).and(self.meter(entry).unwrap_or_default(), Tone::Faint);
        Stream::Err.item(&mark(state, &entry.event, Stream::Err), &line);
        if let Event::Checked(run) = &entry.event {
            show_failures(run);
        }
    }

    /// Shows a live line for everything that the run is doing now.
    pub(crate) fn show_active(&self, record: &Record) {
        let latest = record.entries.last().map(|entry| entry.at).unwrap_or_default();
        self.update_status_lines(record, latest);
    }

    fn update_status_lines(&self, record: &Record, otherwise: Timestamp) {
        let Some(status_lines) = &self.status_lines else { return };
        let began = |id: Job| id.and_then(|id| self.began.get(&id).copied());
        status_lines
            .update(&record.state, record.setup.language, |id| began(id).unwrap_or(otherwise));
    }

    /// Updates the status lines from the activity file that the driving process writes.
    pub(crate) fn read_activity(&self, dir: &RunDir) {
        let Some(status_lines) = &self.status_lines else { return };
        job_status::read(dir).iter().for_each(|status| status_lines.set_status(status));
    }

    /// The time and cost of the attempt that the entry ends. Its spaces never break.
    fn meter(&self, entry: &Entry) -> Option<String> {
        let (Event::StepAccepted { step, attempt, .. } | Event::StepRefused { step, attempt, .. }) =
            &entry.event
        else {
            return None;
        };
        let time = entry.at.duration_since(*self.began.get(step)?);
        let is_notable = time.as_secs() >= NOTABLE_SECONDS;
        let parts = [is_notable.then(|| clock(time)), spent(&attempt.usage)];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!(" ({})", parts.join(", ").replace(' ', "\u{a0}")))
    }
}

/// The symbol before an event's line in a terminal, which shows how it went.
pub(crate) fn mark(state: &State, event: &Event, stream: Stream) -> Line {
    if stream.width().is_none() {
        return Line::default();
    }
    let went_well = match event {
        Event::StepAccepted { step, report, .. } => {
            let review = state.reviews.rounds().last().filter(|round| round.steps.contains(step));
            let has_failed_case = report.results.iter().any(|r| r.status == CaseStatus::Fail);
            !has_failed_case && review.is_none_or(|round| !round.rejected)
        }
        Event::Checked(run) if !run.results.is_empty() => run.failures().next().is_none(),
        Event::Finished { outcome: Outcome::Approved, .. }
        | Event::ApprovedAhead { .. }
        | Event::Rebased { .. }
        | Event::Applied { .. } => true,
        Event::StepRefused { .. } | Event::Halted { .. } | Event::Aborted => false,
        Event::Asked { .. } | Event::StepBlocked { .. } | Event::StepHeld { .. } => {
            return Line::of("? ", Tone::Warning);
        }
        Event::Finished { .. } | Event::Checked(_) | Event::Remarked { .. } => {
            return Line::of("! ", Tone::Warning);
        }
        _ => return Line::of("· ", Tone::Faint),
    };
    if went_well { Line::of("✓ ", Tone::Good) } else { Line::of("✗ ", Tone::Bad) }
}

fn show_failures(run: &CheckRun) {
    let width = Stream::Err.width().unwrap_or(usize::MAX);
    for failure in run.failures() {
        let output = failure.output.lines().filter(|line| !line.trim().is_empty());
        let last = output.rev().take(OUTPUT_LINES);
        let mut lines: Vec<Line> =
            last.map(|line| Line::of(format!("  │ {line}"), Tone::Faint).cut(width)).collect();
        lines.reverse();
        Stream::Err.lines(&lines);
    }
}
