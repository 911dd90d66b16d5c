//! The answers that every host gets when it asks about a write or hands in a report.

use std::path::Path;

use serde_json::Value;

use super::{DeniedWrite, Turn};
use crate::confine::resolve;

pub const REPORT_LIMIT: usize = 1 << 20;
/// How often a report is sent back within a turn.
const MENDS: u32 = 2;
/// The record of denied writes stops growing here; the denials go on.
const DENIED_LIMIT: usize = 100;

pub(super) struct Guard<'a> {
    turn: &'a Turn<'a>,
    mends: u32,
    pub(super) denied: Vec<DeniedWrite>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(turn: &'a Turn<'a>) -> Self {
        Self { turn, mends: 0, denied: Vec::new() }
    }

    /// Judges a write by where it really lands, after `..` and symbolic links.
    pub(super) fn write(&mut self, path: &Path) -> Result<(), String> {
        let context = self.turn.context;
        let real = resolve(&context.workdir.join(path));
        let (path, verdict) = match real.strip_prefix(resolve(&context.workdir)) {
            // A link that survives resolving points to a file that does not exist yet, anywhere.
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
    pub(super) fn objection(&mut self, report: &Value) -> Option<String> {
        let reasons = (self.mends < MENDS).then(|| (self.turn.check_report)(report))?.err()?;
        self.mends += 1;
        Some(format!(
            "The report was not accepted. Mend this and report again:\n- {}",
            reasons.join("\n- ")
        ))
    }
}
