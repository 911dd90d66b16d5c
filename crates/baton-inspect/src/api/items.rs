//! Compares two declarations of one name, with their members.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::place::{Place, Target};
use super::resolve::{Effort, Resolver, View};
use super::suspects::Suspects;
use super::types::{Flow, Sides};
use crate::outline::{Duty, Item, Kind, Link, Site, Type};
use crate::reader::Source;

#[derive(Clone)]
pub(super) struct Declared {
    pub place: Place,
    pub item: Rc<Item>,
}

/// One way in which the new declaration fails the users of the old.
pub(super) struct Break {
    /// The path from the compared declaration to the member at fault.
    pub members: Vec<String>,
    /// The declaration's own name, for when it is exported without one.
    pub symbol: String,
    pub before: (Rc<Source>, Site),
    pub after: Option<(Rc<Source>, Site)>,
    pub reason: String,
}

impl Break {
    pub(super) fn removed(place: &Place, symbol: &str, site: &Site) -> Self {
        let before = (place.source.clone(), site.clone());
        Self {
            members: Vec::new(),
            symbol: symbol.to_owned(),
            before,
            after: None,
            reason: "removed".to_owned(),
        }
    }

    fn changed(old: &Declared, new: &Declared, reason: String) -> Self {
        let after = Some((new.place.source.clone(), new.item.site.clone()));
        Self { after, reason, ..Self::removed(&old.place, &old.item.name, &old.item.site) }
    }
}

/// A type that a public signature names, and the declarations that took its place.
type Reached = (Declared, Vec<Declared>, Flow);

pub(super) struct Comparison<'a> {
    pub before: &'a Resolver<'a>,
    pub after: &'a Resolver<'a>,
    pub suspects: &'a Suspects<'a>,
    /// How many named types are being expanded, one within the other.
    pub expanding: Cell<usize>,
    reached: RefCell<Vec<Reached>>,
    seen: RefCell<HashSet<(*const Item, Flow)>>,
}

/// The members of a type by name, inherited ones included.
#[derive(Default)]
struct Members {
    by_name: BTreeMap<String, Vec<Declared>>,
    /// The names of all its supertypes.
    bases: HashSet<String>,
    /// The supertypes whose members cannot be seen.
    foreign: Vec<Type>,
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
            reached: RefCell::default(),
            seen: RefCell::default(),
        }
    }

    pub(super) fn reach(&self, old: Declared, new: Vec<Declared>, flow: Flow) {
        if self.seen.borrow_mut().insert((Rc::as_ptr(&old.item), flow)) {
            self.reached.borrow_mut().push((old, new, flow));
        }
    }

    pub(super) fn next_reached(&self) -> Option<Reached> {
        self.reached.borrow_mut().pop()
    }

    /// The breaks against whichever of `candidates`, such as overloads, serves best.
    pub(super) fn best(&self, old: &Declared, candidates: &[Declared], flow: Flow) -> Vec<Break> {
        let mut candidates: Vec<_> = candidates.iter().collect();
        candidates.sort_by_key(|new| {
            (new.item.kind != old.item.kind, new.item.site.header != old.item.site.header)
        });
        let mut best: Option<Vec<Break>> = None;
        for new in candidates {
            let breaks = self.item(old, new, flow);
            if breaks.is_empty() {
                return breaks;
            }
            best.get_or_insert(breaks);
        }
        best.unwrap_or_default()
    }

    pub(super) fn item(&self, old: &Declared, new: &Declared, flow: Flow) -> Vec<Break> {
        let could_be_anything = |item: &Item| item.kind == Kind::Value && item.ty == Type::Unknown;
        let is_type_only = |item: &Item| matches!(item.kind, Kind::Shape | Kind::Alias);
        if old.item.kind != new.item.kind
            && (could_be_anything(&old.item)
                || could_be_anything(&new.item) && !is_type_only(&old.item))
        {
            return Vec::new();
        }
        if new.item.kind == Kind::Alias
            && old.item.kind != Kind::Alias
            && last_name(&new.item.ty).is_some()
        {
            // A type was renamed and its old name kept. An alias that fills in parameters is not followed.
            let mut meant = declarations(self.after, &new.place, &new.item.ty);
            meant.retain(|it| {
                it.item.kind != Kind::Alias && it.item.generics.len() == old.item.generics.len()
            });
            return self.best(old, &meant, flow);
        }
        let renames = renamed_generics(&old.item, &new.item);
        let sides = Sides { old: &old.place, new: &new.place };
        let renamed = |item: &Rc<Item>| {
            if renames.is_empty() { item.clone() } else { Rc::new(item.substitute(&renames)) }
        };
        let damaged = old.item.site.damaged || new.item.site.damaged;
        let reason =
            if damaged { None } else { self.header(sides, &renamed(&old.item), &new.item, flow) };
        let mut breaks: Vec<_> =
            reason.map(|reason| Break::changed(old, new, reason)).into_iter().collect();
        if breaks.is_empty() || old.item.kind == new.item.kind {
            breaks.extend(self.members(old, new, flow, renamed));
        }
        breaks
    }

    fn members(
        &self,
        old: &Declared,
        new: &Declared,
        flow: Flow,
        renamed: impl Fn(&Rc<Item>) -> Rc<Item>,
    ) -> Vec<Break> {
        let (had, has) = (Members::of(self.before, old), Members::of(self.after, new));
        let gained_foreign = has.foreign.iter().any(|base| !had.foreign.contains(base));
        let mut breaks = Vec::new();
        for base in &had.foreign {
            if let Some(name) =
                last_name(base).filter(|name| !has.bases.contains(*name) && !gained_foreign)
            {
                breaks.push(Break::changed(old, new, format!("it no longer extends `{name}`")));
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
                breaks.push(Break::changed(old, new, format!("it no longer extends `{name}`")));
            }
        }
        for (name, members) in &had.by_name {
            for member in members {
                let found = match has.by_name.get(name) {
                    Some(heirs) => {
                        let member =
                            Declared { place: member.place.clone(), item: renamed(&member.item) };
                        self.best(&member, heirs, flow.within(&member.item))
                    }
                    None => {
                        let is_special = name.starts_with("__") || member.item.is_constructor();
                        let unseen = gained_foreign
                            || is_special && !has.foreign.is_empty()
                            || member.item.overrides
                            // A trait of the same crate may be private, and answers for itself if not.
                            || member.item.implements.iter().flat_map(|it| declarations(self.before, &member.place, it)).any(|it| !it.item.site.header.starts_with("pub ") || it.item.name.contains("Sealed"))
                            || new.item.site.damaged && crate::words::mentions(&new.place.source.text, name)
                            || name.strip_prefix("impl ").is_some_and(|name| {
                                crate::words::words(name).next().is_some_and(|name| new.place.may_hide(name))
                            });
                        let removed = Break::removed(&member.place, name, &member.item.site);
                        if unseen { Vec::new() } else { vec![removed] }
                    }
                };
                breaks.extend(found.into_iter().map(|mut found| {
                    found.members.insert(0, name.clone());
                    found
                }));
            }
        }
        // An object with methods is nearly always made by the library, wherever it is passed.
        let is_data = had.by_name.values().flatten().all(|member| member.item.kind == Kind::Value);
        let is_known =
            had.foreign.is_empty() && !old.item.site.damaged && old.item.kind == new.item.kind;
        for (name, members) in
            has.by_name.iter().filter(|(name, _)| is_known && !had.by_name.contains_key(*name))
        {
            let binds = |member: &&Declared| match member.item.duty {
                Duty::Nobody => false,
                Duty::Callers => flow == Flow::In && is_data,
                Duty::Everyone => true,
            };
            if let Some(member) = members.iter().find(binds) {
                let found = Break::changed(old, member, format!("`{name}` is new and required"));
                breaks.push(Break { members: vec![name.clone()], ..found });
            }
        }
        breaks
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

/// The declarations that a named type means.
pub(super) fn declarations(resolver: &Resolver, place: &Place, ty: &Type) -> Vec<Declared> {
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

/// Type parameters are known by position, so the old ones take the new names.
fn renamed_generics<'a>(old: &'a Item, new: &Item) -> Vec<(&'a str, Type)> {
    let pairs = old.generics.iter().zip(&new.generics).filter(|(old, new)| old.name != new.name);
    pairs.map(|(old, new)| (old.name.as_str(), Type::named(&new.name))).collect()
}
