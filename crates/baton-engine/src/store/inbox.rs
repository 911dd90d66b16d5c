//! How another process reaches a live run: it leaves a command, and the driver replies.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_agents::Cancel;

use super::{RunDir, read_disposable, remove_if_present, write_json};
use crate::{Command, Error, Result};

const POLL: Duration = Duration::from_millis(20);
/// A driver reads its inbox much more often than this.
const SLOW: Duration = Duration::from_secs(1);

pub(crate) struct InboxMessage {
    path: PathBuf,
    pub(crate) command: io::Result<Command>,
}

impl RunDir {
    /// Hands a command to the live driver. Returns false if the driver left without taking it.
    pub(crate) fn post(&self, command: &Command, interrupt: &Cancel) -> Result<bool> {
        let name = format!("{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let message = self.inbox().join(name).with_extension("order");
        let reply = message.with_extension("reply");
        write_json(&message, command)?;
        let mut quiet_until = Some(Instant::now() + SLOW);
        loop {
            let live = self.is_live();
            if let Some(refusal) = read_disposable::<Option<String>>(&reply) {
                remove_if_present(&reply)?;
                return refusal.map_or(Ok(true), |refusal| Err(Error::Usage(refusal)));
            }
            if !live {
                return remove_if_present(&message).map(|()| false);
            }
            if quiet_until.take_if(|until| Instant::now() > *until).is_some() {
                self.report_slow_driver(command);
            }
            if !interrupt.sleep(POLL) {
                return remove_if_present(&message).and(Err(Error::Cancelled));
            }
        }
    }

    fn report_slow_driver(&self, command: &Command) {
        let (run, pid) = (&self.name, self.lock_holder());
        if *command == Command::Abort {
            log::warn!("waiting for process {pid} to stop working on `{run}`");
            // It may have been suspended with Ctrl-Z, and must wake to end its agents.
            pid.parse().into_iter().for_each(baton_agents::wake);
        } else {
            log::warn!(
                "waiting for process {pid}, which is working on `{run}`; if it was suspended with Ctrl-Z, bring it back with `fg`"
            );
        }
    }

    /// The oldest message that has no reply yet.
    pub(crate) fn next_message(&self) -> Option<InboxMessage> {
        let paths = fs::read_dir(self.inbox()).ok()?.flatten().map(|entry| entry.path());
        let is_message = |path: &PathBuf| path.extension().is_some_and(|e| e == "order");
        let path = paths.filter(|path| is_message(path) && path.is_file()).min()?;
        let command = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        Some(InboxMessage { path, command })
    }

    fn inbox(&self) -> PathBuf {
        self.path.join("inbox")
    }
}

impl InboxMessage {
    pub(crate) fn reply(self, refusal: Option<String>) -> Result<()> {
        write_json(&self.path.with_extension("reply"), &refusal)?;
        remove_if_present(&self.path)
    }
}
