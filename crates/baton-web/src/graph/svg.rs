//! A workflow as SVG: the main path runs straight down, and back edges take lanes at the right.

use baton_core::workflow::DONE;
use baton_core::{Stage, StageKind};
use baton_documents::Language;
use baton_documents::markdown::plain;
use maud::{Html, html};
use unicode_width::UnicodeWidthStr;

use super::{Edge, EdgeKind, Graph, Row, actor};

pub(crate) const STYLE: &str = include_str!("../../assets/graph.css");

const MARGIN: usize = 4;
const BOX: usize = 40;
const PITCH: usize = 58;
const GAP: usize = 8;
const SPINE: usize = 18;
const INDENT: usize = 36;
const LANE: usize = 12;
/// Room between the boxes and the first lane, for a limit's label.
const GUTTER: usize = 30;
const TITLE: usize = 36;
/// The width of a narrow character. SVG cannot measure text, so this errs on the wide side.
const LETTER: usize = 7;

/// Maps a stage's id to the CSS classes that show its status, if any.
pub(crate) type StageClass<'a> = &'a dyn Fn(&str) -> &'static str;

/// A file that shows the routes side by side.
pub fn svg(graphs: &[Graph]) -> String {
    let drawings: Vec<_> = graphs.iter().map(|g| Drawing::new(g, Language::English)).collect();
    let top = if graphs.iter().any(|graph| graph.route.is_some()) { TITLE } else { 0 };
    let left =
        |index: usize| TITLE + drawings[..index].iter().map(|d| d.width() + TITLE).sum::<usize>();
    let tallest = drawings.iter().map(Drawing::height).max().unwrap_or(0);
    let (width, height) = (left(drawings.len()), top + tallest + TITLE);
    let picture = html! {
        svg.graph xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } {
            style { (Html::from_already_escaped_const(STYLE)) }
            rect.paper width=(width) height=(height) {}
            @for (index, drawing) in drawings.iter().enumerate() {
                g transform={ "translate(" (left(index)) " " (top + TITLE / 2) ")" } {
                    @if let Some(route) = drawing.graph.route { text.route y="-14" { (plain(route)) } }
                    (drawing.shapes(&|_| ""))
                }
            }
        }
    };
    picture.into_string() + "\n"
}

/// One route, for a page that has [`STYLE`].
pub(crate) fn inline(
    graph: &Graph,
    language: Language,
    label: &str,
    stage_class: StageClass,
) -> Html {
    let drawing = Drawing::new(graph, language);
    let (width, height) = (drawing.width() + 2 * MARGIN, drawing.height() + 2 * MARGIN);
    html! {
        svg.graph role="img" aria-label=(label) width=(width) height=(height) viewBox={ "-" (MARGIN) " -" (MARGIN) " " (width) " " (height) } {
            (drawing.shapes(stage_class))
        }
    }
}

struct Drawing<'a> {
    graph: &'a Graph<'a>,
    language: Language,
    /// Where the boxes end.
    right: usize,
    /// The edges that go round by the side, each with its lane.
    detours: Vec<(Edge<'a>, usize)>,
}

impl<'a> Drawing<'a> {
    fn new(graph: &'a Graph<'a>, language: Language) -> Self {
        let mut drawing = Drawing { graph, language, right: 0, detours: Vec::new() };
        let needs = |row: &Row| {
            let boxes = drawing.labels(row);
            let letters = boxes.iter().map(|(name, who)| name.width().max(who.width() * 9 / 10));
            left(row) + boxes.len() * (letters.max().unwrap_or(0) * LETTER + 24 + GAP) - GAP
        };
        drawing.right = graph.rows.iter().map(needs).fold(170, usize::max);

        let span = |edge: &Edge| {
            let (from, to) = (graph.position(edge.from), graph.position(edge.to));
            (from.min(to), from.max(to))
        };
        let drawn = graph.edges.iter().filter(|edge| edge.kind != EdgeKind::Escalate);
        let mut detours: Vec<_> = drawn.filter(|edge| drawing.straight(edge).is_none()).collect();
        detours.sort_by_key(|edge| span(edge).1 - span(edge).0);
        for edge in detours {
            let meets = |other: &Edge| span(other).0 < span(edge).1 && span(edge).0 < span(other).1;
            let taken = drawing.detours.iter().filter(|(other, _)| meets(other));
            let lane = taken.map(|(_, lane)| lane + 1).max().unwrap_or(0);
            drawing.detours.push((*edge, lane));
        }
        drawing
    }

    fn width(&self) -> usize {
        let lanes = self.detours.iter().map(|(_, lane)| GUTTER + lane * LANE + 1);
        self.right + lanes.max().unwrap_or(0)
    }

    fn height(&self) -> usize {
        self.graph.rows.len() * PITCH - (PITCH - BOX)
    }

    fn top(&self, id: &str) -> usize {
        self.graph.position(id) * PITCH
    }

    /// The x coordinate of an edge, if it can run straight down.
    fn straight(&self, edge: &Edge) -> Option<usize> {
        let (from, to) = (self.graph.position(edge.from), self.graph.position(edge.to));
        match self.graph.is_spine(edge) {
            true => Some(SPINE),
            false => (to == from + 1).then_some(INDENT + SPINE),
        }
    }

    /// The two lines of each box in a row.
    fn labels(&self, row: &Row) -> Vec<(String, String)> {
        let pick = |english: &str, korean: &str| self.language.pick(english, korean).to_owned();
        let who = |stage: &Stage| match stage.kind {
            StageKind::Approval => pick(actor(stage), "사용자"),
            StageKind::Build => pick(actor(stage), "카드별 역할"),
            StageKind::Escalation => {
                plain(actor(stage)) + &pick(", if you must decide", ", 결정이 필요할 때")
            }
            _ => plain(actor(stage)),
        };
        match (&row.stages[..], &self.graph.undecided[..]) {
            ([], []) => vec![(pick(DONE, "완료"), String::new())],
            ([], routes) => vec![(pick("a route", "경로 선택"), plain(&routes.join(" · ")))],
            (stages, _) => stages.iter().map(|stage| (stage.id.to_string(), who(stage))).collect(),
        }
    }

    fn shapes(&self, stage_class: StageClass) -> Html {
        html! {
            @for edge in self.graph.edges.iter().filter(|edge| edge.kind != EdgeKind::Escalate) {
                @if let Some(x) = self.straight(edge) {
                    @let (start, end) = (self.top(edge.from) + BOX, self.top(edge.to));
                    (arrow(edge, format!("M{x} {start}V{}", end - 5), format!("M{x} {end}l-4-6h8z"), x + 9, start + 13))
                }
            }
            @for (edge, lane) in &self.detours { (self.detour(edge, *lane)) }
            @for row in &self.graph.rows { (self.boxes(row, stage_class)) }
        }
    }

    /// The edge starts in the half of its box nearer the target, to cross no incoming edge.
    fn detour(&self, edge: &Edge, lane: usize) -> Html {
        let (right, x) = (self.right, self.right + GUTTER + lane * LANE - 6);
        let (from, to) = (self.top(edge.from), self.top(edge.to));
        let (start, end, bend) =
            if to <= from { (from + 13, to + 27, -6) } else { (from + 27, to + 13, 6) };
        let turn = end.saturating_add_signed(-bend);
        let line =
            format!("M{right} {start}H{x}q6 0 6 {bend}V{turn}q0 {bend} -6 {bend}H{}", right + 5);
        arrow(edge, line, format!("M{right} {end}l6-4v8z"), right + 5, start - 4)
    }

    fn boxes(&self, row: &Row, stage_class: StageClass) -> Html {
        let (labels, y) = (self.labels(row), self.top(row.id));
        let pitch = (self.right - left(row) + GAP) / labels.len();
        html! {
            @for (index, (name, who)) in labels.iter().enumerate() {
                @let x = left(row) + index * pitch;
                @let id = row.stages.get(index).map_or(DONE, |stage| &stage.id);
                g.stage.aside[row.aside].(stage_class(id)) data-stage=(id) {
                    rect x=(x) y=(y) width=(pitch - GAP) height=(BOX) rx=(if id == DONE { 20 } else { 8 }) {}
                    text.name x=(x + 12) y=(y + if who.is_empty() { 24 } else { 17 }) { (name) }
                    text.who x=(x + 12) y=(y + 32) { (who) }
                }
            }
        }
    }
}

fn left(row: &Row) -> usize {
    if row.aside { INDENT } else { 0 }
}

fn arrow(edge: &Edge, line: String, head: String, label_x: usize, label_y: usize) -> Html {
    html! {
        g.edge.back[edge.kind != EdgeKind::Next] {
            title { (edge.from) " → " (edge.to) }
            path.line d=(line) {}
            path.head d=(head) {}
            @if let EdgeKind::Fail { limit } = edge.kind { text x=(label_x) y=(label_y) { "×" (limit) } }
        }
    }
}
