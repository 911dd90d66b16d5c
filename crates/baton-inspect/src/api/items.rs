//! Compares two declarations of one name, with their members.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use super::Unverified;
use super::fit::Fit;
use super::flow::Flow;
use super::resolve::{Effort, Resolver, View};
use super::scope_ref::{ScopeRef, Target};
use super::suspects::Suspects;
use super::types::Sides;
use crate::outline::{Item, Kind, Link, Param, Span, Type};
use crate::reader::Source;

#[derive(Clone)]
pub(super) struct Declared {
    pub place: ScopeRef,
    pub item: Rc<Item>,
}

/// One way in which the new declaration breaks users of the old one, or may.
pub(super) struct Incompatibility {
    /// The path from the compared declaration to the member at fault.
    pub members: Vec<String>,
    /// The declaration's own name, for when it is exported without one.
    pub symbol: String,
    pub before: (Rc<Source>, Span),
    pub after: Option<(Rc<Source>, Span)>,
    pub reason: String,
    /// [`Fit::No`] for a break, and [`Fit::Maybe`] for a doubt.
    pub fit: Fit,
    /// The member belongs to a supertype, under whose name it is better reported.
    pub inherited: bool,
    /// The member is new, and breaks only those who build the type.
    pub is_addition: bool,
}

impl Incompatibility {
    pub(super) fn removed(place: &ScopeRef, symbol: &str, span: &Span) -> Self {
        let before = (place.source.clone(), span.clone());
        Self {
            members: Vec::new(),
            symbol: symbol.to_owned(),
            before,
            after: None,
            reason: "removed".to_owned(),
            fit: Fit::No,
            inherited: false,
            is_addition: false,
        }
    }

    pub(super) fn changed(old: &Declared, new: &Declared, fit: Fit, reason: String) -> Self {
        let after = Some((new.place.source.clone(), new.item.span.clone()));
        Self { after, reason, fit, ..Self::removed(&old.place, &old.item.name, &old.item.span) }
    }

    pub(super) fn doubted(self) -> Self {
        Self { fit: Fit::Maybe, ..self }
    }
}

pub(super) fn fit_of(found: &[Incompatibility]) -> Fit {
    Fit::all(found.iter().map(|it| it.fit))
}

/// A type that a public signature names, and the declarations that took its place.
type Reached = (Declared, Vec<Declared>);

pub(super) struct Comparison<'a> {
    pub before: &'a Resolver<'a>,
    pub after: &'a Resolver<'a>,
    pub suspects: &'a Suspects<'a>,
    /// How many named types are being expanded, one within the other.
    pub expanding: Cell<usize>,
    /// The files that may declare a name in a way that syntax does not show.
    pub unverified: RefCell<Vec<Unverified>>,
    reached: RefCell<Vec<Reached>>,
    seen: RefCell<HashSet<*const Item>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        before: &'a Resolver<'a>,
        after: &'a Resolver<'a>,
        suspects: &'a Suspects<'a>,
    ) -> Self {
        Self {
            before,
            after,
            suspects,
            expanding: Cell::new(0),
            unverified: RefCell::default(),
            reached: RefCell::default(),
            seen: RefCell::default(),
        }
    }

    pub(super) fn reach(&self, old: Declared, new: impl FnOnce() -> Vec<Declared>) {
        if self.seen.borrow_mut().insert(Rc::as_ptr(&old.item)) {
            self.reached.borrow_mut().push((old, new()));
        }
    }

    pub(super) fn mark_unverified(&self, place: &ScopeRef, reason: String) {
        self.unverified.borrow_mut().push(Unverified { path: place.source.path.clone(), reason });
    }

    pub(super) fn next_reached(&self) -> Option<Reached> {
        self.reached.borrow_mut().pop()
    }

    /// The incompatibilities with whichever of `overloads` matches best.
    pub(super) fn best(
        &self,
        old: &Declared,
        overloads: &[Declared],
        flow: Flow,
    ) -> Vec<Incompatibility> {
        // A field and a method may share a name, and neither replaces the other.
        let is_alike = |new: &&Declared| new.item.kind == old.item.kind;
        let mut candidates: Vec<_> = overloads.iter().filter(is_alike).collect();
        if candidates.is_empty() {
            candidates.extend(overloads);
        }
        candidates.sort_by_key(|new| {
            (
                new.item.span.header != old.item.span.header,
                new.item.params.len().abs_diff(old.item.params.len()),
            )
        });
        let mut best: Option<Vec<Incompatibility>> = None;
        for new in candidates {
            let breaks = self.item(old, new, flow);
            if breaks.is_empty() {
                return breaks;
            }
            if best.as_deref().is_none_or(|best| fit_of(&breaks) > fit_of(best)) {
                best = Some(breaks);
            }
        }
        best.filter(|_| !self.is_split(old, overloads, flow)).unwrap_or_default()
    }

    /// Whether the new overloads together accept every call that the old optional parameters
    /// allowed.
    fn is_split(&self, old: &Declared, overloads: &[Declared], flow: Flow) -> bool {
        let params = &old.item.params;
        let Some(fewest) = params.iter().position(|it| it.optional).filter(|_| overloads.len() > 1)
        else {
            return false;
        };
        (fewest..=params.len()).all(|count| {
            let given = params[..count].iter().map(|param| {
                let defined =
                    param.ty.alternatives().iter().filter(|ty| last_name(ty) != Some("undefined"));
                Param { optional: false, ty: Type::union(defined.cloned()), ..param.clone() }
            });
            let item = Rc::new(Item { params: given.collect(), ..Item::clone(&old.item) });
            let call = Declared { place: old.place.clone(), item };
            overloads.iter().any(|new| self.item(&call, new, flow).is_empty())
        })
    }

    pub(super) fn item(&self, old: &Declared, new: &Declared, flow: Flow) -> Vec<Incompatibility> {
        if new.item.kind == Kind::Alias
            && old.item.kind != Kind::Alias
            && last_name(&new.item.ty).is_some()
        {
            // A type was renamed and its old name kept. An alias that fills in parameters is not followed.
            let mut meant = declarations(self.after, &new.place, &new.item.ty);
            meant.retain(|it| {
                it.item.kind != Kind::Alias && it.item.generics.len() == old.item.generics.len()
            });
            if meant.is_empty() {
                let reason = "it is now an alias of another type".to_owned();
                return vec![Incompatibility::changed(old, new, Fit::Maybe, reason)];
            }
            return self.best(old, &meant, flow);
        }
        // A new type parameter may be any type, since existing code gets its default or infers it.
        let known = old.item.generics.len();
        let added = new.item.generics.iter().enumerate().skip(known);
        let added: Vec<_> =
            added.flat_map(|(at, it)| [it.name.clone(), Type::positional_name(at)]).collect();
        let added: Vec<_> = added.iter().map(|name| (name.as_str(), Type::Unknown)).collect();
        let loosened = |item: &Rc<Item>| {
            if added.is_empty() {
                return item.clone();
            }
            let mut item = item.substitute(&added);
            item.limits.retain(|(position, _)| position.is_none_or(|at| at < known));
            Rc::new(item)
        };
        let renames = renamed_generics(&old.item, &new.item);
        let sides = Sides { old: &old.place, new: &new.place };
        let renamed = |item: &Rc<Item>| {
            if renames.is_empty() { item.clone() } else { Rc::new(item.substitute(&renames)) }
        };
        let damaged = old.item.span.damaged || new.item.span.damaged;
        let reason = if damaged {
            None
        } else {
            self.header(sides, &renamed(&old.item), &loosened(&new.item), flow).0
        };
        let mut breaks: Vec<_> = reason
            .map(|(fit, why)| Incompatibility::changed(old, new, fit, why))
            .into_iter()
            .collect();
        if breaks.is_empty() || old.item.kind == new.item.kind {
            breaks.extend(self.members(old, new, flow, renamed, loosened));
        }
        breaks
    }
}

/// The declarations that a named type resolves to.
pub(super) fn declarations(resolver: &Resolver, place: &ScopeRef, ty: &Type) -> Vec<Declared> {
    let Type::Named(path, _) = ty else { return Vec::new() };
    let declared = |target| match target {
        Target::Item(place, item) if !matches!(item.kind, Kind::Value | Kind::Function) => {
            Some(Declared { place, item })
        }
        _ => None,
    };
    // What `require` gives may be a class.
    let whole = |target| match target {
        Target::Module(module) => resolver.lookup(&module, "default", View::Outside, Effort::Full),
        other => vec![other],
    };
    resolver
        .follow(place, &Link::here(path.clone()), Effort::Full)
        .into_iter()
        .flat_map(whole)
        .filter_map(declared)
        .collect()
}

/// A generic declaration with the arguments that `usage` gives it.
pub(super) fn applied(item: &Rc<Item>, usage: &Type) -> Rc<Item> {
    let Type::Named(_, args) = usage else { return item.clone() };
    if item.generics.is_empty() {
        return item.clone();
    }
    let args = args.iter().cloned().chain(std::iter::repeat(Type::Unknown));
    let values: Vec<_> = item.generics.iter().map(|param| param.name.as_str()).zip(args).collect();
    Rc::new(Item { generics: Vec::new(), ..item.substitute(&values) })
}

pub(super) fn last_name(ty: &Type) -> Option<&str> {
    match ty {
        Type::Named(path, _) => path.last().map(String::as_str),
        _ => None,
    }
}

/// Type parameters are compared by position, so the old ones are renamed to the new names.
fn renamed_generics<'a>(old: &'a Item, new: &Item) -> Vec<(&'a str, Type)> {
    let pairs = old.generics.iter().zip(&new.generics).filter(|(old, new)| old.name != new.name);
    pairs.map(|(old, new)| (old.name.as_str(), Type::named(&new.name))).collect()
}
