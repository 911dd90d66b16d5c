//! Positions in the module graph, and what a name can resolve to.

use std::rc::Rc;

use super::resolve::View;
use crate::outline::{Binding, Item, Meaning, Reach, Scope};
use crate::reader::Source;
use crate::words::mentions;

/// A scope, with the file and the scopes around it.
#[derive(Clone)]
pub(super) struct ScopeRef {
    pub source: Rc<Source>,
    pub scope: Rc<Scope>,
    outer: Option<Rc<ScopeRef>>,
}

/// A binding and the scope that contains it.
#[derive(Clone)]
pub(super) struct ScopedBinding {
    pub place: ScopeRef,
    pub binding: Binding,
}

#[derive(Clone)]
pub(super) enum Target {
    Item(ScopeRef, Rc<Item>),
    Module(ScopeRef),
    /// It belongs to another package.
    Foreign,
    /// No file that was read declares it, so it is built in or from another package.
    Undeclared,
    /// This file may declare it in code that cannot be read.
    Unreadable(String),
    /// It lies in a file that the change cannot have affected.
    Skipped,
}

impl ScopeRef {
    pub(super) fn of(source: Rc<Source>) -> Self {
        Self { scope: source.outline().clone(), source, outer: None }
    }

    pub(super) fn enter(&self, scope: &Rc<Scope>) -> Self {
        Self {
            source: self.source.clone(),
            scope: scope.clone(),
            outer: Some(Rc::new(self.clone())),
        }
    }

    pub(super) fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |place| place.outer.as_deref())
    }

    /// This scope and all that are nested in it.
    pub(super) fn with_inner(self) -> Vec<Self> {
        let mut places = vec![self.clone()];
        for binding in self.scope.bindings.values().flatten() {
            if let Meaning::Scope(scope) = &binding.meaning {
                places.extend(self.enter(scope).with_inner());
            }
        }
        places
    }

    pub(super) fn offers(&self, name: &str, view: View) -> impl Iterator<Item = ScopedBinding> {
        let visible = move |binding: &&Binding| match view {
            View::Inside => binding.reach != Reach::Exported,
            View::Outside => matches!(binding.reach, Reach::Public | Reach::Exported),
        };
        let bindings = self.scope.bindings.get(name).into_iter().flatten().filter(visible);
        bindings.map(|binding| ScopedBinding { place: self.clone(), binding: binding.clone() })
    }

    /// Whether generated or unparsable code may declare `name` here.
    pub(super) fn may_hide(&self, name: &str) -> bool {
        mentions(&self.scope.generators, name)
            || self.source.flaw.is_some()
                && !self.scope.bindings.contains_key(name)
                && mentions(&self.source.text, name)
    }
}
