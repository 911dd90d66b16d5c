//! Every stage, route and role that a workflow names must exist.

use super::Lint;
use crate::nearest;
use crate::workflow::{DONE, Stage, StageKind};

const MAX_STAGES: usize = 100;

/// Returns whether the stages and the links between them are sound.
pub(super) fn check_stages(lint: &mut Lint) -> bool {
    let workflow = lint.workflow;
    if !(1..=MAX_STAGES).contains(&workflow.stages.len()) {
        let message = format!("a workflow has 1 to {MAX_STAGES} stages");
        lint.fault(None, "stage", message, "write each as a [[stage]] table");
        return false;
    }
    let ids: Vec<&str> = workflow.stages.iter().map(|stage| stage.id.as_str()).collect();
    let routes: Vec<&str> = workflow.routes.keys().map(String::as_str).collect();
    for (key, id) in [("replan", &workflow.replan), ("revise", &workflow.revise)] {
        known(lint, None, key, "stage", id, &ids);
    }
    for (index, stage) in workflow.stages.iter().enumerate() {
        let at = Some(stage);
        let plain = stage.id.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        if !plain || ["", DONE].contains(&&*stage.id) || ids[..index].contains(&&*stage.id) {
            let fix = "give it an id of its own, made of letters, digits and dashes";
            lint.fault(at, "id", "this id cannot be used", fix);
        }
        known(lint, at, "next", "stage", stage.next.iter().filter(|next| *next != DONE), &ids);
        known(lint, at, "on_fail", "stage", stage.on_fail.as_ref().map(|edge| &edge.to), &ids);
        known(lint, at, "routes", "route", &stage.routes, &routes);
        known(lint, at, "above_files", "route", stage.above_files.keys(), &routes);
        let escalations = workflow.stages.iter().filter(|s| s.kind == StageKind::Escalation);
        let escalations: Vec<&str> = escalations.map(|stage| stage.id.as_str()).collect();
        known(lint, at, "escalate", "escalation stage", &stage.escalate, &escalations);
        let leader = workflow.stages[..index].iter().rfind(|stage| stage.beside.is_none());
        if stage.beside.is_some()
            && !leader.is_some_and(|l| stage.beside.as_ref() == Some(&l.id) && l.kind == stage.kind)
        {
            let fix = "put it right below the stage that it runs beside, with the same kind";
            lint.fault(at, "beside", "`beside` must name the stage above", fix);
        }
    }
    lint.faults.is_empty()
}

pub(super) fn check_roles(lint: &mut Lint, roles: &[&str]) {
    for (role, stage) in lint.workflow.roles().filter(|(role, _)| !roles.contains(role)) {
        let fix = match nearest(role, roles.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("add .claude/agents/{role}.md, or pick one from `baton roles`"),
        };
        lint.fault(Some(stage), "role", format!("unknown role `{role}`"), fix);
    }
    let with_models = lint.workflow.models.keys().filter(|role| *role != "*");
    known(lint, None, "models", "role", with_models, roles);
}

fn known(
    lint: &mut Lint,
    stage: Option<&Stage>,
    key: &'static str,
    what: &str,
    names: impl IntoIterator<Item = impl AsRef<str>>,
    among: &[&str],
) {
    for name in names.into_iter().filter(|name| !among.contains(&name.as_ref())) {
        let name = name.as_ref();
        let fix = match nearest(name, among.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if among.is_empty() => format!("define that {what} first"),
            None => format!("use one of: {}", among.join(", ")),
        };
        lint.fault(stage, key, format!("`{key}` names the unknown {what} `{name}`"), fix);
    }
}
