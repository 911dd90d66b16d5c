//! The project's app, started for QA or for the user to try, and the ports that steps use.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use baton_agents::{Cancel, Context, Job, Port, Service};
use baton_project::output::failing_part;

use crate::{Activity, Error, Result, Setup};

const POLL: Duration = Duration::from_millis(50);
const OUTPUT_BYTES: usize = 2_000;

/// Dropping it stops the app.
pub struct App {
    pub url: String,
    pub service: Service,
}

pub(crate) fn free_port() -> Result<Port> {
    Port::free().map_err(no_port)
}

/// A port for the app. If `app.port` fixes one, this waits until no other step or run uses it.
pub(crate) fn app_port(setup: &Setup, cancel: &Cancel, notify: &dyn Fn(Activity)) -> Result<Port> {
    let Some(fixed) = setup.config.app.port else { return free_port() };
    let mut announced = false;
    loop {
        if let Some(port) = Port::claim(fixed).map_err(no_port)? {
            return Ok(port);
        }
        if !std::mem::replace(&mut announced, true) {
            notify(Activity::Waiting(format!("waiting for its turn on port {fixed}")));
        }
        if !cancel.sleep(POLL) {
            return Err(Error::Cancelled);
        }
    }
}

fn no_port(cause: impl std::fmt::Display) -> Error {
    Error::Environment(format!("cannot get a port on loopback: {cause}"))
}

impl App {
    /// Starts the app and waits until it answers. The inner error says why it did not.
    pub(crate) fn start(
        setup: &Setup,
        command: &str,
        port: u16,
        process: &Context,
    ) -> Result<Result<App, String>> {
        let settings = &setup.config.app;
        if TcpStream::connect(("localhost", port)).is_ok() {
            return Err(Error::Environment(format!(
                "another program is listening on port {port}, and would be taken for the app; stop it first"
            )));
        }
        let mut process = Context { timeout: None, ..process.clone() };
        process.env.set("PORT", port.to_string());
        let service = Job::shell(command).start(&process)?;
        let deadline = Instant::now() + settings.ready_timeout;
        let mut ready = service.wait_for_port(port, settings.ready_timeout);
        while let Some(path) = settings.ready.as_ref().filter(|_| ready)
            && !answers(port, path, deadline.saturating_duration_since(Instant::now()))
        {
            ready = Instant::now() < deadline && service.is_running() && process.cancel.sleep(POLL);
        }
        if ready {
            return Ok(Ok(App { url: format!("http://localhost:{port}"), service }));
        }
        let output = failing_part(&service.stop().output, OUTPUT_BYTES);
        Ok(Err(format!("`{command}` did not answer on port {port}:\n{output}")))
    }
}

/// Whether a GET of `path` gets a success or a redirect.
fn answers(port: u16, path: &str, timeout: Duration) -> bool {
    let status_line = || {
        let mut stream = TcpStream::connect(("localhost", port))?;
        stream.set_read_timeout(Some(timeout.max(POLL)))?;
        write!(
            stream,
            "GET {path} HTTP/1.1\r\nHost: localhost:{port}\r\nConnection: close\r\n\r\n"
        )?;
        BufReader::new(stream).lines().next().transpose()
    };
    let line = status_line().ok().flatten().unwrap_or_default();
    line.split(' ').nth(1).is_some_and(|code| code.starts_with(['2', '3']))
}
