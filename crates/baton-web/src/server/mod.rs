//! Serves a project's runs on loopback. It keeps no state of its own: each request reads the journal.

mod answer;
mod guard;
mod http;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};

use baton_core::StepId;
use baton_engine::{Error, Project, Result, RunDir, Wanted};

use self::guard::{Admitted, Guard};
use self::http::{Request, Response};
use crate::view::{self, Medium, Part, View};

/// Threads that read requests. A browser opens at most six connections, and leaves some of them idle.
const READER_THREADS: usize = 8;
/// How often a live run's page is rendered anew with nothing recorded, so that its times move.
const TICK_SECONDS: i64 = 2;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(
        "cannot listen on 127.0.0.1:{port}: {cause}; choose another port, or leave the choice to baton"
    )]
    Listen { port: u16, cause: io::Error },
    #[error("the system gave no random bytes for the page's token: {0}")]
    Random(getrandom::Error),
}

pub struct Server {
    project: Project,
    baton: PathBuf,
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Port 0 is any free one. `baton` is the program that resumes a run after an answer.
    pub fn bind(project: Project, port: u16, baton: PathBuf) -> Result<Server, ServeError> {
        let refused = |cause| ServeError::Listen { port, cause };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(refused)?;
        let port = listener.local_addr().map_err(refused)?.port();
        let guard = Guard::new(port).map_err(ServeError::Random)?;
        Ok(Server { project, baton, listener, guard })
    }

    /// The address to open. It holds the token, so show it to the user alone.
    pub fn link(&self) -> String {
        self.guard.link()
    }

    /// Serves until the process ends. One thread renders, so that memory holds one run at a time.
    pub fn serve(&self) {
        let (admit, admitted) = mpsc::sync_channel(0);
        std::thread::scope(|scope| {
            for admit in std::iter::repeat_n(admit, READER_THREADS) {
                scope.spawn(move || self.accept_requests(&admit));
            }
            for (mut request, Admitted { path, cookie }) in admitted {
                let response = self.respond(&path, &mut request).unwrap_or_else(failure);
                send(
                    request,
                    cookie.into_iter().fold(response, |r, cookie| r.with("Set-Cookie", cookie)),
                );
            }
        });
    }

    /// Reads requests, and queues those that the guard admits. Unreadable ones get no response.
    fn accept_requests(&self, admit: &SyncSender<(Request, Admitted)>) {
        for request in self.listener.incoming().flatten().flat_map(Request::read) {
            match self.guard.admit(&request) {
                Ok(admitted) => drop(admit.send((request, admitted))),
                Err(refused) => send(request, Response::text("403 Forbidden", refused.to_string())),
            }
        }
    }

    fn respond(&self, path: &str, request: &mut Request) -> Result<Response> {
        let (project, name) = (&self.project, request.query.get("run").to_owned());
        let dir = || project.find(Some(&name), Wanted::Any);
        let view = || View::open(project, &dir()?, Medium::Page);
        let query = &request.query;
        let found = match (request.method.as_str(), path) {
            ("GET", "") => Some(if_changed(request, etag(&project.runs(), Times::Fixed), || {
                Ok(view::runs(project))
            })?),
            ("GET", "run") => {
                Some(if_changed(request, etag(&[dir()?], Times::Ticking), || view()?.document())?)
            }
            ("GET", "part") => match Part::parse(query.get("id")) {
                Some(part) => Some(Response::html(view::sanitized(view()?.part(part)?))),
                None => None,
            },
            ("GET", "picture") => {
                let step = StepId(query.get("step").parse().unwrap_or(0));
                view()?
                    .picture_of(step, query.get("path"))?
                    .map(|(kind, bytes)| Response::ok(kind, bytes))
            }
            ("POST", "answer") => {
                let form = request.form().map_err(|cause| Error::Usage(cause.to_string()))?;
                Some(answer::answer(project, &dir()?, &form, &self.baton)?)
            }
            _ => None,
        };
        Ok(found.unwrap_or_else(|| Response::text("404 Not Found", "There is no such page.")))
    }
}

fn send(request: Request, response: Response) {
    let policy = format!("{}; frame-ancestors 'none'", view::policy(Medium::Page));
    // Sending fails only if the browser has disconnected.
    let _ = response
        .with("Content-Security-Policy", policy)
        .with("Cache-Control", "no-store")
        .with("Referrer-Policy", "same-origin")
        .with("X-Content-Type-Options", "nosniff")
        .with("Cross-Origin-Opener-Policy", "same-origin")
        .with("Cross-Origin-Resource-Policy", "same-origin")
        .send(request);
}

fn failure(error: Error) -> Response {
    let status = if error.is_bad_input() { "400 Bad Request" } else { "500 Internal Server Error" };
    Response::text(status, error.to_string())
}

/// Whether a page shows elapsed times, which move while a run is live.
#[derive(Clone, Copy, PartialEq)]
enum Times {
    Fixed,
    Ticking,
}

/// An ETag that changes whenever a page of these runs would, without reading their journals.
fn etag(runs: &[RunDir], times: Times) -> String {
    let mut hasher = DefaultHasher::new();
    for dir in runs {
        let (length, is_live) =
            (dir.journal().metadata().map(|file| file.len()).ok(), dir.is_live());
        let tick = (is_live && times == Times::Ticking)
            .then(|| jiff::Timestamp::now().as_second() / TICK_SECONDS);
        (&dir.name, length, is_live, tick).hash(&mut hasher);
    }
    format!("\"{:x}\"", hasher.finish())
}

fn if_changed(
    request: &Request,
    etag: String,
    render: impl FnOnce() -> Result<String>,
) -> Result<Response> {
    let response = match request.header("if-none-match") == Some(&etag) {
        true => Response::text("304 Not Modified", ""),
        false => Response::html(render()?),
    };
    Ok(response.with("ETag", etag))
}
