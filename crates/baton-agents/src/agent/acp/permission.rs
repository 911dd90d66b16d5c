//! Answers an ACP agent that asks before a tool call.

use std::path::Path;

use serde_json::{Value, json};

use crate::Layer;
use crate::agent::guard::Guard;
use crate::agent::tools::Tools;
use crate::agent::{Turn, items, text};

/// Picks the option for this call alone: a standing permission would skip later questions.
pub(super) fn answer(request: &Value, turn: &Turn, tools: &Tools, guard: &mut Guard) -> Value {
    let kind =
        if allows(&request["toolCall"], turn, tools, guard) { "allow_once" } else { "reject_once" };
    match items(&request["options"]).find(|option| option["kind"] == kind) {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        None => json!({"outcome": {"outcome": "cancelled"}}),
    }
}

fn allows(call: &Value, turn: &Turn, tools: &Tools, guard: &mut Guard) -> bool {
    let places = items(&call["locations"]).chain(items(&call["content"]));
    let mut paths: Vec<_> =
        places.filter_map(|place| place["path"].as_str()).map(Path::new).collect();
    paths.dedup();
    let restricted = turn.layer() == Layer::RestrictedShell;
    match text(&call["kind"]) {
        "edit" | "delete" | "move" => {
            (tools.has("Edit") || tools.has("Write"))
                && !paths.is_empty()
                && paths.iter().all(|path| guard.write(path).is_ok())
        }
        "execute" if tools.has_unrestricted("Bash") && !restricted => true,
        "execute" => {
            let line = call["rawInput"]["command"].as_str().unwrap_or(text(&call["title"]));
            let checks = turn
                .allowed_commands
                .iter()
                .map(String::as_str)
                .filter(|_| tools.has_unrestricted("Bash"));
            checks.chain(tools.shell_prefixes()).any(|allowed| is_use_of(allowed, line))
        }
        "fetch" => tools.has("WebFetch") || tools.has("WebSearch"),
        "switch_mode" => false,
        _ => !restricted || paths.iter().all(|path| guard.may_read(path)),
    }
}

/// Whether `line` is the allowed command, with nothing after it but plain arguments.
fn is_use_of(allowed: &str, line: &str) -> bool {
    let is_plain =
        |arguments: &str| !arguments.contains(|c: char| c.is_control() || ";&|<>`$()".contains(c));
    line.trim()
        .strip_prefix(allowed)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' ') && is_plain(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_command_takes_arguments_but_no_further_commands() {
        assert!(is_use_of("npm test", "npm test -- src/가.js") && is_use_of("a && b", "a && b"));
        for line in [
            "npm testing",
            "npm test; x",
            "npm test && x",
            "npm test \nx",
            "npm test $(x)",
            "npm test > x",
            "x npm test",
        ] {
            assert!(!is_use_of("npm test", line), "{line}");
        }
    }
}
