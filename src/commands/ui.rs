//! `baton ui`.

use anyhow::Result;
use baton_web::Server;
use clap::Args;
use serde_json::json;

use super::Format;
use crate::exit::{Exit, usage};
use crate::terminal;

/// Watch and answer runs on a local web page
#[derive(Debug, Args)]
pub(crate) struct Ui {
    /// The port on 127.0.0.1; by default a free one
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    format: Format,
}

impl Ui {
    pub(super) fn run(self) -> Result<Exit> {
        let project = super::project()?;
        project.refuse_inside_a_run("opening the page where the user decides")?;
        let server = Server::bind(project, self.port.unwrap_or(0), std::env::current_exe()?)
            .map_err(|error| usage(error.to_string()))?;
        // Starting a browser would put the link on a command line, where an agent could take it first.
        self.format.print(&json!({ "url": server.link() }), || server.link())?;
        terminal::note(
            "Open this link. It works in the first browser that does, until you press Ctrl-C.",
        );
        server.serve();
        Ok(Exit::Done)
    }
}
