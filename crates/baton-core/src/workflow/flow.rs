//! Which stage follows which, on one route. The run, the lints and the pictures all ask here.

use super::{DONE, Stage, StageKind, Workflow};

/// A workflow as one route sees it: stages off the route are as if not written.
/// Wherever a stage is optional, none means the end of the run.
#[derive(Debug, Clone, Copy)]
pub struct Flow<'a> {
    pub workflow: &'a Workflow,
    pub route: Option<&'a str>,
}

impl Workflow {
    /// The flow of each route, or the only flow when there are no routes.
    pub fn flows(&self) -> Vec<Flow<'_>> {
        if self.routes.is_empty() {
            return vec![self.flow(None)];
        }
        self.routes.keys().map(|route| self.flow(Some(route))).collect()
    }

    pub fn flow<'a>(&'a self, route: Option<&'a str>) -> Flow<'a> {
        Flow { workflow: self, route }
    }
}

impl<'a> Flow<'a> {
    pub fn includes(self, stage: &Stage) -> bool {
        stage.routes.is_empty() || stage.routes.iter().any(|route| Some(&**route) == self.route)
    }

    pub fn first(self) -> Option<&'a Stage> {
        self.workflow.stages.iter().find(|stage| self.leads(stage))
    }

    /// Where a jump to `id` lands: on the stage that leads it, or the first one on the route after it.
    pub fn target(self, id: &str) -> Option<&'a Stage> {
        let named = self.workflow.stage(id).filter(|_| id != DONE)?;
        let leader = named.beside.as_deref().unwrap_or(id);
        self.onward_from(leader).find(|stage| self.leads(stage))
    }

    pub fn next(self, stage: &Stage) -> Option<&'a Stage> {
        match &stage.next {
            Some(next) => self.target(next),
            None => self.onward_from(&stage.id).skip(1).find(|stage| self.leads(stage)),
        }
    }

    /// Where a failure of the stage goes, if it has a way back.
    pub fn back(self, stage: &Stage) -> Option<&'a Stage> {
        self.target(&stage.on_fail.as_ref()?.to)
    }

    /// The stage, and those that run beside it.
    pub fn group(self, leader: &Stage) -> Vec<&'a Stage> {
        let belongs = |s: &Stage| s.id == leader.id || s.beside.as_ref() == Some(&leader.id);
        self.workflow.stages.iter().filter(|s| belongs(s) && self.includes(s)).collect()
    }

    /// Where a rejection at this approval goes.
    pub fn author(self, approval: &Stage) -> Option<&'a Stage> {
        let mut read = approval.reads.iter().filter_map(|id| self.workflow.stage(id));
        self.target(&read.find(|stage| self.includes(stage))?.id)
    }

    /// The work stage that a finished run reopens at.
    pub fn reopening(self) -> Option<&'a Stage> {
        match &self.workflow.revise {
            Some(id) => self.target(id),
            None => {
                self.workflow.stages.iter().find(|s| s.kind == StageKind::Work && self.leads(s))
            }
        }
    }

    /// The stages that a run can reach from the start without passing through `avoided`.
    pub fn reachable(self, avoided: Option<&str>) -> Vec<&'a Stage> {
        self.reachable_from(self.first(), avoided)
    }

    pub(super) fn reachable_from(
        self,
        start: Option<&'a Stage>,
        avoided: Option<&str>,
    ) -> Vec<&'a Stage> {
        let mut found: Vec<&Stage> = Vec::new();
        let mut frontier: Vec<&Stage> = start.into_iter().collect();
        while let Some(leader) = frontier.pop() {
            let group = self.group(leader);
            if found.contains(&leader) || group.iter().any(|stage| Some(&*stage.id) == avoided) {
                continue;
            }
            found.extend(group);
            found.extend(leader.escalate.as_ref().and_then(|id| self.workflow.stage(id)));
            frontier.extend(self.next(leader).into_iter().chain(self.back(leader)));
        }
        found
    }

    fn leads(self, stage: &Stage) -> bool {
        self.includes(stage) && stage.beside.is_none() && stage.kind != StageKind::Escalation
    }

    fn onward_from(self, id: &str) -> impl Iterator<Item = &'a Stage> {
        self.workflow.stages.iter().skip_while(move |stage| stage.id != id)
    }
}
