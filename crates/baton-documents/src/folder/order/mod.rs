//! Replays a session's sections against the workflow, to check that their order is allowed.

mod dispatch;

use baton_core::workflow::{Flow, Rounds, RoundsChange};
use baton_core::{ImportedStage, Stage, StageKind};

use super::{Author, Documents, Fault, failed};
use crate::session::format::STOP;

/// A stage that an agent runs, or none for the end of the run.
type Next<'a> = Option<&'a Stage>;

pub(super) struct Replay<'a> {
    documents: &'a Documents<'a>,
    flow: Flow<'a>,
    /// What may come next. Empty when the rounds are used up and only the user can go on.
    expected: Vec<Next<'a>>,
    /// Stages that run beside the last one, and have no section yet.
    beside: Vec<&'a Stage>,
    dispatched: Option<&'a Stage>,
    /// Whether something other than the last stage's result decides what comes next.
    redirected: bool,
    pub(super) sent_to: Option<&'a Stage>,
    pub(super) history: Vec<ImportedStage>,
    pub(super) faults: Vec<Fault>,
    /// The fault in the last dispatch, if any. A later section clears it.
    pub(super) last_dispatch: Option<Fault>,
    pub(super) stopped: bool,
}

impl<'a> Replay<'a> {
    /// Replays the sections on every route, and returns the replay with the fewest faults.
    pub(super) fn best_route(documents: &'a Documents<'a>) -> Replay<'a> {
        let workflow = documents.workflow;
        let replays = workflow.flows().into_iter().map(|flow| Replay::on_route(documents, flow));
        let best =
            replays.min_by_key(|replay| (replay.faults.len(), replay.last_dispatch.is_some()));
        best.unwrap_or_else(|| Replay::on_route(documents, workflow.flow(None)))
    }

    pub(super) fn is_finished(&self) -> bool {
        self.stopped && self.last_dispatch.is_none()
    }

    /// The next stage; `stop` when only the closing dispatch is missing.
    pub(super) fn next(&self) -> &'a str {
        match self
            .sent_to
            .or(self.beside.first().copied())
            .map(Some)
            .or(self.expected.first().copied())
        {
            Some(next) => name(next),
            None => "user-decision",
        }
    }

    fn on_route(documents: &'a Documents<'a>, flow: Flow<'a>) -> Replay<'a> {
        let mut replay = Replay {
            documents,
            flow,
            expected: Vec::new(),
            beside: Vec::new(),
            dispatched: None,
            redirected: false,
            sent_to: None,
            history: Vec::new(),
            faults: Vec::new(),
            last_dispatch: None,
            stopped: false,
        };
        replay.expected = replay.next_agent_stages(flow.first());
        for (index, section) in documents.sections.iter().enumerate() {
            (replay.stopped, replay.last_dispatch) = (false, None);
            match section.author {
                Author::Conductor => replay.dispatch(index),
                Author::Role(stage) if stage.kind != StageKind::Escalation => {
                    replay.run_stage(index, stage)
                }
                Author::Role(_) | Author::Unknown => {}
            }
        }
        replay
    }

    fn run_stage(&mut self, index: usize, stage: &'a Stage) {
        let section = &self.documents.sections[index];
        let leader =
            self.flow.target(&stage.id).filter(|_| self.flow.includes(stage)).unwrap_or(stage);
        let is_further_card = stage.kind == StageKind::Build && self.last() == Some(stage);
        if !self.beside.contains(&stage) {
            let fault = if let Some(missing) = self.beside.first() {
                Some(format!("`{}` must come first", missing.id))
            } else if !self.expected.contains(&Some(leader)) && !is_further_card {
                Some(self.expectation())
            } else {
                let other = self.dispatched.filter(|target| *target != leader);
                other.map(|target| format!("`{}` was dispatched", target.id))
            };
            self.faults.extend(fault.map(|why| {
                let message = format!("{}: `{}` is out of order: {why}", section.name, stage.id);
                Fault::new(&self.documents.session_path, "current_stage", message)
            }));
            self.beside = self.flow.group(leader);
        }
        self.beside.retain(|other| *other != stage);
        (self.dispatched, self.sent_to, self.redirected) = (None, None, false);
        if self.beside.is_empty() {
            self.conclude(index, leader);
        }
    }

    fn conclude(&mut self, index: usize, stage: &'a Stage) {
        let documents = self.documents;
        let back =
            self.flow.back(stage).map_or(Vec::new(), |back| self.next_agent_stages(Some(back)));
        // Other pipelines record only the last verdict, so an earlier one is inferred from the
        // stage that follows it.
        let following = documents.sections[index + 1..].iter().find_map(|s| s.author.stage());
        let failed = stage.kind.judges()
            && failed(documents.source(index, "review_result").0)
                .or_else(|| failed(&documents.sections[index].fields))
                .unwrap_or(following.is_some() && back.contains(&following));
        let rounds = self.rounds();
        self.history.push(ImportedStage {
            stage: stage.id.clone(),
            summary: documents.sections[index].fields.prose("decision_summary"),
            failed,
            granted: false,
        });
        if failed {
            let failure = self.flow.on_failure(stage, &rounds);
            self.expected =
                failure.map_or(Vec::new(), |failure| self.next_agent_stages(failure.to));
            return;
        }
        let pass = self.flow.on_pass(stage, &rounds);
        if let Some(RoundsChange::Reset(counter)) = pass.rounds {
            // An imported history cannot express a reset, so the rounds are marked as granted
            // instead, which keeps them from counting against the limit.
            let (used, workflow) = (Some(RoundsChange::Used(counter)), self.flow.workflow);
            self.history.iter_mut().for_each(|past| past.granted |= past.round(workflow) == used);
        }
        self.expected = self.next_agent_stages(pass.to);
        self.expected.extend(back.into_iter().filter(|_| stage.converge));
    }

    /// The stages that may write the next section once a run enters `from`. Stages without an agent
    /// write none.
    fn next_agent_stages(&self, from: Next<'a>) -> Vec<Next<'a>> {
        let mut found = Vec::new();
        for stage in std::iter::successors(from, |stage| self.flow.next(stage)) {
            if stage.kind.report().is_some() {
                found.push(Some(stage));
                let may_be_small = self.flow.skipped_up_to(stage).is_some();
                let may_be_done =
                    (stage.converge || stage.kind == StageKind::Qa) && self.has_run(stage);
                if !may_be_small && !may_be_done {
                    return found;
                }
            }
        }
        found.push(None);
        found
    }

    fn rounds(&self) -> Rounds {
        let mut rounds = Rounds::default();
        let changes = self.history.iter().filter_map(|past| past.round(self.flow.workflow));
        changes.for_each(|change| rounds.apply(&change));
        rounds
    }

    fn expectation(&self) -> String {
        let mut names: Vec<_> =
            self.expected.iter().map(|next| format!("`{}`", name(*next))).collect();
        names.sort();
        names.dedup();
        match self.last().filter(|_| names.is_empty()) {
            Some(stage) => format!(
                "`{}` has failed again after {} further rounds, so the user must decide: \
                 `user_decision: retry` allows one more, and `accept` allows going on",
                stage.id,
                stage.limit()
            ),
            None => format!("the workflow goes on with {}", names.join(" or ")),
        }
    }

    fn stages(&self) -> impl Iterator<Item = &'a Stage> + use<'a> {
        let flow = self.flow;
        flow.workflow.stages.iter().filter(move |stage| flow.includes(stage))
    }

    fn last(&self) -> Option<&'a Stage> {
        self.flow.workflow.stage(&self.history.last()?.stage)
    }

    fn has_run(&self, stage: &Stage) -> bool {
        self.history.iter().any(|past| past.stage == stage.id)
    }
}

fn name<'a>(next: Next<'a>) -> &'a str {
    next.map_or(STOP, |stage| &stage.id)
}
