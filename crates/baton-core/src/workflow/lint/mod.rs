//! What makes a workflow valid beyond its syntax.

mod fields;
mod files;
mod names;
mod paths;

use super::{Stage, Workflow};

/// A problem, placed by stage and key. The loader finds its line.
pub(super) struct Fault {
    pub(super) stage: Option<usize>,
    pub(super) key: &'static str,
    pub(super) message: String,
    pub(super) fix: String,
}

struct Lint<'a> {
    workflow: &'a Workflow,
    faults: Vec<Fault>,
}

impl Lint<'_> {
    fn fault(
        &mut self,
        stage: Option<&Stage>,
        key: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        let message = match stage {
            Some(stage) => format!("stage `{}`: {}", stage.id, message.into()),
            None => message.into(),
        };
        let stages = &self.workflow.stages;
        let stage = stage.and_then(|stage| stages.iter().position(|s| std::ptr::eq(s, stage)));
        if !self.faults.iter().any(|fault| fault.message == message) {
            self.faults.push(Fault { stage, key, message, fix: fix.into() });
        }
    }
}

pub(super) fn all(workflow: &Workflow, roles: &[&str]) -> Vec<Fault> {
    let mut lint = Lint { workflow, faults: Vec::new() };
    // The paths through a workflow mean nothing until its stages are named properly.
    if names::check_stages(&mut lint) {
        paths::check(&mut lint);
    }
    names::check_roles(&mut lint, roles);
    fields::check(&mut lint);
    files::check(&mut lint);
    lint.faults.sort_by_key(|fault| fault.stage);
    lint.faults
}
