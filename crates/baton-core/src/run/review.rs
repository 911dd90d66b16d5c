//! The verdict of a review, worked out from its findings and never taken from its words.

use super::*;
use crate::{Class, ReportedFinding, Revision, Severity, Stage};

/// One review, as the documents show it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReviewRound {
    pub stage: String,
    pub steps: Vec<StepId>,
    pub saw: Revision,
    /// The findings that were open when it ended.
    pub findings: Vec<Finding>,
    pub rejected: bool,
}

/// The progress of one review stage since the user last reopened the work.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Reviewing {
    rounds: u32,
    concluded: bool,
}

impl State {
    /// How many reviews this stage has made of the present work.
    pub fn reviews_made(&self, stage: &Stage) -> u32 {
        let leader = stage.beside.as_ref().unwrap_or(&stage.id);
        self.reviewing.get(leader).map_or(0, |reviewing| reviewing.rounds)
    }

    /// The stage's latest review.
    pub fn last_review(&self, stage: &Stage) -> Option<&ReviewRound> {
        let leader = stage.beside.as_ref().unwrap_or(&stage.id);
        self.reviews.iter().rfind(|round| round.stage == *leader)
    }

    /// Decides whether a converging review looks again. If not, the run has moved on or is asking.
    pub(super) fn review_is_due(&mut self, stage: &Stage) -> bool {
        let Reviewing { rounds, concluded } = self.reviewing(stage).clone();
        if !stage.converge || rounds == 0 {
            return true;
        }
        let (used, allowed) = self.rounds(stage);
        let grave = self.open_findings(stage, |f| f.class.blocks() || f.is_critical());
        let unchanged = self.last_review(stage).is_some_and(|r| r.saw.tree == self.head.tree);
        if concluded {
            self.pass(stage);
        } else if rounds >= allowed {
            let standing = self.open_findings(stage, |f| grave.contains(&f.id) && !f.said_fixed());
            if standing.is_empty() {
                self.conclude_review(stage);
            } else {
                self.ask(Cause::Limit { rounds: used, failure: Reason::Findings(standing) });
            }
        } else if unchanged && self.open_findings(stage, |f| f.class.blocks()).is_empty() {
            self.conclude_review(stage);
        } else {
            return true;
        }
        false
    }

    /// Takes in the findings of the stage's steps, and acts on them.
    pub(super) fn weigh_review(&mut self, stage: &Stage) {
        let narrowed = stage.converge && self.reviews_made(stage) > 0;
        self.reviewing(stage).rounds += 1;
        let mut raised = Vec::new();
        let mut still_blocking = false;
        for reported in self.reported_findings() {
            let was_blocking: Vec<_> = self.open_findings(stage, |finding| finding.class.blocks());
            let (index, is_new) = self.raise(&stage.id, &reported);
            let finding = &mut self.findings[index];
            let stands =
                !is_new && !raised.contains(&finding.id) && was_blocking.contains(&finding.id);
            still_blocking |= stands && finding.class.blocks();
            if narrowed && finding.class.blocks() && !finding.is_critical() && !stands {
                finding.class = Class::FollowUp;
            }
            raised.push(finding.id.clone());
        }
        for finding in self.findings.iter_mut().filter(|f| f.stage == stage.id && f.is_open()) {
            if !raised.contains(&finding.id) && (finding.class.blocks() || finding.said_fixed()) {
                finding.status = FindingStatus::Closed;
            }
        }
        self.agreement.gaps.iter_mut().for_each(|gap| gap.reviewed = true);

        let goes_back = |finding: &Finding| match (stage.converge, narrowed) {
            (true, false) => true,
            (true, true) => finding.class.blocks() || finding.is_critical(),
            (false, _) => finding.class.blocks(),
        };
        let to_answer = self.open_findings(stage, |f| raised.contains(&f.id) && goes_back(f));
        self.record_review(stage);
        let (used, allowed) = self.rounds(stage);
        if to_answer.is_empty() {
            self.conclude_review(stage);
        } else if stage.converge && still_blocking && self.reviews_made(stage) >= allowed {
            self.ask(Cause::Limit { rounds: used, failure: Reason::Findings(to_answer) });
        } else {
            self.fail(stage, Reason::Findings(to_answer));
        }
    }

    /// Ends the reviewing. A grave finding whose fix no review saw is left for QA to try.
    pub(super) fn conclude_review(&mut self, stage: &Stage) {
        self.reviewing(stage).concluded = true;
        for index in 0..self.findings.len() {
            let finding = &mut self.findings[index];
            let grave = finding.class.blocks() || finding.is_critical();
            if finding.stage == stage.id && grave && finding.said_fixed() {
                finding.status = FindingStatus::LeftToQa;
                let (id, summary) = (finding.id.clone(), finding.summary.clone());
                self.add_case(id, summary, CaseSource::Finding);
            }
        }
        self.pass(stage);
    }

    /// What the reviewers reported, and each in-scope item that the developer admitted leaving out.
    fn reported_findings(&self) -> Vec<ReportedFinding> {
        let reports = self.current_steps().iter().filter_map(|step| step.report.as_ref());
        let mut findings: Vec<_> =
            reports.flat_map(|report| report.findings.iter().flatten().cloned()).collect();
        for gap in self.agreement.gaps.iter().filter(|gap| gap.undone.is_some() && !gap.reviewed) {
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

    fn record_review(&mut self, stage: &Stage) {
        let open = self.findings.iter().filter(|f| f.stage == stage.id && f.is_open());
        let findings: Vec<Finding> = open.cloned().collect();
        let reviewers = self.current_steps().iter().filter(|step| step.report.is_some());
        self.reviews.push(ReviewRound {
            stage: stage.id.clone(),
            steps: reviewers.map(|step| step.id).collect(),
            saw: self.head.clone(),
            rejected: findings.iter().any(|finding| finding.class.blocks()),
            findings,
        });
    }

    pub(super) fn open_findings(
        &self,
        stage: &Stage,
        keep: impl Fn(&Finding) -> bool,
    ) -> Vec<String> {
        let open = self.findings.iter().filter(|f| f.stage == stage.id && f.is_open() && keep(f));
        open.map(|finding| finding.id.clone()).collect()
    }

    fn reviewing(&mut self, stage: &Stage) -> &mut Reviewing {
        self.reviewing.entry(stage.id.clone()).or_default()
    }
}
