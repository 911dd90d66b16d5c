//! How a turn ended, and what it used.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::NotInstalled;
use crate::{Exit, Finished, ProcessError, Secrets};

#[derive(Clone, Debug)]
pub struct Ending {
    /// The report, neither validated nor masked. One that was delivered counts even if the agent then hung or crashed.
    pub report: Result<Value, Failure>,
    /// The conversation to continue, also after a failure. `None` where there is none.
    pub conversation: Option<Conversation>,
    /// This turn alone.
    pub usage: Usage,
    pub denied: Vec<DeniedWrite>,
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self {
            report: Err(failure),
            conversation: None,
            usage: Usage::default(),
            denied: Vec::new(),
        }
    }
}

/// An edit that was refused before it happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeniedWrite {
    /// Relative to the workspace, if it is inside it.
    pub path: PathBuf,
    pub reason: String,
}

/// A conversation that a later turn of the same agent can continue. Store the latest one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub(super) id: String,
    /// A digest of the role's prompt. If it differs, the prompt is sent again.
    role: u32,
    /// The host's running totals, where it counts over the whole conversation.
    pub(super) totals: Usage,
}

impl Conversation {
    pub(super) fn new(id: &str, role: &str, totals: Usage) -> Self {
        Self { id: id.to_owned(), role: digest(role), totals }
    }

    /// The host's own name for it.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn has_role(&self, role: &str) -> bool {
        self.role == digest(role)
    }
}

fn digest(text: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish() as u32
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: u64,
    /// The part of the input that was read from a cache.
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` when the host does not say.
    pub cost_usd: Option<f64>,
    /// The cost is what an API key would have paid; a subscription is not billed it.
    pub estimated: bool,
}

impl Usage {
    /// The usage since the running totals `earlier`. A counter that went down is taken to have been
    /// reset.
    pub(super) fn since(self, earlier: Self) -> Self {
        let gain = |now: u64, before: u64| now.checked_sub(before).unwrap_or(now);
        let paid = earlier.cost_usd.unwrap_or_default();
        Self {
            input_tokens: gain(self.input_tokens, earlier.input_tokens),
            cached_tokens: gain(self.cached_tokens, earlier.cached_tokens),
            output_tokens: gain(self.output_tokens, earlier.output_tokens),
            cost_usd: self
                .cost_usd
                .map(|now| if now < paid { now } else { now - paid })
                .filter(|&cost| cost > 0.0),
            ..self
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b);
        self.estimated = self.estimated.max(other.estimated);
    }
}

/// Why a turn gave no report. The texts are masked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// The agent finished, but its report is missing or unreadable. The text is fit to send back to it.
    #[error("{0}")]
    NoReport(String),
    /// A rate limit, an overload or a cut stream: worth trying again.
    #[error("the model is busy or out of reach: {0}")]
    Busy(String),
    #[error("the account's usage limit is reached: {message}")]
    UsageLimit { message: String, resets_at: Option<SystemTime> },
    #[error("the agent could not sign in: {message}\n{}", sign_in_advice(*confined))]
    Auth { message: String, confined: bool },
    #[error("the account has no credit: {0}\nAdd credit or use another login, then resume.")]
    NoCredit(String),
    #[error("the account has no such model: {0}")]
    UnknownModel(String),
    /// Run the turn again with no conversation and the whole brief.
    #[error("the agent no longer has the earlier conversation")]
    LostConversation,
    #[error("the agent spent what was left of the budget")]
    OverBudget,
    #[error("the agent ran out of time")]
    TimedOut,
    #[error("the agent was stopped")]
    Cancelled,
    /// How it ended, with the end of its error output.
    #[error("the agent failed: {0}")]
    Crashed(String),
    #[error(transparent)]
    NotInstalled(#[from] NotInstalled),
}

fn sign_in_advice(confined: bool) -> &'static str {
    if confined {
        "It ran confined, where it may be unable to renew its login. Start it once by itself, or check its key, then resume."
    } else {
        "Sign in again or check its key, then resume."
    }
}

impl Failure {
    /// Classifies a model API's error from its status, if known, and the host's message.
    pub(super) fn from_api(status: Option<u64>, message: &str) -> Self {
        let lower = message.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let has = |codes: &[u64]| status.is_some_and(|status| codes.contains(&status));
        let message = message.trim().to_owned();
        if says(&["usage limit", "usage_limit", "daily quota"]) {
            Self::UsageLimit { message, resets_at: None }
        } else if has(&[402])
            || says(&["credit balance", "insufficient credit", "check your plan"])
                && !says(&["retry in"])
        {
            Self::NoCredit(message)
        } else if has(&[404])
            || says(&["model"])
                && says(&["not found", "not_found", "does not exist", "not supported"])
        {
            Self::UnknownModel(message)
        } else if has(&[401, 403])
            || says(&["unauthorized", "api key", "api_key", "authenticat", "logged in", "sign in"])
        {
            Self::Auth { message, confined: false }
        } else if status.is_some_and(|status| matches!(status, 408 | 429 | 500..600))
            || says(&[
                "rate limit",
                "too many requests",
                "overloaded",
                "high demand",
                "at capacity",
                "retry in",
                "connect",
                "fetch failed",
                "timed out",
            ])
        {
            Self::Busy(message)
        } else {
            Self::Crashed(message)
        }
    }

    /// For a host that gives an API's status only in its message, as in "unexpected status 401".
    pub(super) fn from_words(message: &str) -> Self {
        let after =
            message.split_once("status").map(|(_, after)| after.trim_start_matches([':', ' ']));
        Self::from_api(after.and_then(|after| after.get(..3)?.parse().ok()), message)
    }

    /// For an agent whose process ended before it said how the turn went.
    pub(super) fn from_exit(finished: &Finished) -> Self {
        let output = finished.output.trim();
        let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(2000))..];
        match finished.exit {
            Exit::TimedOut => Self::TimedOut,
            Exit::Cancelled => Self::Cancelled,
            exit => Self::Crashed(format!("it {exit}\n{tail}").trim_end().to_owned()),
        }
    }

    pub(super) fn mask(&mut self, secrets: &Secrets) {
        match self {
            Self::NoReport(message)
            | Self::Busy(message)
            | Self::UsageLimit { message, .. }
            | Self::Auth { message, .. }
            | Self::NoCredit(message)
            | Self::UnknownModel(message)
            | Self::Crashed(message) => *message = secrets.mask(message),
            Self::LostConversation
            | Self::OverBudget
            | Self::TimedOut
            | Self::Cancelled
            | Self::NotInstalled(_) => {}
        }
    }
}

impl From<ProcessError> for Failure {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::NotFound(program) => NotInstalled::Program(program).into(),
            other => Self::Crashed(other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_that_comes_back_is_no_lack_of_credit() {
        let quota = "You exceeded your current quota, please check your plan and billing details";
        assert!(matches!(Failure::from_words(quota), Failure::NoCredit(_)));
        assert!(matches!(
            Failure::from_words(&format!("{quota}. Please retry in 34s")),
            Failure::Busy(_)
        ));
    }
}
