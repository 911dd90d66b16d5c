//! Who may use the page. Agents and other sites can reach loopback too.
//!
//! The link holds a token, which this process keeps only in memory. A link that is opened lands on
//! the browser's command line and in its history, where an agent could read it. So the first
//! browser to open it gets a cookie, and from then on the token alone is worth nothing.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use super::http::Request;

const COOKIE: &str = "baton=";

pub(super) struct Guard {
    port: u16,
    token: String,
    key: String,
    claimed: AtomicBool,
}

pub(super) struct Admitted {
    /// The request's path after the token.
    pub(super) path: String,
    /// The cookie, if this request is the first browser's.
    pub(super) cookie: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Refused {
    #[error("This request was meant for another host.")]
    Host,
    #[error("This request came from another site.")]
    Origin,
    #[error("Open the whole link that `baton ui` printed.")]
    Token,
    #[error(
        "The link works only in the first browser that opened it. Start `baton ui` again for a new one."
    )]
    Browser,
}

impl Guard {
    pub(super) fn new(port: u16) -> Result<Guard, getrandom::Error> {
        Ok(Guard { port, token: secret()?, key: secret()?, claimed: AtomicBool::new(false) })
    }

    pub(super) fn link(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub(super) fn admit(&self, request: &Request) -> Result<Admitted, Refused> {
        let hosts = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port));
        let host = request.header("host").filter(|host| hosts.iter().any(|own| own == host));
        let own_origin = format!("http://{}", host.ok_or(Refused::Host)?);
        let reads = request.method == "GET";
        if !request.header("origin").map_or(reads, |origin| origin == own_origin) {
            return Err(Refused::Origin);
        }
        let parts = request.path.strip_prefix('/').and_then(|path| path.split_once('/'));
        let (_, path) =
            parts.filter(|(token, _)| same(token, &self.token)).ok_or(Refused::Token)?;
        let admitted = |cookie| Ok(Admitted { path: path.into(), cookie });

        let cookies = request.header("cookie").unwrap_or_default().split(';');
        if cookies.filter_map(|c| c.trim().strip_prefix(COOKIE)).any(|key| same(key, &self.key)) {
            return admitted(None);
        }
        let is_browser = request.header("accept").is_some_and(|kinds| kinds.contains("text/html"));
        if !reads || self.claimed.fetch_or(is_browser, Ordering::SeqCst) {
            return Err(Refused::Browser);
        }
        // Cookies ignore ports. The path keeps this one from other servers on loopback.
        let Guard { key, token, .. } = self;
        admitted(
            is_browser.then(|| format!("{COOKIE}{key}; Path=/{token}/; HttpOnly; SameSite=Lax")),
        )
    }
}

fn secret() -> Result<String, getrandom::Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// Compares digests, so that the time it takes says nothing about the secret.
fn same(given: &str, secret: &str) -> bool {
    Sha256::digest(given) == Sha256::digest(secret)
}
