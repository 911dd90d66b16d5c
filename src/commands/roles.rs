//! `baton roles`.

use anyhow::Result;
use baton_project::Role;
use clap::Args;

use super::Format;
use crate::exit::Exit;
use crate::terminal;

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
        let row = |role: &Role| {
            let tools =
                role.tools.as_ref().map_or("default tools".into(), |tools| tools.join(", "));
            vec![
                role.name.clone(),
                format!("{:?}", role.source).to_lowercase(),
                role.model.clone().unwrap_or_default(),
                tools,
            ]
        };
        self.format.print(&roles.listing(), || {
            let table = terminal::table(&roles.visible().map(row).collect::<Vec<_>>());
            roles
                .skipped
                .iter()
                .fold(table, |text, skipped| format!("{text}\n\nskipped {}", skipped.error))
        })
    }
}
