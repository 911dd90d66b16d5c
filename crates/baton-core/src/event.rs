//! Everything that can happen in a run. These are facts; what followed from them is recorded apart.
//!
//! Stored journals hold this JSON, so a key is never renamed and a new field needs a default.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Cause, Change, CheckRun, Choice, Conversation, DeclaredGap, Document, Driver, Item, Mode,
    Origin, Policy, Question, Report, ReportedFinding, Revision, StageId, Start, StepId, TreeId,
    Usage,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    Started(Box<Start>),
    /// An earlier pipeline's unfinished session is taken over. Its claims are not verified.
    Imported(Box<Import>),
    /// An earlier, finished session is moved out of the way.
    Archived {
        #[serde(rename = "landing")]
        accepted: AcceptedChanges,
    },
    StructureGiven {
        text: String,
    },

    StepStarted {
        step: StepId,
        stage: StageId,
        role: String,
        attempt: u32,
    },
    StepAccepted {
        step: StepId,
        report: Box<Report>,
        #[serde(rename = "landing")]
        accepted: AcceptedChanges,
        attempt: Attempt,
    },
    StepRefused {
        step: StepId,
        reasons: Vec<String>,
        attempt: Attempt,
    },
    StepBlocked {
        step: StepId,
        report: Box<Report>,
        attempt: Attempt,
    },
    /// The step's report waits until the user explains something about its workspace.
    StepHeld {
        step: StepId,
        report: Option<Box<Report>>,
        cause: Cause,
        attempt: Attempt,
    },
    /// The attempt was cut short through no fault of the role's, and does not count.
    StepSuspended {
        step: StepId,
        attempt: Attempt,
    },
    Checked(Box<CheckRun>),
    /// Files changed in the checkout while no step was running.
    Unexplained {
        paths: Vec<String>,
    },

    Asked {
        question: Question,
    },
    ApprovedAhead {
        documents: Vec<Document>,
    },
    /// The user lets the step that they are being asked about write these files too.
    Widened {
        paths: Vec<String>,
    },
    Answered {
        choice: Choice,
        words: Words,
    },
    UserEdited {
        #[serde(rename = "landing")]
        accepted: AcceptedChanges,
    },
    Told {
        words: Words,
        timing: Timing,
    },
    Revised {
        words: Words,
    },
    /// The checkout's newer changes came in. `head` holds markers in the conflicting files.
    Synced {
        base: Revision,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
        head: Revision,
        /// The checkout, where it holds more of the run's work than `base` does.
        applied: Option<Revision>,
        conflicts: Vec<String>,
    },
    /// A sync found the same files on another commit, so only the run's branch moves.
    Rebased {
        origin: Origin,
        branch: Option<String>,
    },
    Reloaded {
        #[serde(rename = "rules")]
        policy: Box<Policy>,
    },

    Paused,
    /// Something outside the run must be fixed first, such as a key or a set-up command.
    Halted {
        cause: String,
    },
    Resumed {
        driver: Driver,
    },
    Aborted,
    /// `result` is the head with the run's rendered documents laid over it.
    Finished {
        outcome: Outcome,
        result: Revision,
        branch: Option<String>,
    },
    Applied {
        /// Which of the repository's linked worktrees got it. Empty for the main one.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        checkout: String,
        /// The changes that were left to the user.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        skipped: Vec<String>,
    },
    /// Something that the user should know, which changes nothing.
    Remarked {
        text: String,
    },
    /// Something was deleted or overwritten that git could not write again, and a copy was kept.
    BackedUp {
        /// The run that it was of: another one, if this run took over that one's worktree.
        run: String,
        /// A folder with the files, or a git ref.
        place: String,
        /// The first few of the `count` files. There are none for a ref.
        paths: Vec<String>,
        count: usize,
    },
    /// The lines before this one are in an earlier format, and this one completes them.
    Migrated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Approved,
    DoneWithConcerns,
    AcceptedByUser,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Changes that become part of the run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedChanges {
    pub changes: Vec<Change>,
    /// The run's head with them in.
    pub head: Revision,
    /// The cases in the test-case document, if it is among the changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<Vec<Item>>,
}

/// What an attempt leaves behind, however it ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempt {
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Conversation>,
    /// The tree that the workspace holds now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draft: Option<TreeId>,
    /// The git ref that keeps the out-of-scope changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_out: Option<String>,
    /// What confined the agent.
    pub protection: String,
}

impl Event {
    /// Whether it only annotates the run, and so changes none of its documents.
    pub fn is_annotation(&self) -> bool {
        matches!(
            self,
            Event::Applied { .. }
                | Event::Rebased { .. }
                | Event::Remarked { .. }
                | Event::BackedUp { .. }
                | Event::Migrated
        )
    }

    /// The commit that it makes the run's latest, if it makes one.
    pub fn revision(&self) -> Option<&Revision> {
        match self {
            Event::Started(start) => Some(&start.base),
            Event::Synced { head, .. } => Some(head),
            Event::Finished { result, .. } => Some(result),
            _ => self.accepted_changes().map(|accepted| &accepted.head),
        }
    }

    pub fn accepted_changes(&self) -> Option<&AcceptedChanges> {
        match self {
            Event::StepAccepted { accepted, .. }
            | Event::UserEdited { accepted }
            | Event::Archived { accepted } => Some(accepted),
            _ => None,
        }
    }

    /// The attempt that this event ends, if it ends one.
    pub fn attempt(&self) -> Option<&Attempt> {
        match self {
            Event::StepAccepted { attempt, .. }
            | Event::StepRefused { attempt, .. }
            | Event::StepBlocked { attempt, .. }
            | Event::StepHeld { attempt, .. }
            | Event::StepSuspended { attempt, .. } => Some(attempt),
            _ => None,
        }
    }
}

/// What the user said, word for word.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
}

impl Words {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.attachments.is_empty()
    }
}

/// When the user's words take effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Later,
    Now,
    Replan,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// The stages that it completed, in order. A rejected review is marked as failed.
    pub history: Vec<ImportedStage>,
    pub in_scope: Vec<String>,
    pub out_of_scope: Vec<String>,
    pub unresolved_issues: Vec<String>,
    /// What its developer left out, if no review has seen that yet.
    pub declared_gaps: Vec<DeclaredGap>,
    /// The findings of its last review that nobody has answered.
    pub findings: Vec<ReportedFinding>,
    /// The stage that the user, or failing checks, sent it to after the last one in `history`.
    pub sent_to: Option<StageId>,
    pub session: EarlierSession,
}

/// What the run's documents need in order to continue another pipeline's, and overwrite nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlierSession {
    pub pipeline_id: String,
    /// The run takes it on, since a session has one mode throughout.
    pub mode: Option<Mode>,
    pub sections: usize,
    /// These three are those of its last section.
    pub session_id: String,
    pub latest_handoff: String,
    pub review_cycle: u32,
    /// The session document and those of review and QA stages, by path.
    pub texts: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImportedStage {
    pub stage: StageId,
    pub summary: String,
    pub failed: bool,
    /// Whether the user granted another round after it.
    pub granted: bool,
}
