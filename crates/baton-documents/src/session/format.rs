//! The names that session and hand-off documents are made of, for both writing and checking them.

use baton_core::{Mode, ReportKind, Stage, Workflow};

pub(crate) const CONDUCTOR: &str = "pipeline-orchestrator";
pub(crate) const SECTION: &str = "Session Update";
pub(crate) const STOP: &str = "stop";
/// The target of a dispatch when all that is left is to check the last tree.
pub(crate) const FINAL_CHECKS: &str = "final-checks";
pub(crate) const NONE: &str = "none";
/// Follows a path in `changed_files`.
pub(crate) const DELETED: &str = " (deleted)";

pub(crate) const SECTION_FIELDS: [&str; 16] = [
    "pipeline_id",
    "run_mode",
    "current_stage",
    "review_cycle",
    "session_id",
    "parent_session_id",
    "previous_handoff",
    "latest_handoff",
    "in_scope",
    "out_of_scope",
    "decision_summary",
    "resolved_issues",
    "unresolved_issues",
    "next_agent_focus",
    "evidence_paths",
    "carry_forward_rules",
];

const HANDOFF_FIELDS: [&str; 14] = [
    "completed_agent",
    "pipeline_id",
    "session_id",
    "parent_session_id",
    "run_mode",
    "review_cycle",
    "session_context_path",
    "previous_handoff",
    "in_scope",
    "out_of_scope",
    "decision_summary",
    "evidence_paths",
    "unresolved_issues",
    "next_agent_required_actions",
];

const DISPATCH: &[&str] = &["dispatch_target", "dispatch_reason"];
const GENERATED: &[&str] = &["generated_artifacts", "next_agent_context"];
const UPDATED: &[&str] = &[
    "updated_documents",
    "corrected_inconsistency_count",
    "context_snapshot_path",
    "next_agent_context",
];
const WORK: &[&str] = &[
    "implemented_scope",
    "declared_gaps",
    "changed_files",
    "test_results",
    "test_coverage",
    "resolved_issue_counts",
    "next_agent_context",
];
const REVIEW: &[&str] = &[
    "review_result",
    "verified_files",
    "issue_counts",
    "issue_classification_counts",
    "test_coverage_status",
    "security_checklist_status",
];

/// The fields that a stage's hand-off must have; with no stage, the conductor's.
pub(crate) fn handoff_fields(stage: Option<&Stage>) -> impl Iterator<Item = &'static str> {
    let further = stage.map_or(DISPATCH, |stage| match stage.kind.report() {
        Some(ReportKind::Document) if !stage.documents.is_empty() => GENERATED,
        Some(ReportKind::Document) if !stage.write.is_empty() => UPDATED,
        Some(ReportKind::Work) => WORK,
        Some(ReportKind::Review) => REVIEW,
        _ => &[],
    });
    HANDOFF_FIELDS.into_iter().chain(further.iter().copied())
}

pub(crate) fn is_field(name: &str) -> bool {
    let all = [&SECTION_FIELDS[..], &HANDOFF_FIELDS, DISPATCH, GENERATED, UPDATED, WORK, REVIEW];
    name == "user_decision" || all.iter().any(|fields| fields.contains(&name))
}

pub(crate) fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Delivery => "project-delivery",
        Mode::Chain => "skill-pipeline-validation",
    }
}

/// Where a workflow keeps one of these documents.
pub(crate) fn path(workflow: &Workflow, file: &str) -> String {
    workflow.handoffs.as_ref().map_or(file.into(), |folder| format!("{folder}/{file}"))
}

/// The value of a `user_decision` field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UserDecision {
    Approve,
    Reject,
    Retry,
    Accept,
    Replan,
    Revise,
    Sync,
    Edit,
    Abort,
}

pub(crate) const USER_DECISIONS: [(UserDecision, &str); 9] = [
    (UserDecision::Approve, "approve"),
    (UserDecision::Reject, "reject"),
    (UserDecision::Retry, "retry"),
    (UserDecision::Accept, "accept"),
    (UserDecision::Replan, "replan"),
    (UserDecision::Revise, "revise"),
    (UserDecision::Sync, "sync"),
    (UserDecision::Edit, "edit"),
    (UserDecision::Abort, "abort"),
];

impl UserDecision {
    pub(crate) fn name(self) -> &'static str {
        USER_DECISIONS.iter().find(|(known, _)| *known == self).map_or("", |(_, name)| name)
    }
}
