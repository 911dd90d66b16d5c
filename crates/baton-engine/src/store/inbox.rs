//! How a second terminal reaches a live run: it leaves a letter, and the driver replies.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::{RunDir, read_disposable, write_json};
use crate::error::At;
use crate::{Error, Order, Result};

const POLL: Duration = Duration::from_millis(20);

pub(crate) struct Letter {
    path: PathBuf,
    pub(crate) order: Order,
}

impl RunDir {
    /// Hands an order to the live driver. Returns false if the driver left without taking it.
    pub(crate) fn post(&self, order: &Order) -> Result<bool> {
        let name = format!("{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let letter = self.inbox().join(name).with_extension("order");
        let reply = letter.with_extension("reply");
        write_json(&letter, order)?;
        loop {
            let live = self.is_live();
            if let Some(refusal) = read_disposable::<Option<String>>(&reply) {
                fs::remove_file(&reply).at(&reply)?;
                return refusal.map_or(Ok(true), |refusal| Err(Error::Usage(refusal)));
            }
            if !live {
                return fs::remove_file(&letter).at(&letter).map(|()| false);
            }
            std::thread::sleep(POLL);
        }
    }

    /// The oldest letter that has no reply yet.
    pub(crate) fn next_letter(&self) -> Option<Letter> {
        let paths = fs::read_dir(self.inbox()).ok()?.flatten().map(|entry| entry.path());
        let path = paths.filter(|path| path.extension().is_some_and(|e| e == "order")).min()?;
        Some(Letter { order: read_disposable(&path)?, path })
    }

    fn inbox(&self) -> PathBuf {
        self.path.join("inbox")
    }
}

impl Letter {
    pub(crate) fn reply(self, refusal: Option<String>) -> Result<()> {
        write_json(&self.path.with_extension("reply"), &refusal)?;
        fs::remove_file(&self.path).at(&self.path)
    }
}
