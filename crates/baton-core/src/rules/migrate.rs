//! Gives consequences to a journal of version 1, which holds only events.
//!
//! No old rules are kept for this. Today's rules propose what followed from each event, and the
//! journal has the last word: it names every step that started, every question that was asked and
//! the ending. Where the proposal would not have led there, it is corrected. So the run is read as
//! it went, however the rules have changed since.

use super::{Effect, Transaction, answer, cases, flow, pending, questions};
use crate::{
    Card, Cause, ChecksChange, Consequence, Event, NewStep, ProgressChange, Question,
    QuestionsChange, Reason, Stage, StageId, StageKind, Start, State, Step, StepId, StepStatus,
    StepsChange, Timing,
};

/// The consequences of each event, the start included.
pub fn migrate<'a>(
    start: &Start,
    events: impl Iterator<Item = &'a Event>,
) -> Vec<Vec<Consequence>> {
    let mut state = State::new(start.clone());
    let mut lines: Vec<Vec<Consequence>> = Vec::new();
    let events: Vec<&Event> = events.collect();
    for (index, event) in events.iter().enumerate() {
        let corrections = Transaction::run(&mut state, |tx| lead_to(tx, event, &lines));
        if let Some(before) = lines.last_mut() {
            before.extend(corrections);
        }
        lines.push(follow(&mut state, event, &events[index + 1..]));
    }
    lines
}

/// Moves the state on by the event as today's rules would, unless `later` shows otherwise.
fn follow(state: &mut State, event: &Event, later: &[&Event]) -> Vec<Consequence> {
    let shown = state.questions.shown().map(|question| question.cause.clone());
    let consequences = match (event, shown) {
        // A question that was shown stands, even one that today's rules would not ask.
        (Event::Asked { .. }, _)
        | (Event::Paused | Event::Halted { .. } | Event::Resumed { .. }, Some(_))
        | (Event::Told { timing: Timing::Later | Timing::Now, .. }, Some(_)) => Vec::new(),
        // A choice that is no longer offered took effect all the same, if the run went on from it.
        (Event::Answered { choice, .. }, Some(cause))
            if !answer::is_on_offer(state, &cause, *choice)
                && later.iter().any(|e| moves_on(e)) =>
        {
            state.apply_event(event);
            return Transaction::run(state, |tx| answer::carry_out(tx, cause, *choice));
        }
        (Event::UserEdited { .. } | Event::Told { .. } | Event::Reloaded { .. }, _) => {
            let mut after = state.clone();
            let mut proposed = Transaction::of(&mut after, event.clone()).consequences;
            if drops_what_goes_on(state, &after, later) {
                proposed.retain(|consequence| !is_a_move(consequence));
            }
            proposed
        }
        _ => return Transaction::of(state, event.clone()).consequences,
    };
    state.apply(event, &consequences);
    consequences
}

fn moves_on(event: &Event) -> bool {
    matches!(
        event,
        Event::StepStarted { .. }
            | Event::Checked(_)
            | Event::Asked { .. }
            | Event::Finished { .. }
    )
}

/// Whether `after` lacks a step or a question that the journal goes on with.
fn drops_what_goes_on(before: &State, after: &State, later: &[&Event]) -> bool {
    let is_open = |state: &State, id| state.steps.get(id).is_some_and(Step::is_open);
    let drops_step = later.iter().any(|event| match event {
        Event::StepStarted { step, .. }
        | Event::StepAccepted { step, .. }
        | Event::StepRefused { step, .. }
        | Event::StepBlocked { step, .. }
        | Event::StepHeld { step, .. }
        | Event::StepSuspended { step, .. } => is_open(before, *step) && !is_open(after, *step),
        _ => false,
    });
    let mut until_next = later.iter().take_while(|event| !moves_on(event));
    let is_answered = until_next.any(|event| matches!(event, Event::Answered { .. }));
    drops_step || (is_answered && after.questions.shown().is_none())
}

fn is_a_move(consequence: &Consequence) -> bool {
    matches!(
        consequence,
        Consequence::Progress(ProgressChange::StageEntered(_))
            | Consequence::Steps(StepsChange::Queued(_) | StepsChange::Cancelled(_))
            | Consequence::Questions(_)
    )
}

/// Brings the run to where `event` can happen. `past` is what has followed so far.
fn lead_to(tx: &mut Transaction, event: &Event, past: &[Vec<Consequence>]) {
    match event {
        Event::StepStarted { step, stage, role, .. } => {
            go_on(tx);
            lead_to_step(tx, *step, stage, role);
        }
        Event::Asked { question } => {
            go_on(tx);
            lead_to_question(tx, question, past);
        }
        Event::ApprovedAhead { .. } if !is_at(tx, StageKind::Approval) => {
            erase(tx, is_proposed);
            flow::enter(tx, latest_of_kind(tx, StageKind::Approval, past), Reason::InTurn);
        }
        Event::Checked(_) => {
            go_on(tx);
            match tx.stage() {
                Some(stage) if stage.kind != StageKind::Checks => {
                    turn_to(tx, latest_of_kind(tx, StageKind::Checks, past).map(|stage| stage.id));
                }
                _ => drop_proposals(tx),
            }
        }
        Event::Finished { .. } => {
            match tx.stage() {
                Some(_) => turn_to(tx, None),
                None => drop_proposals(tx),
            }
            if !tx.checks.are_cleared() {
                tx.record(ChecksChange::Cleared);
            }
        }
        _ => {}
    }
}

/// The run went on, so it had not ended and waited for no answer.
fn go_on(tx: &mut Transaction) {
    if tx.progress.has_ended() {
        tx.record(ProgressChange::Reopened);
    }
    if tx.questions.shown().is_some() {
        tx.record(QuestionsChange::ShownWithdrawn);
    }
}

fn lead_to_step(tx: &mut Transaction, id: StepId, stage: &StageId, role: &str) {
    let is_named = |step: &Step| step.stage == *stage && step.role == role;
    let is_due = |state: &State| {
        state.steps.get(id).is_some_and(|step| is_named(step) && step.status == StepStatus::Queued)
    };
    if is_due(tx) {
        return;
    }
    if tx.steps.get(id).is_some_and(|step| is_named(step) && step.has_started()) {
        // It had more repairs than it would get today.
        questions::withdraw(tx, |cause| step_of(cause) == Some(id));
        return tx.record(StepsChange::Retried(id));
    }
    let Some(stage) = tx.workflow().stage(stage).cloned() else { return };
    // What the run was sent back for, or would have been, still holds for the step that did run.
    let reason = match tx.questions.open().map(|question| &question.cause) {
        _ if stage.kind == StageKind::Escalation => Reason::InTurn,
        Some(Cause::Limit { failure, .. }) => failure.clone(),
        _ => tx.steps.current().last().map_or(Reason::InTurn, |step| step.reason.clone()),
    };
    let is_under_way =
        tx.progress.at() == Some(stage.leader()) && tx.steps.current().iter().any(Step::is_open);
    if stage.kind != StageKind::Escalation && !is_under_way {
        turn_to(tx, Some(stage.leader().clone()));
        propose(tx, &stage, &reason);
        if is_due(tx) {
            return;
        }
    }

    // The journal names no card, so the step is the one that its role would start first.
    let ready = pending(tx);
    let mut others: Vec<Step> =
        tx.steps.current().iter().filter(|step| is_proposed(step)).cloned().collect();
    let own = (0..others.len()).filter(|&i| others[i].stage == stage.id).min_by_key(|&i| {
        let turn = ready.iter().position(|effect| *effect == Effect::Step(others[i].id));
        (others[i].role != role, turn.unwrap_or(usize::MAX))
    });
    let (reason, card) =
        own.map(|i| others.remove(i)).map_or((reason, None), |s| (s.reason, s.card));
    erase(tx, |step| is_proposed(step) || (step.id >= id && !step.has_started()));
    if let Some(step) = flow::new_step(tx, &stage, reason, card) {
        tx.record(StepsChange::Queued(Box::new(NewStep { id, role: role.into(), ..step })));
    }
    for other in others {
        if let Some(stage) = tx.workflow().stage(&other.stage).cloned() {
            flow::queue(tx, &stage, other.reason, other.card);
        }
    }
}

/// Queues all the stage's steps, without asking whether today's rules would skip it.
fn propose(tx: &mut Transaction, stage: &Stage, reason: &Reason) {
    if stage.kind == StageKind::Qa {
        cases::add_default(tx);
    }
    let cards: Vec<Option<Card>> = match stage.kind {
        StageKind::Build => tx.cards.all().iter().cloned().map(Some).collect(),
        _ => vec![None],
    };
    let group: Vec<Stage> = tx.flow().group(stage).into_iter().cloned().collect();
    for member in &group {
        cards.iter().for_each(|card| flow::queue(tx, member, reason.clone(), card.clone()));
    }
}

fn lead_to_question(tx: &mut Transaction, question: &Question, past: &[Vec<Consequence>]) {
    let first = tx.questions.queue().first();
    if first.is_some_and(|first| first.cause == question.cause) {
        return;
    }
    questions::withdraw(tx, |cause| match step_of(&question.cause) {
        Some(step) => step_of(cause) == Some(step),
        None => step_of(cause).is_none() && cause.kind() == question.cause.kind(),
    });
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
    match kind {
        Some(kind) if !is_at(tx, kind) => {
            turn_to(tx, latest_of_kind(tx, kind, past).map(|stage| stage.id));
        }
        // It is the stage's one question, and takes the place of what today's rules would do.
        Some(_) => drop_proposals(tx),
        None => {}
    }
    step_of(&question.cause).into_iter().for_each(|step| tx.record(StepsChange::Blocked(step)));
    tx.record(QuestionsChange::RaisedFirst(Box::new(question.clone())));
}

fn turn_to(tx: &mut Transaction, stage: Option<StageId>) {
    erase(tx, is_proposed);
    flow::move_to(tx, stage);
}

fn drop_proposals(tx: &mut Transaction) {
    erase(tx, is_proposed);
    flow::drop_open_work(tx);
}

/// Whether only today's rules vouch for the step.
fn is_proposed(step: &Step) -> bool {
    step.is_open() && !step.has_started()
}

fn erase(tx: &mut Transaction, which: impl Fn(&Step) -> bool) {
    let steps = tx.steps.iter().filter(|step| which(step));
    tx.record_all(steps.map(|step| StepsChange::Erased(step.id)).collect());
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

/// The stage of this kind that the run entered last, or else the first, on its route if any is.
fn latest_of_kind(state: &State, kind: StageKind, past: &[Vec<Consequence>]) -> Option<Stage> {
    let entered = past.iter().flatten().rev().filter_map(|consequence| match consequence {
        Consequence::Progress(ProgressChange::StageEntered(id)) => {
            state.workflow().stage(id.as_ref()?)
        }
        _ => None,
    });
    let all = state.workflow().stages.iter();
    let on_route = all.clone().filter(|stage| state.flow().includes(stage));
    entered.chain(on_route).chain(all).find(|stage| stage.kind == kind).cloned()
}
