//! What each of the user's answers does.

use super::{Transaction, attempts, cases, checks, flow, questions, review, steer, stuck};
use crate::{
    Approval, ApprovalsChange, CaseId, CasesChange, Cause, ChecksChange, Choice, FindingStatus,
    Reason, ReportKind, ReviewsChange, SpendingChange, State, StepsChange, Violation,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Approved {
    Seen,
    Ahead,
}

pub(super) fn answer(tx: &mut Transaction, cause: Cause, choice: Choice) {
    match is_on_offer(tx, &cause, choice) {
        true => carry_out(tx, cause, choice),
        // Other rules offered this choice, and these have no meaning for it.
        false => questions::raise(tx, cause),
    }
}

pub(super) fn is_on_offer(state: &State, cause: &Cause, choice: Choice) -> bool {
    choice == Choice::Abort || questions::options(state, cause).contains(&choice)
}

pub(super) fn carry_out(tx: &mut Transaction, cause: Cause, choice: Choice) {
    match choice {
        Choice::Abort => steer::abort(tx),
        Choice::Approve => approve(tx, cause, Approved::Seen),
        Choice::Reject => {
            let author = tx.stage().and_then(|stage| tx.flow().author(stage)).cloned();
            flow::enter(tx, author, Reason::Rejected);
        }
        Choice::Answer => flow::pass_current(tx),
        // With the question gone, `pending` asks the engine for the map.
        Choice::Generate => {}
        Choice::Retry => retry(tx, cause),
        Choice::Accept => match stuck::stuck_step(tx, &cause) {
            Some(step) => stuck::widen_or_skip(tx, step.id, &cause),
            None => let_stand(tx, cause),
        },
    }
}

pub(super) fn approve(tx: &mut Transaction, cause: Cause, how: Approved) {
    if let (Cause::Approval { documents, changes_api, changes_tests }, Some(stage)) =
        (cause, tx.progress.at().cloned())
    {
        let ahead = how == Approved::Ahead;
        let approval = Approval { stage, documents, changes_api, changes_tests, ahead };
        tx.record(ApprovalsChange::Given(approval));
        flow::pass_current(tx);
    }
}

fn retry(tx: &mut Transaction, cause: Cause) {
    match cause {
        Cause::Limit { failure, .. } => flow::send_back(tx, failure),
        Cause::NoProgress => flow::send_back(tx, Reason::ChecksFailed),
        Cause::ContractChange { .. } => flow::send_back(tx, Reason::ContractChangeRefused),
        Cause::FailingBefore { checks } => {
            tx.record_all(checks.into_iter().map(ChecksChange::OldFailureKnown).collect());
            flow::send_back(tx, Reason::ChecksFailed);
        }
        Cause::Unverified { cases } => {
            tx.record_all(cases.into_iter().map(CasesChange::Reset).collect());
            flow::enter_again(tx);
        }
        Cause::Reported { step, blocked }
            if blocked.kind.is_contract() && tx.stage().is_some_and(|s| s.kind.judges()) =>
        {
            flow::send_back(tx, Reason::SentBack(step));
        }
        Cause::Reported { step, .. } | Cause::RepairsSpent { step, .. } => {
            tx.record(StepsChange::Retried(step));
        }
        Cause::Budget => tx.record(SpendingChange::BudgetRenewed),
        // Held steps run again. Only a writer's work may stand once the other change is undone.
        Cause::Unexplained { .. } | Cause::Unwitnessed => {
            let held = tx.steps.current().iter().filter(|step| step.held.is_some());
            let void = held.filter(|s| cause == Cause::Unwitnessed || s.kind != ReportKind::Work);
            tx.record_all(void.map(|step| StepsChange::HeldReportDropped(step.id)).collect());
        }
        Cause::NoStructure | Cause::Unclear { .. } | Cause::Approval { .. } => {}
    }
}

fn let_stand(tx: &mut Transaction, cause: Cause) {
    match cause {
        Cause::Limit { failure: Reason::Findings(ids), .. } => {
            let status = FindingStatus::Accepted;
            let accept = |finding| ReviewsChange::Settled { finding, status };
            tx.record_all(ids.into_iter().map(accept).collect());
            match tx.stage().cloned() {
                Some(stage) => review::conclude(tx, &stage),
                None => flow::enter_again(tx),
            }
        }
        Cause::Limit { failure: Reason::CasesFailed(cases), .. } | Cause::Unverified { cases } => {
            accept_cases(tx, cases);
        }
        Cause::Limit { .. } | Cause::NoProgress => checks::clear(tx),
        Cause::ContractChange { violations, tests } => {
            let keys = violations.iter().map(Violation::fingerprint);
            let keys = keys.chain(tests.map(|edit| edit.fingerprint));
            tx.record_all(keys.map(ChecksChange::Waived).collect());
            checks::evaluate(tx);
        }
        Cause::FailingBefore { checks } => {
            for name in checks {
                tx.record(ChecksChange::OldFailureKnown(name.clone()));
                tx.record(ChecksChange::Waived(name));
            }
            checks::evaluate(tx);
        }
        Cause::Reported { step, .. } => attempts::accept_blocked(tx, step),
        // The engine records an unexplained change as the user's, and held reports then go in.
        Cause::Unexplained { .. } | Cause::Unwitnessed => {}
        Cause::NoStructure
        | Cause::Unclear { .. }
        | Cause::Approval { .. }
        | Cause::RepairsSpent { .. }
        | Cause::Budget => {}
    }
}

fn accept_cases(tx: &mut Transaction, ids: Vec<CaseId>) {
    tx.record_all(ids.into_iter().map(CasesChange::Accepted).collect());
    tx.stage().cloned().into_iter().for_each(|stage| cases::evaluate(tx, &stage));
}
