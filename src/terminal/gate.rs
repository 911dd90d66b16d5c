//! Puts a run's question to the user.

use std::path::PathBuf;

use anyhow::Result;
use baton_core::{Cause, Choice, Document, Event, Question};
use baton_documents::{Language, say};
use baton_engine::{Project, Record, Status};
use baton_workspace::Oid;

use super::follow::Reader;
use super::menu::{self, Picked};
use super::{Line, Stream, Tone, patch, prompt};
use crate::session::INTERRUPT;

/// What became of a question.
pub(crate) enum Reply {
    Chose(Choice, String),
    /// They edited the documents, which must be taken in and shown again.
    Edited,
    /// The question was answered or withdrawn elsewhere.
    Gone,
    Later,
}

#[derive(Clone, Copy)]
enum MenuItem {
    Choose(Choice),
    Edit,
    Later,
}

pub(crate) fn ask(project: &Project, record: &Record, question: &Question) -> Result<Reply> {
    let (language, files) = (record.setup.language, editable(project, record, question)?);
    show(project, record, question, Stream::Err)?;
    Stream::Err.blank();
    let mut items: Vec<MenuItem> = question.options.iter().copied().map(MenuItem::Choose).collect();
    items
        .extend((!files.is_empty()).then_some(MenuItem::Edit).into_iter().chain([MenuItem::Later]));
    let labels: Vec<&str> = items.iter().map(|item| item.label(language)).collect();
    let (asked, mut reader) = (record.question().map(|(id, _)| id), Reader::default());
    // An unreadable journal also closes the menu; following the run then reports the error.
    let mut is_gone = || match reader.catch_up(&record.dir, |_, _, _| {}) {
        Ok(now) => now.is_some_and(|now| now.question().map(|(id, _)| id) != asked),
        Err(_) => true,
    };
    while !INTERRUPT.is_cancelled() {
        let item = match menu::pick(&labels, &mut is_gone)? {
            Picked::Item(index) => items[index],
            Picked::Nothing => MenuItem::Later,
            Picked::Withdrawn => return Ok(Reply::Gone),
        };
        match item {
            MenuItem::Choose(choice) => match words_for(choice, &question.cause, language)? {
                Some(words) => return Ok(Reply::Chose(choice, words)),
                None => continue,
            },
            MenuItem::Edit => match prompt::edit(&files, &project.env) {
                Ok(()) => return Ok(Reply::Edited),
                Err(error) => super::error(&error),
            },
            MenuItem::Later => break,
        }
    }
    Ok(if is_gone() { Reply::Gone } else { Reply::Later })
}

/// Shows the exact documents that an approval would cover, and then the question.
pub(super) fn show(
    project: &Project,
    record: &Record,
    question: &Question,
    stream: Stream,
) -> Result<()> {
    let (language, tree) = (record.setup.language, Oid::from(&*record.state.work.head().tree));
    let paths: Vec<&str> = documents(question).iter().map(|document| &*document.path).collect();
    for (path, blob) in paths.iter().zip(project.repo.read_blobs(&tree, &paths)?) {
        rule(stream, path);
        stream.markdown(&String::from_utf8_lossy(&blob.unwrap_or_default()));
    }
    for document in documents(question) {
        let Some(earlier) = tree_last_shown(record, document) else { continue };
        let path = std::slice::from_ref(&document.path);
        let diff = project.repo.diff(&earlier, &tree, Some(path), usize::MAX)?;
        rule(stream, &say!(language, "What changed in {}", "바뀐 내용: {}", document.path));
        stream.lines(&patch::hunks(&diff.text, stream.prose_width()));
    }
    if !paths.is_empty() {
        rule(stream, "");
    } else {
        stream.blank();
    }
    stream.markdown(&baton_documents::question(&record.state, question, language));
    Ok(())
}

fn rule(stream: Stream, title: &str) {
    let title = if title.is_empty() { String::new() } else { format!(" {title} ") };
    let start = Line::of("──", Tone::Faint).and(title, Tone::Strong);
    let rest = stream.prose_width().unwrap_or(0).saturating_sub(start.width()).max(2);
    stream.lines(&[Line::default(), start.and("─".repeat(rest), Tone::Faint), Line::default()]);
}

fn documents(question: &Question) -> &[Document] {
    match &question.cause {
        Cause::Approval { documents, .. } => documents,
        _ => &[],
    }
}

/// The run's tree when the user was last asked about this document, if it has changed since.
fn tree_last_shown(record: &Record, document: &Document) -> Option<Oid> {
    let mut showings = Vec::new();
    record.replay(|state, entry| {
        let Event::Asked { question } = &entry.event else { return };
        let shown = documents(question).iter().find(|shown| shown.path == document.path);
        showings.extend(
            shown.map(|shown| (shown != document).then(|| Oid::from(&*state.work.head().tree))),
        );
    });
    // The last showing is this one.
    showings.into_iter().nth_back(1).flatten()
}

/// The documents' files in the run's folder, except symlinks, which could point anywhere.
fn editable(project: &Project, record: &Record, question: &Question) -> Result<Vec<PathBuf>> {
    let Some(workdir) = Status::of(project, record)?.workdir else { return Ok(Vec::new()) };
    let files = documents(question).iter().map(|document| workdir.join(&document.path));
    Ok(files.filter(|file| file.is_file() && !file.is_symlink()).collect())
}

/// Prompts for the text that goes with a choice. None returns to the menu.
fn words_for(choice: Choice, cause: &Cause, language: Language) -> Result<Option<String>> {
    let required = |label| Ok(prompt::words(label)?.filter(|words| !words.trim().is_empty()));
    match (choice, cause) {
        (Choice::Reject, _) => required(language.pick("What should change?", "무엇을 고칠까요?")),
        (Choice::Answer, _) => required(language.pick("Your answer", "답변")),
        (Choice::Retry, _) | (Choice::Accept, Cause::Reported { .. }) => {
            prompt::words(language.pick("Anything to add? (optional)", "덧붙일 말 (선택)"))
        }
        _ => Ok(Some(String::new())),
    }
}

impl MenuItem {
    /// Each begins with the word that the question's text and `baton answer` use.
    fn label(self, language: Language) -> &'static str {
        let (english, korean) = match self {
            MenuItem::Choose(Choice::Approve) => ("approve", "approve   승인"),
            MenuItem::Choose(Choice::Reject) => ("reject, with feedback", "reject    의견 남기기"),
            MenuItem::Choose(Choice::Answer) => ("answer", "answer    답변하기"),
            MenuItem::Choose(Choice::Generate) => ("generate", "generate  구조 설명 만들기"),
            MenuItem::Choose(Choice::Retry) => ("retry", "retry     다시 시도"),
            MenuItem::Choose(Choice::Accept) => ("accept", "accept    수용"),
            MenuItem::Choose(Choice::Abort) => ("abort", "abort     실행 취소"),
            MenuItem::Edit => ("edit the documents", "edit      직접 고치기"),
            MenuItem::Later => ("later", "later     나중에"),
        };
        language.pick(english, korean)
    }
}
