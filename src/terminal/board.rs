//! A live line for each step that is under way, and one for the checks.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_core::{Effect, State, rules};
use baton_documents::{Language, step_name};
use jiff::Timestamp;

use super::pulse::{Job, Pulse};
use super::stream::show_live;
use super::summary::{clock, spent};
use super::{Line, Tone};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
/// Any further right, the times would be hard to match to their steps.
const WIDEST: usize = 140;
const FRAME: Duration = Duration::from_millis(100);

type Rows = BTreeMap<Job, Row>;

/// The lines stay on the terminal until it is dropped.
pub(super) struct Board(Arc<Mutex<Rows>>);

#[derive(Default)]
struct Row {
    name: String,
    /// Shown until there is news of what it is doing.
    task: String,
    since: Timestamp,
    pulse: Pulse,
}

impl Board {
    pub(super) fn show() -> Board {
        let rows = Arc::new(Mutex::new(Rows::new()));
        let ticking = Arc::downgrade(&rows);
        std::thread::spawn(move || {
            while ticking.upgrade().map(|rows| draw(&lock(&rows))).is_some() {
                std::thread::sleep(FRAME);
            }
        });
        Board(rows)
    }

    /// Brings the lines into step with the run. `since` tells when a step, or the checks, began.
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

    /// A pulse from before the line began is an earlier attempt's.
    pub(super) fn feel(&self, pulse: &Pulse) {
        if let Some(row) = lock(&self.0).get_mut(&pulse.job).filter(|row| row.since <= pulse.at) {
            row.pulse = pulse.clone();
        }
    }
}

impl Drop for Board {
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
            spent(&row.pulse.spent).map_or(time.clone(), |spent| format!("{time} · {spent}"));
        let meter = Line::of(format!("  {meter}"), Tone::Faint);
        let room = width.min(WIDEST).saturating_sub(start.width() + meter.width());
        let tone = if row.pulse.held_up { Tone::Warning } else { Tone::Plain };
        let doing = Line::of(row.pulse.doing.as_ref().unwrap_or(&row.task), tone);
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
            pulse: Pulse {
                spent: Usage { cost_usd: Some(0.25), ..Usage::default() },
                ..Pulse::default()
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
                assert!(lines[0].paint(false).ends_with("1m 15s · $0.25"), "{width}");
            }
        }
    }
}
