//! macOS: there is no subreaper, so a process that has left both its parent and its group is out of reach.

use std::io;
use std::path::PathBuf;

use libc::pid_t;

pub(super) use super::supervisor::close_each_from as close_from;
use super::supervisor::signal;

pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub(super) fn end_with_parent() {}

/// Kills the command's process group, with the descendants of its members.
pub(super) fn kill_unadopted(command: pid_t) {
    kill_listed(libc::proc_listpgrppids, command);
}

/// Kills this process's descendants. Returns whether any was signalled.
pub(super) fn kill_children() -> bool {
    kill_listed(libc::proc_listchildpids, rustix::process::getpid().as_raw_nonzero().get())
}

fn kill_listed(
    list: unsafe extern "C" fn(pid_t, *mut libc::c_void, i32) -> i32,
    of: pid_t,
) -> bool {
    let mut pids: [pid_t; 512] = [0; 512];
    // SAFETY: the pointer and size describe `pids`.
    unsafe { list(of, pids.as_mut_ptr().cast(), size_of_val(&pids) as i32) };
    let mut signalled = false;
    for pid in pids.into_iter().take_while(|&pid| pid > 0) {
        // Stopped first, so that it neither forks nor orphans its children while they are listed.
        signal(pid, libc::SIGSTOP);
        kill_listed(libc::proc_listchildpids, pid);
        signalled |= signal(pid, libc::SIGKILL);
    }
    signalled
}

pub(crate) fn can_confine() -> bool {
    false
}

pub(crate) enum WriteRules {}

impl WriteRules {
    pub(crate) fn new(_writable: &[PathBuf]) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn enforce(&self) -> io::Result<()> {
        match *self {}
    }
}
