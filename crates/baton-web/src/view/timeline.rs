//! A lane for each role, to show what ran at the same time.

use baton_documents::say;
use maud::{Html, html};

use super::history::{History, Span};
use super::{Part, View, duration, local, section};

const TRACK: usize = 20;
const BAR: usize = 14;
/// The share of the working time that one wait is drawn as, however long it was.
const WAIT: f64 = 0.05;
/// The narrowest bar, in percent.
const MIN_BAR_PERCENT: f64 = 0.3;

/// Maps time to a share of the width. Idle time is left out, but each wait gets a short gap.
struct Axis {
    /// The start and end of each stretch of work in milliseconds, and where it is drawn.
    stretches: Vec<(i64, i64, f64)>,
    working: i64,
    length: f64,
}

impl Axis {
    fn of(spans: &[Span]) -> Axis {
        let work = spans.iter().filter(|span| span.part.is_some());
        let mut times: Vec<_> =
            work.map(|s| (s.start.as_millisecond(), s.end.as_millisecond())).collect();
        times.sort_unstable();
        let mut stretches: Vec<(i64, i64, f64)> = Vec::new();
        for (start, end) in times {
            match stretches.last_mut() {
                Some(last) if start <= last.1 => last.1 = last.1.max(end),
                _ => stretches.push((start, end, 0.0)),
            }
        }
        let working: i64 = stretches.iter().map(|(start, end, _)| end - start).sum();
        let waits = spans.iter().filter(|span| span.part.is_none());
        let mut waits = waits.map(|span| span.start.as_millisecond()).peekable();
        let (mut length, wait) = (0.0, working as f64 * WAIT);
        for (start, end, offset) in &mut stretches {
            if std::iter::from_fn(|| waits.next_if(|asked| asked < start)).count() > 0 {
                length += wait;
            }
            *offset = length;
            length += (*end - *start) as f64;
        }
        length += waits.next().map_or(0.0, |_| wait);
        Axis { stretches, working, length: length.max(1.0) }
    }

    /// The left end and the width of a span's bar, in percent.
    fn bar_extent(&self, span: &Span) -> (f64, f64) {
        let at = span.start.as_millisecond();
        let before = self.stretches.partition_point(|(start, ..)| *start <= at).checked_sub(1);
        let left = before.map_or(0.0, |index| {
            let (start, end, offset) = self.stretches[index];
            offset + (at.min(end) - start) as f64
        });
        let width = span.part.map_or(self.working as f64 * WAIT, |_| span.millis() as f64);
        let width = (100.0 * width / self.length).max(MIN_BAR_PERCENT);
        ((100.0 * left / self.length).min(100.0 - width), width)
    }
}

impl View<'_> {
    pub(super) fn timeline(&self, history: &History) -> Html {
        let axis = Axis::of(&history.spans);
        let (Some(first), Some(last), false) = (
            history.spans.first(),
            history.spans.iter().map(|span| span.end).max(),
            axis.stretches.is_empty(),
        ) else {
            return html! {};
        };
        let worked = duration(axis.working, self.language);
        let lanes = html! {
            div.card.lanes {
                @for (name, tracks) in self.lanes(history) {
                    span.lane-name { (name) }
                    // The list of steps gives the same in words.
                    svg.lane height=(tracks.len() * TRACK) aria-hidden="true" {
                        @for (track, spans) in tracks.iter().enumerate() {
                            @for span in spans { (self.bar(span, &axis, track)) }
                        }
                    }
                }
                p.axis {
                    span { (local(first.start, "%H:%M")) }
                    span { (say!(self.language, "{worked} of work", "작업 시간 {worked}")) }
                    span { (local(last, "%H:%M")) }
                }
            }
        };
        section("timeline", self.pick("Timeline", "타임라인"), lanes)
    }

    /// Each lane's spans, on as many tracks as ran at once.
    fn lanes<'h>(&self, history: &'h History) -> Vec<(&str, Vec<Vec<&'h Span>>)> {
        let mut lanes: Vec<(&str, Vec<Vec<&Span>>)> = Vec::new();
        for span in &history.spans {
            let name = match span.part {
                Some(Part::Step(id)) => {
                    self.record.state.steps.get(id).map_or("", |step| &step.role)
                }
                Some(_) => self.pick("checks", "검사"),
                None => self.pick("you", "사용자"),
            };
            let lane = lanes.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                lanes.push((name, Vec::new()));
                lanes.len() - 1
            });
            let tracks = &mut lanes[lane].1;
            match tracks
                .iter_mut()
                .find(|track| track.last().is_none_or(|last| last.end <= span.start))
            {
                Some(track) => track.push(span),
                None => tracks.push(vec![span]),
            }
        }
        lanes
    }

    fn bar(&self, span: &Span, axis: &Axis, track: usize) -> Html {
        let (left, width) = axis.bar_extent(span);
        let y = track * TRACK + (TRACK - BAR) / 2;
        html! {
            a href=[span.part.map(|part| format!("#{part}-body"))] tabindex="-1" {
                rect.(span.tone.class()) x=(format!("{left:.2}%")) width=(format!("{width:.2}%")) y=(y) height=(BAR) rx="3" {
                    title { (span.name) " · " (duration(span.millis(), self.language)) }
                }
            }
        }
    }
}
