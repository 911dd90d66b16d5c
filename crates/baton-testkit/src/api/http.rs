//! As much HTTP as a model API needs: one request and one response on each connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub(super) struct Incoming {
    pub(super) path: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Vec<u8>,
}

pub(super) fn read(stream: &TcpStream) -> io::Result<Incoming> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while reader.read_until(b'\n', &mut head)? > "\r\n".len() {}
    let mut fields = [httparse::EMPTY_HEADER; 100];
    let mut request = httparse::Request::new(&mut fields);
    request.parse(&head).map_err(io::Error::other)?;
    let field = |field: &httparse::Header| {
        (field.name.to_lowercase(), String::from_utf8_lossy(field.value).into_owned())
    };
    let headers: BTreeMap<_, _> = request.headers.iter().map(field).collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .and_then(|length| length.parse().ok())
            .unwrap_or_default()
    ];
    reader.read_exact(&mut body)?;
    Ok(Incoming { path: request.path.unwrap_or_default().into(), headers, body })
}

pub(super) struct Response {
    status: u16,
    headers: String,
    body: String,
    /// How many more bytes are promised than sent.
    missing: usize,
}

impl Response {
    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self { status, headers: String::new(), body: body.to_string(), missing: 0 }
            .header("content-type", "application/json")
    }

    /// Server-sent events, each named by its `type` if it has one.
    pub(super) fn events(events: &[Value]) -> Self {
        let event = |data: &Value| match data["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None => format!("data: {data}\n\n"),
        };
        let body = events.iter().map(event).collect();
        Self { status: 200, headers: String::new(), body, missing: 0 }
            .header("content-type", "text/event-stream")
    }

    pub(super) fn cut_stream() -> Self {
        Self { missing: 1000, ..Self::events(&[]) }
    }

    pub(super) fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub(super) fn write(self, mut stream: &TcpStream) -> io::Result<()> {
        let Self { status, headers, body, missing } = self;
        let length = body.len() + missing;
        let text = format!(
            "HTTP/1.1 {status} Scripted\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        );
        stream.write_all(text.as_bytes())
    }
}
