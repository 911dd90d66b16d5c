//! OpenAI's Responses API, for Codex.

use serde_json::{Value, json};

use super::{Dialect, Reply, Request, Response, Said, mcp_parts, text_of};
use crate::moves::Act;
use crate::{ApiError, Host, items, string};

pub(super) struct Responses;

impl Dialect for Responses {
    fn host(&self) -> Host {
        Host::Codex
    }

    fn conversation(&self, body: &Value) -> Vec<Said> {
        let said = |item: &Value| match (string(&item["type"]), string(&item["role"])) {
            (_, "user" | "developer") => Said::User(text_of(&item["content"])),
            (kind, _) if kind.ends_with("_output") => Said::Result(text_of(&item["output"])),
            _ => Said::Model,
        };
        items(&body["input"]).map(said).collect()
    }

    fn tools(&self, body: &Value) -> Vec<String> {
        // Newer models get theirs as a part of the input, in namespaces.
        let namespaces = items(&body["input"]).flat_map(|item| items(&item["tools"]));
        let tools = items(&body["tools"])
            .chain(namespaces.flat_map(|namespace| items(&namespace["tools"])));
        tools.map(|tool| tool["name"].as_str().unwrap_or(string(&tool["type"])).into()).collect()
    }

    fn objection(&self, body: &Value) -> Option<String> {
        let format = &body["text"]["format"];
        let fault = match &format["schema"] {
            _ if format["strict"] != true => None,
            schema if schema["type"] != "object" => Some("the root must be an object".into()),
            schema => strictness_fault(schema),
        };
        fault.map(|fault| format!("Invalid schema for response_format: {fault}"))
    }

    fn perform(&self, act: Act, request: &Request) -> Reply {
        let shell =
            |line: String| Reply::tool("exec_command", json!({"cmd": line, "login": false}));
        let patch = |body: String| {
            let patch = format!("*** Begin Patch\n{body}*** End Patch\n");
            if request.offers("apply_patch") {
                Reply::tool("apply_patch", patch.into())
            } else {
                shell(format!("apply_patch <<'PATCH'\n{patch}PATCH"))
            }
        };
        let marked = |mark: char, text: &str| {
            text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>()
        };
        match act {
            Act::Read(path) => shell(format!("cat '{path}'")),
            Act::Write { path, text } => {
                patch(format!("*** Add File: {path}\n{}", marked('+', &text)))
            }
            Act::Edit { path, old, new } => {
                let before = std::fs::read_to_string(&path).unwrap_or_default();
                let after = before.replacen(&old, &new, 1);
                patch(format!(
                    "*** Update File: {path}\n@@\n{}{}",
                    marked('-', &before),
                    marked('+', &after)
                ))
            }
            Act::Shell(line) => shell(line),
            Act::Tool { name, input } => Reply::tool(&name, input),
            Act::Report(mut report) => {
                fill_nulls(&mut report, &request.body["text"]["format"]["schema"]);
                Reply::text(report.to_string())
            }
            _ => unreachable!("other acts need no tool"),
        }
    }

    fn answer(
        &self,
        text: Option<&str>,
        calls: &[(String, Value)],
        id: usize,
        _: &Request,
    ) -> Response {
        let call = |(index, (name, input)): (usize, &(String, Value))| {
            let (call_id, arguments) = (format!("call_{id}_{index}"), input.to_string());
            match mcp_parts(name) {
                _ if input.is_string() => {
                    json!({"type": "custom_tool_call", "call_id": call_id, "name": name, "input": input})
                }
                Some((server, tool)) => json!({"type": "function_call", "call_id": call_id,
                    "namespace": format!("mcp__{server}"), "name": tool, "arguments": arguments}),
                None => {
                    json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments})
                }
            }
        };
        let message = text.map(|text| {
            json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": [{"type": "output_text", "text": text}]})
        });
        let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 20, "total_tokens": 120});
        let output = message.into_iter().chain(calls.iter().enumerate().map(call));
        let mut events =
            vec![json!({"type": "response.created", "response": {"id": id.to_string()}})];
        events
            .extend(output.map(|item| json!({"type": "response.output_item.done", "item": item})));
        events.push(json!({"type": "response.completed", "response": {"id": id.to_string(), "usage": usage}}));
        Response::events(&events)
    }

    fn refuse(&self, error: ApiError) -> Response {
        refuse(error)
    }
}

/// OpenAI's errors, which its two APIs share.
pub(super) fn refuse(error: ApiError) -> Response {
    let (status, code, message) = match error {
        ApiError::RateLimit => (429, "rate_limit_exceeded", "Rate limit reached"),
        ApiError::Overload | ApiError::CutStream => {
            (503, "server_error", "The engine is currently overloaded")
        }
        ApiError::UsageLimit(_) => (429, "usage_limit_reached", "The usage limit has been reached"),
        ApiError::BadKey => (401, "invalid_api_key", "Incorrect API key provided"),
        ApiError::NoCredit => (
            429,
            "insufficient_quota",
            "You exceeded your current quota, please check your plan and billing details",
        ),
        ApiError::UnknownModel => {
            (404, "model_not_found", "The model does not exist or you do not have access to it")
        }
    };
    let resets_at = if let ApiError::UsageLimit(time) = error { Some(time) } else { None };
    Response::json(
        status,
        &json!({"error": {"type": code, "code": code, "message": message, "resets_at": resets_at}}),
    )
}

/// The first breach of strict mode's rules.
fn strictness_fault(schema: &Value) -> Option<String> {
    const REFUSED: [&str; 8] = [
        "oneOf",
        "allOf",
        "not",
        "if",
        "default",
        "uniqueItems",
        "patternProperties",
        "dependentRequired",
    ];
    const FORMATS: [&str; 9] =
        ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
    let mut properties = schema["properties"].as_object().into_iter().flatten();
    if let Some(keyword) = REFUSED.iter().find(|keyword| schema.get(keyword).is_some()) {
        return Some(format!("'{keyword}' is not permitted"));
    }
    if schema["format"].as_str().is_some_and(|format| !FORMATS.contains(&format)) {
        return Some(format!("{} is not a valid format", schema["format"]));
    }
    if ["type", "anyOf", "$ref"].iter().all(|keyword| schema.get(keyword).is_none()) {
        return Some("a schema must have a 'type' key".into());
    }
    let is_object =
        schema["type"] == "object" || items(&schema["type"]).any(|kind| kind == "object");
    if is_object && schema["additionalProperties"] != false {
        return Some("'additionalProperties' is required to be supplied and to be false".into());
    }
    let mut children = properties
        .clone()
        .map(|(_, child)| child)
        .chain(schema.get("items"))
        .chain(items(&schema["anyOf"]));
    let optional =
        properties.find(|(name, _)| !items(&schema["required"]).any(|required| required == *name));
    optional
        .map(|(name, _)| format!("'required' must include '{name}'"))
        .or_else(|| children.find_map(strictness_fault))
}

/// A model in strict mode gives every field, with null for those that it has nothing for.
fn fill_nulls(value: &mut Value, schema: &Value) {
    items(&schema["anyOf"]).for_each(|choice| fill_nulls(value, choice));
    match value {
        Value::Array(elements) => {
            elements.iter_mut().for_each(|element| fill_nulls(element, &schema["items"]))
        }
        Value::Object(fields) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                fill_nulls(fields.entry(name).or_insert(Value::Null), property);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_schemas_that_are_not_strict() {
        let object = |property: Value, required: Value| json!({"type": "object", "properties": {"a": property}, "required": required, "additionalProperties": false});
        let objection = |schema: Value| {
            Responses.objection(&json!({"text": {"format": {"strict": true, "schema": schema}}}))
        };
        assert_eq!(objection(object(json!({"type": "string"}), json!(["a"]))), None);
        assert!(objection(object(json!({"type": "string"}), json!([]))).is_some());
        let open_items = json!({"type": "array", "items": {"type": "object"}});
        for loose in [
            open_items,
            json!({"oneOf": []}),
            json!({"type": "integer", "format": "uint32"}),
            json!({"const": 1}),
        ] {
            assert!(objection(object(loose, json!(["a"]))).is_some());
        }
    }
}
