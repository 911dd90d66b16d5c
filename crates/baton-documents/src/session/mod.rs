//! The session document's sections, as data: one for each dispatch, and one for each step.
//!
//! The document is append-only, so an entry copies whatever could later change in the state, and
//! work is entered only once its repairs and check loops are over.

mod fields;
pub(crate) mod format;
mod reason;
mod write;

use std::ops::Range;
use std::sync::Arc;

use baton_core::*;
use format::{FINAL_CHECKS, STOP, UserDecision};
use jiff::Timestamp;

#[derive(Debug, Clone, Default)]
pub(crate) struct Log {
    started: Timestamp,
    entries: Vec<Entry>,
    /// Work that is not entered until its checks have passed.
    in_check_loop: Option<Entry>,
    /// The first dispatch waits for the first step, since an import may come before it.
    begun: bool,
    undispatched: Option<StepId>,
    stage: Option<StageId>,
}

#[derive(Debug, Clone)]
struct Entry {
    at: Timestamp,
    policy: Arc<Policy>,
    agreement: Arc<Agreement>,
    /// How many of the state's reviews and notes there were.
    reviews: usize,
    notes: usize,
    body: Body,
}

#[derive(Debug, Clone)]
enum Body {
    Dispatch(Dispatch),
    StageWork(StageWork),
}

#[derive(Debug, Clone)]
struct Dispatch {
    target: String,
    reason: Reason,
    decision: Option<UserDecision>,
    outcome: Option<Outcome>,
}

#[derive(Debug, Clone)]
struct StageWork {
    stage: StageId,
    steps: Vec<StepId>,
    /// Indexes into the state's reviews and check runs.
    review: Option<usize>,
    checks: Range<usize>,
}

impl Log {
    pub(crate) fn add_step(
        &mut self,
        state: &State,
        at: Timestamp,
        step: &Step,
        review: Option<usize>,
    ) {
        let checks = state.checks.runs().len()..state.checks.runs().len();
        let mut stage_work = match self.in_check_loop.take_if(|work| work.stage() == step.stage) {
            Some(Entry { body: Body::StageWork(earlier), .. }) => earlier,
            _ => StageWork { stage: step.stage.clone(), steps: Vec::new(), review, checks },
        };
        stage_work.steps.push(step.id);
        self.entries.extend(self.in_check_loop.take());
        let entry = self.entry(state, at, Body::StageWork(stage_work));
        if step.kind == ReportKind::Work && step.card.is_none() {
            self.in_check_loop = Some(entry);
        } else {
            self.entries.push(entry);
        }
    }

    /// Logs the dispatch that an event led to, if any. `queued` is the first step that it queued.
    pub(crate) fn add_dispatch(
        &mut self,
        state: &State,
        at: Timestamp,
        event: &Event,
        queued: Option<&Step>,
    ) {
        match (event, &mut self.in_check_loop) {
            (Event::Started(_), _) => self.started = at,
            (Event::Finished { outcome, .. }, _) => return self.finish(state, at, *outcome),
            (Event::Checked(_), Some(Entry { body: Body::StageWork(work), .. })) => {
                work.checks.end = state.checks.runs().len();
            }
            _ => {}
        }
        let decision = self.decision(state, event, queued);
        self.stage = state.progress.at().cloned();
        self.undispatched = queued.map(|step| step.id).or(self.undispatched);
        self.begun |=
            decision.is_some() || matches!(event, Event::StepStarted { .. } | Event::Imported(_));
        let outcome = finishing(state);
        if !self.begun && outcome.is_none() {
            return;
        }
        let step =
            self.undispatched.take().and_then(|id| state.steps.get(id)).filter(|s| s.is_open());
        let is_due = match step {
            Some(step) => {
                let in_loop =
                    self.in_check_loop.as_ref().is_some_and(|work| work.stage() == step.stage);
                !(in_loop && follows_checks(&step.reason))
            }
            None => outcome.is_some() && !self.has_stopped(),
        };
        if is_due || decision.is_some() {
            let target = match step {
                Some(step) => step.stage.as_str(),
                None if outcome.is_some() || state.progress.has_ended() => STOP,
                None => state.progress.at().map_or(FINAL_CHECKS, StageId::as_str),
            };
            let reason = step.map_or(Reason::InTurn, |step| step.reason.clone());
            self.dispatch(state, at, Dispatch { target: target.into(), reason, decision, outcome });
        }
    }

    /// The closing dispatch is logged before the run ends, since it goes into the result's commit.
    /// It needs correcting here only if the run was ended under another version of the rules.
    fn finish(&mut self, state: &State, at: Timestamp, outcome: Outcome) {
        match self.entries.last_mut().map(|entry| &mut entry.body) {
            Some(Body::Dispatch(last)) if last.target == STOP => last.outcome = Some(outcome),
            _ => {
                let (target, outcome) = (STOP.into(), Some(outcome));
                self.dispatch(
                    state,
                    at,
                    Dispatch { target, reason: Reason::InTurn, decision: None, outcome },
                );
            }
        }
    }

    fn dispatch(&mut self, state: &State, at: Timestamp, dispatch: Dispatch) {
        self.entries.extend(self.in_check_loop.take());
        self.entries.push(self.entry(state, at, Body::Dispatch(dispatch)));
    }

    /// Only what changes the order of stages counts. Answers within a step or a check loop do not.
    fn decision(
        &self,
        state: &State,
        event: &Event,
        queued: Option<&Step>,
    ) -> Option<UserDecision> {
        match event {
            Event::Told { timing: Timing::Replan, .. } => Some(UserDecision::Replan),
            Event::Revised { .. } => Some(UserDecision::Revise),
            Event::Synced { .. } => Some(UserDecision::Sync),
            Event::Aborted => Some(UserDecision::Abort),
            Event::UserEdited { .. } => {
                let moved = self.stage.as_ref() != state.progress.at()
                    || queued.is_some()
                    || self.has_stopped();
                moved.then_some(UserDecision::Edit)
            }
            Event::Answered { choice, .. } => {
                let on_verdict = match &state.questions.decisions().last()?.question.cause {
                    Cause::Limit { failure, .. } => !follows_checks(failure),
                    Cause::Unverified { .. } => true,
                    _ => queued.is_some_and(|step| matches!(step.reason, Reason::SentBack(_))),
                };
                match choice {
                    Choice::Abort => Some(UserDecision::Abort),
                    Choice::Approve => Some(UserDecision::Approve),
                    Choice::Reject => Some(UserDecision::Reject),
                    Choice::Retry => on_verdict.then_some(UserDecision::Retry),
                    Choice::Accept => on_verdict.then_some(UserDecision::Accept),
                    Choice::Answer | Choice::Generate => None,
                }
            }
            _ => None,
        }
    }

    fn has_stopped(&self) -> bool {
        let last = self.entries.last().map(|entry| &entry.body);
        matches!(last, Some(Body::Dispatch(dispatch)) if dispatch.target == STOP)
    }

    fn entry(&self, state: &State, at: Timestamp, body: Body) -> Entry {
        let last = self.entries.last().map(|entry| &entry.agreement);
        let unchanged = last.filter(|agreement| ***agreement == state.agreement).cloned();
        Entry {
            at,
            policy: Arc::clone(state.policy()),
            agreement: unchanged.unwrap_or_else(|| Arc::new(state.agreement.clone())),
            reviews: state.reviews.rounds().len(),
            notes: state.notes.iter().len(),
            body,
        }
    }
}

impl Entry {
    fn stage(&self) -> &str {
        match &self.body {
            Body::Dispatch(_) => format::CONDUCTOR,
            Body::StageWork(stage_work) => &stage_work.stage,
        }
    }
}

fn follows_checks(reason: &Reason) -> bool {
    matches!(reason, Reason::ChecksFailed | Reason::ContractChangeRefused)
}

fn finishing(state: &State) -> Option<Outcome> {
    match state.progress.at().is_none().then(|| rules::pending(state))?[..] {
        [Effect::Finish(outcome)] => Some(outcome),
        _ => None,
    }
}
