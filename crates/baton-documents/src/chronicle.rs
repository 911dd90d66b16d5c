//! What the documents need to know of a run's past, which its state no longer holds.

use std::collections::{BTreeMap, BTreeSet};

use baton_core::*;
use jiff::Timestamp;

use crate::session::Log;
use crate::{Language, rounds};

#[derive(Debug, Clone, Default)]
pub struct Chronicle {
    /// Counts events. The moments below are values of it.
    moment: usize,
    /// When each path last changed, the checks last ran, and the checkout last came in.
    pub(crate) touched: BTreeMap<String, usize>,
    pub(crate) checked: usize,
    pub(crate) synced: usize,
    pub(crate) looks: Vec<Look>,
    steps_seen: usize,
    open_steps: Vec<StepId>,
    reviews_seen: usize,
    log: Log,
}

/// One round of a review or QA stage.
#[derive(Debug, Clone)]
pub(crate) struct Look {
    pub(crate) stage: String,
    pub(crate) steps: Vec<StepId>,
    pub(crate) tree: String,
    pub(crate) at: Timestamp,
    pub(crate) moment: usize,
    /// Its place in `State::reviews`; none for QA.
    pub(crate) review: Option<usize>,
    /// The cases that QA tried, with that round's results.
    pub(crate) cases: Vec<Case>,
}

impl Chronicle {
    /// Takes in every event, `Started` included, with the state that it led to.
    pub fn observe(&mut self, state: &State, at: Timestamp, event: &Event) {
        self.moment += 1;
        match event {
            // The result is committed before it is recorded, so these must change no document.
            Event::Finished { .. } | Event::Applied | Event::Remarked { .. } => return,
            Event::StepAccepted { landing, .. } | Event::UserEdited { landing } => {
                self.touched.extend(landing.changes.iter().map(|c| (c.path.clone(), self.moment)));
            }
            Event::Checked(_) => self.checked = self.moment,
            Event::Synced { .. } => self.synced = self.moment,
            _ => {}
        }
        self.note_accepted(state, at);
        self.note_reviews(state, at);
        let queued = state.steps.get(self.steps_seen..).unwrap_or_default();
        self.steps_seen = state.steps.len();
        self.open_steps.extend(queued.iter().map(|step| step.id));
        self.log.move_on(state, at, event, queued.first());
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
        let is_over = |id: &mut StepId| state.step(*id).is_none_or(|step| !step.is_open());
        let over = self.open_steps.extract_if(.., is_over).filter_map(|id| state.step(id));
        for step in over.filter(|step| step.status == StepStatus::Accepted) {
            if step.kind == ReportKind::Qa {
                self.looks.push(Look {
                    stage: step.stage.clone(),
                    steps: vec![step.id],
                    tree: step.base.as_ref().unwrap_or(&state.head).tree.clone(),
                    at,
                    moment: self.moment,
                    review: None,
                    cases: step.cases.iter().filter_map(|id| state.case(id).cloned()).collect(),
                });
            }
            if step.kind != ReportKind::Review {
                self.log.add_step(state, at, step, None);
            }
        }
    }

    /// A review has its verdict only once all who review side by side have reported.
    fn note_reviews(&mut self, state: &State, at: Timestamp) {
        for (index, round) in state.reviews.iter().enumerate().skip(self.reviews_seen) {
            let steps = round.steps.iter().filter_map(|id| state.step(*id));
            let reviewers = steps.filter(|step| step.kind == ReportKind::Review);
            for step in reviewers.clone() {
                self.log.add_step(state, at, step, Some(index));
            }
            self.looks.push(Look {
                stage: round.stage.clone(),
                steps: reviewers.map(|step| step.id).collect(),
                tree: round.saw.tree.clone(),
                at,
                moment: self.moment,
                review: Some(index),
                cases: Vec::new(),
            });
        }
        self.reviews_seen = state.reviews.len();
    }
}
