//! How Claude Code is started. The user's settings stay in force; these flags only narrow them.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use crate::agent::tools::Tools;
use crate::agent::{Failure, Host, Turn, private_file};
use crate::{Environment, Layer};

/// `dontAsk` refuses whatever the callback did not allow, also when the callback fails.
const FIXED: &str = "-p --verbose --input-format stream-json --output-format stream-json --permission-mode dontAsk --disable-slash-commands";

pub(super) fn arguments(turn: &Turn, tools: &Tools, mcp_config: Option<&Path>) -> Vec<OsString> {
    let mut flags: Vec<String> = FIXED.split(' ').map(String::from).collect();
    flags.push(format!("--tools={}", tools.built_in().join(",")));
    flags.extend(tools.rules().map(|rule| format!("--allowedTools={rule}")));
    flags.extend(turn.model.map(|model| format!("--model={model}")));
    flags.extend(turn.conversation.map(|conversation| format!("--resume={}", conversation.id)));
    flags.extend(turn.budget_usd.map(|budget| format!("--max-budget-usd={}", budget.max(0.0001))));
    flags.extend(mcp_config.map(|file| format!("--mcp-config={}", file.display())));
    if tools.users_servers().next().is_none() {
        flags.push("--strict-mcp-config".into());
    }
    // baton makes the commits, so Claude Code's git instructions would only waste tokens.
    let mut settings = json!({"includeGitInstructions": false});
    match &turn.context.confinement {
        Some(confinement) if confinement.layer() == Layer::HostSandbox => {
            let folders: Vec<_> =
                confinement.folders().map(|folder| folder.to_string_lossy()).collect();
            settings["sandbox"] = json!({
                "enabled": true,
                "failIfUnavailable": true,
                "allowUnsandboxedCommands": false,
                "filesystem": {"allowWrite": folders},
                "network": {"allowLocalBinding": true},
            });
        }
        Some(confinement) if confinement.layer() == Layer::RestrictedShell => {
            let rules = turn
                .allowed_commands
                .iter()
                .flat_map(|line| [format!("Bash({line})"), format!("Bash({line} *)")]);
            settings["permissions"] = json!({"allow": rules.collect::<Vec<_>>()});
        }
        _ => {}
    }
    flags.push(format!("--settings={settings}"));
    flags.into_iter().map(OsString::from).collect()
}

pub(super) fn environment(env: &Environment) -> Environment {
    // Background work would outlive the report, and memory would carry one role's knowledge to another unrecorded.
    let mut env = env
        .clone()
        .with("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
        .with("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    // These describe the conversation that baton itself may have been started from.
    for name in
        ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_TMPDIR"]
    {
        env.remove(name);
    }
    env
}

/// The turn's MCP servers, in a private file because their variables may be secret.
pub(super) fn mcp_config(turn: &Turn) -> Result<Option<NamedTempFile>, Failure> {
    let servers = turn.mcp_servers.iter().map(|server| {
        let entry = match &server.url {
            Some(url) => json!({"type": "http", "url": url}),
            None => json!({"command": server.command, "args": server.args, "env": server.env}),
        };
        (server.name.clone(), entry)
    });
    let config = json!({"mcpServers": servers.collect::<Map<_, _>>()});
    (!turn.mcp_servers.is_empty()).then(|| private_file(".json", &config.to_string())).transpose()
}

/// Whether the user's or the project's settings turn Claude Code's own sandbox on.
pub(in crate::agent) fn sandbox_is_on(workdir: &Path, env: &Environment) -> bool {
    // Local settings are not read: git ignores them, so a step could write them to escape Landlock.
    let folders = [Some(workdir.join(".claude")), Host::Claude.home(env)];
    let choice = |folder: std::path::PathBuf| {
        read_json(&folder.join("settings.json"))["sandbox"]["enabled"].as_bool()
    };
    folders.into_iter().flatten().find_map(choice).unwrap_or(false)
}

pub(in crate::agent) fn sandbox_works(env: &Environment) -> bool {
    cfg!(target_os = "macos")
        || ["bwrap", "socat"].iter().all(|program| env.which(program).is_some())
}

/// Whether the user has signed in, where the login itself is in a keychain or a variable.
pub(in crate::agent) fn has_account(env: &Environment) -> bool {
    let state = || {
        env.folder("CLAUDE_CONFIG_DIR", "").map(|folder| read_json(&folder.join(".claude.json")))
    };
    env.get("CLAUDE_CODE_OAUTH_TOKEN").is_some()
        || state().is_some_and(|state| state["oauthAccount"].is_object())
}

fn read_json(path: &Path) -> Value {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
