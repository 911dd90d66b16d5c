//! `baton completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use crate::exit::Exit;
use crate::terminal;

/// Print a script that completes baton's commands in your shell
#[derive(Debug, Args)]
pub(crate) struct Completions {
    /// The shell that will load it
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "baton", &mut script);
        terminal::print_data(&String::from_utf8(script)?);
        Ok(Exit::Done)
    }
}
