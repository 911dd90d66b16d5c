//! Decides whether a new type is compatible with an old one, as far as syntax can tell.

use std::rc::Rc;

use super::fit::Fit;
use super::flow::Flow;
use super::items::{Comparison, Declared, applied, declarations, fit_of, last_name};
use super::members::extends;
use super::resolve::{Effort, Resolver};
use super::scope_ref::{ScopeRef, Target};
use crate::lang::listed;
use crate::outline::{Item, Kind, Link, Type};
use crate::words::mentions;

/// Named types are expanded this deep. Beyond it they go by name, which ends recursive types.
const DEEPEST_EXPANSION: usize = 4;

const BUILT_IN_HINTS: &str = "None void bool int float str bytes list dict set frozenset tuple";
const PRIMITIVES: &str = "string number boolean bigint symbol int str bytes bool float";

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

    fn is_null(&self) -> bool {
        matches!(last_name(self), Some("null" | "undefined" | "None"))
    }

    fn is_primitive(&self) -> bool {
        last_name(self).is_some_and(|name| listed(PRIMITIVES, name))
    }

    /// TypeScript's `any`, which every use is allowed for.
    fn is_unchecked(&self) -> bool {
        last_name(self) == Some("any")
    }

    pub(super) fn is_callable(&self) -> bool {
        match self {
            Self::Inline(item) => item.kind == Kind::Function,
            Self::Computed(inner) => inner.is_callable(),
            _ => matches!(last_name(self), Some("Callable" | "Function")),
        }
    }

    pub(super) fn may_be_callable(&self) -> bool {
        !matches!(self, Self::Literal(..)) && !self.is_primitive()
    }
}

impl Comparison<'_> {
    pub(super) fn fits(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> Fit {
        let is_opaque = |resolver, place: &ScopeRef, ty: &Type| match last_name(ty) {
            // An imported name in a hint may stand for any type.
            Some(name) if place.source.language.types_are_hints() => {
                !listed(BUILT_IN_HINTS, name) && declarations(resolver, place, ty).is_empty()
            }
            _ => matches!(ty, Type::Computed(_)),
        };
        let is_unknown = || {
            let is_plain = |ty: &Type| !matches!(ty, Type::Union(_)) && !ty.is_null();
            let language = sides.new.source.language;
            (is_plain(old) && is_plain(new) || !language.types_are_hints())
                && (is_opaque(self.before, sides.old, old) || is_opaque(self.after, sides.new, new))
                || flow.may_widen() && language.may_accept(old, new)
        };
        self.fits_as_written(sides, old, new, flow)
            .or(|| self.fits_expanded(sides, old, new, flow))
            .or(|| if is_unknown() { Fit::Maybe } else { Fit::No })
    }

    fn fits_as_written(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> Fit {
        let pairwise = |old: &[Type], new: &[Type], flow| {
            Fit::all(old.iter().zip(new).map(|(old, new)| self.fits(sides, old, new, flow)))
        };
        match (old, new) {
            (Type::Unknown, _) | (_, Type::Unknown) | (Type::Any, Type::Any) => Fit::Yes,
            _ if new.is_unchecked() => Fit::Yes,
            (_, Type::Any) => flow.may_widen().into(),
            _ if old.is_unchecked() && flow.may_narrow() => Fit::Maybe,
            (Type::Any, _) => flow.may_narrow().into(),
            (Type::Union(_), _) | (_, Type::Union(_)) => {
                self.fits_alternatives(sides, old.alternatives(), new.alternatives(), flow)
            }
            (Type::All(_), _) | (_, Type::All(_)) => {
                let (old, new) = (old.bounds(), new.bounds());
                let none_gained =
                    || Fit::all(new.iter().map(|it| self.source(sides, old, it, flow)));
                let none_lost =
                    || Fit::all(old.iter().map(|it| self.successor(sides, it, new, flow)));
                if flow.may_widen() { none_gained() } else { none_lost() }
            }
            (Type::Literal(old, _), Type::Literal(new, _)) => (old == new).into(),
            (Type::Literal(_, family), Type::Named(..)) => {
                (flow.may_widen() && last_name(new) == Some(family)).into()
            }
            (Type::Named(..), Type::Literal(_, family)) => {
                (flow.may_narrow() && last_name(old) == Some(family)).into()
            }
            (Type::Named(_, old_args), Type::Named(_, new_args))
                if last_name(old) == last_name(new) =>
            {
                self.reach_named(sides, old, new);
                let is_partial = last_name(old) == Some("Partial") && flow == Flow::In;
                let flow = if is_partial { Flow::Partly } else { flow };
                self.has_same_origin(sides, old, new).min(pairwise(old_args, new_args, flow))
            }
            (Type::Named(_, old_args), Type::Named(_, new_args))
                if match (last_name(old), last_name(new)) {
                    (Some("Array"), Some("ReadonlyArray")) => flow.may_widen(),
                    (Some("ReadonlyArray"), Some("Array")) => flow.may_narrow(),
                    _ => false,
                } =>
            {
                pairwise(old_args, new_args, flow)
            }
            (_, Type::Named(_, whole)) if last_name(new) == Some("Partial") && flow.may_widen() => {
                pairwise(std::slice::from_ref(old), whole, Flow::Partly)
            }
            (Type::Named(_, element), Type::Form(form, tuple))
                if last_name(old) == Some("Array") && form == "[]" && flow.may_narrow() =>
            {
                Fit::all(tuple.iter().map(|new| self.source(sides, element, new, flow)))
            }
            (Type::Form(old_form, old), Type::Form(new_form, new))
                if old_form == new_form && old.len() == new.len() =>
            {
                pairwise(old, new, flow)
            }
            (Type::Computed(old), Type::Computed(new)) => {
                let are_hints = sides.new.source.language.types_are_hints();
                self.fits_as_written(sides, old, new, if are_hints { flow } else { Flow::Both })
                    .min(Fit::doubtful_if(!are_hints && old != new))
            }
            (Type::Inline(old), Type::Inline(new)) => {
                let old = Declared { place: sides.old.clone(), item: old.clone() };
                let new = Declared { place: sides.new.clone(), item: new.clone() };
                fit_of(&self.item(&old, &new, flow))
            }
            _ => Fit::No,
        }
    }

    fn fits_alternatives(&self, sides: Sides, old: &[Type], new: &[Type], flow: Flow) -> Fit {
        let is_literal = |ty: &Type| matches!(ty, Type::Literal(..));
        // Users who read a value compare it with its literals, so those must stay.
        let must_stay = |ty: &&Type| !flow.may_narrow() || flow == Flow::Read && is_literal(ty);
        let kept = old.iter().filter(must_stay).map(|old| {
            self.successor(sides, old, new, if flow == Flow::Both { Flow::In } else { flow })
        });
        let has_cases = old.iter().filter(|ty| !ty.is_null()).count() > 1;
        let as_further_case = |ty: &Type| match ty {
            _ if flow == Flow::Out || ty.is_null() => Fit::No,
            Type::Literal(..) if old.iter().any(is_literal) => Fit::Yes,
            // An optional setting is seldom read back.
            _ if flow == Flow::Both && old.contains(&Type::named("undefined")) => Fit::Maybe,
            _ if has_cases
                && (!ty.is_primitive() || sides.new.source.language.types_are_hints()) =>
            {
                Fit::Maybe
            }
            _ => Fit::No,
        };
        let gained = new.iter().filter(|_| !flow.may_widen());
        let read = if flow == Flow::Both { Flow::Read } else { flow };
        let expected =
            gained.map(|new| self.source(sides, old, new, read).max(as_further_case(new)));
        Fit::all(kept.chain(expected))
    }

    /// How well the best of `new` replaces `old`. An equal one is tried first, so that a long
    /// union does not expand every pair.
    fn successor(&self, sides: Sides, old: &Type, new: &[Type], flow: Flow) -> Fit {
        let equal = new.iter().find(|new| *new == old);
        Fit::any(equal.into_iter().chain(new).map(|new| self.fits(sides, old, new, flow)))
    }

    /// How well `new` replaces the best of `old`.
    fn source(&self, sides: Sides, old: &[Type], new: &Type, flow: Flow) -> Fit {
        let equal = old.iter().find(|old| *old == new);
        Fit::any(equal.into_iter().chain(old).map(|old| self.fits(sides, old, new, flow)))
    }

    /// Whether one name still means the same, as `Error` does not if it was `io::Error`.
    fn has_same_origin(&self, sides: Sides, old: &Type, new: &Type) -> Fit {
        let (Type::Named(old_path, old_args), Type::Named(new_path, new_args)) = (old, new) else {
            return Fit::Yes;
        };
        let is_suspect = old_path.first().is_some_and(|name| self.suspects.names.contains(name));
        if old_path == new_path && old_args.len() == new_args.len() && !is_suspect {
            return Fit::Yes;
        }
        let is_relative =
            |path: &[String]| path.first().is_some_and(|it| listed("crate self super", it));
        let is_foreign = |resolver: &Resolver, place, path: &Vec<String>| {
            let targets = resolver.follow(place, &Link::here(path.clone()), Effort::Full);
            !is_relative(path) && matches!(targets.as_slice(), [Target::Foreign])
        };
        let was_foreign = is_foreign(self.before, sides.old, old_path);
        let own = declarations(self.after, sides.new, new);
        let is_ever_own = !own.is_empty() || !declarations(self.before, sides.old, old).is_empty();
        if was_foreign == is_foreign(self.after, sides.new, new_path)
            || !is_ever_own && !is_relative(old_path) && !is_relative(new_path)
        {
            return Fit::Yes;
        }
        // An import that did not resolve may have meant this very type, if that was there already.
        let is_new = |it: &Declared| {
            let source = self.before.reader.source(&it.place.source.path);
            source.is_none_or(|source| !mentions(&source.text, &it.item.name))
        };
        let is_requalified = old_path.len() > 1 && old_path != new_path;
        let is_other = was_foreign && own.iter().any(|it| is_requalified || is_new(it));
        if is_other { Fit::No } else { Fit::Maybe }
    }

    /// A type in a public signature is public, even if nothing exports it.
    fn reach_named(&self, sides: Sides, old: &Type, new: &Type) {
        let Type::Named(path, _) = old else { return };
        // One that did not change itself may still contain one that did.
        let is_affected = |target: &Target| match target {
            Target::Item(place, item) => {
                item.is_structural() && self.suspects.are_named_in(&place.source.text)
            }
            _ => false,
        };
        let lean = || self.before.follow(sides.old, &Link::here(path.clone()), Effort::Lean);
        if path.last().is_some_and(|name| self.suspects.names.contains(name))
            || lean().iter().any(is_affected)
        {
            for declared in declarations(self.before, sides.old, old) {
                self.reach(declared, || declarations(self.after, sides.new, new));
            }
        }
    }

    fn fits_expanded(&self, sides: Sides, old: &Type, new: &Type, flow: Flow) -> Fit {
        let (old_meaning, new_meaning) =
            (expand(self.before, sides.old, old), expand(self.after, sides.new, new));
        let is_subtype = last_name(old) != last_name(new)
            && match flow.may_widen() {
                true => self.became_subtype(sides, old, new),
                false => extends(self.after, sides.new, new, old),
            };
        if is_subtype || old_meaning.is_none() && new_meaning.is_none() {
            return (is_subtype || self.is_renamed(sides, old, new)).into();
        }
        let depth = self.expanding.get();
        if depth == DEEPEST_EXPANSION {
            return (last_name(old) == last_name(new)).into();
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

/// What an alias, an interface or an intersection of interfaces stands for.
fn expand(resolver: &Resolver, place: &ScopeRef, ty: &Type) -> Option<(ScopeRef, Type)> {
    if let Type::All(parts) = ty {
        let is_shape = |part: &Type| match part {
            Type::Inline(item) => item.kind == Kind::Shape,
            _ => declarations(resolver, place, part).iter().any(|it| it.item.kind == Kind::Shape),
        };
        let joined = || (place.clone(), Type::Inline(Rc::new(Item::intersection(parts))));
        return parts.iter().any(is_shape).then(joined);
    }
    let Declared { place, item } = declarations(resolver, place, ty).into_iter().next()?;
    match item.kind {
        Kind::Alias => Some((place, applied(&item, ty).ty.clone())),
        Kind::Shape => Some((place, Type::Inline(applied(&item, ty)))),
        _ => None,
    }
}
