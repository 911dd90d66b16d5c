//! How Codex is started. It forgets its sandbox between turns, so everything is given each time.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::agent::tools::Tools;
use crate::agent::{Host, Turn};
use crate::{Context, Layer};

pub(super) fn prepare(turn: &Turn, schema_file: &Path) -> (Vec<OsString>, Context) {
    let mut context = turn.context.clone();
    let mut flags: Vec<String> =
        ["exec", "--json", "--skip-git-repo-check"].map(String::from).into();
    let home = Host::Codex.home(&context.env).unwrap_or_default();
    // These JSON values read the same as TOML.
    let mut settings: Vec<(String, Value)> = vec![
        ("approval_policy".into(), json!("never")),
        ("features.multi_agent".into(), json!(false)),
        ("agents.enabled".into(), json!(false)),
        ("features.unbounded_connection_retries".into(), json!(false)),
    ];

    match &turn.context.confinement {
        // Its own sandbox cannot start under Landlock.
        Some(confinement) if confinement.layer() == Layer::Landlock => {
            flags.push("--sandbox=danger-full-access".into())
        }
        confinement => {
            flags.push("--sandbox=workspace-write".into());
            settings.push(("sandbox_workspace_write.exclude_slash_tmp".into(), json!(true)));
            let folders = confinement.iter().flat_map(|confinement| confinement.folders());
            flags.extend(folders.map(|folder| format!("--add-dir={}", folder.display())));
        }
    }

    let tools = Tools::of(turn);
    for name in users_servers(&home) {
        settings.push(match tools.users_servers().any(|named| named == name) {
            true => (format!("mcp_servers.{name}.default_tools_approval_mode"), json!("approve")),
            false => (format!("mcp_servers.{name}.enabled"), json!(false)),
        });
    }
    for server in turn.mcp_servers {
        // Values stay off the command line, as they may be secret.
        server.env.iter().for_each(|(name, value)| context.env.set(name, value));
        let passed_on: Vec<&str> = server
            .env
            .keys()
            .map(String::as_str)
            .chain(["TMPDIR", "BREAKPAD_DUMP_LOCATION", "COMPOSE_PROJECT_NAME"])
            .collect();
        let reached_by = match &server.url {
            Some(url) => vec![("url", json!(url))],
            None => vec![
                ("command", json!(server.command)),
                ("args", json!(server.args)),
                ("env_vars", json!(passed_on)),
            ],
        };
        let entry = reached_by.into_iter().chain([
            ("enabled", json!(true)),
            ("required", json!(true)),
            ("default_tools_approval_mode", json!("approve")),
        ]);
        settings.extend(
            entry.map(|(key, value)| (format!("mcp_servers.{}.{key}", server.name), value)),
        );
    }

    flags.extend(settings.iter().map(|(key, value)| format!("--config={key}={value}")));
    flags.extend(turn.model.map(|model| format!("--model={model}")));
    flags.push(format!("--output-schema={}", schema_file.display()));
    flags.extend(
        turn.conversation
            .into_iter()
            .flat_map(|conversation| ["resume".into(), conversation.id.clone()]),
    );
    flags.push("-".into());
    (flags.into_iter().map(OsString::from).collect(), context)
}

/// The MCP servers in the user's settings. Codex itself reports settings that cannot be read.
fn users_servers(home: &Path) -> Vec<String> {
    let settings: Option<toml::Table> =
        fs::read_to_string(home.join("config.toml")).ok().and_then(|text| text.parse().ok());
    let servers = settings.as_ref().and_then(|settings| settings.get("mcp_servers")?.as_table());
    servers.into_iter().flat_map(|servers| servers.keys().cloned()).collect()
}
