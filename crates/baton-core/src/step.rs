//! A step: one piece of work for one role, through all its attempts.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::{
    Card, CaseId, Change, FindingId, Report, ReportKind, Revision, StageId, StepId, TreeId,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub id: StepId,
    pub stage: StageId,
    pub role: String,
    pub kind: ReportKind,
    pub card: Option<Card>,
    pub reason: Reason,
    pub status: StepStatus,
    /// The number of the current or next attempt.
    pub attempt: u32,
    /// How many attempts were refused since the user last let it go on.
    pub(crate) refused: u32,
    /// Why the last attempt was refused.
    pub refusals: Vec<String>,
    /// The files that its cards bound it to, if any do.
    pub(crate) bound: Option<Vec<String>>,
    /// Further files that the user allowed.
    pub widened: Vec<String>,
    /// The findings that it must answer, and the cases that it must try or fix.
    pub findings: Vec<FindingId>,
    pub cases: Vec<CaseId>,
    /// What its latest attempt started from; none until it starts.
    pub base: Option<Revision>,
    /// The tree that its workspace held when the last unfinished attempt ended.
    pub draft: Option<TreeId>,
    /// The git refs that keep changes which were taken out.
    pub taken_out: Vec<String>,
    /// A report that was only held up by a question, so the agent need not be called again.
    pub held: Option<Report>,
    pub report: Option<Report>,
    pub changes: Vec<Change>,
    /// The run's head before and after the step's changes came in.
    pub merged: Option<(Revision, Revision)>,
    pub conversation: Option<Conversation>,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Queued,
    Running,
    Blocked,
    Accepted,
    Cancelled,
}

impl Step {
    pub fn has_started(&self) -> bool {
        self.base.is_some()
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.status, StepStatus::Accepted | StepStatus::Cancelled)
    }

    /// Whether it has started and is not over, so that its workspace may hold a draft.
    pub fn is_in_progress(&self) -> bool {
        self.is_open() && self.has_started()
    }
}

/// Why a stage is being played this time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    InTurn,
    /// The user rejected its documents, or asked to plan again.
    Rejected,
    ChecksFailed,
    /// The user would not have the public API, a structure rule or the tests changed.
    #[serde(rename = "promise_broken")]
    ContractChangeRefused,
    Findings(Vec<FindingId>),
    CasesFailed(Vec<CaseId>),
    /// The user sent back what this step reported as blocked.
    SentBack(StepId),
    /// The user reopened the run.
    Revision,
    /// The checkout's newer changes conflict in these files.
    Conflicts(Vec<String>),
}

/// A host's conversation, which only that agent can continue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conversation {
    pub agent: String,
    pub id: String,
    /// What the agent needs to go on with it.
    pub handle: serde_json::Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    pub calls: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// None when no agent reported a cost.
    pub cost_usd: Option<f64>,
    /// On a subscription, dollars are only what the same calls would cost on the API.
    pub estimated: bool,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage {
            calls: self.calls.saturating_add(other.calls),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(f64::add),
            estimated: self.estimated || other.estimated,
        }
    }
}
