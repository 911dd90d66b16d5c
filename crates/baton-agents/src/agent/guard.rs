//! Checks an agent's writes and its report during a turn, the same way for every host.

use std::path::Path;

use serde_json::Value;

use super::{DeniedWrite, Turn};
use crate::confine::resolve;

pub const REPORT_LIMIT: usize = 1 << 20;
/// How often a report is sent back within a turn.
const MAX_REPORT_RETRIES: u32 = 2;
/// At most this many denied writes are recorded. Later ones are still denied.
const DENIED_LIMIT: usize = 100;

pub(super) struct Guard<'a> {
    turn: &'a Turn<'a>,
    report_retries: u32,
    pub(super) denied: Vec<DeniedWrite>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(turn: &'a Turn<'a>) -> Self {
        Self { turn, report_retries: 0, denied: Vec::new() }
    }

    /// Judges a write by where it really lands, after `..` and symbolic links.
    pub(super) fn write(&mut self, path: &Path) -> Result<(), String> {
        let context = self.turn.context;
        let real = resolve(&context.workdir.join(path));
        let (path, verdict) = match real.strip_prefix(resolve(&context.workdir)) {
            // A path that is still a link after resolving is dangling, and could create a file
            // anywhere.
            _ if real.is_symlink() => {
                (&*real, Err(format!("{} is a broken symbolic link", real.display())))
            }
            Ok(relative) => (relative, (self.turn.may_write)(relative)),
            Err(_)
                if context
                    .confinement
                    .as_ref()
                    .is_some_and(|confinement| confinement.owns(&real)) =>
            {
                return Ok(());
            }
            Err(_) => (
                &*real,
                Err(format!(
                    "{} is outside the workspace; use $TMPDIR for scratch files",
                    real.display()
                )),
            ),
        };
        if let Err(reason) = &verdict
            && self.denied.len() < DENIED_LIMIT
        {
            self.denied.push(DeniedWrite { path: path.into(), reason: reason.clone() });
        }
        verdict
    }

    /// Whether `path` is in the workspace, or in a folder that the turn names.
    pub(super) fn may_read(&self, path: &Path) -> bool {
        let workdir = &self.turn.context.workdir;
        let real = resolve(&workdir.join(path));
        self.turn.readable.iter().chain([workdir]).any(|folder| real.starts_with(resolve(folder)))
    }

    /// What to tell the model about its report, or `None` to end the turn with it.
    pub(super) fn rejection(&mut self, report: &Value) -> Option<String> {
        let reasons = (self.report_retries < MAX_REPORT_RETRIES)
            .then(|| (self.turn.check_report)(report))?
            .err()?;
        self.report_retries += 1;
        Some(format!(
            "The report was not accepted. Fix this and report again:\n- {}",
            reasons.join("\n- ")
        ))
    }
}
