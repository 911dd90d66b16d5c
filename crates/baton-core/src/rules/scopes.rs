//! Each step's write scope.

use std::collections::{BTreeMap, BTreeSet};

use crate::scope::{OWN_FOLDER, RULE_FILES, with_lock_files};
use crate::workflow::NAME;
use crate::{
    Change, ChangeKind, ReportKind, Scope, Stage, StageKind, State, Step, Workflow, any_matches,
};

/// A step's changes, by what becomes of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sorted {
    pub allowed: Vec<Change>,
    /// What is undone with no penalty, such as new files that a read-only role merely left behind.
    pub stray: Vec<Change>,
    pub forbidden: Vec<Change>,
}

impl Sorted {
    /// Undoes whole each move of which one half is forbidden. Otherwise the file would be gone under
    /// both names, or there under both.
    pub fn undo_half_moves(&mut self, moves: &[(String, String)]) {
        let forbidden: BTreeSet<&String> =
            self.forbidden.iter().map(|change| &change.path).collect();
        let halves = moves.iter().map(|(old, new)| [old, new]);
        let broken: BTreeSet<&String> = halves
            .filter(|pair| pair.iter().any(|path| forbidden.contains(path)))
            .flatten()
            .collect();
        self.stray.extend(self.allowed.extract_if(.., |change| broken.contains(&change.path)));
    }
}

/// Works out write scopes from a workflow and a configuration. It needs no run.
pub struct ScopeRules<'a> {
    workflow: &'a Workflow,
    scopes: &'a BTreeMap<String, Vec<String>>,
    rule_files: &'a [String],
    run_name: &'a str,
    approved: Vec<&'a str>,
}

impl<'a> ScopeRules<'a> {
    pub fn new(
        workflow: &'a Workflow,
        scopes: &'a BTreeMap<String, Vec<String>>,
        rule_files: &'a [String],
        run_name: &'a str,
    ) -> ScopeRules<'a> {
        ScopeRules { workflow, scopes, rule_files, run_name, approved: Vec::new() }
    }

    pub(super) fn of(state: &'a State) -> ScopeRules<'a> {
        let policy = state.policy();
        ScopeRules {
            approved: state.approvals.documents().map(|document| &*document.path).collect(),
            ..ScopeRules::new(&policy.workflow, &policy.scopes, &policy.rule_files, state.name())
        }
    }

    /// What a developing role may write.
    pub fn of_role(&self, role: &str) -> Scope {
        let named = self.scopes.get(role).cloned().unwrap_or_else(|| vec!["**".into()]);
        Scope { allow: with_lock_files(&named), named, ..self.protected(None) }
    }

    /// What the stage's own role may write there.
    pub fn of_stage(&self, stage: &Stage) -> Scope {
        self.of_step(stage, stage.role.as_deref().unwrap_or_default(), None)
    }

    fn of_step(&self, stage: &Stage, role: &str, cards_files: Option<&[String]>) -> Scope {
        if stage.kind.report() != Some(ReportKind::Work) {
            let allow = self.expand(stage.documents.iter().chain(&stage.write));
            return Scope { named: allow.clone(), allow, ..self.protected(Some(stage)) };
        }
        let mut scope = self.of_role(role);
        let of_stage = (!stage.write.is_empty()).then(|| self.expand(&stage.write));
        if let Some(bound) = cards_files.or(of_stage.as_deref()) {
            scope.within = std::mem::replace(&mut scope.allow, with_lock_files(bound));
        }
        scope
    }

    /// What nobody may write, but for the documents that `author` itself is there to write.
    pub(super) fn protected(&self, author: Option<&Stage>) -> Scope {
        let own = self.expand(author.iter().flat_map(|s| s.documents.iter().chain(&s.write)));
        let planned = self.expand(self.workflow.stages.iter().flat_map(|stage| &stage.documents));
        let documents =
            planned.into_iter().chain(self.approved.iter().map(|path| path.to_string()));
        let mut reserved = self.workflow.rendered_paths(self.run_name);
        reserved.extend(documents.filter(|path| !any_matches(&own, path)));
        reserved.push(format!("{OWN_FOLDER}/**"));
        let rules = RULE_FILES.map(String::from).into_iter().chain(self.rule_files.to_vec());
        Scope { rules: rules.collect(), reserved, ..Scope::default() }
    }

    fn expand<'p>(&self, patterns: impl IntoIterator<Item = &'p String>) -> Vec<String> {
        patterns.into_iter().map(|pattern| pattern.replace(NAME, self.run_name)).collect()
    }
}

pub fn scope(state: &State, step: &Step) -> Scope {
    let Some(stage) = state.workflow().stage(&step.stage) else { return Scope::default() };
    let mut scope = ScopeRules::of(state).of_step(stage, &step.role, step.bound.as_deref());
    scope.widen(&with_lock_files(&step.widened));
    scope
}

/// The files that a step must write.
pub fn documents_due(state: &State, step: &Step) -> Vec<String> {
    let stage = state.workflow().stage(&step.stage);
    stage.iter().flat_map(|stage| &stage.documents).map(|path| state.expand(path)).collect()
}

pub fn sort_changes(state: &State, step: &Step, changes: Vec<Change>) -> Sorted {
    let own = scope(state, step).with_lock_files_of(&changes);
    let read_only = own.is_read_only() || step.kind == ReportKind::Qa;
    // Steps that share the checkout see each other's files change.
    let sharing = state.steps.current().iter();
    let sharing = sharing.filter(|s| state.in_place() && s.id != step.id && s.is_in_progress());
    let neighbours: Vec<Scope> = sharing.map(|other| scope(state, other)).collect();
    let mut sorted = Sorted::default();
    for change in changes {
        if own.allows(&change.path) {
            sorted.allowed.push(change);
        } else if read_only && change.kind == ChangeKind::Added && !state.in_place() {
            sorted.stray.push(change);
        } else if !neighbours.iter().any(|scope| scope.allows(&change.path)) {
            sorted.forbidden.push(change);
        }
    }
    sorted
}

/// The roles that the cards of this stage may name, with their scopes.
pub fn card_roles<'a>(state: &'a State, stage: &'a Stage) -> BTreeMap<&'a str, Scope> {
    let writes_no_code = |role: &str| {
        let mut stages = state.workflow().stages.iter();
        stages.any(|s| s.role.as_deref() == Some(role) && s.kind != StageKind::Work)
    };
    let (rules, configured) = (ScopeRules::of(state), state.policy().scopes.keys());
    let roles = stage.card_roles.iter().chain(configured.filter(|role| !writes_no_code(role)));
    let scoped = roles.map(|role| (role.as_str(), rules.of_role(role)));
    scoped.filter(|(_, scope)| !scope.is_read_only()).collect()
}
