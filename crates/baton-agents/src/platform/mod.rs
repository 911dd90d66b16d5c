//! Everything that differs between operating systems, and all of the crate's `unsafe`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;
mod supervisor;

pub(crate) use os::{WriteRules, can_confine};
pub(crate) use supervisor::{Leftovers, supervise};

/// Makes the command start in a session of its own, so that it outlives the terminal.
pub fn detach(command: &mut std::process::Command) {
    let new_session = || {
        // SAFETY: `setsid` takes no arguments and touches no memory.
        let failed = unsafe { libc::setsid() } == -1;
        if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, new_session) };
}

/// Lets a process that was suspended, as by Ctrl-Z, go on. It does nothing to any other.
pub fn wake(pid: i32) {
    use rustix::process::{Pid, Signal, kill_process};
    // It may have ended since.
    let _ = Pid::from_raw(pid.max(0)).map(|pid| kill_process(pid, Signal::CONT));
}

/// The command that shows a desktop notification. The texts travel as plain arguments.
pub fn notification<'a>(title: &'a str, body: &'a str) -> Vec<&'a str> {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        vec!["osascript", "-e", script, "--", title, body]
    } else {
        vec!["notify-send", "--app-name=baton", "--", title, body]
    }
}
