//! What a run can ask the user, and the answers that each question takes.

use std::fmt;
use std::str::FromStr;

use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};

use crate::{BlobId, Blocked, CaseId, Reason, StepId, TestEdit, Violation};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub cause: Cause,
    pub options: Vec<Choice>,
    /// What the escalation stage made of it.
    pub advice: Option<Advice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    pub impact: String,
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "snake_case", deny_unknown_fields)]
pub enum Cause {
    NoStructure,
    Unclear {
        questions: Vec<String>,
    },
    Approval {
        documents: Vec<Document>,
        changes_api: Vec<String>,
        changes_tests: Vec<String>,
    },
    /// A stage failed again, and its way back has been taken `rounds` times.
    Limit {
        rounds: u32,
        failure: Reason,
    },
    /// The checks failed as before, and no code changed in between.
    NoProgress,
    /// Cases that stand in for critical findings could not be tried.
    Unverified {
        cases: Vec<CaseId>,
    },
    Reported {
        step: StepId,
        blocked: Blocked,
    },
    RepairsSpent {
        step: StepId,
        reasons: Vec<String>,
    },
    /// Files in the checkout changed, and no step may have changed them.
    Unexplained {
        paths: Vec<String>,
    },
    /// The host's hooks left no record of the step, so nobody watched it.
    Unwitnessed,
    /// The change alters a contract, or passes only because it edits existing tests.
    #[serde(rename = "promise")]
    ContractChange {
        #[serde(rename = "breaks")]
        violations: Vec<Violation>,
        tests: Option<TestEdit>,
    },
    FailingBefore {
        checks: Vec<String>,
    },
    Budget,
}

/// A document, by its exact bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub path: String,
    pub blob: BlobId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestionKind {
    Questions,
    Structure,
    Approval,
    Limit,
    Blocked,
    Contract,
    TestsChanged,
    FailingBefore,
    Budget,
}

impl Cause {
    pub fn kind(&self) -> QuestionKind {
        match self {
            Cause::NoStructure => QuestionKind::Structure,
            Cause::Unclear { .. } => QuestionKind::Questions,
            Cause::Approval { .. } => QuestionKind::Approval,
            Cause::Limit { .. } | Cause::NoProgress | Cause::Unverified { .. } => {
                QuestionKind::Limit
            }
            Cause::Reported { .. }
            | Cause::RepairsSpent { .. }
            | Cause::Unexplained { .. }
            | Cause::Unwitnessed => QuestionKind::Blocked,
            Cause::ContractChange { violations, .. } if violations.is_empty() => {
                QuestionKind::TestsChanged
            }
            Cause::ContractChange { .. } => QuestionKind::Contract,
            Cause::FailingBefore { .. } => QuestionKind::FailingBefore,
            Cause::Budget => QuestionKind::Budget,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Approve,
    Reject,
    Answer,
    Generate,
    Retry,
    Accept,
    Abort,
}

impl FromStr for Choice {
    type Err = value::Error;

    fn from_str(word: &str) -> Result<Choice, Self::Err> {
        Choice::deserialize(word.to_lowercase().into_deserializer())
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for QuestionKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
