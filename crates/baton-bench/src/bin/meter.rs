//! `meter FILE PROGRAM…` runs a program, and writes its seconds and peak bytes of memory to FILE.
//!
//! A child's peak starts at its parent's size, so the parent has to be a program as small as this.

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

const DEADLINE: Duration = Duration::from_secs(600);
/// The unit of `ru_maxrss`.
const BYTES: i64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

fn main() -> io::Result<ExitCode> {
    let [_, file, program, arguments @ ..] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err(io::Error::other("usage: meter FILE PROGRAM…"));
    };
    let started = Instant::now();
    let mut child = Command::new(program).args(arguments).spawn()?;
    let id = child.id().cast_signed();
    thread::spawn(move || {
        thread::sleep(DEADLINE);
        // SAFETY: `kill` takes no pointer, and the id is the child's until this program ends.
        unsafe { libc::kill(id, libc::SIGKILL) };
    });
    let status = child.wait()?;
    let seconds = started.elapsed().as_secs_f64();
    // SAFETY: all zeros is a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    fs::write(file, format!("{seconds} {}", usage.ru_maxrss * BYTES))?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX).into())
}
