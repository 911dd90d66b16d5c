//! On every route, each stage can be reached, its inputs come first, and the run ends.

use super::Lint;
use crate::workflow::calls::Endless;
use crate::workflow::{Flow, Stage, StageKind};

pub(super) fn check(lint: &mut Lint) {
    let flows = lint.workflow.flows();
    let reached: Vec<_> = flows.iter().map(|flow| (*flow, flow.reachable(None))).collect();
    for stage in &lint.workflow.stages {
        let on: Vec<_> = reached.iter().filter(|(_, stages)| stages.contains(&stage)).collect();
        if on.is_empty() {
            let fix = "point a `next`, `on_fail` or `escalate` at it, or remove it";
            lint.fault(Some(stage), "id", "it is unreachable", fix);
            continue;
        }
        for input in &stage.reads {
            let produces = |s: &&Stage| s.id == *input && s.kind.report().is_some();
            let mut shared = on.iter().filter(|(_, stages)| stages.iter().any(produces)).peekable();
            if shared.peek().is_none() || !shared.all(|(flow, _)| precedes(*flow, input, stage)) {
                let message = format!("it reads `{input}`, which nothing produces before it");
                lint.fault(Some(stage), "reads", message, "name an agent stage that comes first");
            }
        }
        if stage.kind == StageKind::Build
            && !on.iter().all(|(flow, _)| follows_kind(*flow, StageKind::Cards, stage))
        {
            lint.fault(
                Some(stage),
                "kind",
                "nothing produces its cards",
                "put a cards stage first",
            );
        }
        if !stage.routes.is_empty()
            && !on.iter().all(|(flow, _)| follows_kind(*flow, StageKind::Intake, stage))
        {
            let fix = "put an intake stage, on every route, first";
            lint.fault(Some(stage), "routes", "nothing picks the route before it", fix);
        }
    }
    flows.into_iter().for_each(|flow| ends(lint, flow));
}

/// Whether every way to `stage` goes through `earlier`.
fn precedes(flow: Flow, earlier: &str, stage: &Stage) -> bool {
    let together = flow.target(earlier) == flow.target(&stage.id);
    !together && !flow.reachable(Some(earlier)).contains(&stage)
}

fn follows_kind(flow: Flow, kind: StageKind, stage: &Stage) -> bool {
    let mut candidates = flow.workflow.stages.iter().filter(|s| s.kind == kind && flow.includes(s));
    candidates.any(|earlier| precedes(flow, &earlier.id, stage))
}

fn ends(lint: &mut Lint, flow: Flow) {
    match flow.walk(1) {
        Ok(_) => {}
        Err(Endless::Cycle(ids)) => {
            let last = ids.last().and_then(|id| lint.workflow.stage(id));
            let message = format!("unbounded cycle: {} → {}", ids.join(" → "), ids[0]);
            lint.fault(last, "next", message, "go back only through `on_fail`, with a limit");
        }
        Err(Endless::TooLarge) => {
            let fix = "lower the limits, or let loops share a `counter`";
            lint.fault(None, "stage", "the loops allow too many rounds to prove", fix);
        }
    }
}
