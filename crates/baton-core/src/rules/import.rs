//! Going on from where another pipeline stopped, with the rounds that it had used.

use super::{Transaction, agreement, findings, flow, review};
use crate::{Import, Reason, ReviewsChange};

pub(super) fn import(tx: &mut Transaction, import: &Import) {
    agreement::agree(tx, &import.in_scope, &import.out_of_scope);
    agreement::open_issues(tx, &import.unresolved_issues);
    import.declared_gaps.iter().for_each(|gap| agreement::declare(tx, gap));
    let (last, earlier) = match import.history.split_last() {
        Some((last, earlier)) if import.sent_to.is_none() => (Some(last), earlier),
        _ => (None, &import.history[..]),
    };
    tx.record_all(earlier.iter().filter_map(|past| past.round(tx.workflow())).collect());
    if let Some(id) = &import.sent_to {
        flow::enter(tx, tx.flow().target(id).cloned(), Reason::InTurn);
    } else if let Some(last) = last
        && let Some(stage) = tx.workflow().stage(&last.stage).cloned()
    {
        for reported in &import.findings {
            let finding = findings::finding_for(tx, &stage.id, reported);
            tx.record(ReviewsChange::Raised(Box::new(finding)));
        }
        let failure = Reason::Findings(review::open_ids(tx, &stage, |f| f.class.blocks()));
        flow::move_to(tx, Some(stage.id.clone()));
        match (last.failed, last.granted) {
            (true, true) => flow::send_back(tx, failure),
            (true, false) => flow::fail(tx, &stage, failure),
            (false, _) => flow::pass(tx, &stage),
        }
    }
}
