//! `baton audit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Format;
use crate::exit::Exit;

/// Show what a Claude Code transcript says was really delegated, edited and run
#[derive(Debug, Args)]
pub(crate) struct Audit {
    /// A conversation's .jsonl file, from ~/.claude/projects
    transcript: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Audit {
    pub(super) fn run(self) -> Result<Exit> {
        let audit = baton_plugin::audit::Audit::read(&self.transcript, &std::env::current_dir()?)?;
        self.format.print(&audit, || audit.to_string())
    }
}
