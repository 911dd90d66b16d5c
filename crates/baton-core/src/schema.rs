//! The JSON Schema of each kind of report, kept small because every model request carries it.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::{Report, ReportKind};

static EVERY_FIELD: LazyLock<Value> = LazyLock::new(|| {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Report>().to_value();
    tighten(&mut schema);
    schema
});

/// The schema that a step's report should meet. Hand-off fields are asked for only where the
/// workflow demands them, though any report may carry them.
pub fn report_schema(kind: ReportKind, routes: &[&str], handoff_fields: bool) -> Value {
    let own: &[&str] = match kind {
        ReportKind::Intake if routes.is_empty() => {
            &["unclear", "questions", "in_scope", "out_of_scope", "done_criteria"]
        }
        ReportKind::Intake => {
            &["route", "unclear", "questions", "in_scope", "out_of_scope", "done_criteria"]
        }
        ReportKind::Document => &["changes_tests", "changes_api", "in_scope", "out_of_scope"],
        ReportKind::Cards => &["cards"],
        ReportKind::Work => &["responses", "declared_gaps"],
        ReportKind::Review => &["findings"],
        ReportKind::Qa => &["results"],
        ReportKind::Escalation => &["impact", "options"],
    };
    let handoff: &[&str] = if handoff_fields {
        &["evidence_paths", "next_actions", "unresolved_issues", "resolved_issues"]
    } else {
        &[]
    };
    let names = [&["summary"], own, handoff, &["blocked"]].concat();
    let mut properties: Map<String, Value> =
        names.iter().map(|&name| (name.into(), EVERY_FIELD["properties"][name].clone())).collect();
    if let Some(route) = properties.get_mut("route") {
        route["enum"] = json!(routes);
    }
    // A blocked role owes nothing else, so the rest is for `State::report_faults` to demand.
    json!({ "type": "object", "properties": properties, "required": ["summary"] })
}

/// Drops what tells a model nothing: defaults, number formats and "or null".
fn tighten(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, _| !["default", "format", "minimum"].contains(&keyword.as_str()));
    if let Some(first) = keywords.get("type").and_then(|types| types.get(0)).cloned() {
        keywords.insert("type".into(), first);
    }
    if let Some(items) = keywords.get_mut("items") {
        tighten(items);
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.values_mut().for_each(tighten);
    }
}
