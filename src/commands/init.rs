//! `baton init`.

use anyhow::Result;
use baton_engine::Project;
use baton_project::init::Plan;
use clap::Args;
use serde_json::json;

use super::Format;
use crate::exit::Exit;
use crate::terminal::menu::{self, Picked};
use crate::terminal::{self, Line, Stream, Tone};

/// Set the project up: show what would be added, and ask once
#[derive(Debug, Args)]
pub(crate) struct Init {
    /// Write it without asking
    #[arg(long, short)]
    yes: bool,
    /// Install baton's plugin for Claude Code in this project, and nothing else
    #[arg(long)]
    claude: bool,
    /// Take the plugin out again
    #[arg(long, requires = "claude")]
    remove: bool,
    #[command(flatten)]
    format: Format,
}

impl Init {
    pub(super) fn run(self) -> Result<Exit> {
        let project = super::project()?;
        project.refuse_inside_a_run("changing the project's rules")?;
        if !self.claude {
            return self.set_up(&project);
        }
        let change = if self.remove { baton_plugin::remove } else { baton_plugin::install };
        let done = change(project.root(), &project.env)?;
        self.format.print(&json!({ "done": done }), || done.join("\n"))
    }

    fn set_up(&self, project: &Project) -> Result<Exit> {
        let entries = project.repo.list(&project.repo.snapshot()?.tree)?;
        let files: Vec<String> = entries.into_iter().map(|entry| entry.path).collect();
        let plan = Plan::new(project.root(), &files)?;
        if !self.format.json {
            show(&plan);
        }
        let (written, exit, message) = if plan.changes.is_empty() && plan.needs_hand {
            (false, Exit::Done, "There is nothing that baton can add by itself.")
        } else if plan.changes.is_empty() {
            (false, Exit::Done, "The project is set up already; there is nothing to add.")
        } else if !self.yes && (self.format.json || !terminal::is_interactive()) {
            (false, Exit::Waiting, "Nothing was written. To write this:\n  baton init --yes")
        } else if self.yes || menu::pick(&["write this", "cancel"], || false)? == Picked::Item(0) {
            plan.write()?;
            let next = "Written. Next:\n  baton doctor   # check the set-up\n  baton run \"…\"  # start a run";
            (true, Exit::Done, next)
        } else {
            (false, Exit::Failed, "Nothing was written.")
        };
        let data = json!({ "written": written, "changes": plan.changes, "notes": plan.notes });
        self.format.print(&data, || message.into())?;
        Ok(exit)
    }
}

fn show(plan: &Plan) {
    let out = Stream::Out;
    for (index, change) in plan.changes.iter().enumerate() {
        let appends = change.appends || plan.changes[..index].iter().any(|c| c.path == change.path);
        let title = format!("{} {}", if appends { "Add to" } else { "Create" }, change.path);
        let title = Line::of(title, Tone::Title).and(format!(": {}", change.summary), Tone::Plain);
        out.item(&Line::default(), &title);
        for line in change.text.trim().lines() {
            out.item(&Line::of("  + ", Tone::Good), &Line::plain(line));
        }
        out.blank();
    }
    plan.notes.iter().for_each(|note| terminal::note(&format!("note: {note}")));
}
