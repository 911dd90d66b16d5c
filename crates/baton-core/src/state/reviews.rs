//! Reviews and their findings.
//!
//! ```text
//! open → answered → closed, open again, or left to QA
//!   └────────┴────→ accepted by the user
//! ```

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CodeVersion, Work};
use crate::{Action, Class, FindingId, Response, Revision, Severity, Stage, StageId, StepId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ReviewsChange {
    /// A new finding, or a new form of the one with its id.
    Raised(Box<Finding>),
    Answered(Response),
    Settled {
        finding: FindingId,
        status: FindingStatus,
    },
    /// All who review side by side have reported.
    Made {
        stage: StageId,
        steps: Vec<StepId>,
        rejected: bool,
    },
    /// The stage has ended its reviewing of the present work.
    Concluded(StageId),
    /// The work was reopened, so every stage reviews as if for the first time.
    Restarted,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reviews {
    findings: Vec<Finding>,
    rounds: Vec<ReviewRound>,
    stages: BTreeMap<StageId, Reviewing>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    pub id: FindingId,
    pub stage: StageId,
    pub class: Class,
    pub severity: Severity,
    pub summary: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub status: FindingStatus,
    /// The developer's latest answer.
    pub response: Option<Response>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    Open,
    /// A developer has answered, and no review has looked since.
    Answered,
    Closed,
    /// Said to be fixed after the last review, so QA tries it as a case.
    LeftToQa,
    /// The user let it stand.
    Accepted,
}

/// One review, as the documents show it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReviewRound {
    pub stage: StageId,
    pub steps: Vec<StepId>,
    pub saw: Revision,
    pub version: CodeVersion,
    /// The findings that were open when it ended.
    pub findings: Vec<Finding>,
    pub rejected: bool,
}

/// The progress of one review stage since the user last reopened the work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Reviewing {
    made: u32,
    concluded: bool,
}

impl Reviews {
    pub(super) fn apply(&mut self, change: &ReviewsChange, work: &Work) {
        match change {
            ReviewsChange::Raised(finding) => match self.finding_mut(&finding.id) {
                Some(earlier) => earlier.clone_from(finding),
                None => self.findings.push((**finding).clone()),
            },
            ReviewsChange::Answered(response) => {
                if let Some(finding) = self.finding_mut(&response.finding) {
                    finding.status = FindingStatus::Answered;
                    finding.response = Some(response.clone());
                }
            }
            ReviewsChange::Settled { finding, status } => {
                self.finding_mut(finding).into_iter().for_each(|finding| finding.status = *status);
            }
            ReviewsChange::Made { stage, steps, rejected } => {
                self.stages.entry(stage.clone()).or_default().made += 1;
                self.rounds.push(ReviewRound {
                    stage: stage.clone(),
                    steps: steps.clone(),
                    saw: work.head().clone(),
                    version: work.version(),
                    findings: self.open_findings(stage).cloned().collect(),
                    rejected: *rejected,
                });
            }
            ReviewsChange::Concluded(stage) => {
                self.stages.entry(stage.clone()).or_default().concluded = true;
            }
            ReviewsChange::Restarted => self.stages.clear(),
        }
    }

    fn finding_mut(&mut self, id: &FindingId) -> Option<&mut Finding> {
        self.findings.iter_mut().rfind(|finding| finding.id == *id)
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn finding(&self, id: &FindingId) -> Option<&Finding> {
        self.findings.iter().rfind(|finding| finding.id == *id)
    }

    pub fn open_findings(&self, stage: &StageId) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.is_open() && finding.stage == *stage)
    }

    pub fn rounds(&self) -> &[ReviewRound] {
        &self.rounds
    }

    /// The stage's latest review.
    pub fn last_of(&self, stage: &Stage) -> Option<&ReviewRound> {
        self.rounds.iter().rfind(|round| round.stage == *stage.leader())
    }

    /// How many reviews this stage has made of the present work.
    pub fn made_by(&self, stage: &Stage) -> u32 {
        self.stages.get(stage.leader()).map_or(0, |reviewing| reviewing.made)
    }

    pub(crate) fn has_concluded(&self, stage: &Stage) -> bool {
        self.stages.get(stage.leader()).is_some_and(|reviewing| reviewing.concluded)
    }
}

impl Finding {
    pub fn is_open(&self) -> bool {
        matches!(self.status, FindingStatus::Open | FindingStatus::Answered)
    }

    /// Whether a developer says that it is fixed, and no review has looked since.
    pub(crate) fn is_said_fixed(&self) -> bool {
        self.status == FindingStatus::Answered
            && self.response.as_ref().is_some_and(|response| response.action == Action::Fixed)
    }
}
