//! As much of HTTP/1.1 as one local browser needs: one bounded request for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const HEAD_BYTES: u64 = 64 << 10;
const BODY_BYTES: usize = 4 << 20;
const MOST_HEADERS: usize = 100;
const IO_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Request {
    pub(super) method: String,
    pub(super) path: String,
    pub(super) query: Fields,
    headers: Vec<(String, String)>,
    rest: BufReader<TcpStream>,
}

/// The fields of a query or a form.
pub(super) struct Fields(Vec<(String, String)>);

pub(super) struct Response {
    status: &'static str,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Request {
    /// Reads up to the body, which is left unread until the request has been admitted.
    pub(super) fn read(stream: TcpStream) -> io::Result<Self> {
        stream.set_read_timeout(Some(IO_TIMEOUT))?;
        stream.set_write_timeout(Some(IO_TIMEOUT))?;
        let (mut rest, mut head) = (BufReader::new(stream), Vec::new());
        let mut limited = rest.by_ref().take(HEAD_BYTES);
        while limited.read_until(b'\n', &mut head)? > "\r\n".len() {}

        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        if parsed.parse(&head).map_err(io::Error::other)?.is_partial() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let target = parsed.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |header: &httparse::Header| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        Ok(Request {
            method: parsed.method.unwrap_or_default().into(),
            path: path.into(),
            query: Fields::parse(query.as_bytes()),
            headers: parsed.headers.iter().map(header).collect(),
            rest,
        })
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn form(&mut self) -> io::Result<Fields> {
        let length = self.header("content-length").and_then(|length| length.parse().ok());
        let length = length.filter(|length| *length <= BODY_BYTES);
        let mut body =
            vec![0; length.ok_or_else(|| io::Error::other("a form holds at most 4 MiB"))?];
        self.rest.read_exact(&mut body)?;
        Ok(Fields::parse(&body))
    }
}

impl Fields {
    fn parse(encoded: &[u8]) -> Fields {
        Fields(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// A missing field is empty.
    pub(super) fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }
}

impl Response {
    pub(super) fn text(status: &'static str, text: impl Into<String>) -> Response {
        Response { status, ..Response::ok("text/plain; charset=utf-8", text.into()) }
    }

    pub(super) fn html(html: String) -> Response {
        Response::ok("text/html; charset=utf-8", html)
    }

    pub(super) fn ok(kind: &str, body: impl Into<Vec<u8>>) -> Response {
        Response {
            status: "200 OK",
            headers: vec![("Content-Type", kind.into())],
            body: body.into(),
        }
    }

    pub(super) fn with(mut self, name: &'static str, value: impl Into<String>) -> Response {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn send(self, request: Request) -> io::Result<()> {
        let mut stream = request.rest.into_inner();
        let Response { status, headers, body } = self;
        let lines: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status}\r\n{lines}Content-Length: {length}\r\nConnection: close\r\n\r\n"
        );
        stream.write_all(head.as_bytes())?;
        stream.write_all(&body)
    }
}
