//! A role gets the MCP servers that it is given and the user's ones that it names, and no others.

use baton_agents::{AllowedTools, McpServer, Turn};
use baton_testkit::moves::*;
use baton_testkit::{Host, SCRIPTED_AGENT, Scratch, Value, json};

use crate::rig::Rig;

fn check(host: Host) {
    let rig = Rig::on(Scratch::new(), host);
    let args = |name: &str| vec!["mcp".to_owned(), name.to_owned()];
    let servers =
        |entry: &dyn Fn(&str) -> Value| json!({"named": entry("named"), "other": entry("other")});
    let usual = servers(&|name| json!({"command": SCRIPTED_AGENT, "args": args(name)}));
    let add = |file: &str, key: &str, servers: Value| {
        let path = rig.home().join(file);
        let mut settings: Value =
            if path.exists() { rig.read(&path).parse().unwrap() } else { json!({}) };
        settings[key] = servers;
        rig.write(path, settings.to_string());
    };
    match host {
        Host::Claude => add(".claude.json", "mcpServers", usual),
        Host::Gemini => add(".gemini/settings.json", "mcpServers", usual),
        Host::Opencode => {
            let servers =
                servers(&|name| json!({"type": "local", "command": [SCRIPTED_AGENT, "mcp", name]}));
            add(".config/opencode/opencode.json", "mcp", servers);
        }
        _ => {
            let path = rig.home().join(".codex/config.toml");
            let table = |name| {
                format!(
                    "[mcp_servers.{name}]\ncommand = {}\nargs = {}\n",
                    json!(SCRIPTED_AGENT),
                    json!(args(name))
                )
            };
            rig.write(&path, rig.read(&path) + &table("named") + &table("other"));
        }
    }

    let env = [("GREETING".into(), "hello".into())].into();
    let given = [McpServer {
        url: None,
        name: "given".into(),
        command: SCRIPTED_AGENT.into(),
        args: args("given"),
        env,
    }];
    let tools = ["Read", "mcp__named__greet"].map(String::from);
    let tools = AllowedTools::new(Some(tools.into()), Vec::new());
    let moves =
        ["given", "named", "other"].map(|server| tool(format!("mcp__{server}__greet"), json!({})));
    let ending = rig.turn_with(moves, |agent, turn| {
        agent.run(Turn { tools: Some(&tools), mcp_servers: &given, ..turn })
    });

    assert!(ending.report.is_ok());
    let seen = rig.seen();
    assert!(
        seen.contains("given says hello")
            && seen.contains("named says")
            && !seen.contains("other says"),
        "{seen}"
    );
}

#[test]
#[ignore = "needs Claude Code: cargo xtask test"]
fn claude() {
    check(Host::Claude);
}

#[test]
#[ignore = "needs Codex: cargo xtask test"]
fn codex() {
    check(Host::Codex);
}

#[test]
#[ignore = "needs opencode: cargo xtask test"]
fn opencode() {
    check(Host::Opencode);
}

#[test]
#[ignore = "needs Gemini CLI: cargo xtask test"]
fn gemini() {
    check(Host::Gemini);
}
