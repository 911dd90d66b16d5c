//! One supervised process, and the loop that moves its bytes on the caller's thread.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionbio;

use super::capture::Capture;
use super::{Context, Exit, Finished, Job, ProcessError, Warm};
use crate::Cancel;
use crate::cancel::cut;
use crate::platform::{Leftovers, supervise};

/// Longer lines of a dialogue are skipped.
pub(super) const LINE_LIMIT: usize = 8 << 20;
const READ_SIZE: usize = 64 << 10;
/// Enough reads to empty the largest pipe, without following a leftover process that goes on writing.
const FINAL_READS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Streams {
    /// Input ends after the job's bytes. Output and errors are captured together.
    Merged,
    /// Input stays open, output is read as lines, and errors are captured.
    Dialogue,
}

/// Dropping it ends the command and its descendants, and waits for that.
#[derive(Debug)]
pub(super) struct Supervisor {
    process: std::process::Child,
    lifeline: Arc<UnixStream>,
}

impl Supervisor {
    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        cut(&self.lifeline);
        let _ = self.process.wait();
    }
}

pub(crate) struct Child {
    supervisor: Supervisor,
    warm: Option<Warm>,
    cancel: Cancel,
    started: Instant,
    deadline: Option<Instant>,
    timed_out: bool,
    exit: Option<Exit>,
    input: Option<PipeWriter>,
    unsent: VecDeque<u8>,
    input_ended: bool,
    output: Option<PipeReader>,
    capture: Capture,
    dialogue: Option<PipeReader>,
    lines: Lines,
    transcript: Option<Capture>,
}

impl Child {
    pub(crate) fn spawn(
        job: Job,
        context: &Context,
        streams: Streams,
    ) -> Result<Self, ProcessError> {
        let capture = Capture::new(context)?;
        let transcript =
            (streams == Streams::Dialogue).then(|| Capture::new(context)).transpose()?;
        let program = job.argv.first().cloned().unwrap_or_default();
        let mut command = Command::new(&program);
        command.args(job.argv.iter().skip(1)).current_dir(&context.workdir);
        command.env_clear().envs(context.env.iter()).env("PWD", &context.workdir);
        let rules = context
            .confinement
            .as_ref()
            .map(|confinement| confinement.apply(&mut command, &context.env));
        let rules = rules.transpose().map_err(ProcessError::Confine)?.flatten();

        let start = || {
            let ((stdin, input), (output, stderr)) = (io::pipe()?, io::pipe()?);
            let (dialogue, stdout) = match streams {
                Streams::Merged => (None, stderr.try_clone()?),
                Streams::Dialogue => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
            };
            for pipe in dialogue.iter().map(AsFd::as_fd).chain([input.as_fd(), output.as_fd()]) {
                ioctl_fionbio(pipe, true)?;
            }
            let (lifeline, far_end) = UnixStream::pair()?;
            let leftovers =
                if job.warm.is_some() { Leftovers::KeepUntilCut } else { Leftovers::End };
            supervise(
                command.stdin(stdin).stdout(stdout).stderr(stderr),
                far_end,
                leftovers,
                rules,
            );
            let supervisor = Supervisor { process: command.spawn()?, lifeline: Arc::new(lifeline) };
            context.cancel.watch(&supervisor.lifeline);
            let started = Instant::now();
            io::Result::Ok(Self {
                supervisor,
                warm: job.warm,
                cancel: context.cancel.clone(),
                started,
                deadline: context.timeout.and_then(|timeout| started.checked_add(timeout)),
                timed_out: false,
                exit: None,
                input: Some(input),
                unsent: job.stdin.into(),
                input_ended: false,
                output: Some(output),
                capture,
                dialogue,
                lines: Lines::default(),
                transcript,
            })
        };
        start().map_err(|cause| {
            let program = program.to_string_lossy().into_owned();
            match cause.kind() {
                io::ErrorKind::NotFound if context.workdir.is_dir() => {
                    ProcessError::NotFound(program)
                }
                _ => ProcessError::Start { program, workdir: context.workdir.clone(), cause },
            }
        })
    }

    /// Queues one JSON line for the command's input.
    pub(crate) fn send(&mut self, message: &serde_json::Value) {
        self.unsent.extend(format!("{message}\n").as_bytes());
    }

    /// Closes the command's input once all that is queued has gone.
    pub(crate) fn end_input(&mut self) {
        self.input_ended = true;
    }

    /// The next JSON line of a dialogue, or `None` once the command has ended. Other lines are only logged.
    pub(crate) fn receive(&mut self) -> Option<serde_json::Value> {
        std::iter::from_fn(|| self.next_line()).find_map(|line| serde_json::from_slice(&line).ok())
    }

    pub(super) fn next_line(&mut self) -> Option<Vec<u8>> {
        while self.lines.complete.is_empty() && self.exit.is_none() {
            self.pump(&mut |_| {});
        }
        self.lines.complete.pop_front()
    }

    /// Gives the command `grace` to exit by itself, then ends it.
    pub(crate) fn shut_down(mut self, grace: Duration) -> Finished {
        self.deadline = Some(Instant::now() + grace);
        self.wait()
    }

    pub(crate) fn wait(self) -> Finished {
        self.wait_observed(|_| {})
    }

    pub(super) fn wait_observed(mut self, mut observe: impl FnMut(&[u8])) -> Finished {
        self.end_input();
        let exit = loop {
            self.lines.complete.clear();
            match self.exit {
                Some(exit) => break exit,
                None => self.pump(&mut observe),
            }
        };
        if let Some(warm) = &self.warm {
            warm.keep(self.supervisor);
        }
        self.transcript.map(Capture::finish);
        Finished { exit, output: self.capture.finish(), duration: self.started.elapsed() }
    }

    /// Waits until something happens, and deals with it.
    fn pump(&mut self, observe: &mut impl FnMut(&[u8])) {
        self.write();
        if self.deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
            self.timed_out = true;
            cut(&self.supervisor.lifeline);
        }
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let timeout =
            left.and_then(|left| Timespec::try_from(left.min(Duration::from_secs(3600))).ok());
        let mut watched = vec![PollFd::new(&*self.supervisor.lifeline, PollFlags::IN)];
        watched.extend(
            self.output.iter().chain(&self.dialogue).map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        );
        watched.extend(
            self.input
                .iter()
                .filter(|_| !self.unsent.is_empty())
                .map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
        );
        let ended =
            poll(&mut watched, timeout.as_ref()).is_ok() && !watched[0].revents().is_empty();
        for _ in 0..if ended { FINAL_READS } else { 1 } {
            if !self.read(observe) {
                break;
            }
        }
        if ended {
            self.lines.push(b"\n");
            self.exit = Some(self.read_exit());
        }
    }

    fn write(&mut self) {
        while let (Some(pipe), false) = (&mut self.input, self.unsent.is_empty()) {
            match pipe.write(self.unsent.as_slices().0) {
                Ok(written) => drop(self.unsent.drain(..written)),
                Err(error) if try_later(&error) => return,
                Err(_) => self.input = None,
            }
        }
        if self.input_ended || self.input.is_none() {
            (self.input, self.unsent) = Default::default();
        }
    }

    /// Reads each pipe once. Returns whether anything came.
    fn read(&mut self, observe: &mut impl FnMut(&[u8])) -> bool {
        let mut buffer = [0; READ_SIZE];
        let output = read_pipe(&mut self.output, &mut buffer);
        self.capture.push(&buffer[..output]);
        observe(&buffer[..output]);
        let dialogue = read_pipe(&mut self.dialogue, &mut buffer);
        self.lines.push(&buffer[..dialogue]);
        if let Some(transcript) = &mut self.transcript {
            transcript.push(&buffer[..dialogue]);
        }
        output + dialogue > 0
    }

    fn read_exit(&self) -> Exit {
        let mut status = [0; 4];
        match (&*self.supervisor.lifeline).read_exact(&mut status) {
            _ if self.cancel.is_cancelled() => Exit::Cancelled,
            _ if self.timed_out => Exit::TimedOut,
            Ok(()) => ExitStatus::from_raw(i32::from_ne_bytes(status)).into(),
            Err(_) => Exit::Signal(libc::SIGKILL),
        }
    }
}

/// Reads what is ready, and closes the pipe at its end.
fn read_pipe(pipe: &mut Option<PipeReader>, buffer: &mut [u8]) -> usize {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(length)) if length > 0 => return length,
        Some(Err(error)) if try_later(&error) => {}
        _ => *pipe = None,
    }
    0
}

fn try_later(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

#[derive(Default)]
struct Lines {
    complete: VecDeque<Vec<u8>>,
    partial: Vec<u8>,
    too_long: bool,
}

impl Lines {
    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.too_long |= self.partial.len() + piece.len() > LINE_LIMIT;
            if !self.too_long {
                self.partial.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.partial);
                self.complete.extend((!std::mem::take(&mut self.too_long)).then_some(line));
            }
        }
    }
}
