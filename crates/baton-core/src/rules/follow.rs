//! Hands each event to the rules of its subject.

use std::sync::Arc;

use super::{
    Transaction, answer, attempts, budget, cases, checks, flow, import, questions, steer, stuck,
};
use crate::{Cause, Event, QuestionsChange, Reason};

pub(super) fn follow(tx: &mut Transaction, event: &Event) {
    let (shown, policy) = (tx.questions.shown().cloned(), Arc::clone(tx.policy()));
    tx.state.apply_event(event);
    match event {
        Event::Started(_) => {
            cases::add_from_request(tx);
            flow::enter(tx, tx.flow().first().cloned(), Reason::InTurn);
        }
        Event::Imported(import) => import::import(tx, import),
        Event::Archived { .. } => checks::outdate(tx),
        Event::StructureGiven { .. } => flow::enter_again(tx),

        Event::StepAccepted { step, report, accepted, .. } => {
            attempts::accepted(tx, *step, report, accepted);
        }
        Event::StepRefused { step, reasons, .. } => attempts::refused(tx, *step, reasons),
        Event::StepBlocked { step, report, .. } => attempts::blocked(tx, *step, report),
        Event::StepHeld { cause, .. } => questions::raise(tx, cause.clone()),
        Event::Checked(_) => checks::evaluate(tx),
        Event::Unexplained { paths } => {
            questions::raise(tx, Cause::Unexplained { paths: paths.clone() });
        }

        Event::ApprovedAhead { .. } => {
            if let Some(question) = tx.questions.queue().first().cloned() {
                tx.record(QuestionsChange::Withdrawn(0));
                answer::approve(tx, question.cause, answer::Approved::Ahead);
            }
        }
        Event::Widened { paths } => stuck::widen(tx, paths),
        Event::Answered { choice, .. } => {
            shown.into_iter().for_each(|question| answer::answer(tx, question.cause, *choice));
        }
        Event::UserEdited { accepted } => steer::edit(tx, accepted),
        Event::Told { timing, .. } => steer::tell(tx, *timing),
        Event::Revised { words } => steer::revise(tx, words),
        Event::Synced { conflicts, .. } => steer::sync(tx, conflicts),
        Event::Reloaded { .. } => steer::reload(tx, &policy),
        Event::Resumed { .. } => steer::requeue_running(tx),
        Event::Aborted => steer::abort(tx),

        Event::StepStarted { .. }
        | Event::StepSuspended { .. }
        | Event::Asked { .. }
        | Event::Paused
        | Event::Halted { .. }
        | Event::Finished { .. } => {}
        Event::Applied { .. }
        | Event::Rebased { .. }
        | Event::Remarked { .. }
        | Event::BackedUp { .. }
        | Event::Migrated => return,
    }
    budget::enforce(tx);
}
