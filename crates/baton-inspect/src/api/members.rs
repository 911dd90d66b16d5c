//! Compares the members of two types, with those that they inherit.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::items::{Comparison, Declared, Incompatibility, applied, declarations, last_name};
use super::resolve::Resolver;
use super::scope_ref::ScopeRef;
use super::types::Flow;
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
        let mut breaks = Vec::new();
        for base in &had.foreign {
            if let Some(name) =
                last_name(base).filter(|name| !has.bases.contains(*name) && !gained_foreign)
            {
                breaks.push(Incompatibility::changed(
                    old,
                    new,
                    format!("it no longer extends `{name}`"),
                ));
            }
        }
        if old.item.kind == Kind::Nominal && !gained_foreign {
            let direct = old
                .item
                .bases
                .iter()
                .filter(|base| !had.foreign.contains(base))
                .filter_map(last_name);
            for name in direct.filter(|name| !has.bases.contains(*name) && !name.starts_with('_')) {
                breaks.push(Incompatibility::changed(
                    old,
                    new,
                    format!("it no longer extends `{name}`"),
                ));
            }
        }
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
                        let is_inherited = gained_foreign
                            || is_special && !has.foreign.is_empty()
                            || member.item.overrides;
                        let is_missed = !is_inherited && self.is_missed(member, new);
                        Vec::from_iter(is_missed.then(|| {
                            Incompatibility::removed(&member.place, name, &member.item.span)
                        }))
                    }
                };
                breaks.extend(found.into_iter().map(|mut found| {
                    found.members.insert(0, name.clone());
                    found.inherited |= old.item.members.iter().all(|own| own.name != *name);
                    found
                }));
            }
        }
        // Users rarely build an object that has methods, so a new member breaks them only on a
        // plain data type.
        let is_data = had.by_name.values().flatten().all(|member| member.item.kind == Kind::Value);
        let is_known =
            had.foreign.is_empty() && !old.item.span.damaged && old.item.kind == new.item.kind;
        for (name, members) in
            has.by_name.iter().filter(|(name, _)| is_known && !had.by_name.contains_key(*name))
        {
            let binds = |member: &&Declared| match member.item.breaks_on_add {
                BreaksOnAdd::Nobody => false,
                BreaksOnAdd::Callers => flow == Flow::In && is_data,
                BreaksOnAdd::Everyone => true,
            };
            if let Some(member) = members.iter().find(binds) {
                let found =
                    Incompatibility::changed(old, member, format!("`{name}` is new and required"));
                breaks.push(Incompatibility { members: vec![name.clone()], ..found });
            }
        }
        breaks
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
