//! What the user has said to the run, and what baton has remarked. Only events add to these.

use crate::Words;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notes {
    all: Vec<Note>,
    unread: Vec<String>,
    remarks: Vec<String>,
}

/// The user's words, which every later brief carries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub words: Words,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoteKind {
    Answer { questions: Vec<String> },
    Feedback,
    Told,
    Revision,
}

impl Notes {
    pub(super) fn add(&mut self, kind: NoteKind, words: &Words) {
        if !words.is_empty() {
            self.all.push(Note { kind, words: words.clone() });
        }
    }

    pub(super) fn add_unread(&mut self, words: &Words) {
        self.add(NoteKind::Told, words);
        self.unread.push(words.text.clone());
    }

    pub(super) fn mark_read(&mut self) {
        self.unread.clear();
    }

    pub(super) fn add_remark(&mut self, text: &str) {
        self.remarks.push(text.into());
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Note> {
        self.all.iter()
    }

    /// What the user has told the run since a step last started.
    pub(crate) fn unread(&self) -> &[String] {
        &self.unread
    }

    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }
}
