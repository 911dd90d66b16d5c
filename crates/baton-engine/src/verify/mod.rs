//! Checks a run's record: against the rules, against git, and against its documents.

mod documents;
mod objects;
mod replay;

use std::path::Path;

use baton_core::Workflow;
use baton_documents::{Fault, Verdict, verify_folder};

use crate::folders::OnDisk;
use crate::{Error, JournalError, Project, Record, Result, RunDir};

const NOT_CHECKED: [&str; 3] = [
    "that the checks would pass again: their results are the recorded ones",
    "that what the roles reported is true, or the quality of their work",
    "forgery: whoever can write to the git directory can rewrite the journal and its anchor together",
];

/// One run under examination.
struct Audit<'a> {
    project: &'a Project,
    record: &'a Record,
    verdict: Verdict,
}

pub fn run(project: &Project, dir: &RunDir) -> Result<Verdict> {
    let mut verdict =
        Verdict { not_checked: NOT_CHECKED.map(String::from).into(), ..Verdict::default() };
    let record = match Record::read_whole(project, dir) {
        Ok(record) => record,
        Err(error) => {
            verdict.findings.push(unreadable(error)?);
            verdict.not_checked = vec!["anything else, since it all rests on the journal".into()];
            return Ok(verdict);
        }
    };
    let state = &record.state;
    verdict.unfinished = (!state.progress.has_ended())
        .then(|| state.progress.at().map_or("stop", |stage| stage).into());
    if state.imported().is_some() {
        verdict.not_checked.push("the claims of the session that this run took over".into());
    }
    let mut audit = Audit { project, record: &record, verdict };
    audit.replay();
    audit.commits()?;
    if audit.verdict.findings.is_empty() {
        audit.approvals()?;
        audit.final_tree()?;
        audit.documents()?;
    }
    Ok(audit.verdict)
}

/// Checks a folder of hand-offs that has no journal.
pub fn folder(root: &Path, workflow: &Workflow) -> Verdict {
    let files = OnDisk::new(root);
    let mut verdict = verify_folder(workflow, &files);
    let unreadable = files.unreadable.take().into_iter();
    verdict.findings.splice(..0, unreadable.map(|error| fault(&error.file, "", error.message)));
    verdict
}

/// A damaged record is a finding. Any other error is the verifier's own.
fn unreadable(error: Error) -> Result<Fault> {
    match error {
        Error::Journal(JournalError::Damaged { path, line, cause }) => {
            Ok(fault(&path, format!("line {line}"), cause))
        }
        Error::Journal(JournalError::Read { path, cause }) => {
            Ok(fault(&path, "", cause.to_string()))
        }
        error => Err(error),
    }
}

fn fault(file: impl AsRef<Path>, field: impl Into<String>, message: impl Into<String>) -> Fault {
    Fault {
        file: file.as_ref().display().to_string(),
        field: field.into(),
        message: message.into(),
    }
}
