//! What Claude Code sends a hook, and what it takes back.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

/// The host puts longer context in a file, and shows the model only its start.
const CONTEXT_CHARS: usize = 9_500;

/// The fields that identify an event. They are parsed apart, so bad details cannot hide them.
#[derive(Debug, Deserialize)]
pub(super) struct Envelope {
    pub(super) hook_event_name: HookEvent,
    pub(super) session_id: String,
    pub(super) cwd: PathBuf,
    #[serde(default)]
    pub(super) tool_name: String,
    #[serde(default)]
    pub(super) command_name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum HookEvent {
    SessionStart,
    UserPromptExpansion,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    SubagentStop,
    Stop,
    #[serde(other)]
    Other,
}

/// The rest of an event. Each kind of event fills in its own few fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Details {
    pub(super) transcript_path: PathBuf,
    pub(super) agent_id: Option<String>,
    pub(super) source: String,
    pub(super) prompt: String,
    pub(super) command_args: String,
    pub(super) tool_use_id: String,
    pub(super) tool_input: Value,
    pub(super) tool_response: Value,
    pub(super) is_interrupt: bool,
    pub(super) last_assistant_message: Option<String>,
    pub(super) stop_hook_active: bool,
    pub(super) background_tasks: Option<Vec<Task>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Task {
    pub(super) id: String,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Reply {
    /// Changes nothing, so the user's own permission rules decide.
    Pass,
    Allow,
    Deny(String),
    Rewrite(Value),
    /// Keeps an agent from stopping, or a command from reaching the model.
    Block(String),
    Inform {
        model: Option<String>,
        user: Option<String>,
    },
    /// Ends the PM's turn with no further model request.
    EndTurn(String),
}

impl Reply {
    pub(super) fn to_the_user(text: String) -> Reply {
        Reply::Inform { model: None, user: Some(text) }
    }

    pub(super) fn into_json(self, event: HookEvent) -> Option<Value> {
        let specific = |mut fields: Value| {
            fields["hookEventName"] = format!("{event:?}").into();
            json!({ "hookSpecificOutput": fields })
        };
        Some(match self {
            Reply::Pass => return None,
            Reply::Allow => specific(json!({ "permissionDecision": "allow" })),
            Reply::Deny(reason) => specific(
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
            ),
            Reply::Rewrite(input) => specific(json!({ "updatedInput": input })),
            Reply::Block(reason) => json!({ "decision": "block", "reason": reason }),
            Reply::EndTurn(reason) => json!({ "continue": false, "stopReason": reason }),
            Reply::Inform { model, user } => {
                let context = |text| specific(json!({ "additionalContext": within_limit(text) }));
                let mut reply = model.map_or(json!({}), context);
                if let Some(text) = user {
                    reply["systemMessage"] = text.into();
                }
                reply
            }
        })
    }
}

/// The first line of a text that is too long, and the way to get the rest.
fn within_limit(text: String) -> String {
    if text.encode_utf16().count() <= CONTEXT_CHARS {
        return text;
    }
    format!(
        "{}\nCall baton's `next` tool now for the rest.",
        text.lines().next().unwrap_or_default()
    )
}
