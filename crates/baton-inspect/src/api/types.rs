//! Decides whether a new type is compatible with an old one, as far as syntax can tell.

use super::items::{Comparison, Declared, applied, declarations, last_name};
use super::members::extends;
use super::resolve::Resolver;
use super::scope_ref::ScopeRef;
use crate::lang::listed;
use crate::outline::{BreaksOnAdd, Item, Kind, Type};

/// Named types are expanded this deep. Beyond it they go by name, which ends recursive types.
const DEEPEST_EXPANSION: usize = 4;

const BUILT_IN_HINTS: &str = "None void bool int float str bytes list dict set frozenset tuple";

/// Which way values of a type travel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Flow {
    /// From users into the library: the type may widen.
    In,
    /// From the library to its users: the type may narrow.
    Out,
    /// Not known. The type may gain alternatives, which is an addition.
    Either,
    /// As `Either`, for a value that users are known to read: it must not become null or absent.
    Read,
}

impl Flow {
    /// The flow for a member. Users call the methods of a class even if they pass it in, and
    /// supply the functions that are optional or named as handlers.
    pub(super) fn within(self, owner: &Item, member: &Item) -> Self {
        let is_handler =
            member.name.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase))
                && member.breaks_on_add == BreaksOnAdd::Callers;
        match member.kind {
            Kind::Function
                if self != Self::Out
                    && (is_handler || member.offers.iter().any(|it| it == "optional")) =>
            {
                Self::In
            }
            Kind::Function => Self::Either,
            Kind::Value if owner.kind == Kind::Nominal => Self::Read,
            _ => self,
        }
    }
}

/// Where the names in the old and in the new type are looked up.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub old: &'a ScopeRef,
    pub new: &'a ScopeRef,
}

impl Type {
    /// Whether callers can have had no use for a result of this type.
    pub(super) fn is_nothing(&self) -> bool {
        self.alternatives().iter().all(|ty| match ty {
            Self::Named(_, inner) if last_name(ty) == Some("Promise") => {
                inner.iter().all(Self::is_nothing)
            }
            _ => last_name(ty) == Some("void"),
        })
    }

    fn is_nullable(&self) -> bool {
        self.alternatives().iter().any(|ty| matches!(last_name(ty), Some("null" | "undefined")))
    }

    pub(super) fn may_be_callable(&self) -> bool {
        match self {
            Self::Literal(..) => false,
            _ => !last_name(self)
                .is_some_and(|name| listed("string number boolean int str bool float", name)),
        }
    }
}

impl Comparison<'_> {
    pub(super) fn fits(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> bool {
        if self.fits_as_written(sides, old, new, flow) || self.fits_expanded(sides, old, new, flow)
        {
            return true;
        }
        let is_opaque = |resolver, place: &ScopeRef, ty: &Type| match last_name(ty) {
            // An imported name in a hint may stand for any type.
            Some(name) if place.source.language.types_are_hints() => {
                !listed(BUILT_IN_HINTS, name) && declarations(resolver, place, ty).is_empty()
            }
            _ => matches!(ty, Type::Computed(_)),
        };
        let is_plain = !matches!(old, Type::Union(_))
            && !matches!(new, Type::Union(_))
            && ![old, new].contains(&&Type::named("None"));
        let is_unknown = (is_plain || !sides.new.source.language.types_are_hints())
            && (is_opaque(self.before, sides.old, old) || is_opaque(self.after, sides.new, new));
        if is_unknown {
            self.mark_unverified(
                sides.new,
                "a type changed that only a type checker can work out".to_owned(),
            );
        }
        is_unknown
    }

    fn fits_as_written(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> bool {
        let fits = |old: &Type, new: &Type| self.fits(sides, old, new, flow);
        let pairwise =
            |old: &[Type], new: &[Type]| old.iter().zip(new).all(|(old, new)| fits(old, new));
        // Equal alternatives are tried first, so that a long union does not expand every pair.
        let has_successor = |old: &Type, new: &[Type]| {
            new.iter().find(|new| *new == old).into_iter().chain(new).any(|new| fits(old, new))
        };
        let has_source = |old: &[Type], new: &Type| {
            old.iter().find(|old| *old == new).into_iter().chain(old).any(|old| fits(old, new))
        };
        match (old, new) {
            (Type::Unknown, _) | (_, Type::Unknown) | (Type::Any, Type::Any) => true,
            (_, Type::Any) => flow != Flow::Out,
            (Type::Any, _) => flow == Flow::Out,
            (Type::Union(_), _) | (_, Type::Union(_)) => match flow {
                Flow::Read if new.is_nullable() && !old.is_nullable() => false,
                Flow::Out => {
                    new.alternatives().iter().all(|new| has_source(old.alternatives(), new))
                }
                _ => old.alternatives().iter().all(|old| has_successor(old, new.alternatives())),
            },
            (Type::All(_), _) | (_, Type::All(_)) => match flow {
                Flow::In => new.bounds().iter().all(|new| has_source(old.bounds(), new)),
                _ => old.bounds().iter().all(|old| has_successor(old, new.bounds())),
            },
            (Type::Literal(old, _), Type::Literal(new, _)) => old == new,
            (Type::Literal(_, family), Type::Named(..)) => {
                flow != Flow::Out && last_name(new) == Some(family)
            }
            (Type::Named(..), Type::Literal(_, family)) => {
                flow == Flow::Out && last_name(old) == Some(family)
            }
            (Type::Named(_, old_args), Type::Named(_, new_args))
                if last_name(old) == last_name(new) =>
            {
                self.reach_named(sides, old, new, flow);
                // Nothing in `Partial<T>` is required, whatever `T` gains.
                let flow = if last_name(old) == Some("Partial") { Flow::Either } else { flow };
                old_args.iter().zip(new_args).all(|(old, new)| self.fits(sides, old, new, flow))
            }
            (_, Type::Named(_, whole))
                if last_name(new) == Some("Partial") && flow != Flow::Out =>
            {
                whole.iter().all(|new| fits(old, new))
            }
            (Type::Named(_, element), Type::Form(form, tuple))
                if last_name(old) == Some("Array") && form == "[]" =>
            {
                flow == Flow::Out && tuple.iter().all(|new| has_source(element, new))
            }
            (Type::Form(old_form, old), Type::Form(new_form, new)) => {
                old_form == new_form && old.len() == new.len() && pairwise(old, new)
            }
            (Type::Computed(old), Type::Computed(new)) => {
                self.fits_as_written(sides, old, new, Flow::Either)
            }
            (Type::Inline(old), Type::Inline(new)) => {
                let old = Declared { place: sides.old.clone(), item: old.clone() };
                self.item(&old, &Declared { place: sides.new.clone(), item: new.clone() }, flow)
                    .is_empty()
            }
            _ => false,
        }
    }

    /// A type in a public signature is public, even if nothing exports it.
    fn reach_named(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) {
        if last_name(old).is_some_and(|name| self.suspects.names.contains(name)) {
            for declared in declarations(self.before, sides.old, old) {
                let flow = match (flow, declared.item.kind) {
                    (Flow::In, Kind::Shape | Kind::Alias) => Flow::In,
                    (Flow::Out | Flow::Read, Kind::Shape) => Flow::Read,
                    _ => Flow::Either,
                };
                self.reach(declared, declarations(self.after, sides.new, new), flow);
            }
        }
    }

    fn fits_expanded(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> bool {
        let (old_meaning, new_meaning) =
            (expand(self.before, sides.old, old), expand(self.after, sides.new, new));
        if old_meaning.is_none() && new_meaning.is_none() {
            return self.is_renamed(sides, old, new)
                || flow != Flow::Out && self.became_subtype(sides, old, new)
                || flow != Flow::In && extends(self.after, sides.new, new, old);
        }
        let depth = self.expanding.get();
        if depth == DEEPEST_EXPANSION {
            return last_name(old) == last_name(new);
        }
        let (old_place, old) =
            old_meaning.as_ref().map_or((sides.old, old), |(place, ty)| (place, ty));
        let (new_place, new) =
            new_meaning.as_ref().map_or((sides.new, new), |(place, ty)| (place, ty));
        self.expanding.set(depth + 1);
        let fits = self.fits(Sides { old: old_place, new: new_place }, old, new, flow);
        self.expanding.set(depth);
        fits
    }

    /// Whether the class that `old` named now has `new` among its supertypes.
    fn became_subtype(&self, sides: Sides, old: &Type, new: &Type) -> bool {
        declarations(self.before, sides.old, old).iter().any(|it| {
            let successor = self.after.reader.source(&it.place.source.path).map(ScopeRef::of);
            successor
                .is_some_and(|place| extends(self.after, &place, &Type::named(&it.item.name), new))
        })
    }

    /// Whether two different names mean one class, through an import alias or a kept old name.
    fn is_renamed(&self, sides: Sides, old: &Type, new: &Type) -> bool {
        if last_name(old) == last_name(new) {
            return false;
        }
        let meant = declarations(self.after, sides.new, new);
        let is_meant = |name: &str| meant.iter().any(|it| it.item.name == name);
        let by_old_name = declarations(self.after, sides.new, old);
        let mut earlier = declarations(self.before, sides.old, old).into_iter().chain(by_old_name);
        earlier.any(|it| {
            is_meant(&it.item.name)
                || it.item.kind == Kind::Alias && last_name(&it.item.ty).is_some_and(is_meant)
        })
    }
}

/// What an alias or an interface stands for.
fn expand(resolver: &Resolver, place: &ScopeRef, ty: &Type) -> Option<(ScopeRef, Type)> {
    let Declared { place, item } = declarations(resolver, place, ty).into_iter().next()?;
    match item.kind {
        Kind::Alias => Some((place, applied(&item, ty).ty.clone())),
        Kind::Shape => Some((place, Type::Inline(applied(&item, ty)))),
        _ => None,
    }
}
