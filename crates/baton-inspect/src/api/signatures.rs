//! Decides whether every call that fitted the old signature fits the new one.

use std::rc::Rc;

use super::fit::{Fit, Objection};
use super::flow::Flow;
use super::items::Comparison;
use super::types::Sides;
use crate::outline::{Access, BreaksOnAdd, Item, Kind, Param, Passing, Type};

impl Comparison<'_> {
    /// Why the new declaration may not replace the old one, not counting members.
    pub(super) fn header(&self, sides: Sides, old: &Item, new: &Item, flow: Flow) -> Objection {
        let mut objection = Objection::default();
        if old.kind != new.kind && (old.kind, new.kind) != (Kind::Shape, Kind::Nominal) {
            objection.unless(
                self.other_kind(sides, old, new, flow),
                "it is a different kind of declaration",
            );
            return objection;
        }
        if old.kind == Kind::Function && flow == Flow::Both {
            // A function type that users can supply is seldom one that they call.
            let mut objection = self.header(sides, old, new, Flow::In);
            if let Some((_, reason)) = self.header(sides, old, new, Flow::Read).0 {
                objection.unless(Fit::Maybe, reason);
            }
            return objection;
        }
        qualities(old, new, flow, &mut objection);
        let is_function = old.kind == Kind::Function;
        // A function's type parameters are inferred from the call, unless its callers wrote them.
        let needed = |item: &Item| item.generics.iter().filter(|it| it.is_required()).count();
        let is_kept = needed(new) <= needed(old) && new.generics.len() >= old.generics.len();
        objection.unless(
            if is_function {
                Fit::doubtful_if(!is_kept && !old.generics.is_empty())
            } else {
                is_kept.into()
            },
            "it takes a different number of type parameters",
        );
        // Where the parameters use them differently, type parameters no longer mean the same.
        let is_reworked = old.params.iter().zip(&new.params).any(|(old, new)| old.ty != new.ty);
        for (old, new) in old.generics.iter().zip(&new.generics) {
            let fit = self.fits(sides, &old.ty, &new.ty, Flow::In);
            let fit = if is_reworked { fit.max(Fit::Maybe) } else { fit };
            objection.unless(fit, format_args!("the bound of `{}` is stricter", new.name));
        }
        let are_hints = sides.new.source.language.types_are_hints();
        let is_inferred = !are_hints && (old.ty == Type::Unknown) != (new.ty == Type::Unknown);
        // Other hints on the same code were most likely wrong before.
        let is_corrected = are_hints && old.span.body.is_some() && old.span.body == new.span.body;
        let types = |old: &Type, new: &Type, flow| {
            self.fits(sides, old, new, flow).max(if is_corrected { Fit::Maybe } else { Fit::No })
        };
        let fits = |flow| types(&old.ty, &new.ty, flow).min(Fit::doubtful_if(is_inferred));
        if !is_function {
            // To make a hint more exact breaks nobody.
            let is_hint = are_hints && old.kind == Kind::Value;
            objection.unless(fits(if is_hint { Flow::Read } else { flow }), "its type changed");
            return objection;
        }
        let is_callback = flow.may_widen();
        let (arguments, result) =
            if is_callback { (Flow::Out, Flow::In) } else { (Flow::In, Flow::Out) };
        parameters(&old.params, &new.params, arguments, types, &mut objection);
        if !(if is_callback { new.ty == Type::named("void") } else { old.ty.is_nothing() }) {
            objection.unless(fits(result), "its result type changed");
        }
        objection
    }

    /// Whether a declaration of another kind can stand in for the old one.
    fn other_kind(&self, sides: Sides, old: &Item, new: &Item, flow: Flow) -> Fit {
        let could_be_anything = |item: &Item| item.ty == Type::Unknown && !item.is_data;
        let value = if old.kind == Kind::Value { old } else { new };
        let is_possible = match (old.kind, new.kind) {
            (Kind::Function, Kind::Value) | (Kind::Value, Kind::Function) => {
                let is_typed = value.ty != Type::Unknown && !value.is_data;
                let fit = self.fits(sides, &as_type(old), &as_type(new), flow);
                if is_typed && (fit == Fit::Yes || matches!(value.ty, Type::Union(_))) {
                    return fit;
                }
                value.ty.is_callable() || !value.is_data && value.ty.may_be_callable()
            }
            (Kind::Value, _) | (Kind::Nominal, Kind::Value) => could_be_anything(value),
            (Kind::Alias, Kind::Nominal | Kind::Shape) => {
                matches!(old.ty, Type::Named(..) | Type::Computed(_))
            }
            (Kind::Shape, Kind::Alias) => matches!(new.ty, Type::Computed(_)),
            _ => false,
        };
        if is_possible { Fit::Maybe } else { Fit::No }
    }
}

/// The type of a value or a function.
fn as_type(item: &Item) -> Type {
    if item.kind != Kind::Function {
        return item.ty.clone();
    }
    let bare = Item {
        offers: Vec::new(),
        demands: Vec::new(),
        breaks_on_add: BreaksOnAdd::Nobody,
        ..item.clone()
    };
    let absent = item.is_optional().then(|| Type::named("undefined"));
    Type::union([Type::Inline(Rc::new(bare))].into_iter().chain(absent))
}

/// `flow` is [`Flow::Out`] for a callback, which the library calls.
fn parameters(
    old: &[Param],
    new: &[Param],
    flow: Flow,
    types: impl Fn(&Type, &Type, Flow) -> Fit,
    objection: &mut Objection,
) {
    let by_position = |param: &&Param| param.passing != Passing::Name;
    let by_name = |param: &&Param| param.passing != Passing::Position;
    let positional: Vec<_> =
        new.iter().filter(by_position).take_while(|param| !param.rest).collect();
    let rest = new.iter().filter(by_position).find(|new| new.rest);
    let keywords = new.iter().find(|new| new.rest && new.passing == Passing::Name);
    // What a catch-all took may now have parameters of its own.
    let is_spelled_out = old.iter().any(|it| it.rest)
        && new.iter().any(|new| new.optional && old.iter().all(|old| old.name != new.name));
    let if_caught = if is_spelled_out { Fit::Maybe } else { Fit::No };
    let mut served = Vec::new();
    for (index, param) in old.iter().enumerate() {
        let name = &param.name;
        let mut check = |fit: Fit, what: &str| {
            objection.unless(fit, format_args!("parameter `{name}` {what}"));
        };
        let named = new.iter().filter(by_name).find(|new| new.name == *name && !new.rest);
        let placed = positional.get(index).copied().or(rest);
        let successor = match param.passing {
            Passing::Name if param.rest => keywords,
            _ if param.rest => rest,
            Passing::Name => named.or(keywords),
            Passing::Position => placed,
            Passing::Either => match (placed, named) {
                (Some(placed), Some(named)) if placed.name == named.name => Some(named),
                (Some(placed), None) if placed.rest => keywords,
                (_, Some(_)) => return check(Fit::No, "moved"),
                _ => None,
            },
        };
        let Some(successor) = successor else {
            check(if param.rest { if_caught } else { Fit::No }, "is gone");
            continue;
        };
        served.push(successor);
        let is_swapped = successor.name != *name
            && positional.iter().any(|new| new.name == *name)
            && !name.starts_with('_')
            && (param.ty == Type::Unknown || param.ty == successor.ty);
        if flow == Flow::In {
            check((!is_swapped || param.rest).into(), "moved");
            check((!param.optional || !successor.is_required()).into(), "is now required");
        }
        if successor.rest != param.rest {
            check(Fit::Maybe, "is no longer declared");
            continue;
        }
        check(types(&param.ty, &successor.ty, flow), "has another type");
        if let (Some(had), Some(has)) = (&param.default, &successor.default) {
            let are_literals = had.is_literal && has.is_literal;
            let unequal = if are_literals { Fit::No } else { Fit::Maybe };
            check(Fit::from(had == has).max(unequal), "has another default");
        }
    }
    let is_new = |param: &&Param| !served.iter().any(|served| std::ptr::eq(*served, *param));
    if let Some(added) = new.iter().filter(is_new).find(|param| param.is_required()) {
        let name = &added.name;
        objection.unless(
            Fit::from(flow != Flow::In).max(if_caught),
            format_args!("parameter `{name}` is new and required"),
        );
    }
}

/// All that a header says besides its types.
fn qualities(old: &Item, new: &Item, flow: Flow, objection: &mut Objection) {
    for lost in old.offers.iter().filter(|offer| !new.offers.contains(offer)) {
        objection.unless(Fit::No, format_args!("it is no longer {lost}"));
    }
    for gained in new.demands.iter().filter(|demand| !old.demands.contains(demand)) {
        objection.unless(Fit::No, format_args!("it is now {gained}"));
    }
    for (_, gained) in new.limits.iter().filter(|limit| !old.limits.contains(limit)) {
        objection.unless(Fit::No, format_args!("it now requires `{gained}`"));
    }
    let may_be_absent =
        new.is_optional() && !old.is_optional() && old.breaks_on_add == BreaksOnAdd::Callers;
    objection.unless(!may_be_absent || flow.may_widen(), "it is now optional");
    for gained in new.risks.iter().filter(|risk| !old.risks.contains(risk)) {
        objection.unless(Fit::Maybe, format_args!("it is now {gained}"));
    }
    if let (Some(was), Some(is)) = (old.is_async, new.is_async) {
        objection.unless(was == is, if is { "it is now async" } else { "it is no longer async" });
    }
    if let (Some(had), Some(has)) = (&old.borrows, &new.borrows) {
        objection.unless(has.iter().all(|it| had.contains(it)), "its result borrows from more");
    }
    let assignable = match (old.access, new.access) {
        (Access::Setter, Access::ReadOnly) => Fit::No,
        (Access::Variable, Access::ReadOnly) if flow == Flow::Both && !new.is_data => Fit::No,
        (Access::Variable, Access::ReadOnly) => Fit::doubtful_if(!flow.may_widen()),
        _ => Fit::Yes,
    };
    objection.unless(assignable, "it can no longer be assigned");
    let binds = new.breaks_on_add == BreaksOnAdd::Callers && matches!(flow, Flow::In | Flow::Both)
        || new.breaks_on_add == BreaksOnAdd::Everyone && !new.is_constructor();
    objection.unless(!binds || old.breaks_on_add != BreaksOnAdd::Nobody, "it is now required");
}
