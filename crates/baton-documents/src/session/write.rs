//! Lays the log out as the session document and the hand-offs.

use std::collections::BTreeMap;
use std::fmt::Write;

use baton_core::{CONDUCTOR_HANDOFF, SESSION_DOCUMENT, State};

use super::fields::{EntryFields, Value};
use super::format::{self, NONE, SECTION, SECTION_FIELDS};
use super::{Body, Entry, Log};
use crate::Language;
use crate::markdown::{quote, text};

/// Fields beyond the required ones, written where they have a value.
const SECTION_EXTRAS: [&str; 7] = [
    "dispatch_target",
    "user_decision",
    "check_result",
    "review_result",
    "qa_result",
    "card",
    "recorded_at",
];
const HANDOFF_EXTRAS: [&str; 7] =
    ["user_decision", "route", "done_criteria", "cards", "findings", "qa_result", "case_results"];

impl Log {
    pub(crate) fn documents(&self, state: &State, language: Language) -> Vec<(String, String)> {
        let path = |file: &str| state.expand(&format::path(state.workflow(), file));
        let earlier = state.imported().and_then(|i| i.session.texts.get(&path(SESSION_DOCUMENT)));
        if self.entries.is_empty() && earlier.is_none() {
            return Vec::new();
        }
        let mut session = earlier.cloned().unwrap_or_else(|| "# Session Context\n".into());
        let mut latest = BTreeMap::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let fields = EntryFields::new(self, state, language, index..index + 1);
            let gap = if session.ends_with('\n') { "\n" } else { "\n\n" };
            let _ = writeln!(session, "{gap}## {SECTION} - {}", fields.title());
            fields.write(&mut session, SECTION_FIELDS.into_iter().chain(SECTION_EXTRAS));
            latest.insert(entry.handoff_file(), index);
        }
        let mut documents = vec![(path(SESSION_DOCUMENT), session)];
        let rendered = state.rendered_paths();
        for (file, index) in latest {
            // A reloaded workflow may have dropped a hand-off, and then baton no longer owns its
            // path.
            if state.workflow().handoffs.is_none() || rendered.contains(&path(&file)) {
                documents.push((path(&file), self.handoff(state, language, index)));
            }
        }
        documents
    }

    /// The cards of one build each have a section, and share a hand-off.
    fn handoff(&self, state: &State, language: Language, index: usize) -> String {
        let entry = &self.entries[index];
        let is_sibling = |other: &&Entry| {
            matches!(other.body, Body::StageWork(_)) && other.stage() == entry.stage()
        };
        let siblings = self.entries[..index].iter().rev().take_while(is_sibling).count();
        let fields = EntryFields::new(self, state, language, index - siblings..index + 1);
        let mut document = format!("# Handoff - {}\n\n", text(entry.stage()));
        let required = format::handoff_fields(entry.policy.workflow.stage(entry.stage()));
        fields.write(&mut document, required.chain(HANDOFF_EXTRAS));
        document
    }
}

impl Entry {
    pub(super) fn handoff_file(&self) -> String {
        let stage = self.policy.workflow.stage(self.stage());
        stage.map_or(CONDUCTOR_HANDOFF.into(), |stage| stage.handoff_file())
    }
}

impl EntryFields<'_> {
    fn write(&self, document: &mut String, names: impl Iterator<Item = &'static str>) {
        for name in names {
            let (value, below) = match self.value(name) {
                None => continue,
                Some(Value::Line(line)) => (line, Vec::new()),
                Some(Value::List(items)) if items.is_empty() => (NONE.into(), Vec::new()),
                Some(Value::List(items)) => {
                    (String::new(), items.iter().map(|item| format!("- {item}")).collect())
                }
                Some(Value::Prose(words)) => {
                    let (first, rest) = words.trim().split_once('\n').unwrap_or((&words, ""));
                    (text(first), quote(rest).lines().map(String::from).collect())
                }
            };
            let _ = writeln!(document, "{}", format!("- **{name}:** {value}").trim_end());
            document.extend(below.iter().map(|line| format!("  {line}\n")));
        }
    }
}
