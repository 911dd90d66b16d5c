//! Token counts from opencode's own HTTP server. Over ACP it gives those of its last model call only.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::{Environment, Port, Usage};

pub(super) struct Meter {
    port: Port,
    password: String,
}

impl Meter {
    /// Gives the server a password, without which any local process could run commands through it.
    pub(super) fn new(env: &mut Environment) -> io::Result<Self> {
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let password = BASE64_STANDARD.encode(random);
        env.set("OPENCODE_SERVER_USERNAME", "opencode");
        env.set("OPENCODE_SERVER_PASSWORD", &password);
        Ok(Self { port: Port::free()?, password })
    }

    pub(super) fn flags(&self) -> [String; 2] {
        ["--hostname=127.0.0.1".into(), format!("--port={}", self.port.number())]
    }

    /// The session's running totals.
    pub(super) fn totals(&self, session: &str) -> Option<Usage> {
        let response = self.get(&format!("/session/{session}")).ok()?;
        let session: Value = serde_json::from_str(response.split_once("\r\n\r\n")?.1).ok()?;
        let tokens = session.get("tokens")?;
        let count =
            |pointer: &str| tokens.pointer(pointer).and_then(Value::as_u64).unwrap_or_default();
        Some(Usage {
            input_tokens: count("/input") + count("/cache/read") + count("/cache/write"),
            cached_tokens: count("/cache/read"),
            output_tokens: count("/output") + count("/reasoning"),
            cost_usd: session["cost"].as_f64(),
            estimated: false,
        })
    }

    fn get(&self, path: &str) -> io::Result<String> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port.number()))?;
        stream.set_read_timeout(Some(Duration::from_secs(3)))?;
        let login = BASE64_STANDARD.encode(format!("opencode:{}", self.password));
        let request = format!(
            "GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\nConnection: close\r\nAuthorization: Basic {login}\r\n\r\n"
        );
        stream.write_all(request.as_bytes())?;
        io::read_to_string(stream.take(1 << 20))
    }
}
