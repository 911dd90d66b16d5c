//! What a role says at the end of a step. Doc comments on fields reach the model as its schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Card, CaseId, FindingId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportKind {
    Intake,
    Document,
    Cards,
    Work,
    Review,
    Qa,
    Escalation,
}

// One shape for every kind; `report_schema` says which fields a kind is asked for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Report {
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclear: Vec<Unclear>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub done_criteria: Vec<String>,
    /// Files whose existing tests the plan changes: one exact path each, with no folder or pattern.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes_tests: Vec<String>,
    /// Existing public names or contract files that the plan changes or removes: one each, as `Type.member`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes_api: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cards: Vec<Card>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub responses: Vec<Response>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub declared_gaps: Vec<DeclaredGap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<ReportedFinding>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<CaseResult>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub impact: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub in_scope: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_scope: Vec<String>,
    /// Existing files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence_paths: Vec<String>,
    /// Each names its path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unresolved_issues: Vec<String>,
    /// Ids of earlier unresolved issues that are now settled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resolved_issues: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next_actions: Vec<String>,
    /// Only when the user must decide before you can go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<Blocked>,
}

impl Report {
    /// Reads an agent's JSON. A null is an absent field, since strict schemas force one in.
    pub fn parse(mut value: Value) -> Result<Report, String> {
        if !value.is_object() {
            return Err("the report must be a JSON object".into());
        }
        drop_nulls(&mut value);
        serde_path_to_error::deserialize(value)
            .map_err(|error| format!("report field `{}`: {}", error.path(), error.inner()))
    }

    /// Every file that the report offers as evidence.
    pub fn evidence(&self) -> impl Iterator<Item = &String> {
        self.evidence_paths.iter().chain(self.results.iter().flat_map(|r| &r.evidence_paths))
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Unclear {
    Where,
    Flow,
    Relation,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    pub finding: FindingId,
    pub action: Action,
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Fixed,
    Kept,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DeclaredGap {
    pub summary: String,
    /// The id of the in-scope item that it leaves undone, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope_item: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReportedFinding {
    /// Only for an earlier finding that still stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<FindingId>,
    pub class: Class,
    pub severity: Severity,
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// For a declared_gap: the gap's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    ContextBreak,
    ScopeBlocker,
    DeclaredGap,
    FollowUp,
}

impl Class {
    pub fn blocks(self) -> bool {
        matches!(self, Class::ContextBreak | Class::ScopeBlocker)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    Major,
    Minor,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CaseResult {
    pub case: CaseId,
    pub status: CaseStatus,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence_paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    Pass,
    Fail,
    Unchecked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Blocked {
    pub kind: BlockedKind,
    #[serde(default)]
    pub impact: String,
    #[serde(default)]
    pub options: Vec<String>,
    /// For kind scope: the further files that you need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlockedKind {
    Contract,
    Structure,
    SideEffect,
    Scope,
    Other,
}

impl BlockedKind {
    /// Whether the matter is a contract of the project's, rather than the role's own difficulty.
    pub fn is_contract(self) -> bool {
        matches!(self, BlockedKind::Contract | BlockedKind::Structure | BlockedKind::SideEffect)
    }
}
