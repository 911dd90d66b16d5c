//! Scripted model APIs. Every reply counts 100 input tokens, 40 of them cached, and 20 output tokens.

mod chat;
mod gemini;
mod http;
mod messages;
mod play;
mod responses;

use std::collections::BTreeMap;
use std::io;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::Response;
use play::Stage;
use serde_json::{Value, json};

use crate::moves::Act;
use crate::player::Player;
use crate::server::hangs_up;
use crate::{ApiError, Host, items, lock, string};

/// A request from a host to its model.
#[derive(Clone, Debug)]
pub struct Request {
    pub host: Host,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// The size of the body as it was sent.
    pub bytes: usize,
    pub model: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub conversation: Vec<Said>,
}

/// A part of a conversation, in any API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Said {
    /// Text from the user or from the host.
    User(String),
    /// A reply of the model's.
    Model,
    /// What a tool returned.
    Result(String),
}

impl Request {
    /// The id of the Claude Code subagent that is asking; `None` for the main conversation.
    pub fn subagent(&self) -> Option<&str> {
        self.headers.get("x-claude-code-agent-id").map(String::as_str)
    }

    /// How many times the model has replied in this conversation.
    pub fn replies(&self) -> usize {
        self.conversation.iter().filter(|said| **said == Said::Model).count()
    }

    /// All that was said since the model's last reply.
    pub fn latest(&self) -> String {
        let since =
            self.conversation.rsplit(|said| *said == Said::Model).next().unwrap_or_default();
        let text = |said: &Said| match said {
            Said::User(text) | Said::Result(text) => text.clone(),
            Said::Model => String::new(),
        };
        since.iter().map(text).collect::<Vec<_>>().join("\n")
    }

    /// How often `text` occurs anywhere in the request.
    pub fn count(&self, text: &str) -> usize {
        let quoted = Value::from(text).to_string();
        self.body.to_string().matches(&quoted[1..quoted.len() - 1]).count()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }
}

/// What the model answers.
#[derive(Clone, Debug)]
pub enum Reply {
    Text(String),
    /// Calls tools, all at once, by the host's names for them.
    Tools(Vec<(String, Value)>),
    Error(ApiError),
    /// Refuses the request as invalid, with this reason.
    Invalid(String),
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn tool(name: &str, input: Value) -> Self {
        Self::Tools(vec![(name.into(), input)])
    }
}

/// One model API, and the tools of the host that uses it.
trait Dialect: Sync {
    fn host(&self) -> Host;
    fn conversation(&self, body: &Value) -> Vec<Said>;
    fn tools(&self, body: &Value) -> Vec<String>;
    /// Why the real API would refuse the request.
    fn objection(&self, _body: &Value) -> Option<String> {
        None
    }
    /// The reply that makes the host carry out a read, write, edit, shell or tool act, or hand in a report.
    fn perform(&self, act: Act, request: &Request) -> Reply;
    /// A reply of text or of tool calls. `id` is unique to it.
    fn answer(
        &self,
        text: Option<&str>,
        calls: &[(String, Value)],
        id: usize,
        request: &Request,
    ) -> Response;
    fn refuse(&self, error: ApiError) -> Response;
}

type Responder = Box<dyn FnMut(&Request) -> Option<Reply> + Send>;

pub(crate) struct Api {
    stage: Stage,
    responder: Mutex<Option<Responder>>,
    delay: Mutex<Duration>,
    requests: Mutex<Vec<Request>>,
}

impl Api {
    pub(crate) fn new(player: Arc<Player>) -> Self {
        let (responder, delay, requests) = Default::default();
        Self { stage: Stage::new(player), responder, delay, requests }
    }

    pub(crate) fn set_responder(&self, responder: Responder) {
        *lock(&self.responder) = Some(responder);
    }

    pub(crate) fn set_delay(&self, delay: Duration) {
        *lock(&self.delay) = delay;
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }

    pub(crate) fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        let http::Incoming { path, headers, body } = http::read(stream)?;
        let dialect: &dyn Dialect = match path.split('?').next().unwrap_or_default() {
            "/v1/messages" => &messages::Messages,
            "/v1/responses" => &responses::Responses,
            "/v1/chat/completions" => &chat::Chat,
            path if path.ends_with(":streamGenerateContent") => &gemini::Gemini,
            _ => {
                return Response::json(404, &json!({"error": {"message": "not scripted"}}))
                    .write(stream);
            }
        };
        let (bytes, body) = (body.len(), serde_json::from_slice::<Value>(&body)?);
        let model = body["model"]
            .as_str()
            .or_else(|| path.rsplit('/').next()?.split(':').next())
            .unwrap_or_default()
            .into();
        let (tools, conversation) = (dialect.tools(&body), dialect.conversation(&body));
        let request =
            Request { host: dialect.host(), headers, body, bytes, model, tools, conversation };
        let id = {
            let mut requests = lock(&self.requests);
            requests.push(request.clone());
            requests.len()
        };

        let delay = *lock(&self.delay);
        if hangs_up(stream, delay) {
            return Ok(());
        }
        let reply = dialect.objection(&request.body).map(Reply::Invalid);
        let reply = reply.or_else(|| lock(&self.responder).as_mut()?(&request));
        let response = match reply.or_else(|| self.stage.reply(dialect, &request, stream)) {
            Some(Reply::Text(text)) => dialect.answer(Some(&text), &[], id, &request),
            Some(Reply::Tools(calls)) => dialect.answer(None, &calls, id, &request),
            Some(Reply::Error(ApiError::CutStream)) | None => Response::cut_stream(),
            Some(Reply::Error(error)) => dialect.refuse(error),
            Some(Reply::Invalid(reason)) => Response::json(
                400,
                &json!({"error": {"code": 400, "type": "invalid_request_error", "message": reason}}),
            ),
        };
        response.write(stream)
    }
}

/// The text of a message's content, which is a string or a list of parts.
fn text_of(content: &Value) -> String {
    content.as_str().map_or_else(
        || items(content).map(|part| string(&part["text"])).collect::<Vec<_>>().join("\n"),
        String::from,
    )
}

/// Splits `mcp__SERVER__TOOL`.
fn mcp_parts(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("mcp__")?.split_once("__")
}
