//! Gives consequences to a journal of version 1, which holds only events.
//!
//! No old rules are kept for this. Today's rules propose what followed from each event, and the
//! journal has the last word: it names every step that started, every question that was asked and
//! the ending. Where the proposal would not have led there, it is corrected. So the run is read as
//! it went, however the rules have changed since.

use super::{Transaction, cases, flow, questions};
use crate::{
    Card, Cause, Consequence, Event, NewStep, ProgressChange, Question, QuestionsChange, Reason,
    Stage, StageId, StageKind, Start, State, StepId, StepsChange,
};

/// The consequences of each event, the start included.
pub fn migrate<'a>(
    start: &Start,
    events: impl Iterator<Item = &'a Event>,
) -> Vec<Vec<Consequence>> {
    let mut state = State::new(start.clone());
    let mut lines: Vec<Vec<Consequence>> = Vec::new();
    for event in events {
        let corrections = Transaction::run(&mut state, |tx| lead_to(tx, event, &lines));
        if let Some(before) = lines.last_mut() {
            before.extend(corrections);
        }
        lines.push(Transaction::of(&mut state, event.clone()).consequences);
    }
    lines
}

/// Brings the run to where `event` can happen. `past` is what has followed so far.
fn lead_to(tx: &mut Transaction, event: &Event, past: &[Vec<Consequence>]) {
    match event {
        Event::StepStarted { step, stage, role, .. } => lead_to_step(tx, *step, stage, role),
        Event::Asked { question } => lead_to_question(tx, question, past),
        Event::ApprovedAhead { .. } if !is_at(tx, StageKind::Approval) => {
            flow::enter(tx, latest_of_kind(tx, StageKind::Approval, past), Reason::InTurn);
        }
        Event::Checked(_) if tx.stage().is_some_and(|stage| stage.kind != StageKind::Checks) => {
            let stage = latest_of_kind(tx, StageKind::Checks, past);
            flow::move_to(tx, stage.map(|stage| stage.id));
        }
        Event::Checked(_) => flow::drop_open_work(tx),
        Event::Finished { .. } if tx.stage().is_some() => flow::move_to(tx, None),
        Event::Finished { .. } => flow::drop_open_work(tx),
        _ => {}
    }
}

fn lead_to_step(tx: &mut Transaction, id: StepId, stage: &StageId, role: &str) {
    let mut open = tx.steps.current().iter().filter(|step| step.is_open());
    if open.any(|step| step.id == id && step.stage == *stage && step.role == role) {
        return;
    }
    let Some(stage) = tx.workflow().stage(stage).cloned() else { return };
    if tx.steps.get(id).is_some_and(|step| step.has_started()) {
        // It had more repairs than it would get today.
        questions::withdraw(tx, |cause| step_of(cause) == Some(id));
        return tx.record(StepsChange::Retried(id));
    }
    // What the run was sent back for, or would have been, still holds for the step that did run.
    let reason = match tx.questions.open().map(|question| &question.cause) {
        Some(Cause::Limit { failure, .. }) => failure.clone(),
        _ => tx.steps.current().last().map_or(Reason::InTurn, |step| step.reason.clone()),
    };
    if stage.kind != StageKind::Escalation && tx.progress.at() != Some(stage.leader()) {
        flow::move_to(tx, Some(stage.leader().clone()));
    }
    let card = (stage.kind == StageKind::Build).then(|| unstarted_card(tx, role)).flatten();
    let proposed = tx.steps.current().iter().filter(|step| {
        step.is_open() && !step.has_started() && step.stage == stage.id && step.card == card
    });
    tx.record_all(proposed.map(|step| StepsChange::Cancelled(step.id)).collect());
    if stage.kind == StageKind::Qa {
        cases::add_default(tx);
    }
    if let Some(step) = flow::new_step(tx, &stage, reason, card) {
        tx.record(StepsChange::Queued(Box::new(NewStep { id, role: role.into(), ..step })));
    }
}

fn lead_to_question(tx: &mut Transaction, question: &Question, past: &[Vec<Consequence>]) {
    let first = tx.questions.queue().first();
    if first.is_some_and(|first| first.cause == question.cause) {
        return;
    }
    if first.is_some_and(|first| first.cause.kind() == question.cause.kind()) {
        tx.record(QuestionsChange::Withdrawn(0));
    }
    let kind = match &question.cause {
        Cause::NoStructure => Some(StageKind::Precondition),
        Cause::Unclear { .. } => Some(StageKind::Intake),
        Cause::Approval { .. } => Some(StageKind::Approval),
        Cause::Limit { failure: Reason::Findings(_), .. } => Some(StageKind::Review),
        Cause::Limit { failure: Reason::CasesFailed(_), .. } | Cause::Unverified { .. } => {
            Some(StageKind::Qa)
        }
        Cause::Limit { .. }
        | Cause::NoProgress
        | Cause::ContractChange { .. }
        | Cause::FailingBefore { .. } => tx.stage().map(|_| StageKind::Checks),
        Cause::Reported { .. }
        | Cause::RepairsSpent { .. }
        | Cause::Unexplained { .. }
        | Cause::Unwitnessed
        | Cause::Budget => None,
    };
    if let Some(kind) = kind.filter(|kind| !is_at(tx, *kind)) {
        flow::move_to(tx, latest_of_kind(tx, kind, past).map(|stage| stage.id));
    }
    step_of(&question.cause).into_iter().for_each(|step| tx.record(StepsChange::Blocked(step)));
    tx.record(QuestionsChange::RaisedFirst(Box::new(question.clone())));
}

fn step_of(cause: &Cause) -> Option<StepId> {
    match cause {
        Cause::Reported { step, .. } | Cause::RepairsSpent { step, .. } => Some(*step),
        _ => None,
    }
}

fn is_at(state: &State, kind: StageKind) -> bool {
    state.stage().is_some_and(|stage| stage.kind == kind)
}

/// The stage of this kind that the run entered last, or else the first on its route.
fn latest_of_kind(state: &State, kind: StageKind, past: &[Vec<Consequence>]) -> Option<Stage> {
    let entered = past.iter().flatten().rev().filter_map(|consequence| match consequence {
        Consequence::Progress(ProgressChange::StageEntered(id)) => {
            state.workflow().stage(id.as_ref()?)
        }
        _ => None,
    });
    let on_route = state.workflow().stages.iter().filter(|stage| state.flow().includes(stage));
    entered.chain(on_route).find(|stage| stage.kind == kind).cloned()
}

fn unstarted_card(state: &State, role: &str) -> Option<Card> {
    let is_started = |card: &Card| {
        state.steps.current().iter().any(|s| s.has_started() && s.card.as_ref() == Some(card))
    };
    state.cards.all().iter().find(|card| card.role == role && !is_started(card)).cloned()
}
