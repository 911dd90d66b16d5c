//! Raising a finding, and answering it.

use super::Transaction;
use super::agreement::{self, same_text};
use crate::{
    Action, Class, Finding, FindingStatus, ReportedFinding, Response, ReviewsChange, StageId,
    State, Step,
};

/// The open finding that a review is reporting again, if it is.
pub(super) fn earlier_form<'a>(
    state: &'a State,
    stage: &'a StageId,
    reported: &ReportedFinding,
) -> Option<&'a Finding> {
    state.reviews.open_findings(stage).find(|finding| {
        reported.id.as_ref() == Some(&finding.id)
            || (same_text(&finding.summary, &reported.summary) && finding.path == reported.path)
    })
}

/// The finding that stands for what a review reported.
pub(super) fn finding_for(state: &State, stage: &StageId, reported: &ReportedFinding) -> Finding {
    let excused =
        reported.gap.as_ref().is_some_and(|gap| agreement::excuses(&state.agreement, gap));
    let class = match reported.class {
        Class::DeclaredGap if !excused => Class::ScopeBlocker,
        class => class,
    };
    let id = match earlier_form(state, stage, reported) {
        // The same point made twice keeps its most serious form until it is answered.
        Some(earlier) if earlier.status == FindingStatus::Open && !class.blocks() => {
            return earlier.clone();
        }
        Some(earlier) => earlier.id.clone(),
        None => format!("F{}", state.reviews.findings().len() + 1).into(),
    };
    Finding {
        id,
        stage: stage.clone(),
        class,
        severity: reported.severity,
        summary: reported.summary.clone(),
        path: reported.path.clone(),
        line: reported.line,
        status: FindingStatus::Open,
        response: None,
    }
}

pub(super) fn take_responses(tx: &mut Transaction, step: &Step, responses: &[Response]) {
    for response in responses {
        let Some(finding) = tx.reviews.finding(&response.finding) else { continue };
        let is_answered = finding.status == FindingStatus::Answered;
        if overrules(step, finding.response.as_ref().filter(|_| is_answered)) {
            tx.record(ReviewsChange::Answered(response.clone()));
        }
    }
}

/// Whether the step's answer to a finding replaces the one given since the last review. Where
/// several cards answer, one's `fixed` wins over another's `kept`.
pub fn overrules(step: &Step, earlier: Option<&Response>) -> bool {
    step.card.is_none() || earlier.is_none_or(|earlier| earlier.action != Action::Fixed)
}
