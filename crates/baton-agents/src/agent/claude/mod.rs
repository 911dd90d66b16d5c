//! Claude Code over stream-json, with a callback that answers every tool call.

mod launch;
mod login;

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

pub(super) use launch::{has_account, sandbox_is_on, sandbox_works};
use serde_json::{Value, json};

use super::guard::Guard;
use super::tools::{ToolKind, Tools, edited_file};
use super::{
    Billing, Conversation, EXIT_GRACE, Ending, Failure, Host, Progress, Turn, Usage, items, text,
};
use crate::process::{Child, Streams};
use crate::{Context, Job, Layer};

pub(super) fn run(argv: &[OsString], turn: &Turn) -> Result<Ending, Failure> {
    let tools = Tools::of(turn);
    let mcp_config = launch::mcp_config(turn)?;
    let arguments = launch::arguments(turn, &tools, mcp_config.as_ref().map(|file| file.path()));
    let context = Context { env: launch::environment(&turn.context.env), ..turn.context.clone() };
    let login = login::saved_at(&context.env).filter(|_| turn.layer() == Layer::Landlock);
    let mut child =
        Child::spawn(Job::new([argv, &arguments].concat()), &context, Streams::Dialogue)?;

    let mut schema = turn.schema.clone();
    schema.as_object_mut().map(|fields| fields.remove("$schema"));
    let hooks = json!({"PreToolUse": [{"hookCallbackIds": ["baton"]}]});
    let setup = json!({"subtype": "initialize", "hooks": hooks, "appendSystemPrompt": turn.role, "jsonSchema": schema});
    child.send(&json!({"type": "control_request", "request_id": "setup", "request": setup}));
    // `client_composed` keeps a leading `/` or an `@path` in the text from being acted on.
    let message = json!({"role": "user", "content": turn.message_beside_system_prompt()});
    child.send(&json!({"type": "user", "message": message, "client_composed": true}));

    let mut session = Session::new(turn, tools);
    let mut outcome = None;
    while outcome.is_none()
        && let Some(event) = child.receive()
    {
        outcome = session.handle(&event, &mut child);
    }
    let finished = child.shut_down(if session.concluded { EXIT_GRACE } else { Duration::ZERO });
    let report = outcome.unwrap_or_else(|| Err(Failure::from_exit(&finished)));
    let conversation = session.conversation();
    let report =
        report.or_else(|failure| session.delivered.ok_or(failure)).map_err(
            |failure| match failure {
                Failure::Auth { .. }
                    if login.is_some_and(|before| login::renew(argv, &context, before)) =>
                {
                    Failure::Busy("the login had expired, and has been renewed".into())
                }
                other => other,
            },
        );
    Ok(Ending { report, conversation, usage: session.usage, denied: session.guard.denied })
}

struct Session<'a> {
    turn: &'a Turn<'a>,
    tools: Tools<'a>,
    guard: Guard<'a>,
    id: Option<String>,
    totals: Usage,
    usage: Usage,
    /// The model's latest message. Each of its blocks arrives as an event with the same usage.
    counted: Value,
    /// The host's code for the latest API error.
    api_error: String,
    resets_at: Option<u64>,
    /// A report that the callback let through.
    delivered: Option<Value>,
    concluded: bool,
}

impl<'a> Session<'a> {
    fn new(turn: &'a Turn<'a>, tools: Tools<'a>) -> Self {
        Self {
            turn,
            tools,
            guard: Guard::new(turn),
            id: None,
            totals: turn.earlier_totals(),
            usage: Usage::default(),
            counted: Value::Null,
            api_error: String::new(),
            resets_at: None,
            delivered: None,
            concluded: false,
        }
    }

    fn conversation(&self) -> Option<Conversation> {
        self.id.as_ref().map(|id| Conversation::new(id, self.turn.role, self.totals))
    }

    /// Returns the turn's outcome, once it is known.
    fn handle(&mut self, event: &Value, child: &mut Child) -> Option<Result<Value, Failure>> {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => {
                self.id = event["session_id"].as_str().map(String::from);
                (self.turn.progress)(Progress::Conversation(self.conversation()?));
            }
            // One retry lets it renew a login. More would only delay reporting a bad key.
            ("system", "api_retry") if event["error_status"] == 401 && event["attempt"] != 1 => {
                return Some(Err(Failure::from_api(
                    Some(401),
                    "the API refused the credentials (401)",
                )));
            }
            ("system", "api_retry") => {
                self.turn.doing(&format!("waiting for the model ({})", text(&event["error"])))
            }
            ("assistant", _) => {
                text(&event["error"]).clone_into(&mut self.api_error);
                if event["message"]["id"] != self.counted {
                    self.counted = event["message"]["id"].clone();
                    self.usage += tokens(&event["message"]["usage"]);
                    (self.turn.progress)(Progress::Usage(self.usage));
                }
            }
            ("rate_limit_event", _) => {
                self.resets_at = event["rate_limit_info"]["resetsAt"].as_u64()
            }
            ("control_request", _) => child.send(&self.answer(event)),
            ("control_response", _) if event["response"]["subtype"] == "error" => {
                let cause = text(&event["response"]["error"]);
                return Some(Err(Failure::Crashed(format!(
                    "Claude Code refused its set-up: {cause}"
                ))));
            }
            ("result", _) => return Some(self.conclude(event)),
            _ => {}
        }
        None
    }

    fn answer(&mut self, event: &Value) -> Value {
        let call = &event["request"]["input"];
        let decision = |decision: &str, reason: &str| {
            json!({"hookSpecificOutput":
                {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}})
        };
        let response = match self.judge(text(&call["tool_name"]), &call["tool_input"]) {
            Some(Ok(())) => decision("allow", ""),
            Some(Err(reason)) => decision("deny", &reason),
            None => json!({}),
        };
        json!({"type": "control_response",
            "response": {"subtype": "success", "request_id": event["request_id"], "response": response}})
    }

    /// Allows or denies a tool call. `None` leaves it to the allow rules. The user's deny rules win either way.
    fn judge(&mut self, tool: &str, input: &Value) -> Option<Result<(), String>> {
        let path = edited_file(input).or(input["path"].as_str());
        let subject =
            ["command", "pattern", "url", "query"].iter().find_map(|key| input[key].as_str());
        let path_or_workdir = Path::new(path.unwrap_or_default());
        let restricted = self.turn.layer() == Layer::RestrictedShell;
        if tool == "StructuredOutput" {
            let rejection = self.guard.rejection(input);
            self.delivered = rejection.is_none().then(|| input.clone());
            return Some(rejection.map_or(Ok(()), Err));
        }
        // Work that follows a report makes it stale.
        self.delivered = None;
        self.turn.doing(&format!("{tool} {}", subject.or(path).unwrap_or_default()));
        let verdict = match tool {
            _ if ToolKind::of(tool) == ToolKind::Edit => self.guard.write(path_or_workdir),
            "Bash" if restricted => return None,
            "Read" | "Grep" | "Glob" if restricted && !self.guard.may_read(path_or_workdir) => {
                return None;
            }
            _ if self.tools.has_mcp(tool) => return Some(Ok(())),
            _ if self.tools.has(tool) => Ok(()),
            _ => Err(format!("{tool} is not one of this role's tools")),
        };
        (verdict.is_err() || self.tools.has_unrestricted(tool)).then_some(verdict)
    }

    fn conclude(&mut self, result: &Value) -> Result<Value, Failure> {
        self.concluded = true;
        // Tokens are counted per turn, but the cost is a running total for the conversation.
        let totals = Usage { cost_usd: result["total_cost_usd"].as_f64(), ..Usage::default() };
        let cost_usd = totals.since(self.totals).cost_usd;
        let estimated =
            cost_usd.is_some() && Host::Claude.billing(&self.turn.context.env) == Billing::Login;
        self.usage = Usage { cost_usd, estimated, ..tokens(&result["usage"]) };
        self.totals = totals;

        let errors = items(&result["errors"]).map(text);
        let message = errors.chain(result["result"].as_str()).collect::<Vec<_>>().join("\n");
        Err(match (text(&result["subtype"]), text(&result["api_error"]), self.api_error.as_str()) {
            _ if !result["structured_output"].is_null() => {
                return Ok(result["structured_output"].clone());
            }
            ("error_max_budget_usd", ..) => Failure::OverBudget,
            ("error_max_structured_output_retries", ..) => {
                self.delivered = None;
                Failure::NoReport(format!("the report does not fit its schema: {message}"))
            }
            _ if result["is_error"] != true && result["num_turns"] == 0 => Failure::Crashed(
                format!("a hook in Claude Code's settings blocked the prompt: {message}"),
            ),
            _ if result["is_error"] != true => {
                self.delivered = None;
                Failure::NoReport(
                    "the turn ended with no report; give it by calling StructuredOutput".into(),
                )
            }
            _ if message.contains("No conversation found") => Failure::LostConversation,
            (_, "usage_limit_reached", _) => {
                let resets_at = self
                    .resets_at
                    .and_then(|seconds| UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
                Failure::UsageLimit { message, resets_at }
            }
            (_, "connection_failed", _) => Failure::Busy(message),
            (_, "no_credential", _) | (.., "authentication_failed") => {
                Failure::Auth { message, confined: false }
            }
            (.., "billing_error") => Failure::NoCredit(message),
            _ => Failure::from_api(result["api_error_status"].as_u64(), &message),
        })
    }
}

fn tokens(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or_default();
    let cached_tokens = count("cache_read_input_tokens");
    let input_tokens = count("input_tokens") + count("cache_creation_input_tokens") + cached_tokens;
    Usage { input_tokens, cached_tokens, output_tokens: count("output_tokens"), ..Usage::default() }
}
