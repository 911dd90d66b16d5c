//! Each step's write scope, and who owns a fault.

use std::collections::{BTreeMap, BTreeSet};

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
                scope.within.extend(with_lock_files(&step.widened));
            }
            scope
        } else {
            let allow: Vec<String> = expanded(&[&stage.documents[..], &stage.write].concat());
            Scope { named: allow.clone(), allow, ..self.shields(Some(stage)) }
        };
        scope.allow.extend(with_lock_files(&step.widened));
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
        let scope = self.scope(step);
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

    /// Who plays the stage this time, and the cards' files that bound them.
    pub(super) fn assignee(&self, stage: &Stage, reason: &Reason) -> (String, Option<Vec<String>>) {
        let fallback = stage.role.clone().unwrap_or_default();
        if !stage.to_owner || !self.cards_bind {
            return (fallback, None);
        }
        let owners = self.owners(reason);
        let owner = owners.first().copied().flatten().filter(|_| owners.len() == 1);
        let cards = self.cards.iter().filter(|card| owner.is_none_or(|owner| card.role == owner));
        let files = cards.flat_map(|card| card.files.clone()).collect();
        (owner.map_or(fallback, String::from), Some(files))
    }

    /// The role behind each part of a failure; none for a part that cannot be traced.
    fn owners(&self, reason: &Reason) -> BTreeSet<Option<&str>> {
        let of_files = |files: &[String]| -> Vec<Option<&str>> {
            let owning =
                self.cards.iter().filter(|c| files.iter().any(|f| any_matches(&c.files, f)));
            let roles: Vec<_> = owning.map(|card| Some(card.role.as_str())).collect();
            if roles.is_empty() { vec![None] } else { roles }
        };
        match reason {
            Reason::ChecksFailed => {
                self.failures_to_mend().iter().flat_map(|result| of_files(&result.files)).collect()
            }
            Reason::PromiseBroken => {
                let (breaks, tests) = self.open_promises();
                let paths = breaks.into_iter().map(|broken| broken.path);
                let paths: Vec<_> = paths.chain(tests.into_iter().flat_map(|t| t.files)).collect();
                of_files(&paths).into_iter().collect()
            }
            Reason::Findings(ids) => {
                let findings = ids.iter().filter_map(|id| self.finding(id));
                findings.flat_map(|finding| of_files(finding.path.as_slice())).collect()
            }
            Reason::CasesFailed(ids) => {
                let card_of = |id: &String| {
                    let card = self.case(id)?.card.as_ref()?;
                    self.cards.iter().find(|c| c.id == *card).map(|card| card.role.as_str())
                };
                ids.iter().map(card_of).collect()
            }
            _ => BTreeSet::new(),
        }
    }

    fn role_scope(&self, role: &str) -> Scope {
        let named = self.rules.scopes.get(role).cloned().unwrap_or_else(|| vec!["**".into()]);
        Scope { allow: with_lock_files(&named), named, ..self.shields(None) }
    }

    /// What nobody may write, but for the documents that `author` itself is there to write.
    fn shields(&self, author: Option<&Stage>) -> Scope {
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
