//! `baton init`.

use anyhow::{Result, bail};
use clap::Args;

use crate::exit::Exit;

#[derive(Debug, Args)]
pub(crate) struct Init {}

impl Init {
    pub(super) fn run(self) -> Result<Exit> {
        bail!("this command is not built yet")
    }
}
