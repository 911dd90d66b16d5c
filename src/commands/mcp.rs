//! `baton mcp`.

use anyhow::Result;
use baton_agents::Environment;
use clap::Args;

use crate::exit::Exit;

/// Serve the PM's tools to Claude Code; the plugin starts this
#[derive(Debug, Args)]
pub(crate) struct Mcp {}

impl Mcp {
    pub(super) fn run(self) -> Result<Exit> {
        baton_plugin::mcp::serve(&std::env::current_dir()?, &Environment::current())?;
        Ok(Exit::Done)
    }
}
