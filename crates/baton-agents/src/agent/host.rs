//! What is known about each agent program before it runs.

use std::fmt;
use std::path::PathBuf;

use super::claude;
use crate::Environment;

/// A kind of agent program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    Opencode,
    Gemini,
    /// Any other program that speaks the Agent Client Protocol.
    Acp,
    /// A program that speaks baton's command protocol.
    Command,
}

/// What a host can do. The user is told of any gaps before a run starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub continues_conversations: bool,
    pub reports_cost: bool,
    /// It asks before an edit tool writes.
    pub denies_early: bool,
}

/// The credential that a host will bill. It contains names, never values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Billing {
    ApiKey {
        variable: &'static str,
        overrides_login: bool,
    },
    /// A cloud provider's account, chosen by this variable.
    Cloud(&'static str),
    /// The account that the user signed in to. Dollars are an estimate.
    Login,
    /// Whatever the agent's own settings say.
    Unknown,
}

impl fmt::Display for Billing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ApiKey { variable, overrides_login: true } => {
                write!(
                    f,
                    "the key in {variable}, not your subscription (unset {variable} to use that)"
                )
            }
            Self::ApiKey { variable, overrides_login: false } => write!(f, "the key in {variable}"),
            Self::Cloud(variable) => write!(f, "your cloud account ({variable} is set)"),
            Self::Login => f.write_str("the account that you signed in to"),
            Self::Unknown => f.write_str("the account in the agent's own settings"),
        }
    }
}

impl Host {
    /// The hosts that are found by name, most preferred first.
    pub const KNOWN: [Self; 4] = [Self::Claude, Self::Codex, Self::Opencode, Self::Gemini];

    /// Its name in the configuration, which for a known host is also its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
            Self::Gemini => "gemini",
            Self::Acp => "acp",
            Self::Command => "command",
        }
    }

    /// The known host of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::KNOWN.into_iter().find(|host| host.name() == name)
    }

    pub fn abilities(self) -> Abilities {
        let (continues_conversations, reports_cost, denies_early) = match self {
            Self::Claude | Self::Opencode => (true, true, true),
            Self::Gemini | Self::Acp => (true, false, true),
            Self::Codex => (true, false, false),
            Self::Command => (false, false, false),
        };
        Abilities { continues_conversations, reports_cost, denies_early }
    }

    pub fn billing(self, env: &Environment) -> Billing {
        let first_set =
            |names: &[&'static str]| names.iter().copied().find(|name| env.get(name).is_some());
        let has_file = |name: &str| self.home(env).is_some_and(|home| home.join(name).exists());
        let (cloud, key, signed_in) = match self {
            Self::Claude => (
                first_set(&[
                    "CLAUDE_CODE_USE_BEDROCK",
                    "CLAUDE_CODE_USE_VERTEX",
                    "CLAUDE_CODE_USE_FOUNDRY",
                ]),
                first_set(&["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"]),
                has_file(".credentials.json") || claude::has_account(env),
            ),
            Self::Codex => (None, first_set(&["CODEX_API_KEY"]), has_file("auth.json")),
            // Gemini CLI keeps to the method that the user chose, whatever keys are set.
            Self::Gemini if has_file("oauth_creds.json") => (None, None, false),
            Self::Gemini => {
                (first_set(&["GOOGLE_GENAI_USE_VERTEXAI"]), first_set(&["GEMINI_API_KEY"]), false)
            }
            Self::Opencode | Self::Acp | Self::Command => (None, None, false),
        };
        match (cloud, key) {
            (Some(variable), _) => Billing::Cloud(variable),
            (None, Some(variable)) => Billing::ApiKey { variable, overrides_login: signed_in },
            (None, None) if signed_in => Billing::Login,
            (None, None) => Billing::Unknown,
        }
    }

    pub(super) fn package(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("@anthropic-ai/claude-code"),
            Self::Codex => Some("@openai/codex"),
            Self::Opencode => Some("opencode-ai"),
            Self::Gemini => Some("@google/gemini-cli"),
            Self::Acp | Self::Command => None,
        }
    }

    /// The folder that contains its settings.
    pub(crate) fn home(self, env: &Environment) -> Option<PathBuf> {
        match self {
            Self::Claude => env.folder("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Codex => env.folder("CODEX_HOME", ".codex"),
            Self::Opencode => Some(env.folder("XDG_CONFIG_HOME", ".config")?.join("opencode")),
            Self::Gemini => Some(env.folder("GEMINI_CLI_HOME", "")?.join(".gemini")),
            Self::Acp | Self::Command => None,
        }
    }
}
