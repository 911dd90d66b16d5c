//! Agents that speak the Agent Client Protocol: opencode, Gemini CLI and any other.

mod meter;
mod permission;
mod profile;

use std::ffi::OsString;
use std::time::Duration;

use serde_json::{Value, json};

use super::answer::report_in;
use super::guard::{Guard, REPORT_LIMIT};
use super::tools::Tools;
use super::{Conversation, Ending, Failure, Host, Progress, Turn, Usage, items, text};
use crate::process::{Child, Streams};
use crate::{Exit, Job};

const AUTH_REQUIRED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;

pub(super) fn run(host: Host, argv: &[OsString], turn: &Turn) -> Result<Ending, Failure> {
    let tools = Tools::of(turn);
    let launch = profile::prepare(host, argv, turn, &tools)?;
    let mut client = Client {
        child: Child::spawn(Job::new(&launch.argv), &launch.context, Streams::Dialogue)?,
        host,
        turn,
        tools,
        guard: Guard::new(turn),
        last_id: 0,
        prompting: false,
        message: String::new(),
        conversation: None,
        usage: Usage::default(),
    };
    let outcome = client.converse();
    if let Some(totals) =
        launch.meter.as_ref().and_then(|meter| meter.totals(&client.conversation.as_ref()?.id))
    {
        client.usage = client.advance(totals);
    }
    // Some agents never exit by themselves, and all have saved the conversation before they answer.
    let finished = client.child.shut_down(Duration::ZERO);
    let report = outcome.or_else(|stop| match stop {
        // The agent exited before it ended the turn. Its last message still counts if it is a
        // report.
        Stop::Exited if finished.exit != Exit::Cancelled => {
            report_in(&client.message).map_err(|_| Failure::from_exit(&finished))
        }
        Stop::Exited => Err(Failure::Cancelled),
        Stop::Refused(error) => Err(classify(&error)),
        Stop::Failed(failure) => Err(failure),
    });
    Ok(Ending {
        report,
        conversation: client.conversation,
        usage: client.usage,
        denied: client.guard.denied,
    })
}

enum Stop {
    Exited,
    /// A JSON-RPC error.
    Refused(Value),
    Failed(Failure),
}

struct Client<'a> {
    child: Child,
    host: Host,
    turn: &'a Turn<'a>,
    tools: Tools<'a>,
    guard: Guard<'a>,
    last_id: u64,
    /// Updates before this are history that the agent replays.
    prompting: bool,
    /// What the model has said since its last tool call.
    message: String,
    conversation: Option<Conversation>,
    usage: Usage,
}

impl Client<'_> {
    fn converse(&mut self) -> Result<Value, Stop> {
        let session = self.open()?;
        let mut prompt = format!(
            "{}\n\nEnd your last message with your report: one JSON object, on a new line, that fits this schema.\n{}",
            self.turn.message_with_role(),
            self.turn.schema
        );
        self.prompting = true;
        loop {
            self.message.clear();
            let answer = self.call(
                "session/prompt",
                json!({"sessionId": session, "prompt": [{"type": "text", "text": prompt}]}),
            )?;
            self.count(&answer["usage"]);
            let report = report_in(&self.message).map_err(Stop::Failed)?;
            match self.guard.rejection(&report) {
                Some(rejection) => prompt = rejection,
                None => return Ok(report),
            }
        }
    }

    /// Starts or loads the session, and returns its id.
    fn open(&mut self) -> Result<String, Stop> {
        let turn = self.turn;
        let abilities =
            json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false});
        let agent = self
            .call("initialize", json!({"protocolVersion": 1, "clientCapabilities": abilities}))?;
        let servers = turn.mcp_servers.iter().map(|server| {
            let env: Vec<_> = server
                .env
                .iter()
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect();
            match &server.url {
                Some(url) => json!({"type": "http", "name": server.name, "url": url, "headers": []}),
                None => json!({"name": server.name, "command": server.command, "args": server.args, "env": env}),
            }
        });
        let mut setup = json!({"cwd": turn.context.workdir.to_string_lossy(), "mcpServers": servers.collect::<Vec<_>>()});
        let (session, conversation) = match turn.conversation {
            Some(earlier) => {
                setup["sessionId"] = json!(earlier.id);
                let session = self.call("session/load", setup).map_err(|stop| match stop {
                    Stop::Refused(_) => Stop::Failed(Failure::LostConversation),
                    other => other,
                })?;
                (session, Conversation::new(&earlier.id, turn.role, earlier.totals))
            }
            None => {
                let session = self.call("session/new", setup)?;
                let conversation =
                    Conversation::new(text(&session["sessionId"]), turn.role, Usage::default());
                (session, conversation)
            }
        };
        let id = conversation.id.clone();
        if let Some(model) = turn.model.filter(|_| self.host != Host::Gemini) {
            self.choose_model(&id, model, &session)?;
        }
        if agent["agentCapabilities"]["loadSession"] == true {
            (turn.progress)(Progress::Conversation(self.conversation.insert(conversation).clone()));
        }
        Ok(id)
    }

    fn choose_model(&mut self, id: &str, model: &str, session: &Value) -> Result<Value, Stop> {
        let chosen = match items(&session["configOptions"])
            .find(|option| option["category"] == "model" || option["id"] == "model")
        {
            Some(option) => self.call(
                "session/set_config_option",
                json!({"sessionId": id, "configId": option["id"], "value": model}),
            ),
            None => self.call("session/set_model", json!({"sessionId": id, "modelId": model})),
        };
        chosen.map_err(|stop| match stop {
            Stop::Refused(error) => {
                Stop::Failed(Failure::UnknownModel(format!("{model}: {}", text(&error["message"]))))
            }
            other => other,
        })
    }

    /// Sends a request, and serves the agent until it answers.
    fn call(&mut self, method: &str, params: Value) -> Result<Value, Stop> {
        self.last_id += 1;
        self.child.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        loop {
            let message = self.child.receive().ok_or(Stop::Exited)?;
            match (message["method"].as_str(), message.get("id")) {
                (None, Some(id)) if *id == self.last_id => {
                    return message.get("error").map_or_else(
                        || Ok(message["result"].clone()),
                        |error| Err(Stop::Refused(error.clone())),
                    );
                }
                (Some("session/update"), _) if self.prompting => {
                    self.update(&message["params"]["update"])
                }
                (Some("session/request_permission"), Some(id)) => {
                    self.begin_tool(&message["params"]["toolCall"]);
                    let result = permission::answer(
                        &message["params"],
                        self.turn,
                        &self.tools,
                        &mut self.guard,
                    );
                    self.child.send(&json!({"jsonrpc": "2.0", "id": id, "result": result}));
                }
                (Some(_), Some(id)) => {
                    let error = json!({"code": NO_SUCH_METHOD, "message": "Method not found"});
                    self.child.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
                }
                _ => {}
            }
        }
    }

    fn update(&mut self, update: &Value) {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" if self.message.len() <= REPORT_LIMIT => {
                self.message += text(&update["content"]["text"])
            }
            "tool_call" => self.begin_tool(update),
            "tool_call_update" if update["status"] == "in_progress" => self.begin_tool(update),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                // The cost is a running total for the whole session.
                let totals = Usage {
                    cost_usd: update["cost"]["amount"].as_f64(),
                    ..self.turn.earlier_totals()
                };
                self.usage.cost_usd = self.advance(totals).cost_usd;
                (self.turn.progress)(Progress::Usage(self.usage));
            }
            _ => {}
        }
    }

    /// Stores the session's running totals, and returns this turn's share of them.
    fn advance(&mut self, totals: Usage) -> Usage {
        self.conversation.iter_mut().for_each(|conversation| conversation.totals = totals);
        totals.since(self.turn.earlier_totals())
    }

    fn begin_tool(&mut self, call: &Value) {
        self.message.clear();
        call["title"].as_str().into_iter().for_each(|title| self.turn.doing(title));
    }

    fn count(&mut self, usage: &Value) {
        let count = |name: &str| usage[name].as_u64().unwrap_or_default();
        // Agents differ on whether cached tokens count as input, so the input is derived from the
        // total.
        let output_tokens = count("outputTokens") + count("thoughtTokens");
        let input_tokens =
            count("totalTokens").saturating_sub(output_tokens).max(count("inputTokens"));
        self.usage += Usage {
            input_tokens,
            cached_tokens: count("cachedReadTokens"),
            output_tokens,
            ..Usage::default()
        };
    }
}

fn classify(error: &Value) -> Failure {
    let message = [&error["message"], &error["data"]["details"]].map(text).join(" ");
    match error["code"].as_i64() {
        Some(AUTH_REQUIRED) => Failure::from_api(Some(401), &message),
        Some(status @ 400..600) => Failure::from_api(Some(status.unsigned_abs()), &message),
        _ => Failure::from_words(&message),
    }
}
