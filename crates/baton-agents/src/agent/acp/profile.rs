//! How opencode and Gemini CLI are started, so that they ask before editing and cannot delegate.

use std::ffi::OsString;

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::meter::Meter;
use crate::agent::tools::Tools;
use crate::agent::{Failure, Host, Turn, private_file};
use crate::{Context, Job};

pub(super) struct Launch {
    pub(super) argv: Vec<OsString>,
    pub(super) context: Context,
    pub(super) meter: Option<Meter>,
    /// A file that the program reads while it runs.
    _policy: Option<NamedTempFile>,
}

pub(super) fn prepare(
    host: Host,
    argv: &[OsString],
    turn: &Turn,
    tools: &Tools,
) -> Result<Launch, Failure> {
    let mut launch =
        Launch { argv: argv.to_vec(), context: turn.context.clone(), meter: None, _policy: None };
    match host {
        Host::Opencode => opencode(&mut launch, tools)?,
        Host::Gemini => gemini(&mut launch, turn, tools)?,
        _ => {}
    }
    Ok(launch)
}

fn opencode(launch: &mut Launch, tools: &Tools) -> Result<(), Failure> {
    let users = opencode_settings(launch)?;
    let allowed_shell = if tools.has_unrestricted("Bash") { "allow" } else { "ask" };
    // The last rule that matches wins, and a key that the user's settings lack, such as `edit*`, comes last.
    let mut permission = json!({
        "edit*": asking(&users["permission"], "edit", "ask"),
        "bash*": asking(&users["permission"], "bash", allowed_shell),
    });
    let wanted = [
        ("task", false),
        ("question", false),
        ("skill", false),
        ("todowrite", false),
        ("edit", tools.has("Edit") || tools.has("Write")),
        ("bash", tools.has("Bash")),
        ("webfetch", tools.has("WebFetch")),
        ("websearch", tools.has("WebSearch")),
    ];
    for (tool, _) in wanted.into_iter().filter(|(_, wanted)| !wanted) {
        permission[format!("{tool}*")] = json!("deny");
    }

    let env = &mut launch.context.env;
    let given = env
        .get("OPENCODE_CONFIG_CONTENT")
        .and_then(|text| serde_json::from_str(text.to_str()?).ok());
    let mut settings = Value::Object(given.unwrap_or_default());
    // Without this, a denied edit ends the turn.
    settings["experimental"]["continue_loop_on_deny"] = json!(true);
    for name in users["mcp"].as_object().into_iter().flat_map(Map::keys) {
        if !tools.users_servers().any(|named| named == name) {
            settings["mcp"][name]["enabled"] = json!(false);
        }
    }
    env.set("OPENCODE_CONFIG_CONTENT", settings.to_string());
    env.set("OPENCODE_PERMISSION", permission.to_string());
    let meter = Meter::new(env)
        .map_err(|cause| Failure::Crashed(format!("cannot set up its local server: {cause}")))?;
    launch.argv.push("acp".into());
    launch.argv.extend(meter.flags().map(OsString::from));
    launch.meter = Some(meter);
    Ok(())
}

/// The user's settings as opencode merges them. They contain API keys, so they are not logged.
fn opencode_settings(launch: &Launch) -> Result<Value, Failure> {
    let (settings, finished) =
        Job::new([&launch.argv[..], &["debug".into(), "config".into()]].concat())
            .query(&launch.context)?;
    serde_json::from_slice(&settings)
        .ok()
        .filter(|_| finished.exit.success())
        .ok_or_else(|| Failure::from_exit(&finished))
}

/// Rules that ask about every use of `tool`. The user's deny rules stay, and their allow rules get
/// the action `allowed`.
fn asking(users: &Value, tool: &str, allowed: &str) -> Value {
    let mut rules = Map::from_iter([("*".to_owned(), json!("ask"))]);
    let applicable =
        users.as_object().into_iter().flatten().filter(|(name, _)| *name == "*" || *name == tool);
    for (_, rule) in applicable {
        let by_pattern = rule
            .as_object()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("*".to_owned(), rule.clone())]));
        for (pattern, action) in by_pattern {
            // A pattern that the user wants to be asked about is denied, since nobody is there to
            // ask.
            let action = match action.as_str() {
                Some("allow") => allowed,
                Some("ask") if pattern == "*" => "ask",
                _ => "deny",
            };
            rules.shift_remove(&pattern);
            rules.insert(pattern, action.into());
        }
    }
    rules.into()
}

fn gemini(launch: &mut Launch, turn: &Turn, tools: &Tools) -> Result<(), Failure> {
    let mut denied = vec![
        "invoke_agent",
        "ask_user",
        "enter_plan_mode",
        "activate_skill",
        "save_memory",
        "write_todos",
    ];
    let optional = [
        ("run_shell_command", "Bash"),
        ("web_fetch", "WebFetch"),
        ("google_web_search", "WebSearch"),
    ];
    denied.extend(optional.into_iter().filter(|(_, tool)| !tools.has(tool)).map(|(name, _)| name));
    let policy = private_file(
        ".toml",
        &format!("[[rule]]\ntoolName = {}\ndecision = \"deny\"\npriority = 999\n", json!(denied)),
    )?;

    let mut flags = vec![
        "--acp".to_owned(),
        "--approval-mode=default".into(),
        format!("--policy={}", policy.path().display()),
    ];
    // Passing a policy stops Gemini CLI from reading the user's own, so those are passed too.
    let users_policies = Host::Gemini.home(&launch.context.env).map(|home| home.join("policies"));
    flags.extend(
        users_policies
            .filter(|folder| folder.is_dir())
            .map(|folder| format!("--policy={}", folder.display())),
    );
    flags.extend(turn.model.map(|model| format!("--model={model}")));
    flags.extend(
        turn.readable.iter().map(|folder| format!("--include-directories={}", folder.display())),
    );
    // An empty list would allow every server.
    let servers = tools
        .users_servers()
        .chain(turn.mcp_servers.iter().map(|server| server.name.as_str()))
        .chain(["baton"]);
    flags.extend(servers.map(|name| format!("--allowed-mcp-server-names={name}")));
    launch.argv.extend(flags.into_iter().map(OsString::from));
    // The user trusts this project, but has had no chance to trust the worktree's path.
    launch.context.env.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // Otherwise it starts itself a second time, to raise its memory limit.
    launch.context.env.set("GEMINI_CLI_NO_RELAUNCH", "true");
    launch._policy = Some(policy);
    Ok(())
}
