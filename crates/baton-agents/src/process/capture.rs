//! Keeps the two ends of a stream in memory and its start in a log, whatever its size.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use super::{Context, ProcessError};
use crate::Secrets;

const HEAD: usize = 16 << 10;
const TAIL: usize = 48 << 10;
const LOG_LIMIT: usize = 8 << 20;
/// An unfinished line is logged once it is this long.
const LONG_LINE: usize = 64 << 10;

/// Bytes are stored raw and masked only when output, so a flood of output costs only the copying.
pub(super) struct Capture {
    secrets: Secrets,
    total: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    log: Option<File>,
    logged: usize,
    unlogged: Vec<u8>,
}

impl Capture {
    pub(super) fn new(context: &Context) -> Result<Self, ProcessError> {
        let log = context.log.as_ref().map(|path| {
            let file = File::options().create(true).append(true).mode(0o600).open(path);
            file.map_err(|cause| ProcessError::Log { path: path.clone(), cause })
        });
        let (head, tail, unlogged) = Default::default();
        Ok(Self {
            secrets: context.secrets.clone(),
            total: 0,
            head,
            tail,
            log: log.transpose()?,
            logged: 0,
            unlogged,
        })
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (first, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend_from_slice(rest);
        if self.tail.len() > 4 * TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
        }
        if self.log.is_some() && self.logged < LOG_LIMIT {
            self.unlogged.extend_from_slice(bytes);
            let ready = match bytes.iter().rposition(|&byte| byte == b'\n') {
                Some(at) => self.unlogged.len() - bytes.len() + at + 1,
                None if self.unlogged.len() > LONG_LINE => {
                    self.secrets.maskable_len(&self.unlogged)
                }
                None => 0,
            };
            self.log_first(ready);
        }
    }

    /// Completes the log, and returns the two ends as text.
    pub(super) fn finish(mut self) -> String {
        let ending = self.ending();
        if self.logged + self.unlogged.len() == self.total {
            self.log_first(self.unlogged.len());
        } else {
            self.append(
                format!(
                    "\n[the log is full; the output was {} bytes, and ended:]\n{ending}",
                    self.total
                )
                .as_bytes(),
            );
        }
        if self.total <= HEAD + TAIL {
            return String::from_utf8_lossy(
                &self.secrets.mask_bytes(&[self.head, self.tail].concat()),
            )
            .into_owned();
        }
        let head = self.secrets.mask_bytes(&self.head[..self.secrets.maskable_len(&self.head)]);
        let head = String::from_utf8_lossy(&head);
        let head = head.trim_end_matches(char::REPLACEMENT_CHARACTER);
        format!("{head}\n[… about {} bytes left out …]\n{ending}", self.total - HEAD - TAIL)
    }

    /// The tail, less any part of a secret or a character that the cut left at its start.
    fn ending(&self) -> String {
        let masked = self.secrets.mask_bytes(&self.tail[self.tail.len().saturating_sub(TAIL)..]);
        let text =
            String::from_utf8_lossy(masked.get(self.secrets.longest()..).unwrap_or_default());
        text.trim_start_matches(char::REPLACEMENT_CHARACTER).to_owned()
    }

    fn log_first(&mut self, length: usize) {
        self.append(&self.secrets.mask_bytes(&self.unlogged[..length]));
        self.unlogged.drain(..length);
        self.logged += length;
    }

    fn append(&mut self, bytes: &[u8]) {
        // If the disk is full, logging stops and the command goes on.
        self.log.take_if(|file| file.write_all(bytes).is_err());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Environment;

    #[test]
    fn no_read_size_damages_text_or_leaks_part_of_a_secret() {
        let folder = tempfile::tempdir().unwrap();
        let env = Environment::from_iter([("API_KEY", "zzzzzzzzzzzz")]);
        for (padding, read_size) in [(0, 1), (1, 7), (2, 4096), (5, 70_001), (11, 333)] {
            let log = folder.path().join(read_size.to_string());
            let secrets = Secrets::new(&env, [""; 0]);
            let context =
                Context { secrets, log: Some(log.clone()), ..Context::new(".", env.clone()) };
            let text = format!("{0}{1}{0}", "-".repeat(padding), "한글🙂zzzzzzzzzzzz".repeat(6000));
            let mut capture = Capture::new(&context).unwrap();
            text.as_bytes().chunks(read_size).for_each(|bytes| capture.push(bytes));
            let output = capture.finish();
            assert!(
                output.contains("left out") && !output.contains(['z', char::REPLACEMENT_CHARACTER])
            );
            assert_eq!(
                std::fs::read_to_string(log).unwrap(),
                text.replace("zzzzzzzzzzzz", "[secret]")
            );
        }
    }
}
