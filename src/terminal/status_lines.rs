//! A live line for each step that is under way, and one for the checks.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_core::{Effect, State, rules};
use baton_documents::{Language, step_name};
use jiff::Timestamp;

use super::job_status::{Job, JobStatus};
use super::stream::show_live;
use super::summary::{clock, spent};
use super::{Line, Tone};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
/// The times are aligned no further right than this, to stay easy to match to their steps.
const WIDEST: usize = 140;
const FRAME: Duration = Duration::from_millis(100);

type Rows = BTreeMap<Job, Row>;

/// The lines stay on the terminal until it is dropped.
pub(super) struct StatusLines(Arc<Mutex<Rows>>);

#[derive(Default)]
struct Row {
    name: String,
    /// Shown until the job reports an activity.
    task: String,
    since: Timestamp,
    status: JobStatus,
}

impl StatusLines {
    pub(super) fn show() -> StatusLines {
        let rows = Arc::new(Mutex::new(Rows::new()));
        let ticking = Arc::downgrade(&rows);
        std::thread::spawn(move || {
            while ticking.upgrade().map(|rows| draw(&lock(&rows))).is_some() {
                std::thread::sleep(FRAME);
            }
        });
        StatusLines(rows)
    }

    /// Adds and removes lines to match the state. `since` tells when a step, or the checks, began.
    pub(super) fn update(
        &self,
        state: &State,
        language: Language,
        since: impl Fn(Job) -> Timestamp,
    ) {
        let mut rows = lock(&self.0);
        let mut before = std::mem::take(&mut *rows);
        let mut keep = |id, name, task| {
            let new = || Row { name, task, since: since(id), ..Row::default() };
            rows.insert(id, before.remove(&id).unwrap_or_else(new));
        };
        for step in state.steps.running() {
            let task = state.workflow().stage(&step.stage).map(|stage| stage.task.clone());
            let card = step.card.as_ref().map(|card| card.title.clone());
            keep(Some(step.id), step_name(state, step), card.or(task).unwrap_or_default());
        }
        if rules::pending(state).contains(&Effect::Check) {
            keep(None, language.pick("checks", "검사").into(), state.policy().checks.join(", "));
        }
        draw(&rows);
    }

    pub(super) fn has(&self, id: Job) -> bool {
        lock(&self.0).contains_key(&id)
    }

    /// Ignores a status older than its line, which is from an earlier attempt.
    pub(super) fn set_status(&self, status: &JobStatus) {
        if let Some(row) = lock(&self.0).get_mut(&status.job).filter(|row| row.since <= status.at) {
            row.status = status.clone();
        }
    }
}

impl Drop for StatusLines {
    fn drop(&mut self) {
        let mut rows = lock(&self.0);
        rows.clear();
        show_live(|_| Vec::new());
    }
}

fn lock(rows: &Mutex<Rows>) -> MutexGuard<'_, Rows> {
    rows.lock().unwrap_or_else(PoisonError::into_inner)
}

fn draw(rows: &Rows) {
    show_live(|width| lines(rows, Timestamp::now(), width));
}

fn lines(rows: &Rows, now: Timestamp, width: usize) -> Vec<Line> {
    let name = |row: &Row| Line::of(&row.name, Tone::Strong).cut(width / 2);
    let names = rows.values().map(|row| name(row).width()).max().unwrap_or(0);
    let frame = now.as_millisecond().unsigned_abs() / FRAME.as_millis() as u64;
    let line = |row: &Row| {
        let mark = SPINNER[frame as usize % SPINNER.len()];
        let start = Line::of(format!("{mark} "), Tone::Code).then(&name(row)).padded(names + 4);
        let time = clock(now.duration_since(row.since));
        let meter =
            spent(&row.status.spent).map_or(time.clone(), |spent| format!("{time} · {spent}"));
        let meter = Line::of(format!("  {meter}"), Tone::Faint);
        let room = width.min(WIDEST).saturating_sub(start.width() + meter.width());
        let tone = if row.status.held_up { Tone::Warning } else { Tone::Plain };
        let doing = Line::of(row.status.doing.as_ref().unwrap_or(&row.task), tone);
        start.then(&doing.cut(room).padded(room)).then(&meter).cut(width)
    };
    rows.values().map(line).collect()
}

#[cfg(test)]
mod tests {
    use baton_core::{StepId, Usage};

    use super::*;

    #[test]
    fn lines_fit_any_width_and_their_times_line_up() {
        let row = |name: &str, doing: &str| Row {
            name: name.into(),
            task: doing.into(),
            status: JobStatus {
                spent: Usage { cost_usd: Some(0.25), ..Usage::default() },
                ..JobStatus::default()
            },
            ..Row::default()
        };
        let rows = Rows::from([
            (Some(StepId(1)), row("build C1 (마크업)", "Edit 버튼 🎉👩‍💻 컴포넌트.vue\x1b[2J")),
            (Some(StepId(2)), row("build C2 (integration)", "Read api.ts")),
        ]);
        for width in 0..120 {
            let lines = lines(&rows, Timestamp::from_second(75).unwrap(), width);
            assert!(lines.iter().all(|line| line.width() <= width), "{width}");
            if width >= 45 {
                assert_eq!(lines[0].width(), lines[1].width(), "{width}");
                assert!(lines[0].unstyled().ends_with("1m 15s · $0.25"), "{width}");
            }
        }
    }
}
