//! OpenAI's Chat Completions API, for opencode.

use serde_json::{Value, json};

use super::{Dialect, Reply, Request, Response, Said, mcp_parts, responses, text_of};
use crate::moves::Act;
use crate::{ApiError, Host, items, string};

pub(super) struct Chat;

impl Dialect for Chat {
    fn host(&self) -> Host {
        Host::Opencode
    }

    fn conversation(&self, body: &Value) -> Vec<Said> {
        let said = |message: &Value| match string(&message["role"]) {
            "user" => Some(Said::User(text_of(&message["content"]))),
            "tool" => Some(Said::Result(text_of(&message["content"]))),
            "assistant" => Some(Said::Model),
            _ => None,
        };
        items(&body["messages"]).filter_map(said).collect()
    }

    fn tools(&self, body: &Value) -> Vec<String> {
        items(&body["tools"]).map(|tool| string(&tool["function"]["name"]).into()).collect()
    }

    fn perform(&self, act: Act, _: &Request) -> Reply {
        match act {
            Act::Read(path) => Reply::tool("read", json!({"filePath": path})),
            Act::Write { path, text } => {
                Reply::tool("write", json!({"filePath": path, "content": text}))
            }
            Act::Edit { path, old, new } => {
                Reply::tool("edit", json!({"filePath": path, "oldString": old, "newString": new}))
            }
            Act::Shell(line) => {
                Reply::tool("bash", json!({"command": line, "description": "Run a command"}))
            }
            Act::Tool { name, input } => Reply::tool(
                &mcp_parts(&name).map_or(name.clone(), |(server, tool)| format!("{server}_{tool}")),
                input,
            ),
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
        let call = |(index, (name, input)): (usize, &(String, Value))| {
            json!({"index": index, "id": format!("call_{id}_{index}"), "type": "function",
                "function": {"name": name, "arguments": input.to_string()}})
        };
        let delta = json!({"role": "assistant", "content": text, "tool_calls": calls.iter().enumerate().map(call).collect::<Vec<_>>()});
        Response::events(&[json!({
            "id": format!("chat_{id}"),
            "model": request.model,
            "choices": [{"index": 0, "delta": delta, "finish_reason": if calls.is_empty() { "stop" } else { "tool_calls" }}],
            "usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens": 20, "total_tokens": 120},
        })])
    }

    fn refuse(&self, error: ApiError) -> Response {
        // opencode retries by itself, and this keeps its wait short.
        responses::refuse(error).header("retry-after-ms", "10")
    }
}
