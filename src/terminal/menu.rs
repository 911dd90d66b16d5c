//! A terminal menu that closes by itself if its question is withdrawn.

use std::io::{self, ErrorKind, stdin};

use console::{Key, Term, style};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

use crate::session::INTERRUPT;

const CTRL_Z: char = '\x1a';
const POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

#[derive(PartialEq, Eq)]
pub(crate) enum Picked {
    Item(usize),
    /// By Escape, Ctrl-C or Ctrl-Z.
    Nothing,
    /// The question was withdrawn while the menu was open.
    Withdrawn,
}

/// The cursor starts on the last item, which must be the harmless one.
pub(crate) fn pick(items: &[&str], mut is_withdrawn: impl FnMut() -> bool) -> io::Result<Picked> {
    // Install the signal handler first, or Ctrl-C would leave the terminal without echo.
    let (interrupt, last) = (&*INTERRUPT, items.len() - 1);
    let (keys, mut at) = (RawTerminal::take()?, last);
    loop {
        for (index, item) in items.iter().enumerate() {
            keys.term.write_line(&match index == at {
                true => style(format!("❯ {item}")).for_stderr().cyan().to_string(),
                false => format!("  {item}"),
            })?;
        }
        let key = loop {
            match keys.read()? {
                None if interrupt.is_cancelled() => break Some(Key::Escape),
                None if !is_withdrawn() => {}
                key => break key,
            }
        };
        keys.term.clear_last_lines(items.len())?;
        match key {
            None => return Ok(Picked::Withdrawn),
            Some(Key::Escape | Key::CtrlC | Key::Char('q' | CTRL_Z)) => return Ok(Picked::Nothing),
            Some(Key::Enter | Key::Char(' ')) => return Ok(Picked::Item(at)),
            Some(Key::ArrowDown | Key::Tab | Key::Char('j')) => at = (at + 1) % items.len(),
            Some(Key::ArrowUp | Key::BackTab | Key::Char('k')) => {
                at = at.checked_sub(1).unwrap_or(last)
            }
            Some(_) => {}
        }
    }
}

/// The terminal with line buffering and echo off. Dropping it restores the settings.
struct RawTerminal {
    term: Term,
    before: Termios,
}

impl RawTerminal {
    fn take() -> io::Result<RawTerminal> {
        let terminal = RawTerminal { term: Term::stderr(), before: tcgetattr(stdin())? };
        let mut modes = terminal.before.clone();
        // Ctrl-Z comes as a key, since a shell would give the terminal back with other settings.
        modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG);
        // Keys that were pressed before the menu came must decide nothing.
        tcsetattr(stdin(), OptionalActions::Flush, &modes)?;
        terminal.term.hide_cursor()?;
        Ok(terminal)
    }

    /// The next key, if one comes soon.
    fn read(&self) -> io::Result<Option<Key>> {
        let ready = poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&POLL));
        let key = ready
            .map_err(io::Error::from)
            .and_then(|ready| (ready > 0).then(|| self.term.read_key()).transpose());
        key.or_else(
            |error| if error.kind() == ErrorKind::Interrupted { Ok(None) } else { Err(error) },
        )
    }
}

impl Drop for RawTerminal {
    fn drop(&mut self) {
        // These fail only if the terminal is gone.
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.before);
        let _ = self.term.show_cursor();
    }
}
