//! Each kind of stage has the keys it needs, and none that it would ignore.

use super::Lint;
use crate::workflow::{Stage, StageKind};

const MAX_LIMIT: u32 = 20;

pub(super) fn check(lint: &mut Lint) {
    let workflow = lint.workflow;
    for stage in &workflow.stages {
        misplaced_keys(lint, stage);
        missing_keys(lint, stage);
        back_edge(lint, stage);
    }
    let reopened = workflow.revise.as_ref().and_then(|id| workflow.stage(id));
    if reopened.is_some_and(|stage| stage.kind != StageKind::Work) {
        lint.fault(None, "revise", "`revise` must name a work stage", "name one, or remove it");
    }
}

fn misplaced_keys(lint: &mut Lint, stage: &Stage) {
    use StageKind::*;
    let is = |kinds: &[StageKind]| kinds.contains(&stage.kind);
    let (played, leads) = (stage.kind.report().is_some(), stage.beside.is_none());
    let keys = [
        ("role", stage.role.is_some(), played && stage.kind != Build),
        ("task", !stage.task.is_empty(), played),
        ("conversation", stage.conversation.is_some(), played && stage.kind != Build && leads),
        ("beside", !leads, is(&[Document, Review])),
        ("next", stage.next.is_some(), leads && stage.kind != Escalation),
        ("on_fail", stage.on_fail.is_some(), leads && stage.kind.judges()),
        ("escalate", stage.escalate.is_some(), leads && is(&[Build, Work, Checks, Review, Qa])),
        ("reads", !stage.reads.is_empty(), played || stage.kind == Approval),
        ("documents", !stage.documents.is_empty(), is(&[Document, Precondition])),
        ("write", !stage.write.is_empty(), is(&[Document, Work, Qa])),
        ("render", stage.render.is_some(), is(&[Review, Qa])),
        ("ask_when_unclear", stage.ask_when_unclear.is_some(), is(&[Intake])),
        ("card_roles", !stage.card_roles.is_empty(), is(&[Cards])),
        ("to_owner", stage.to_owner, is(&[Work])),
        ("converge", stage.converge, leads && is(&[Review])),
        ("above_files", !stage.above_files.is_empty(), leads && is(&[Review, Qa])),
    ];
    for (key, _, _) in keys.into_iter().filter(|(_, given, fits)| *given && !fits) {
        lint.fault(Some(stage), key, format!("`{key}` has no meaning here"), "remove it");
    }
}

fn missing_keys(lint: &mut Lint, stage: &Stage) {
    let at = Some(stage);
    if stage.kind.report().is_some() && stage.kind != StageKind::Build && stage.role.is_none() {
        lint.fault(at, "kind", "nobody plays it", "add `role = \"…\"`");
    }
    if stage.kind == StageKind::Approval && stage.reads.is_empty() {
        lint.fault(
            at,
            "kind",
            "there is nothing to approve",
            "name the planning stages in `reads`",
        );
    }
    if stage.kind == StageKind::Cards && stage.card_roles.is_empty() {
        lint.fault(
            at,
            "kind",
            "nobody could build its cards",
            "add `card_roles = [\"developer\"]`",
        );
    }
    if stage.cases.as_ref().is_some_and(|cases| !stage.documents.contains(cases)) {
        lint.fault(at, "cases", "`cases` is not among its documents", "list it in `documents` too");
    }
    if stage.converge && stage.limit() == 0 {
        let fix = "add `on_fail = { to = \"fix\", limit = 2 }`";
        lint.fault(at, "converge", "a converging review needs a way back", fix);
    }
}

fn back_edge(lint: &mut Lint, stage: &Stage) {
    let Some(edge) = &stage.on_fail else { return };
    let mut sharers = lint.workflow.stages.iter().filter(|other| other.on_fail.is_some());
    let clash = sharers.find(|other| {
        other.id != stage.id
            && other.counter() == stage.counter()
            && (other.limit() != stage.limit() || stage.converge)
    });
    if edge.limit.is_none() {
        let message = format!("unbounded cycle: the way back to `{}` has no limit", edge.to);
        lint.fault(Some(stage), "on_fail", message, "add `limit = 3`");
    } else if stage.limit() > MAX_LIMIT {
        let fix = "lower it; the user can always grant another round";
        lint.fault(Some(stage), "on_fail", format!("a limit is at most {MAX_LIMIT}"), fix);
    } else if let Some(other) = clash {
        let message = format!("it cannot share a counter with `{}`", other.id);
        lint.fault(Some(stage), "on_fail", message, "give both one limit, and neither `converge`");
    }
}
