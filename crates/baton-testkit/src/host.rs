//! The agent programs that tests run, set up to talk to loopback alone.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{SECOND_TIER, Scratch};

/// The path of the `scripted-agent` program.
pub const SCRIPTED_AGENT: &str = concat!(env!("OUT_DIR"), "/scripted-agent");

/// A program that plays a [`Script`](crate::Script).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// `scripted-agent`, which every [`Scratch`] has.
    Command,
    Claude,
    Codex,
    Opencode,
    Gemini,
}

impl Host {
    pub const REAL: [Self; 4] = [Self::Claude, Self::Codex, Self::Opencode, Self::Gemini];

    /// Its name in baton's configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "scripted",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
        }
    }

    /// Lines for the top of `.baton/config.toml` that make this the agent, and define `scripted`.
    pub fn config(self) -> String {
        format!("agent = \"{}\"\nagents.scripted.command = [\"scripted-agent\"]\n", self.name())
    }

    /// Puts the pinned program on the scratch `PATH`, with a dummy key, and with telemetry and updates off.
    pub(crate) fn install(self, scratch: &mut Scratch) {
        let url = scratch.api_url();
        match self {
            Self::Command => return scratch.link("scripted-agent", Path::new(SCRIPTED_AGENT)),
            Self::Claude => claude(scratch, &url),
            Self::Codex => codex(scratch, &url),
            Self::Opencode => opencode(scratch, &url),
            Self::Gemini => gemini(scratch, &url),
        }
        scratch.link_tool("bash");
        // Without a network namespace, this is what keeps a host's other requests on the machine.
        scratch.set_env("HTTPS_PROXY", &url);
        scratch.set_env("NO_PROXY", "127.0.0.1,localhost");
        scratch.link(self.name(), &pinned(self.name()));
    }
}

/// A program from the packages that `cargo xtask test` installs.
pub(crate) fn pinned(program: &str) -> PathBuf {
    let default = || concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/hosts").into();
    let path = PathBuf::from(std::env::var_os("BATON_TEST_HOSTS").unwrap_or_else(default))
        .join("node_modules/.bin")
        .join(program);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing. {SECOND_TIER}", path.display()))
}

fn claude(scratch: &mut Scratch, url: &str) {
    scratch.set_env("ANTHROPIC_BASE_URL", url);
    scratch.set_env("ANTHROPIC_API_KEY", "dummy-anthropic-key");
    // With no retries of its own, each scripted failure reaches baton.
    scratch.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
    for name in [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_AUTOUPDATER",
        "DISABLE_ERROR_REPORTING",
    ] {
        scratch.set_env(name, "1");
    }
}

fn codex(scratch: &mut Scratch, url: &str) {
    scratch.link_tool("node");
    scratch.set_env("SCRIPTED_API_KEY", "dummy-openai-key");
    scratch.write(
        scratch.home().join(".codex/config.toml"),
        include_str!("codex.toml").replace("URL", url),
    );
}

fn opencode(scratch: &mut Scratch, url: &str) {
    for feature in
        ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS"]
    {
        scratch.set_env(&format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    let model =
        json!({"limit": {"context": 100_000, "output": 4000}, "cost": {"input": 1, "output": 2}});
    let config = json!({
        "$schema": "https://opencode.ai/config.json",
        "model": "scripted/m1",
        "autoupdate": false,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"},
            "models": {"m1": model, "m2": model},
        }},
    });
    scratch.write(scratch.home().join(".config/opencode/opencode.json"), config.to_string());
}

fn gemini(scratch: &mut Scratch, url: &str) {
    scratch.link_tool("node");
    scratch.set_env("GOOGLE_GEMINI_BASE_URL", url);
    scratch.set_env("GEMINI_API_KEY", "dummy-gemini-key");
    let settings = json!({
        "model": {"name": "gemini-2.5-pro"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
    });
    scratch.write(scratch.home().join(".gemini/settings.json"), settings.to_string());
}
