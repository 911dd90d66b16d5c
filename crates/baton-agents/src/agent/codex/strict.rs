//! Converts a schema to the Responses API's strict mode, which has no optional fields, and converts
//! the report back.

use serde_json::{Map, Value, json};

/// The keywords that strict mode takes as they are. The engine checks the report against the rest.
const KEPT: [&str; 3] = ["type", "enum", "description"];

/// Every field becomes required, and those that were optional may be null.
pub(super) fn schema(loose: &Value) -> Value {
    let mut strict: Map<_, _> =
        KEPT.iter().filter_map(|&key| Some((key.to_owned(), loose.get(key)?.clone()))).collect();
    if let Some(only) = loose.get("const") {
        strict.insert("enum".into(), json!([only]));
    }
    if strict.contains_key("enum") {
        strict.entry("type").or_insert(json!("string"));
    }
    if let Some(items) = loose.get("items") {
        strict.insert("items".into(), schema(items));
    }
    // In draft-07, an `allOf` of one is how a description is put beside another schema.
    if let Some(choices) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| loose[key].as_array())
    {
        strict.insert("anyOf".into(), choices.iter().map(schema).collect());
    }
    if let Some(properties) = loose["properties"].as_object() {
        let is_required = |name: &str| {
            loose["required"].as_array().is_some_and(|names| names.contains(&name.into()))
        };
        let property = |(name, loose): (&String, &Value)| {
            let strict = schema(loose);
            (
                name.clone(),
                if is_required(name) {
                    strict
                } else {
                    json!({"anyOf": [strict, {"type": "null"}]})
                },
            )
        };
        strict.insert("properties".into(), properties.iter().map(property).collect());
        strict.insert("required".into(), properties.keys().cloned().collect());
        strict.insert("additionalProperties".into(), false.into());
    }
    strict.into()
}

/// Takes out the nulls that stand for absent fields.
pub(super) fn loosen(report: Value) -> Value {
    match report {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(name, field)| (name, loosen(field)))
            .collect(),
        Value::Array(items) => items.into_iter().map(loosen).collect(),
        plain => plain,
    }
}
