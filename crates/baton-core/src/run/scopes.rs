//! Each step's write scope.

use std::collections::BTreeMap;

use super::*;
use crate::scope::{RULE_FILES, any_matches, with_lock_files};
use crate::{Change, ChangeKind, ReportKind, Scope, Stage, StageKind};

// The file names, in a workflow's `handoffs` folder, that belong to the conductor.
pub const SESSION_DOCUMENT: &str = "session-context.md";
pub const CONDUCTOR_HANDOFF: &str = "orchestrator-handoff.md";

/// A step's changes, by what becomes of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sorted {
    pub allowed: Vec<Change>,
    /// New files that a read-only role merely left behind. They go with no penalty.
    pub litter: Vec<Change>,
    pub forbidden: Vec<Change>,
}

impl State {
    pub fn scope(&self, step: &Step) -> Scope {
        let Some(stage) = self.workflow().stage(&step.stage) else { return Scope::default() };
        let expanded = |patterns: &[String]| patterns.iter().map(|p| self.expand(p)).collect();
        let mut scope = if step.kind == ReportKind::Work {
            let mut scope = self.role_scope(&step.role);
            let stage_bound = (!stage.write.is_empty()).then(|| expanded(&stage.write));
            if let Some(bound) = step.bound.clone().or(stage_bound) {
                scope.within = std::mem::replace(&mut scope.allow, with_lock_files(&bound));
            }
            scope
        } else {
            let allow: Vec<String> = expanded(&[&stage.documents[..], &stage.write].concat());
            Scope { named: allow.clone(), allow, ..self.shields(Some(stage)) }
        };
        scope.widen(&with_lock_files(&step.widened));
        scope
    }

    /// The files that a step must write.
    pub fn documents_due(&self, step: &Step) -> Vec<String> {
        let stage = self.workflow().stage(&step.stage);
        stage.iter().flat_map(|stage| &stage.documents).map(|path| self.expand(path)).collect()
    }

    /// The files that hold QA cases.
    pub fn case_documents(&self) -> impl Iterator<Item = String> {
        self.workflow().stages.iter().filter_map(|stage| Some(self.expand(stage.cases.as_ref()?)))
    }

    /// The files in the repository that baton itself writes from the journal.
    pub fn rendered_paths(&self) -> Vec<String> {
        let stages = &self.workflow().stages;
        let mut paths: Vec<String> = stages.iter().filter_map(|s| s.render.clone()).collect();
        if let Some(folder) = &self.workflow().handoffs {
            let played = stages.iter().filter(|stage| stage.kind.report().is_some());
            let files = played
                .map(Stage::handoff_file)
                .chain([SESSION_DOCUMENT, CONDUCTOR_HANDOFF].map(String::from));
            paths.extend(files.map(|file| format!("{folder}/{file}")));
        }
        paths.iter().map(|path| self.expand(path)).collect()
    }

    pub fn sort_changes(&self, step: &Step, changes: Vec<Change>) -> Sorted {
        let scope = self.scope(step).with_lock_files_of(&changes);
        let read_only = scope.is_read_only() || step.kind == ReportKind::Qa;
        // Steps that share the checkout see each other's files change.
        let sharing = self.current_steps().iter().filter(|other| {
            self.in_place && other.id != step.id && other.is_open() && other.has_started()
        });
        let neighbours: Vec<Scope> = sharing.map(|other| self.scope(other)).collect();
        let mut sorted = Sorted::default();
        for change in changes {
            if scope.allows(&change.path) {
                sorted.allowed.push(change);
            } else if read_only && change.kind == ChangeKind::Added && !self.in_place {
                sorted.litter.push(change);
            } else if !neighbours.iter().any(|scope| scope.allows(&change.path)) {
                sorted.forbidden.push(change);
            }
        }
        sorted
    }

    /// The roles that the cards of this stage may name, with their scopes.
    pub fn card_roles<'a>(&'a self, stage: &'a Stage) -> BTreeMap<&'a str, Scope> {
        let writes_no_code = |role: &str| {
            let mut stages = self.workflow().stages.iter();
            stages.any(|s| s.role.as_deref() == Some(role) && s.kind != StageKind::Work)
        };
        let own = self.rules.scopes.keys().filter(|role| !writes_no_code(role));
        let roles = stage.card_roles.iter().chain(own);
        let scoped = roles.map(|role| (role.as_str(), self.role_scope(role)));
        scoped.filter(|(_, scope)| !scope.is_read_only()).collect()
    }

    pub(super) fn role_scope(&self, role: &str) -> Scope {
        let named = self.rules.scopes.get(role).cloned().unwrap_or_else(|| vec!["**".into()]);
        Scope { allow: with_lock_files(&named), named, ..self.shields(None) }
    }

    /// What nobody may write, but for the documents that `author` itself is there to write.
    pub(super) fn shields(&self, author: Option<&Stage>) -> Scope {
        let is_own = |path: &String| {
            let own = author.into_iter().flat_map(|s| s.documents.iter().chain(&s.write));
            any_matches(&own.map(|pattern| self.expand(pattern)).collect::<Vec<_>>(), path)
        };
        let planned = self.workflow().stages.iter().flat_map(|stage| &stage.documents);
        let approved = self.approvals.iter().flat_map(|a| &a.documents).map(|d| d.path.clone());
        let documents = planned.map(|path| self.expand(path)).chain(approved);
        let mut sealed = self.rendered_paths();
        sealed.extend(documents.filter(|path| !is_own(path)).chain([".baton/**".into()]));
        let rules = RULE_FILES.map(String::from).into_iter().chain(self.rules.rule_files.clone());
        Scope { rules: rules.collect(), sealed, ..Scope::default() }
    }
}
