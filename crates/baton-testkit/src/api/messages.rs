//! Anthropic's Messages API, for Claude Code.

use serde_json::{Value, json};

use super::{Dialect, Reply, Request, Response, Said, text_of};
use crate::moves::Act;
use crate::{ApiError, Host, items, string};

pub(super) struct Messages;

impl Dialect for Messages {
    fn host(&self) -> Host {
        Host::Claude
    }

    fn conversation(&self, body: &Value) -> Vec<Said> {
        let block = |block: &Value| match string(&block["type"]) {
            "tool_result" => Said::Result(text_of(&block["content"])),
            _ => Said::User(string(&block["text"]).into()),
        };
        let message = |message: &Value| match &message["content"] {
            _ if message["role"] == "assistant" => vec![Said::Model],
            Value::String(text) => vec![Said::User(text.clone())],
            blocks => items(blocks).map(block).collect(),
        };
        items(&body["messages"]).flat_map(message).collect()
    }

    fn tools(&self, body: &Value) -> Vec<String> {
        items(&body["tools"]).map(|tool| string(&tool["name"]).into()).collect()
    }

    fn perform(&self, act: Act, request: &Request) -> Reply {
        match act {
            Act::Read(path) => Reply::tool("Read", json!({"file_path": path})),
            Act::Write { path, text } => {
                Reply::tool("Write", json!({"file_path": path, "content": text}))
            }
            Act::Edit { path, old, new } => Reply::tool(
                "Edit",
                json!({"file_path": path, "old_string": old, "new_string": new}),
            ),
            Act::Shell(line) => Reply::tool("Bash", json!({"command": line})),
            Act::Tool { name, input } => Reply::tool(&name, input),
            Act::Report(report) if request.offers("StructuredOutput") => {
                Reply::tool("StructuredOutput", report)
            }
            Act::Report(report) => Reply::text(report.to_string()),
            _ => unreachable!("other acts need no tool"),
        }
    }

    fn answer(
        &self,
        text: Option<&str>,
        calls: &[(String, Value)],
        id: usize,
        request: &Request,
    ) -> Response {
        let call = |(index, (name, input)): (usize, &(String, Value))| json!({"type": "tool_use", "id": format!("toolu_{id}_{index}"), "name": name, "input": input});
        let text = text.map(|text| json!({"type": "text", "text": text}));
        let blocks: Vec<Value> =
            text.into_iter().chain(calls.iter().enumerate().map(call)).collect();
        let stop_reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
        let usage = json!({"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20});
        let message = |content: &[Value], stop_reason: Option<&str>| {
            json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "model": request.model,
                "content": content, "stop_reason": stop_reason, "usage": usage})
        };
        if request.body["stream"] != true {
            return Response::json(200, &message(&blocks, Some(stop_reason)));
        }
        let mut events = vec![json!({"type": "message_start", "message": message(&[], None)})];
        for (index, mut block) in blocks.into_iter().enumerate() {
            let delta = if block["type"] == "text" {
                json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
            } else {
                json!({"type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string()})
            };
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events.push(
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        );
        events.push(json!({"type": "message_stop"}));
        Response::events(&events)
    }

    fn refuse(&self, error: ApiError) -> Response {
        let (status, kind, message) = match error {
            ApiError::RateLimit | ApiError::UsageLimit(_) => {
                (429, "rate_limit_error", "Too many requests")
            }
            ApiError::Overload | ApiError::CutStream => (529, "overloaded_error", "Overloaded"),
            ApiError::BadKey => (401, "authentication_error", "invalid x-api-key"),
            ApiError::NoCredit => (400, "invalid_request_error", "Your credit balance is too low"),
            ApiError::UnknownModel => (404, "not_found_error", "model: not found"),
        };
        let response = Response::json(
            status,
            &json!({"type": "error", "error": {"type": kind, "message": message}}),
        );
        let ApiError::UsageLimit(resets_at) = error else { return response };
        response
            .header("anthropic-ratelimit-unified-status", "rejected")
            .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
            .header("anthropic-ratelimit-unified-reset", &resets_at.to_string())
    }
}
