//! `baton hook`.

use std::io::Read;

use anyhow::Result;
use baton_agents::Environment;
use clap::Args;

use crate::exit::{Exit, usage};
use crate::terminal;

/// Answer one hook event from Claude Code; the plugin calls this
#[derive(Debug, Args)]
pub(crate) struct Hook {}

impl Hook {
    pub(super) fn run(self) -> Result<Exit> {
        let mut event = Vec::new();
        std::io::stdin().read_to_end(&mut event)?;
        let reply = baton_plugin::hook::answer(&event, &Environment::current())
            .map_err(|cause| usage(format!("standard input is not a hook event: {cause}")))?;
        reply.iter().try_for_each(terminal::print_json)?;
        Ok(Exit::Done)
    }
}
