//! The command protocol: the brief on standard input, the report in a file.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::guard::REPORT_LIMIT;
use super::{Ending, Failure, Turn, Usage};
use crate::{Exit, Job};

const RATE_LIMITED: i32 = 75;

pub(super) fn run(argv: &[OsString], turn: &Turn) -> Result<Ending, Failure> {
    let usage_file = turn.report_file.with_extension("usage.json");
    for stale in [turn.report_file, &usage_file] {
        match fs::remove_file(stale) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(Failure::Crashed(format!(
                    "cannot remove the earlier {}: {cause}",
                    stale.display()
                )));
            }
            _ => {}
        }
    }
    let mut context = turn.context.clone();
    context.env.set("BATON_USAGE", &usage_file);
    context.env.set("BATON_MODEL", turn.model.unwrap_or_default());
    let finished = Job::new(argv).stdin(turn.message_with_role()).run(&context)?;

    let report = match (finished.exit, read_json(turn.report_file)) {
        (Exit::Cancelled, _) => Err(Failure::Cancelled),
        (Exit::Code(RATE_LIMITED), _) => {
            Err(Failure::Busy(format!("the agent exited with code {RATE_LIMITED}")))
        }
        (_, Ok(report)) => Ok(report),
        (Exit::Code(0), Err(cause)) => Err(Failure::NoReport(match cause.kind() {
            io::ErrorKind::NotFound => {
                format!("no report was written to {}", turn.report_file.display())
            }
            _ => format!("the report cannot be read as JSON: {cause}"),
        })),
        (_, Err(_)) => Err(Failure::from_exit(&finished)),
    };
    let mut usage: Usage = read_json(&usage_file).unwrap_or_default();
    usage.cost_usd = usage.cost_usd.filter(|&cost| cost > 0.0);
    Ok(Ending { report, conversation: None, usage, denied: Vec::new() })
}

/// Reads a file that the agent controls, so it may be huge, a link or a pipe.
fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let file =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.len() > REPORT_LIMIT as u64 {
        return Err(io::Error::other(format!("it is larger than {} KiB", REPORT_LIMIT >> 10)));
    }
    let text = io::read_to_string(file.take(REPORT_LIMIT as u64))?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}
