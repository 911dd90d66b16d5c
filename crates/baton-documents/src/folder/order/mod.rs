//! Follows a session's sections through the workflow's own flow, to see that it allows them.

mod dispatch;

use baton_core::workflow::{Flow, Rounds, RoundsChange};
use baton_core::{ImportedStage, Stage, StageKind};

use super::{Author, Documents, Fault, failed};
use crate::session::format::STOP;

/// A stage that agents play, or none for the end of the run.
type Next<'a> = Option<&'a Stage>;

pub(super) struct Walk<'a> {
    documents: &'a Documents<'a>,
    flow: Flow<'a>,
    /// What may come next. Empty when the rounds are used up and only the user can go on.
    due: Vec<Next<'a>>,
    /// Stages that run beside the last one, and have no section yet.
    beside: Vec<&'a Stage>,
    dispatched: Option<&'a Stage>,
    /// Whether something other than the last stage's result decides what comes next.
    diverted: bool,
    pub(super) sent_to: Option<&'a Stage>,
    pub(super) history: Vec<ImportedStage>,
    pub(super) faults: Vec<Fault>,
    /// What is wrong with the last dispatch. A later one can still put that right.
    pub(super) last_dispatch: Option<Fault>,
    pub(super) stopped: bool,
}

impl<'a> Walk<'a> {
    /// The walk along the route that fits the sections best.
    pub(super) fn through(documents: &'a Documents<'a>) -> Walk<'a> {
        let workflow = documents.workflow;
        let walks = workflow.flows().into_iter().map(|flow| Walk::along(documents, flow));
        let best = walks.min_by_key(|walk| (walk.faults.len(), walk.last_dispatch.is_some()));
        best.unwrap_or_else(|| Walk::along(documents, workflow.flow(None)))
    }

    pub(super) fn is_finished(&self) -> bool {
        self.stopped && self.last_dispatch.is_none()
    }

    /// The next stage; `stop` when only the closing dispatch is missing.
    pub(super) fn next(&self) -> &'a str {
        match self.sent_to.or(self.beside.first().copied()).map(Some).or(self.due.first().copied())
        {
            Some(next) => name(next),
            None => "user-decision",
        }
    }

    fn along(documents: &'a Documents<'a>, flow: Flow<'a>) -> Walk<'a> {
        let mut walk = Walk {
            documents,
            flow,
            due: Vec::new(),
            beside: Vec::new(),
            dispatched: None,
            diverted: false,
            sent_to: None,
            history: Vec::new(),
            faults: Vec::new(),
            last_dispatch: None,
            stopped: false,
        };
        walk.due = walk.onward(flow.first());
        for (index, section) in documents.sections.iter().enumerate() {
            (walk.stopped, walk.last_dispatch) = (false, None);
            match section.author {
                Author::Conductor => walk.dispatch(index),
                Author::Role(stage) if stage.kind != StageKind::Escalation => {
                    walk.play(index, stage)
                }
                Author::Role(_) | Author::Unknown => {}
            }
        }
        walk
    }

    fn play(&mut self, index: usize, stage: &'a Stage) {
        let section = &self.documents.sections[index];
        let leader =
            self.flow.target(&stage.id).filter(|_| self.flow.includes(stage)).unwrap_or(stage);
        let is_further_card = stage.kind == StageKind::Build && self.last() == Some(stage);
        if !self.beside.contains(&stage) {
            let fault = if let Some(missing) = self.beside.first() {
                Some(format!("`{}` must come first", missing.id))
            } else if !self.due.contains(&Some(leader)) && !is_further_card {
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
        (self.dispatched, self.sent_to, self.diverted) = (None, None, false);
        if self.beside.is_empty() {
            self.conclude(index, leader);
        }
    }

    fn conclude(&mut self, index: usize, stage: &'a Stage) {
        let documents = self.documents;
        let back = self.flow.back(stage).map_or(Vec::new(), |back| self.onward(Some(back)));
        // Others record only the last review's verdict, so what follows an earlier one tells it.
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
            self.due = failure.map_or(Vec::new(), |failure| self.onward(failure.to));
            return;
        }
        let pass = self.flow.on_pass(stage, &rounds);
        if let Some(RoundsChange::Reset(counter)) = pass.rounds {
            // A history has no resets, but a granted round counts against no limit either.
            let (used, workflow) = (Some(RoundsChange::Used(counter)), self.flow.workflow);
            self.history.iter_mut().for_each(|past| past.granted |= past.round(workflow) == used);
        }
        self.due = self.onward(pass.to);
        self.due.extend(back.into_iter().filter(|_| stage.converge));
    }

    /// Where a run that enters `from` may leave its next section. Stages without agents leave none.
    fn onward(&self, from: Next<'a>) -> Vec<Next<'a>> {
        let mut found = Vec::new();
        for stage in std::iter::successors(from, |stage| self.flow.next(stage)) {
            if stage.kind.report().is_some() {
                found.push(Some(stage));
                let may_be_small = self.flow.skipped_up_to(stage).is_some();
                let may_be_done =
                    (stage.converge || stage.kind == StageKind::Qa) && self.has_played(stage);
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
        let mut names: Vec<_> = self.due.iter().map(|next| format!("`{}`", name(*next))).collect();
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

    fn has_played(&self, stage: &Stage) -> bool {
        self.history.iter().any(|past| past.stage == stage.id)
    }
}

fn name<'a>(next: Next<'a>) -> &'a str {
    next.map_or(STOP, |stage| &stage.id)
}
