//! Compares the members of two types, with those that they inherit.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::fit::Fit;
use super::flow::{Flow, is_callback};
use super::items::{Comparison, Declared, Incompatibility, applied, declarations, last_name};
use super::resolve::Resolver;
use super::scope_ref::ScopeRef;
use super::types::Sides;
use crate::outline::{BreaksOnAdd, Item, Kind, Type};
use crate::words::{mentions, words};

/// The members of a type by name, inherited ones included.
#[derive(Default)]
struct Members {
    by_name: BTreeMap<String, Vec<Declared>>,
    /// The names of all its supertypes.
    bases: HashSet<String>,
    /// The supertypes whose members cannot be seen.
    foreign: Vec<Type>,
}

impl Comparison<'_> {
    pub(super) fn members(
        &self,
        old: &Declared,
        new: &Declared,
        flow: Flow,
        renamed: impl Fn(&Rc<Item>) -> Rc<Item>,
        loosened: impl Fn(&Rc<Item>) -> Rc<Item>,
    ) -> Vec<Incompatibility> {
        let (had, has) = (Members::of(self.before, old), Members::of(self.after, new));
        let gained_foreign = has.foreign.iter().any(|base| !had.foreign.contains(base));
        let mut breaks = self.lost_bases((old, &had), (new, &has), &renamed);
        for (name, members) in &had.by_name {
            for member in members {
                let found = match has.by_name.get(name) {
                    Some(successors) => {
                        let member =
                            Declared { place: member.place.clone(), item: renamed(&member.item) };
                        let successors: Vec<_> = successors
                            .iter()
                            .map(|it| Declared {
                                place: it.place.clone(),
                                item: loosened(&it.item),
                            })
                            .collect();
                        self.best(&member, &successors, flow.within(&old.item, &member.item))
                    }
                    None => {
                        let is_special = name.starts_with("__") || member.item.is_constructor();
                        let may_be_inherited =
                            gained_foreign || is_special && !has.foreign.is_empty();
                        let is_missed = !member.item.overrides && self.is_missed(member, new);
                        let is_generalised = || {
                            let added =
                                has.by_name.keys().filter(|it| !had.by_name.contains_key(*it));
                            added.into_iter().any(|it| may_generalise(it, name))
                        };
                        let fit =
                            if may_be_inherited || is_generalised() { Fit::Maybe } else { Fit::No };
                        let removed =
                            Incompatibility::removed(&member.place, name, &member.item.span);
                        Vec::from_iter(is_missed.then_some(Incompatibility { fit, ..removed }))
                    }
                };
                breaks.extend(found.into_iter().map(|mut found| {
                    found.members.insert(0, name.clone());
                    found.inherited |= old.item.members.iter().all(|own| own.name != *name);
                    found
                }));
            }
        }
        if !old.item.span.damaged && old.item.kind == new.item.kind && !old.item.is_sealed {
            breaks.extend(newly_required(old, &had, &has, flow));
        }
        breaks
    }

    /// The supertypes that are gone, or have other type arguments.
    fn lost_bases(
        &self,
        (old, had): (&Declared, &Members),
        (new, has): (&Declared, &Members),
        renamed: impl Fn(&Rc<Item>) -> Rc<Item>,
    ) -> Vec<Incompatibility> {
        let gained_foreign = has.foreign.iter().any(|base| !had.foreign.contains(base));
        let is_class = old.item.kind == Kind::Nominal;
        let language = new.place.source.language;
        let still_extends = |name| has.bases.iter().any(|base| language.is_subtype(base, name));
        let mut lost = Vec::new();
        let mut note = |fit, reason| {
            lost.extend((fit != Fit::Yes).then(|| Incompatibility::changed(old, new, fit, reason)));
        };
        let own = old.item.bases.iter().filter(|base| is_class && !had.foreign.contains(base));
        let is_private = |name: &str| name.starts_with('_');
        let names = had.foreign.iter().chain(own).filter_map(last_name);
        // A private name that is not a class may be an alias of the old base.
        let gained_alias = has.foreign.iter().filter_map(last_name).any(is_private);
        for name in names.filter(|name| !is_private(name) && !still_extends(name)) {
            // Another interface may have the same members, but another class fails `instanceof`.
            let fit =
                if gained_foreign && !is_class || gained_alias { Fit::Maybe } else { Fit::No };
            note(fit, format!("it no longer extends `{name}`"));
        }
        let sides = Sides { old: &old.place, new: &new.place };
        for base in &renamed(&old.item).bases {
            let alike = new.item.bases.iter().filter(|new| last_name(new) == last_name(base));
            let fit = Fit::any(alike.map(|new| self.fits(sides, base, new, Flow::Both)));
            let is_unseen = had.foreign.contains(base)
                && last_name(base).is_none_or(|name| has.bases.contains(name));
            note(Fit::doubtful_if(is_unseen && fit != Fit::Yes), "a supertype changed".to_owned());
        }
        lost
    }

    /// Whether users lose a member that `owner` no longer declares.
    fn is_missed(&self, member: &Declared, owner: &Declared) -> bool {
        let name = &member.item.name;
        let traits = member
            .item
            .implements
            .iter()
            .flat_map(|it| declarations(self.before, &member.place, it));
        if traits.into_iter().any(|it| it.item.hidden) {
            return false;
        }
        let sign = name
            .strip_prefix("impl ")
            .and_then(|it| words(it).next())
            .map_or_else(|| format!("fn {name}"), str::to_owned);
        let generates = |place: &&ScopeRef| {
            mentions(&place.scope.generators, &sign)
                && (!name.starts_with("impl ")
                    || mentions(&place.scope.generators, &owner.item.name))
        };
        let is_unread = owner.item.members.iter().any(|it| it.name == "__getattr__")
            || owner.item.span.damaged && mentions(&owner.place.source.text, name);
        let hideout = self
            .after
            .changed_scopes()
            .iter()
            .find(generates)
            .or(is_unread.then_some(&owner.place));
        hideout
            .inspect(|place| {
                self.mark_unverified(
                    place,
                    format!("the declaration of `{name}` can no longer be seen"),
                )
            })
            .is_none()
    }
}

/// Whether `new` implements the same trait as `old` did, for any type where that named one.
fn may_generalise(new: &str, old: &str) -> bool {
    new.starts_with("impl ") && mentions(new, "_") && words(new).take(2).eq(words(old).take(2))
}

/// The members that `has` adds, and that users must now supply.
fn newly_required(
    old: &Declared,
    had: &Members,
    has: &Members,
    flow: Flow,
) -> Vec<Incompatibility> {
    // Users rarely build an object that has methods, if the library gives them one.
    let is_data = had
        .by_name
        .values()
        .flatten()
        .all(|it| it.item.kind == Kind::Value || is_callback(&it.item));
    let fit = |member: &Item| match (member.breaks_on_add, flow) {
        (BreaksOnAdd::Nobody, _)
        | (BreaksOnAdd::Callers, Flow::Partly | Flow::Out | Flow::Read) => Fit::Yes,
        (BreaksOnAdd::Callers, Flow::Both) if !is_data => Fit::Maybe,
        // A supertype that cannot be seen may have required it already.
        _ if !had.foreign.is_empty() && !member.is_constructor() => Fit::Maybe,
        _ => Fit::No,
    };
    let added = has.by_name.iter().filter(|(name, _)| !had.by_name.contains_key(*name));
    let required = added.filter_map(|(name, overloads)| {
        let (fit, member) = overloads.iter().map(|it| (fit(&it.item), it)).max_by_key(|it| it.0)?;
        let found =
            Incompatibility::changed(old, member, fit, format!("`{name}` is new and required"));
        (fit != Fit::Yes).then(|| Incompatibility {
            members: vec![name.clone()],
            is_addition: true,
            ..found
        })
    });
    required.collect()
}

impl Members {
    fn of(resolver: &Resolver, owner: &Declared) -> Self {
        let mut members = Self::default();
        let mut seen = HashSet::from([Rc::as_ptr(&owner.item)]);
        let mut queue = std::collections::VecDeque::from([(owner.clone(), owner.item.clone())]);
        while let Some((declared, item)) = queue.pop_front() {
            let mut level: BTreeMap<String, Vec<Declared>> = BTreeMap::new();
            let extensions = resolver.extensions(&declared.place, &declared.item);
            for (place, block) in
                std::iter::once((declared.place.clone(), item.clone())).chain(extensions)
            {
                // An implementation for one of the package's own types is that type's member.
                if !declarations(resolver, &place, &block.ty).is_empty()
                    && block.kind == Kind::Nominal
                {
                    continue;
                }
                for member in block.members.iter().filter(|member| !member.hidden) {
                    let member = Declared { place: place.clone(), item: member.clone() };
                    level.entry(member.item.name.clone()).or_default().push(member);
                }
            }
            for (name, found) in level {
                members.by_name.entry(name).or_insert(found);
            }
            for base in &item.bases {
                members.bases.extend(last_name(base).map(str::to_owned));
                let mut found = declarations(resolver, &declared.place, base);
                let aliases = found.iter().filter(|it| it.item.kind == Kind::Alias);
                members
                    .bases
                    .extend(aliases.filter_map(|it| last_name(&it.item.ty)).map(str::to_owned));
                found.retain(|base| matches!(base.item.kind, Kind::Nominal | Kind::Shape));
                if found.is_empty() {
                    members.foreign.push(base.clone());
                }
                for parent in
                    found.into_iter().filter(|parent| seen.insert(Rc::as_ptr(&parent.item)))
                {
                    members.bases.insert(parent.item.name.clone());
                    let applied = applied(&parent.item, base);
                    queue.push_back((parent, applied));
                }
            }
        }
        members
    }
}

/// Whether `ty` is declared with `base` among its supertypes.
pub(super) fn extends(resolver: &Resolver, place: &ScopeRef, ty: &Type, base: &Type) -> bool {
    let has_base = |it: &Declared| {
        last_name(base).is_some_and(|name| Members::of(resolver, it).bases.contains(name))
    };
    declarations(resolver, place, ty).iter().any(has_base)
}
