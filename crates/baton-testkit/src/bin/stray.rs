//! Processes that an agent or a check leaves running, for which `sh` has no means.
//!
//! `stray detach PROGRAM…` becomes the program, in a session of its own.
//! `stray listen PORT [FILE]` holds a port on loopback, and then creates the file.
//! It uses the standard library alone, as the build script compiles it with plain `rustc`.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs, io};

unsafe extern "C" {
    safe fn setsid() -> i32;
}

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [mode, program, rest @ ..] if mode == "detach" => match setsid() {
            -1 => Err(io::Error::last_os_error()),
            _ => Err(Command::new(program).args(rest).exec()),
        },
        [mode, port, files @ ..] if mode == "listen" => {
            let listener = TcpListener::bind(format!("127.0.0.1:{port}"))?;
            files.iter().try_for_each(|file| fs::write(file, port))?;
            listener.incoming().for_each(drop);
            Ok(())
        }
        _ => Err(io::Error::other("usage: stray detach PROGRAM… | listen PORT [FILE]")),
    }
}
