//! Which way the values of a type travel between a library and its users.

use std::collections::HashSet;
use std::rc::Rc;

use super::items::{Declared, declarations, last_name};
use super::resolve::{Effort, Resolver, View};
use super::scope_ref::{ScopeRef, Target};
use crate::outline::{Access, BreaksOnAdd, Item, Kind, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Flow {
    /// From users into the library: the type may widen.
    In,
    /// As `In`, but users need not supply every member, as with `Partial<T>`.
    Partly,
    /// A result: the type may narrow.
    Out,
    /// A property that users read: the type may narrow, and a set of cases may grow.
    Read,
    /// Users read it and supply it.
    Both,
}

impl Flow {
    pub(super) fn may_widen(self) -> bool {
        matches!(self, Self::In | Self::Partly)
    }

    pub(super) fn may_narrow(self) -> bool {
        matches!(self, Self::Out | Self::Read)
    }

    /// The flow for a member. Users call the methods of a class even if they pass it in.
    pub(super) fn within(self, owner: &Item, member: &Item) -> Self {
        match (member.kind, owner.kind) {
            (Kind::Function, _) if self != Self::Out && is_callback(member) => Self::In,
            (Kind::Function, Kind::Shape) if self.may_widen() => Self::In,
            (Kind::Function, _) => Self::Read,
            (Kind::Value, Kind::Nominal) if member.access == Access::ReadOnly => Self::Read,
            (_, Kind::Nominal) => Self::Both,
            _ if self == Self::Partly => Self::In,
            _ => self,
        }
    }

    fn reversed(self) -> Self {
        if self.may_widen() { Self::Out } else { Self::In }
    }
}

/// Whether users supply this function, since it is optional or named as a handler.
pub(super) fn is_callback(member: &Item) -> bool {
    let is_handler =
        member.name.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_handler && member.breaks_on_add == BreaksOnAdd::Callers || member.is_optional()
}

/// How the public signatures use each type, directly or through other types.
pub(super) struct Flows(HashSet<(*const Item, Flow)>);

impl Flows {
    pub(super) fn from_entries(resolver: &Resolver, entries: &[ScopeRef]) -> Self {
        let mut search = Search { resolver, pending: Vec::new() };
        let (mut modules, mut opened) = (entries.to_vec(), HashSet::new());
        while let Some(module) = modules.pop() {
            if !opened.insert(Rc::as_ptr(&module.scope)) {
                continue;
            }
            let table = resolver.table(&module, View::Outside, Effort::Full);
            for target in table.values().flatten().flat_map(|it| resolver.meaning(it, Effort::Full))
            {
                match target {
                    Target::Module(inner) => modules.push(inner),
                    // To export a type says nothing of its flow, but its methods are there to be called.
                    Target::Item(place, item) if item.is_structural() => {
                        let methods = item.members.iter().filter(|it| it.kind == Kind::Function);
                        methods.for_each(|it| {
                            search.item(&place, it, Flow::Read.within(&item, it));
                        });
                    }
                    Target::Item(place, item) => {
                        search.pending.push((Declared { place, item }, Flow::Out));
                    }
                    _ => {}
                }
            }
        }
        let mut found = HashSet::new();
        while let Some((Declared { place, item }, flow)) = search.pending.pop() {
            if found.insert((Rc::as_ptr(&item), flow)) {
                search.item(&place, &item, flow);
            }
        }
        Self(found)
    }

    /// The flows by which to judge this type. None if no public signature names it.
    pub(super) fn of(&self, item: &Rc<Item>) -> &'static [Flow] {
        let has = |flow| self.0.contains(&(Rc::as_ptr(item), flow));
        match (has(Flow::In), has(Flow::Partly), has(Flow::Out)) {
            (true, _, true) => &[Flow::Both],
            (true, _, false) => &[Flow::In],
            (false, true, true) => &[Flow::Partly, Flow::Read],
            (false, true, false) => &[Flow::Partly],
            (false, false, true) => &[Flow::Read],
            (false, false, false) => &[],
        }
    }
}

struct Search<'a> {
    resolver: &'a Resolver<'a>,
    pending: Vec<(Declared, Flow)>,
}

impl Search<'_> {
    fn item(&mut self, place: &ScopeRef, item: &Item, flow: Flow) {
        let flow = if flow.may_widen() && item.kind != Kind::Nominal { flow } else { Flow::Out };
        item.generics.iter().for_each(|it| self.ty(place, &it.ty, Flow::Partly));
        item.params.iter().for_each(|it| self.ty(place, &it.ty, flow.reversed()));
        item.bases.iter().chain([&item.ty]).for_each(|it| self.ty(place, it, flow));
        for member in item.members.iter().filter(|it| !it.hidden) {
            self.item(place, member, flow.within(item, member));
        }
    }

    fn ty(&mut self, place: &ScopeRef, ty: &Type, flow: Flow) {
        match ty {
            Type::Named(_, arguments) => {
                let declared = declarations(self.resolver, place, ty);
                self.pending.extend(declared.into_iter().map(|it| (it, flow)));
                let is_partial = last_name(ty) == Some("Partial") && flow == Flow::In;
                let flow = if is_partial { Flow::Partly } else { flow };
                arguments.iter().for_each(|it| self.ty(place, it, flow));
            }
            Type::Union(types) | Type::All(types) | Type::Form(_, types) => {
                types.iter().for_each(|it| self.ty(place, it, flow));
            }
            Type::Computed(inner) => self.ty(place, inner, flow),
            Type::Inline(item) => self.item(place, item, flow),
            Type::Unknown | Type::Any | Type::Literal(..) => {}
        }
    }
}
