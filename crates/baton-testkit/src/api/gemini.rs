//! Google's Gemini API, for Gemini CLI.

use serde_json::{Value, json};

use super::{Dialect, Reply, Request, Response, Said, mcp_parts};
use crate::moves::Act;
use crate::{ApiError, Host, items, string};

pub(super) struct Gemini;

impl Dialect for Gemini {
    fn host(&self) -> Host {
        Host::Gemini
    }

    fn conversation(&self, body: &Value) -> Vec<Said> {
        let part = |part: &Value| match part["text"].as_str() {
            Some(text) => Said::User(text.into()),
            None => {
                let response = &part["functionResponse"]["response"];
                Said::Result(
                    response["output"].as_str().map_or_else(|| response.to_string(), String::from),
                )
            }
        };
        let content = |content: &Value| match string(&content["role"]) {
            "model" => vec![Said::Model],
            _ => items(&content["parts"]).map(part).collect(),
        };
        items(&body["contents"]).flat_map(content).collect()
    }

    fn tools(&self, body: &Value) -> Vec<String> {
        let declarations =
            items(&body["tools"]).flat_map(|tool| items(&tool["functionDeclarations"]));
        declarations.map(|function| string(&function["name"]).into()).collect()
    }

    fn perform(&self, act: Act, _: &Request) -> Reply {
        match act {
            Act::Read(path) => Reply::tool("read_file", json!({"file_path": path})),
            Act::Write { path, text } => {
                Reply::tool("write_file", json!({"file_path": path, "content": text}))
            }
            Act::Edit { path, old, new } => Reply::tool(
                "replace",
                json!({"file_path": path, "instruction": "Replace it", "old_string": old, "new_string": new}),
            ),
            Act::Shell(line) => Reply::tool("run_shell_command", json!({"command": line})),
            Act::Tool { name, input } => Reply::tool(
                &mcp_parts(&name)
                    .map_or(name.clone(), |(server, tool)| format!("mcp_{server}_{tool}")),
                input,
            ),
            // Models often put a sentence and a fence around the JSON.
            Act::Report(report) => {
                Reply::text(format!("Here is my report.\n\n```json\n{report:#}\n```\n"))
            }
            _ => unreachable!("other acts need no tool"),
        }
    }

    fn answer(
        &self,
        text: Option<&str>,
        calls: &[(String, Value)],
        _: usize,
        _: &Request,
    ) -> Response {
        let calls = calls
            .iter()
            .map(|(name, input)| json!({"functionCall": {"name": name, "args": input}}));
        let parts: Vec<_> =
            text.map(|text| json!({"text": text})).into_iter().chain(calls).collect();
        Response::events(&[json!({
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 20, "totalTokenCount": 120},
        })])
    }

    fn refuse(&self, error: ApiError) -> Response {
        let (code, status, message) = match error {
            ApiError::RateLimit => (429, "RESOURCE_EXHAUSTED", "Resource has been exhausted"),
            ApiError::UsageLimit(_) => {
                (429, "RESOURCE_EXHAUSTED", "You have exhausted your daily quota on this model")
            }
            ApiError::Overload | ApiError::CutStream => {
                (503, "UNAVAILABLE", "The model is overloaded")
            }
            ApiError::BadKey => (400, "INVALID_ARGUMENT", "API key not valid"),
            ApiError::NoCredit => {
                (402, "FAILED_PRECONDITION", "Your prepayment credits are depleted")
            }
            ApiError::UnknownModel => (404, "NOT_FOUND", "The model is not found"),
        };
        Response::json(
            code,
            &json!({"error": {"code": code, "status": status, "message": message}}),
        )
    }
}
