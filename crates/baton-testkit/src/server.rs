//! A loopback server with one thread for each connection.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// The end of a wait is slept, since only that is exact.
const EXACT_WAIT: Duration = Duration::from_millis(30);

/// Stops listening when dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// An error from `serve` means that the client went away, which tests often bring about.
    pub(crate) fn start(
        serve: impl Fn(&TcpStream) -> std::io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback is up");
        let server =
            Self { address: listener.local_addr().expect("it is bound"), stopped: Arc::default() };
        let (stopped, serve) = (server.stopped.clone(), Arc::new(serve));
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let serve = serve.clone();
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(&stream)));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// Waits for `duration` on a client that is waiting for an answer. Returns true, early, if it hangs up.
pub(crate) fn hangs_up(stream: &TcpStream, duration: Duration) -> bool {
    // A socket's timeout may fire an eighth late, which a benchmark would count against baton.
    let deadline = Instant::now() + duration;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        if left <= EXACT_WAIT {
            thread::sleep(left);
            return !duration.is_zero() && is_gone(stream, None);
        }
        if is_gone(stream, Some(left / 2)) {
            return true;
        }
    }
}

/// Looks for as long as `wait`, or with none just once.
fn is_gone(stream: &TcpStream, wait: Option<Duration>) -> bool {
    let peeked = stream
        .set_nonblocking(wait.is_none())
        .and(stream.set_read_timeout(wait))
        .and_then(|()| stream.peek(&mut [0]));
    let timed_out = peeked
        .is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
    stream.set_nonblocking(false).and(stream.set_read_timeout(None)).is_err() || !timed_out
}
