//! Codex, through `codex exec --json`.

mod launch;
mod strict;

use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use jiff::ZonedDateTime;
use jiff::civil::{DateTime, Time};
use serde_json::Value;

use super::answer::report_in;
use super::{Conversation, EXIT_GRACE, Ending, Failure, Progress, Turn, Usage, private_file, text};
use crate::Job;
use crate::process::{Child, Streams};

pub(super) fn run(argv: &[OsString], turn: &Turn) -> Result<Ending, Failure> {
    let schema = private_file(".json", &strict::schema(turn.schema).to_string())?;
    let (arguments, context) = launch::prepare(turn, schema.path());
    let job = Job::new([argv, &arguments].concat()).stdin(turn.message_with_role());
    let mut child = Child::spawn(job, &context, Streams::Dialogue)?;
    child.end_input();

    let earlier = turn.earlier_totals();
    let mut conversation = None;
    let mut last_message = String::new();
    let mut outcome = None;
    while outcome.is_none()
        && let Some(event) = child.receive()
    {
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("thread.started", _) => {
                let started = Conversation::new(text(&event["thread_id"]), turn.role, earlier);
                // Codex may silently start a new thread when it cannot find the one to resume.
                if turn.conversation.is_some_and(|asked| asked.id != started.id) {
                    return Err(Failure::LostConversation);
                }
                (turn.progress)(Progress::Conversation(conversation.insert(started).clone()));
            }
            ("item.completed", "agent_message") => {
                text(&item["text"]).clone_into(&mut last_message)
            }
            ("item.started", "command_execution" | "file_change" | "mcp_tool_call") => {
                last_message.clear();
                let subjects = [&item["command"], &item["changes"][0]["path"], &item["tool"]];
                turn.doing(subjects.into_iter().find_map(Value::as_str).unwrap_or_default());
            }
            ("error", _) => turn.doing(text(&event["message"])),
            ("turn.completed", _) => {
                conversation
                    .iter_mut()
                    .for_each(|conversation| conversation.totals = tokens(&event["usage"]));
                outcome = Some(report_in(&last_message));
            }
            ("turn.failed", _) => outcome = Some(Err(classify(text(&event["error"]["message"])))),
            _ => {}
        }
    }
    let finished = child.shut_down(EXIT_GRACE);
    // With a schema, Codex's interim messages look like reports too, so only a completed turn has
    // one.
    let report = outcome.unwrap_or_else(|| match Failure::from_exit(&finished) {
        Failure::Crashed(why)
            if turn.conversation.is_some() && why.contains("no rollout found") =>
        {
            Err(Failure::LostConversation)
        }
        failure => Err(failure),
    });
    let usage = conversation
        .as_ref()
        .map(|conversation| conversation.totals.since(earlier))
        .unwrap_or_default();
    Ok(Ending { report: report.map(strict::loosen), conversation, usage, denied: Vec::new() })
}

/// The counts are running totals for the whole thread.
fn tokens(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or_default();
    Usage {
        input_tokens: count("input_tokens"),
        cached_tokens: count("cached_input_tokens"),
        output_tokens: count("output_tokens"),
        ..Usage::default()
    }
}

fn classify(message: &str) -> Failure {
    match Failure::from_words(message) {
        Failure::UsageLimit { message, .. } => {
            Failure::UsageLimit { resets_at: reset_time(&message), message }
        }
        other => other,
    }
}

/// Reads "Try again at 3:45 PM." or "… at Jan 3rd, 2027 3:45 PM.", which are in local time and rounded down.
fn reset_time(message: &str) -> Option<SystemTime> {
    let written = message.rsplit_once("again at ")?.1.trim_end_matches('.');
    let written = ["st,", "nd,", "rd,", "th,"]
        .iter()
        .fold(written.to_owned(), |text, ordinal| text.replace(ordinal, ","));
    let now = ZonedDateTime::now();
    let today = || Time::strptime("%I:%M %p", &written).map(|time| now.date().to_datetime(time));
    let local = DateTime::strptime("%b %d, %Y %I:%M %p", &written).or_else(|_| today()).ok()?;
    let zoned = local.to_zoned_datetime(now.time_zone().clone()).ok()?;
    Some(SystemTime::try_from(zoned).ok()? + Duration::from_secs(60))
}
