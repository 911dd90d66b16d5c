//! A command that runs in the background until it is stopped, such as the app under test.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Child, Context, Finished, Job, ProcessError, Streams};
use crate::Cancel;

/// Dropping it stops the command and all its descendants.
#[derive(Debug)]
pub struct Service {
    stop: Cancel,
    reader: Option<JoinHandle<Finished>>,
}

impl Service {
    pub(super) fn start(job: Job, context: &Context) -> Result<Self, ProcessError> {
        let stop = context.cancel.child();
        let child = Child::spawn(
            job,
            &Context { cancel: stop.clone(), ..context.clone() },
            Streams::Merged,
        )?;
        Ok(Self { stop, reader: Some(thread::spawn(move || child.wait())) })
    }

    pub fn is_running(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| !reader.is_finished())
    }

    /// Waits until loopback accepts connections on `port`. Returns false if the command ends or `timeout` passes first.
    pub fn wait_for_port(&self, port: u16, timeout: Duration) -> bool {
        let started = Instant::now();
        let loopback = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
        while self.is_running()
            && started.elapsed() < timeout
            && self.stop.sleep(Duration::from_millis(10))
        {
            if loopback.iter().any(|&address| {
                TcpStream::connect_timeout(&(address, port).into(), timeout).is_ok()
            }) {
                return true;
            }
        }
        false
    }

    /// Ends the command. The exit is `Cancelled` unless it had already ended by itself.
    pub fn stop(mut self) -> Finished {
        self.end().expect("the reader runs until the service is stopped, and does not panic")
    }

    fn end(&mut self) -> Option<Finished> {
        self.stop.cancel();
        self.reader.take()?.join().ok()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.end();
    }
}
