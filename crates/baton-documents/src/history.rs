//! The parts of a run's past that the documents need and the current state does not keep.

use std::collections::BTreeSet;

use baton_core::*;
use jiff::Timestamp;

use crate::session::Log;
use crate::{Language, rounds};

#[derive(Debug, Clone, Default)]
pub struct RunHistory {
    pub(crate) rounds: Vec<StageRound>,
    open_steps: BTreeSet<StepId>,
    reviews_seen: usize,
    log: Log,
}

/// One round of a review or QA stage.
#[derive(Debug, Clone)]
pub(crate) struct StageRound {
    pub(crate) stage: StageId,
    pub(crate) steps: Vec<StepId>,
    pub(crate) tree: TreeId,
    pub(crate) at: Timestamp,
    pub(crate) version: CodeVersion,
    /// Its index in [`Reviews::rounds`]; none for QA.
    pub(crate) review: Option<usize>,
    /// The cases that QA tried, with that round's results.
    pub(crate) cases: Vec<Case>,
}

impl RunHistory {
    /// Call this for every line of the journal, with the state after that line.
    pub fn observe(&mut self, state: &State, at: Timestamp, event: &Event, then: &[Consequence]) {
        if event.is_annotation() {
            return;
        }
        self.note_accepted(state, at);
        self.note_reviews(state, at);
        let queued = then.iter().filter_map(|consequence| match consequence {
            Consequence::Steps(StepsChange::Queued(step)) => state.steps.get(step.id),
            _ => None,
        });
        self.open_steps.extend(queued.clone().map(|step| step.id));
        self.log.add_dispatch(state, at, event, queued.clone().find(|step| step.is_open()));
    }

    /// The path and text of each file that baton has to write into the repository so far.
    pub fn repository_documents(&self, state: &State, language: Language) -> Vec<(String, String)> {
        let rendered = state.workflow().stages.iter().filter_map(|stage| stage.render.as_ref());
        let paths: BTreeSet<String> = rendered.map(|path| state.expand(path)).collect();
        let document = |path: String| {
            let text = rounds::document(state, self, &path, language)?;
            Some((path, text))
        };
        let mut documents: Vec<_> = paths.into_iter().filter_map(document).collect();
        if state.workflow().handoffs.is_some() {
            documents.extend(self.log.documents(state, language));
        }
        documents
    }

    /// The session document and hand-offs by file name, unless the repository gets them.
    pub fn side_documents(&self, state: &State, language: Language) -> Vec<(String, String)> {
        match state.workflow().handoffs {
            Some(_) => Vec::new(),
            None => self.log.documents(state, language),
        }
    }

    /// A step can also be accepted by the user's answer, so this goes by status and not by event.
    fn note_accepted(&mut self, state: &State, at: Timestamp) {
        let is_over = |id: &StepId| state.steps.get(*id).is_none_or(|step| !step.is_open());
        let over = self.open_steps.extract_if(.., is_over).filter_map(|id| state.steps.get(id));
        for step in over.filter(|step| step.status == StepStatus::Accepted) {
            if step.kind == ReportKind::Qa {
                self.rounds.push(StageRound {
                    stage: step.stage.clone(),
                    steps: vec![step.id],
                    tree: step.base.as_ref().unwrap_or(state.work.head()).tree.clone(),
                    at,
                    version: state.work.version(),
                    review: None,
                    cases: step
                        .cases
                        .iter()
                        .filter_map(|id| state.cases.get(id).cloned())
                        .collect(),
                });
            }
            if step.kind != ReportKind::Review {
                self.log.add_step(state, at, step, None);
            }
        }
    }

    /// Parallel reviewers share one verdict, so their steps are logged when the round is complete.
    fn note_reviews(&mut self, state: &State, at: Timestamp) {
        for (index, round) in state.reviews.rounds().iter().enumerate().skip(self.reviews_seen) {
            let steps = round.steps.iter().filter_map(|id| state.steps.get(*id));
            let reviewers = steps.filter(|step| step.kind == ReportKind::Review);
            for step in reviewers.clone() {
                self.log.add_step(state, at, step, Some(index));
            }
            self.rounds.push(StageRound {
                stage: round.stage.clone(),
                steps: reviewers.map(|step| step.id).collect(),
                tree: round.saw.tree.clone(),
                at,
                version: round.version,
                review: Some(index),
                cases: Vec::new(),
            });
        }
        self.reviews_seen = state.reviews.rounds().len();
    }
}
