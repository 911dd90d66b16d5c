//! Decides whether every call that fitted the old signature fits the new one.

use super::items::Comparison;
use super::types::{Flow, Sides};
use crate::outline::{BreaksOnAdd, Item, Kind, Param, Passing, Type};

impl Comparison<'_> {
    /// Why the new declaration cannot replace the old one, not counting members.
    pub(super) fn header(
        &self,
        sides: Sides,
        old: &Item,
        new: &Item,
        flow: Flow,
    ) -> Option<String> {
        match (old.kind, new.kind) {
            (old, new) if old == new => {}
            (Kind::Shape, Kind::Nominal) => {}
            (Kind::Alias, Kind::Nominal | Kind::Shape) if matches!(old.ty, Type::Named(..)) => {
                return None;
            }
            // A callable value whose type has a name, which may well describe the same function.
            (Kind::Function, Kind::Value) if new.ty.may_be_callable() => return None,
            (Kind::Value, Kind::Function) if old.ty.may_be_callable() => return None,
            _ => return Some("it is a different kind of declaration".to_owned()),
        }
        if let Some(lost) = old.offers.iter().find(|offer| !new.offers.contains(offer)) {
            return Some(format!("it is no longer {lost}"));
        }
        if let Some(gained) = new.demands.iter().find(|demand| !old.demands.contains(demand)) {
            return Some(format!("it is now {gained}"));
        }
        if let (Some(was), Some(is)) = (old.is_async, new.is_async)
            && was != is
        {
            return Some(if is { "it is now async" } else { "it is no longer async" }.to_owned());
        }
        let binds = new.breaks_on_add == BreaksOnAdd::Callers && flow == Flow::In
            || new.breaks_on_add == BreaksOnAdd::Everyone && !new.is_constructor();
        if binds && old.breaks_on_add == BreaksOnAdd::Nobody {
            return Some("it is now required".to_owned());
        }
        let is_function = old.kind == Kind::Function;
        // A function's type parameters are inferred from the call, so their number may change.
        let needed = new.generics.iter().filter(|param| param.is_required()).count();
        if !is_function && (needed > old.generics.len() || new.generics.len() < old.generics.len())
        {
            return Some("it takes a different number of type parameters".to_owned());
        }
        for (old, new) in old.generics.iter().zip(&new.generics) {
            if !self.fits(sides, &old.ty, &new.ty, Flow::In) {
                return Some(format!("the bound of `{}` is stricter", new.name));
            }
        }
        if !is_function {
            let fits = |flow| self.fits(sides, &old.ty, &new.ty, flow);
            let is_sharper_hint = || sides.new.source.language.types_are_hints() && fits(Flow::Out);
            return (!fits(flow) && !is_sharper_hint()).then(|| "its type changed".to_owned());
        }
        let (arguments, result) =
            if flow == Flow::In { (Flow::Out, Flow::In) } else { (Flow::In, Flow::Out) };
        self.parameters(sides, &old.params, &new.params, arguments).or_else(|| {
            let ignored = flow != Flow::In && old.ty.is_nothing()
                || flow == Flow::In && new.ty == Type::named("void");
            (!ignored && !self.fits(sides, &old.ty, &new.ty, result))
                .then(|| "its result type changed".to_owned())
        })
    }

    /// `flow` is [`Flow::Out`] for a callback, which the library calls.
    fn parameters(&self, sides: Sides, old: &[Param], new: &[Param], flow: Flow) -> Option<String> {
        let by_position = |param: &&Param| param.passing != Passing::Name;
        let by_name = |param: &&Param| param.passing != Passing::Position;
        let positional: Vec<_> =
            new.iter().filter(by_position).take_while(|param| !param.rest).collect();
        let mut served = Vec::new();
        for (index, param) in old.iter().enumerate() {
            let name = &param.name;
            let rest = new.iter().filter(by_position).find(|new| new.rest);
            let keywords = new.iter().find(|new| new.rest && new.passing == Passing::Name);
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
                    (_, Some(_)) => return Some(format!("parameter `{name}` moved")),
                    _ => None,
                },
            };
            let Some(successor) = successor else {
                return Some(format!("parameter `{name}` is gone"));
            };
            served.push(successor);
            let is_swapped = successor.name != *name
                && positional.iter().any(|new| new.name == *name)
                && !name.starts_with('_')
                && (param.ty == Type::Unknown || param.ty == successor.ty);
            if is_swapped && !param.rest && flow == Flow::In {
                return Some(format!("parameter `{name}` moved"));
            }
            if flow == Flow::In && param.optional && successor.is_required() {
                return Some(format!("parameter `{name}` is now required"));
            }
            if successor.rest == param.rest && !self.fits(sides, &param.ty, &successor.ty, flow) {
                return Some(format!("the type of parameter `{name}` changed"));
            }
            if param.default.is_some()
                && successor.default.is_some()
                && param.default != successor.default
            {
                return Some(format!("the default of parameter `{name}` changed"));
            }
        }
        let is_new = |param: &&Param| !served.iter().any(|served| std::ptr::eq(*served, *param));
        let added =
            new.iter().filter(is_new).find(|param| param.is_required() && flow == Flow::In)?;
        Some(format!("parameter `{}` is new and required", added.name))
    }
}
