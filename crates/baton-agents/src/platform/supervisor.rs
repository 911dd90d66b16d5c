//! The small process that stands between baton and each command, and ends the command's descendants.
//!
//! It holds one end of a socket, the lifeline. When baton's end closes, by request or because baton died,
//! it ends the command. It sends the command's wait status back the same way.
//!
//! It is a fork that never calls `exec`, which makes it cheap and usable from any binary. The price is that
//! all code here runs in the child of a threaded process: system calls only, with no allocation and no locks.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use libc::pid_t;

use super::os::{self, WriteRules};

/// The time between asking a command to end and killing it.
const GRACE: Duration = Duration::from_millis(700);
/// The supervisor keeps the lifeline as its only descriptor.
const LIFELINE: RawFd = 0;

/// What becomes of processes that are still running when the command exits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leftovers {
    End,
    KeepUntilCut,
}

/// Makes `command` start under a supervisor, which is then the child that `spawn` returns.
pub(crate) fn supervise(
    command: &mut Command,
    lifeline: UnixStream,
    leftovers: Leftovers,
    rules: Option<WriteRules>,
) {
    let split = move || {
        // SAFETY: these calls take no pointers and are safe after a fork. The session of its own keeps
        // signals for baton's process group, such as Ctrl-C, away from the supervisor.
        unsafe {
            libc::setsid();
            os::adopt_orphans()?;
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    libc::setpgid(0, 0);
                    os::end_with_parent();
                    rules.as_ref().map_or(Ok(()), WriteRules::enforce)
                }
                pid => {
                    libc::dup2(lifeline.as_raw_fd(), LIFELINE);
                    os::close_from(LIFELINE + 1);
                    Supervisor { pid, status: None }.run(leftovers);
                    libc::_exit(0)
                }
            }
        }
    };
    // SAFETY: the closure and all that it calls make system calls only.
    unsafe { command.pre_exec(split) };
}

struct Supervisor {
    pid: pid_t,
    status: Option<i32>,
}

impl Supervisor {
    fn run(mut self, leftovers: Leftovers) {
        block_signals();
        let mut cut = false;
        while !cut && self.reap() && self.status.is_none() {
            cut = wait(Some(LIFELINE), None);
        }
        if leftovers == Leftovers::KeepUntilCut && !cut {
            self.send_status();
            while self.reap() && !wait(Some(LIFELINE), None) {}
            self.end_all();
        } else {
            self.ask_to_end();
            self.end_all();
            self.send_status();
        }
    }

    /// Collects the children that have exited. Returns whether any are left.
    fn reap(&mut self) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: `status` is a valid place to write.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                0 => return true,
                -1 => return false,
                pid if pid == self.pid => self.status = self.status.or(Some(status)),
                _ => {}
            }
        }
    }

    fn ask_to_end(&mut self) {
        if self.status.is_none() {
            signal(-self.pid, libc::SIGTERM);
        }
        let asked = Instant::now();
        while self.reap() && self.status.is_none() {
            let Some(left) = GRACE.checked_sub(asked.elapsed()) else { return };
            wait(None, Some(left));
        }
    }

    fn end_all(&mut self) {
        os::kill_unadopted(self.pid);
        // The children of a killed child are reparented to the supervisor, so this loop reaches
        // them all. It stops at a child that cannot be signalled (one started by sudo), which would
        // block the step for ever.
        while self.reap() && os::kill_children() {
            wait(None, Some(Duration::from_millis(20)));
        }
    }

    fn send_status(&self) {
        let bytes = self.status.unwrap_or(libc::SIGKILL).to_ne_bytes();
        // SAFETY: the pointer and length describe `bytes`.
        unsafe { libc::write(LIFELINE, bytes.as_ptr().cast(), bytes.len()) };
    }
}

/// Sends a signal to a process, or to a group if `pid` is negative. Returns whether it was sent.
pub(super) fn signal(pid: pid_t, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(pid, signal) == 0 }
}

fn all_signals() -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set.
    unsafe {
        libc::sigfillset(set.as_mut_ptr());
        set.assume_init()
    }
}

/// Keeps baton's own handlers from running here, and lets a child's exit interrupt [`wait`].
fn block_signals() {
    extern "C" fn wake(_: i32) {}
    // SAFETY: the set is initialised, and the handler does nothing.
    unsafe {
        libc::sigprocmask(libc::SIG_SETMASK, &all_signals(), null_mut());
        libc::signal(libc::SIGCHLD, wake as extern "C" fn(i32) as libc::sighandler_t);
    }
}

/// Sleeps until a child exits, `timeout` passes or `fd` closes. Returns whether it closed.
fn wait(fd: Option<RawFd>, timeout: Option<Duration>) -> bool {
    let timeout = timeout.map(|time| libc::timespec {
        tv_sec: time.as_secs() as _,
        tv_nsec: time.subsec_nanos() as _,
    });
    let timeout = timeout.as_ref().map_or(null(), std::ptr::from_ref);
    let mut blocked = all_signals();
    // SAFETY: a zeroed `fd_set` is an empty one, and every pointer is null or refers to a live local.
    unsafe {
        let mut readable = MaybeUninit::<libc::fd_set>::zeroed().assume_init();
        if let Some(fd) = fd {
            libc::FD_SET(fd, &mut readable);
        }
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        libc::pselect(
            fd.map_or(0, |fd| fd + 1),
            &mut readable,
            null_mut(),
            null_mut(),
            timeout,
            &blocked,
        ) > 0
    }
}

/// Closes every descriptor from `first` on, one call each.
pub(super) fn close_each_from(first: RawFd) {
    // SAFETY: the supervisor never returns to the code that owns these descriptors.
    unsafe {
        for fd in first..libc::getdtablesize() {
            libc::close(fd);
        }
    }
}
