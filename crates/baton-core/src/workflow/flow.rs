//! Which stage follows which, on one route. The run, the count of calls, the check of a hand-off
//! folder, the lints and the pictures all ask here.

use super::{DONE, Rounds, RoundsChange, Stage, StageKind, Workflow};

/// A workflow as one route sees it: stages off the route are as if not written.
/// Wherever a stage is optional, none means the end of the run.
#[derive(Debug, Clone, Copy)]
pub struct Flow<'a> {
    pub workflow: &'a Workflow,
    pub route: Option<&'a str>,
}

/// Where a stage's result leads, and what that does to the rounds.
#[derive(Debug, Clone)]
pub struct Move<'a> {
    pub to: Option<&'a Stage>,
    pub rounds: Option<RoundsChange>,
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

    /// Where a jump to `id` goes: to the stage that leads it, or the first one on the route after it.
    pub fn target(self, id: &str) -> Option<&'a Stage> {
        let named = self.workflow.stage(id).filter(|_| id != DONE)?;
        self.onward_from(named.leader()).find(|stage| self.leads(stage))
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

    pub fn on_pass(self, stage: &Stage, rounds: &Rounds) -> Move<'a> {
        let resets = stage.on_fail.as_ref().is_some_and(|edge| edge.in_a_row);
        let reset = || RoundsChange::Reset(stage.counter().into());
        Move { to: self.next(stage), rounds: (resets && rounds.used(stage) > 0).then(reset) }
    }

    /// None once the stage's rounds are used up, and only the user can go on.
    pub fn on_failure(self, stage: &Stage, rounds: &Rounds) -> Option<Move<'a>> {
        let used = Some(RoundsChange::Used(stage.counter().into()));
        rounds.has_left(stage).then(|| Move { to: self.back(stage), rounds: used })
    }

    /// The user sends the work back, in a round that they grant for it.
    pub fn on_retry(self, stage: Option<&Stage>) -> Move<'a> {
        let again = stage.and_then(|stage| self.workflow.stage(&stage.id));
        Move {
            to: stage.and_then(|stage| self.back(stage)).or(self.reopening()).or(again),
            rounds: stage.map(|stage| RoundsChange::Granted(stage.counter().into())),
        }
    }

    /// The most changed files for which this route skips the stage, if it ever does.
    pub fn skipped_up_to(self, stage: &Stage) -> Option<usize> {
        stage.above_files.get(self.route?).copied()
    }

    /// The stage, and those that run beside it.
    pub fn group(self, leader: &Stage) -> Vec<&'a Stage> {
        let belongs = |s: &Stage| s.id == leader.id || *s.leader() == leader.id;
        self.workflow.stages.iter().filter(|s| belongs(s) && self.includes(s)).collect()
    }

    /// Where a rejection at this approval goes.
    pub fn author(self, approval: &Stage) -> Option<&'a Stage> {
        let mut read = approval.reads.iter().filter_map(|id| self.workflow.stage(id));
        self.target(&read.find(|stage| self.includes(stage))?.id)
    }

    /// The work stage that a finished run reopens at.
    pub fn reopening(self) -> Option<&'a Stage> {
        let stage = match &self.workflow.revise {
            Some(id) => self.target(id),
            None => {
                self.workflow.stages.iter().find(|s| s.kind == StageKind::Work && self.leads(s))
            }
        };
        stage.filter(|stage| self.ends_from(stage))
    }

    /// Whether every way from the start to `stage` goes through `gate` first.
    pub fn guards(self, gate: &Stage, stage: &Stage) -> bool {
        gate.id != stage.id
            && self.reachable(None).contains(&stage)
            && !self.reachable(Some(&gate.id)).contains(&stage)
    }

    /// Whether a run that jumps to `stage` can end. The lints prove it only where the route leads.
    pub(crate) fn ends_from(self, stage: &'a Stage) -> bool {
        self.reachable_from(Some(stage), None).into_iter().all(|stage| {
            let mut onward = std::iter::successors(Some(stage), |stage| self.next(stage));
            stage.beside.is_some() || onward.nth(self.workflow.stages.len()).is_none()
        })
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
