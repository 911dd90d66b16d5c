//! Linux: a subreaper adopts every orphan, and Landlock confines writes.

use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use libc::pid_t;
use rustix::fs::{Mode, OFlags, RawDir};
use rustix::process::{Signal, getpid};

use super::supervisor::{close_each_from, signal};

pub(super) fn adopt_orphans() -> io::Result<()> {
    // Renamed so that it survives `killall baton` and can still end the command.
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"step-supervisor".as_ptr()) };
    Ok(rustix::process::set_child_subreaper(Some(getpid()))?)
}

/// Covers the case where the supervisor itself is killed.
pub(super) fn end_with_parent() {
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
}

pub(super) fn close_from(first: RawFd) {
    // SAFETY: the supervisor never returns to the code that owns these descriptors.
    if unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) } != 0 {
        close_each_from(first);
    }
}

/// Nothing to do on Linux: the subreaper adopts every descendant, so [`kill_children`] finds them
/// all.
pub(super) fn kill_unadopted(_command: pid_t) {}

/// Kills this process's children, without allocating. Returns whether any was signalled.
pub(super) fn kill_children() -> bool {
    let Ok(proc) = rustix::fs::open(c"/proc", OFlags::DIRECTORY, Mode::empty()) else {
        return false;
    };
    let me = getpid().as_raw_nonzero().get();
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(&proc, &mut buffer);
    let mut signalled = false;
    while let Some(Ok(entry)) = entries.next() {
        let name = entry.file_name();
        if let Some(pid) = number(name.to_bytes())
            && parent_of(&proc, name) == Some(me)
        {
            signalled |= signal(pid, libc::SIGKILL);
        }
    }
    signalled
}

fn parent_of(proc: &OwnedFd, pid: &CStr) -> Option<pid_t> {
    let folder = rustix::fs::openat(proc, pid, OFlags::DIRECTORY, Mode::empty()).ok()?;
    let file = rustix::fs::openat(folder, c"stat", OFlags::RDONLY, Mode::empty()).ok()?;
    let mut stat = [0; 256];
    let length = rustix::io::read(file, &mut stat).ok()?;
    // The line reads "pid (name) state parent …", and the name can contain anything.
    let after_name = stat[..length].rsplit(|&byte| byte == b')').next()?;
    number(after_name.split(|&byte| byte == b' ').nth(2)?)
}

fn number(digits: &[u8]) -> Option<pid_t> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Whether the kernel has a usable Landlock. Its first version forbids every move between folders, which breaks builds.
pub(crate) fn can_confine() -> bool {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes a null pointer and creates nothing.
    unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            std::ptr::null::<u8>(),
            0_usize,
            ASK_VERSION,
        ) >= 2
    }
}

/// Rules that allow writing beneath some paths only, and signalling only processes under the same rules.
pub(crate) struct WriteRules(OwnedFd);

impl WriteRules {
    /// Paths that do not exist are left out.
    pub(crate) fn new(writable: &[PathBuf]) -> io::Result<Self> {
        let write = AccessFs::from_write(ABI::V3);
        // Creating device nodes is not granted, since root could write anywhere through one.
        let granted = write & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let build = || -> Result<Option<OwnedFd>, RulesetError> {
            let rules = Ruleset::default().handle_access(write)?.scope(Scope::Signal)?.create()?;
            Ok(rules.add_rules(path_beneath_rules(writable, granted))?.into())
        };
        build()
            .map_err(io::Error::other)?
            .map(Self)
            .ok_or_else(|| io::ErrorKind::Unsupported.into())
    }

    /// Confines the calling process and its descendants. Safe after a fork.
    pub(super) fn enforce(&self) -> io::Result<()> {
        // SAFETY: neither call takes a pointer, and the descriptor is open.
        let enforced = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) == 0
                && libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0) == 0
        };
        if enforced { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}
