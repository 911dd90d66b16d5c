//! The verdict of a review, worked out from its findings and never taken from its words.

use super::{Transaction, findings, flow, questions};
use crate::{
    AgreementChange, CaseSource, CasesChange, Cause, Class, Finding, FindingId, FindingStatus,
    Reason, ReportedFinding, ReviewsChange, Severity, Stage, State,
};

/// Decides whether a converging review looks again. If not, the run has moved on or is asking.
pub(super) fn looks_again(tx: &mut Transaction, stage: &Stage) -> bool {
    let made = tx.reviews.made_by(stage);
    if !stage.converge || made == 0 {
        return true;
    }
    let unchanged = tx.reviews.last_of(stage).is_some_and(|r| r.saw.tree == tx.work.head().tree);
    if tx.reviews.has_concluded(stage) {
        flow::pass(tx, stage);
    } else if made >= tx.rounds.allowed(stage) {
        let standing = open_ids(tx, stage, |f| is_serious(f) && !f.is_said_fixed());
        match standing.is_empty() {
            true => conclude(tx, stage),
            false => ask_at_limit(tx, stage, standing),
        }
    } else if unchanged && open_ids(tx, stage, |f| f.class.blocks()).is_empty() {
        conclude(tx, stage);
    } else {
        return true;
    }
    false
}

/// Takes in the findings of the stage's steps, and acts on them.
pub(super) fn evaluate(tx: &mut Transaction, stage: &Stage) {
    let narrowed = stage.converge && tx.reviews.made_by(stage) > 0;
    let mut raised = Vec::new();
    let mut still_blocking = false;
    for reported in reported_findings(tx) {
        let earlier = findings::earlier_form(tx, &stage.id, &reported);
        let stands = earlier.is_some_and(|f| f.class.blocks() && !raised.contains(&f.id));
        let mut finding = findings::finding_for(tx, &stage.id, &reported);
        still_blocking |= stands && finding.class.blocks();
        if narrowed && finding.class.blocks() && finding.severity != Severity::Critical && !stands {
            finding.class = Class::FollowUp;
        }
        raised.push(finding.id.clone());
        tx.record(ReviewsChange::Raised(Box::new(finding)));
    }
    let is_gone = |f: &Finding| !raised.contains(&f.id) && (f.class.blocks() || f.is_said_fixed());
    for finding in open_ids(tx, stage, is_gone) {
        tx.record(ReviewsChange::Settled { finding, status: FindingStatus::Closed });
    }
    if tx.agreement.gaps().iter().any(|gap| !gap.reviewed) {
        tx.record(AgreementChange::GapsReviewed);
    }
    let reviewers = tx.steps.current().iter().filter(|step| step.report.is_some());
    let steps = reviewers.map(|step| step.id).collect();
    let rejected = tx.reviews.open_findings(&stage.id).any(|finding| finding.class.blocks());
    tx.record(ReviewsChange::Made { stage: stage.id.clone(), steps, rejected });

    let goes_back = |finding: &Finding| match (stage.converge, narrowed) {
        (true, false) => true,
        (true, true) => is_serious(finding),
        (false, _) => finding.class.blocks(),
    };
    let to_answer = open_ids(tx, stage, |f| raised.contains(&f.id) && goes_back(f));
    let was_last = stage.converge && tx.reviews.made_by(stage) >= tx.rounds.allowed(stage);
    if to_answer.is_empty() {
        conclude(tx, stage);
    } else if still_blocking && was_last {
        ask_at_limit(tx, stage, to_answer);
    } else {
        flow::fail(tx, stage, Reason::Findings(to_answer));
    }
}

/// Ends the reviewing. A serious finding whose fix no review saw is left for QA to try.
pub(super) fn conclude(tx: &mut Transaction, stage: &Stage) {
    tx.record(ReviewsChange::Concluded(stage.id.clone()));
    let unseen = tx.reviews.open_findings(&stage.id).filter(|f| is_serious(f) && f.is_said_fixed());
    for Finding { id, summary, .. } in unseen.cloned().collect::<Vec<_>>() {
        let case = id.as_str().into();
        tx.record(ReviewsChange::Settled { finding: id, status: FindingStatus::LeftToQa });
        tx.record(CasesChange::Added { id: case, summary, source: CaseSource::Finding });
    }
    flow::pass(tx, stage);
}

pub(super) fn open_ids(
    state: &State,
    stage: &Stage,
    keep: impl Fn(&Finding) -> bool,
) -> Vec<FindingId> {
    let open = state.reviews.open_findings(&stage.id).filter(|finding| keep(finding));
    open.map(|finding| finding.id.clone()).collect()
}

fn is_serious(finding: &Finding) -> bool {
    finding.class.blocks() || finding.severity == Severity::Critical
}

fn ask_at_limit(tx: &mut Transaction, stage: &Stage, findings: Vec<FindingId>) {
    let rounds = tx.rounds.used(stage);
    questions::raise(tx, Cause::Limit { rounds, failure: Reason::Findings(findings) });
}

/// What the reviewers reported, and each in-scope item that the developer admitted leaving out.
fn reported_findings(state: &State) -> Vec<ReportedFinding> {
    let reports = state.steps.current().iter().filter_map(|step| step.report.as_ref());
    let mut findings: Vec<_> =
        reports.flat_map(|report| report.findings.iter().flatten().cloned()).collect();
    for gap in state.agreement.gaps().iter().filter(|gap| gap.undone.is_some() && !gap.reviewed) {
        let names_it =
            |f: &ReportedFinding| f.gap.as_ref() == Some(&gap.id) && f.class != Class::FollowUp;
        if !findings.iter().any(names_it) {
            findings.push(ReportedFinding {
                id: None,
                class: Class::ScopeBlocker,
                severity: Severity::Critical,
                summary: gap.summary.clone(),
                path: None,
                line: None,
                gap: Some(gap.id.clone()),
            });
        }
    }
    findings
}
