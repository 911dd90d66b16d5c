//! `baton doctor`. It starts no agent and runs none of the project's commands.

mod examine;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::Format;
use crate::exit::Exit;
use crate::terminal::{self, Line, Stream, Tone};

/// Check that a run could start here, and say how to fix what is amiss
#[derive(Debug, Args)]
pub(crate) struct Doctor {
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, Serialize)]
struct Finding {
    topic: &'static str,
    level: Level,
    message: String,
    fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// A run can start, but with less than the user may expect.
    Warning,
    Problem,
}

impl Doctor {
    pub(super) fn run(self) -> Result<Exit> {
        let findings = examine::all(&std::env::current_dir()?);
        let problems = findings.iter().filter(|finding| finding.level == Level::Problem).count();
        if self.format.json {
            terminal::print_json(&json!({ "ok": problems == 0, "findings": findings }))?;
        } else {
            let topics = findings.iter().map(|finding| finding.topic.len()).max().unwrap_or(0);
            findings.iter().for_each(|finding| finding.show(topics));
            terminal::print(&match problems {
                0 => "\nReady: `baton run \"…\"` starts a run.".into(),
                1 => "\n1 problem must be fixed before a run can start.".into(),
                _ => format!("\n{problems} problems must be fixed before a run can start."),
            });
        }
        Ok(if problems == 0 { Exit::Done } else { Exit::Failed })
    }
}

impl Finding {
    fn show(&self, topic_width: usize) {
        let mark = match self.level {
            Level::Ok => Line::of("✓ ", Tone::Good),
            Level::Warning => Line::of("! ", Tone::Warning),
            Level::Problem => Line::of("✗ ", Tone::Bad),
        };
        let lead = mark.and(self.topic, Tone::Strong).padded(topic_width + 4);
        Stream::Out.item(&lead, &Line::plain(&self.message));
        if let Some(fix) = &self.fix {
            let lead = Line::default().padded(lead.width()).and("fix: ", Tone::Code);
            Stream::Out.item(&lead, &Line::plain(fix));
        }
    }
}
