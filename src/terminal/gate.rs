//! Puts a run's question to the user.

use anyhow::Result;
use baton_core::{Cause, Choice, Question};
use baton_engine::{Project, Record};
use baton_workspace::Oid;
use dialoguer::{Input, Select};

use super::note;

/// The question, with the very bytes of the documents that an approval would cover.
pub(crate) fn text(project: &Project, record: &Record, question: &Question) -> Result<String> {
    let mut text = String::new();
    if let Cause::Approval { documents, .. } = &question.cause {
        let paths: Vec<&str> = documents.iter().map(|document| document.path.as_str()).collect();
        let blobs = project.repo.read_blobs(&Oid::from(&*record.state.head.tree), &paths)?;
        for (path, blob) in paths.iter().zip(blobs) {
            text += &format!(
                "── {path} ──\n{}\n\n",
                String::from_utf8_lossy(&blob.unwrap_or_default()).trim_end()
            );
        }
    }
    Ok(text + &baton_documents::question(&record.state, question, record.setup.language))
}

/// What the user did at a gate.
pub(crate) enum Reply {
    Chose(Choice, String),
    /// They edited the documents, which must be taken in and shown again.
    Edited,
    Later,
}

pub(crate) fn ask(project: &Project, record: &Record, question: &Question) -> Result<Reply> {
    note(&format!("\n{}\n\n", text(project, record, question)?));
    let mut items: Vec<String> = question.options.iter().map(Choice::to_string).collect();
    items.push("later".into());
    let picked = Select::new().items(&items).default(items.len() - 1).interact_opt()?;
    let Some(&choice) = picked.and_then(|index| question.options.get(index)) else {
        return Ok(Reply::Later);
    };
    let words = match choice {
        Choice::Reject | Choice::Answer => {
            Input::new().with_prompt(choice.to_string()).interact_text()?
        }
        Choice::Retry => Input::new().with_prompt("note").allow_empty(true).interact_text()?,
        _ => String::new(),
    };
    Ok(Reply::Chose(choice, words))
}
