//! One route of a workflow as rows and edges, which the text, Mermaid and SVG pictures all draw.

mod mermaid;
mod svg;
mod text;

use baton_core::workflow::{DONE, Flow};
use baton_core::{Stage, StageKind};
pub use mermaid::mermaid;
use serde::Serialize;
pub use svg::svg;
pub(crate) use svg::{STYLE, inline};
pub use text::text;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Graph<'a> {
    pub route: Option<&'a str>,
    /// The main path in order, each stage followed by the stages that fix its failures.
    pub rows: Vec<Row<'a>>,
    pub edges: Vec<Edge<'a>>,
    /// The routes still to pick from. If there are any, the graph ends at the intake stage.
    #[serde(skip)]
    pub undecided: Vec<&'a str>,
}

/// Stages that run side by side. The row of the run's end has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Row<'a> {
    pub id: &'a str,
    pub stages: Vec<&'a Stage>,
    /// Whether a run comes here only when something fails.
    pub aside: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Edge<'a> {
    pub from: &'a str,
    pub to: &'a str,
    #[serde(flatten)]
    pub kind: EdgeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EdgeKind {
    Next,
    Fail { limit: u32 },
    Reject,
    Escalate,
}

impl<'a> Graph<'a> {
    pub fn of(flow: Flow<'a>) -> Graph<'a> {
        let routes = flow.workflow.routes.keys().map(String::as_str);
        let undecided: Vec<&str> = routes.filter(|_| flow.route.is_none()).collect();
        let branches_here =
            |stage: &Stage| !undecided.is_empty() && stage.kind == StageKind::Intake;
        let next = |stage: &Stage| flow.next(stage).filter(|_| !branches_here(stage));
        let row = |stage: &'a Stage, aside| Row { id: &stage.id, stages: flow.group(stage), aside };

        let main: Vec<&Stage> = std::iter::successors(flow.first(), |stage| next(stage)).collect();
        let mut rows: Vec<Row> = Vec::new();
        for stage in &main {
            rows.push(row(stage, false));
            let mut ways: Vec<&Stage> = flow.back(stage).into_iter().collect();
            while let Some(aside) = ways.pop() {
                if !main.contains(&aside) && !rows.iter().any(|row| row.id == aside.id) {
                    rows.push(row(aside, true));
                    ways.extend(flow.back(aside).into_iter().chain(next(aside)));
                }
            }
        }

        let mut edges = Vec::new();
        for stage in rows.iter().map(|row| row.stages[0]) {
            let id = |stage: Option<&'a Stage>| stage.map_or(DONE, |stage| &stage.id);
            let mut edge = |to, kind| edges.push(Edge { from: &stage.id, to, kind });
            edge(id(next(stage)), EdgeKind::Next);
            if stage.on_fail.is_some() {
                edge(id(flow.back(stage)), EdgeKind::Fail { limit: stage.limit() });
            }
            if stage.kind == StageKind::Approval {
                edge(id(flow.author(stage)), EdgeKind::Reject);
            }
            stage.escalate.iter().for_each(|to| edge(to, EdgeKind::Escalate));
        }

        rows.push(Row { id: DONE, stages: Vec::new(), aside: false });
        let escalated = |stage: &&Stage| {
            stage.kind == StageKind::Escalation && edges.iter().any(|edge| edge.to == stage.id)
        };
        rows.extend(flow.workflow.stages.iter().filter(escalated).map(|stage| row(stage, true)));
        Graph { route: flow.route, rows, edges, undecided }
    }

    fn position(&self, id: &str) -> usize {
        self.rows.iter().position(|row| row.id == id).unwrap_or_default()
    }

    /// Whether the edge joins two consecutive rows of the main path.
    fn is_spine(&self, edge: &Edge) -> bool {
        edge.kind == EdgeKind::Next && !self.rows[self.position(edge.from)].aside
    }
}

/// Who acts at a stage: a role, the cards' roles, the user or baton itself.
fn actor(stage: &Stage) -> &str {
    match (&stage.role, stage.kind) {
        (Some(role), _) => role,
        (None, StageKind::Approval) => "you",
        (None, StageKind::Build) => "each card's role",
        (None, _) => "baton",
    }
}

impl EdgeKind {
    fn label(self) -> String {
        match self {
            EdgeKind::Next => "then".into(),
            EdgeKind::Fail { limit } => format!("fails, limit {limit}"),
            EdgeKind::Reject => "rejected".into(),
            EdgeKind::Escalate => "needs you".into(),
        }
    }
}
