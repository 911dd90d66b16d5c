//! `baton roles`.

use anyhow::Result;
use baton_project::Role;
use clap::Args;

use super::Format;
use crate::exit::Exit;
use crate::terminal::{self, Line, Stream, Tone, columns};

/// List the roles that workflows can use, and the files that were skipped
#[derive(Debug, Args)]
pub(crate) struct Roles {
    #[command(flatten)]
    format: Format,
}

impl Roles {
    pub(super) fn run(self) -> Result<Exit> {
        let roles = super::project()?.roles()?;
        roles.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
        if self.format.json {
            return terminal::print_json(&roles.listing()).map(|()| Exit::Done);
        }
        let row = |role: &Role| {
            let tools = match role.tools.as_deref() {
                None => "default tools".into(),
                Some([]) => "no tools".into(),
                Some(tools) => tools.join(", "),
            };
            vec![
                Line::of(&role.name, Tone::Strong),
                Line::plain(format!("{:?}", role.source).to_lowercase()),
                Line::plain(role.model.as_deref().unwrap_or_default()),
                Line::of(tools, Tone::Faint),
            ]
        };
        let rows: Vec<_> = roles.visible().map(row).collect();
        Stream::Out.lines(&columns(&rows, Stream::Out.width()));
        for skipped in &roles.skipped {
            terminal::print(&format!("\nskipped {}", skipped.error));
        }
        Ok(Exit::Done)
    }
}
