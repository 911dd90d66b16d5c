//! Functions, types, traits and `impl` blocks.

use std::rc::Rc;

use super::is_for_tests;
use super::lifetimes::borrows;
use super::types::{bounds, generics, implied, spelled, ty};
use crate::lang::listed;
use crate::outline::{BreaksOnAdd, Item, Kind, Param, Type};
use crate::syntax::Syntax;
use crate::words::{mentions, words};

/// What keeps a type that contains it from being `Send` or `Sync`.
const THREAD_BOUND: &str = "Rc Cell RefCell UnsafeCell NonNull";

/// The items of a block with their attributes, leaving out those that only tests see.
pub(super) fn marked(block: Syntax<'_>) -> impl Iterator<Item = (Syntax<'_>, Vec<Syntax<'_>>)> {
    let mut marks = Vec::new();
    block.children().filter_map(move |node| {
        if node.kind() == "attribute_item" {
            marks.push(node);
            return None;
        }
        Some((node, std::mem::take(&mut marks))).filter(|(_, marks)| !is_for_tests(marks))
    })
}

pub(super) fn says(marks: &[Syntax], word: &str) -> bool {
    marks.iter().any(|mark| mentions(mark.text(), word))
}

pub(super) fn is_hidden(marks: &[Syntax]) -> bool {
    marks.iter().any(|mark| mark.text().contains("doc(hidden)"))
}

pub(super) fn is_public(node: Syntax, marks: &[Syntax]) -> bool {
    node.child("visibility_modifier").is_some_and(|it| it.text() == "pub") && !is_hidden(marks)
}

pub(super) fn item(node: Syntax, marks: &[Syntax]) -> Option<Item> {
    let body = node.field("body").filter(|it| it.kind() != "ordered_field_declaration_list");
    let span = node.span(body.or(node.field("value")));
    let mut item = Item {
        generics: generics(node),
        ..Item::new(node.field_text("name"), Kind::Nominal, span)
    };
    item.risks = features(marks);
    match node.kind() {
        "function_item" | "function_signature_item" => return Some(function(node, item)),
        "struct_item" | "union_item" | "enum_variant" => fields(node, marks, &mut item),
        "enum_item" => {
            let variants = marked(body?).filter_map(|(variant, marks)| {
                Some(Item { hidden: is_hidden(&marks), ..self::item(variant, &marks)? })
            });
            item.members = variants.map(Rc::new).collect();
            item.demand("non-exhaustive", says(marks, "non_exhaustive"));
        }
        "trait_item" => contract(node, body?, &mut item),
        "type_item" | "associated_type" => {
            (item.kind, item.ty) = (Kind::Alias, node.field("type").map(ty).unwrap_or_default())
        }
        "const_item" | "static_item" => {
            // Here `'static` is implied.
            item.is_data = true;
            (item.kind, item.ty) = (Kind::Value, ty(node.field("type")?).bounds().first()?.clone());
        }
        _ => return None,
    }
    let lifetimes =
        node.children_of("type_parameters").filter(|it| it.kind() == "lifetime_parameter");
    item.invariant(&format!("declared with {} lifetimes", lifetimes.count()), true);
    if node.field("body").is_some_and(is_thread_bound) && node.kind() != "trait_item" {
        item.risks.push("made of a type that may not be `Send` or `Sync`".to_owned());
    }
    let own: Vec<_> = item.generics.iter().map(|it| Type::named(&it.name)).collect();
    let declared = limits(&item.generics, &own);
    for mark in marks {
        let Some((_, list)) = mark.text().split_once("derive(") else { continue };
        for name in
            list.split(')').next().unwrap_or_default().split(',').filter_map(|it| words(it).last())
        {
            // Other derives are macros, which need not implement a trait of their own name.
            let is_trait = listed(
                "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize",
                name,
            );
            item.members.push(Rc::new(Item {
                overrides: !is_trait,
                limits: (0..own.len())
                    .filter(|_| is_trait)
                    .flat_map(|at| implied(name).map(move |bound| limit(Some(at), bound)))
                    .chain(declared.iter().cloned())
                    .collect(),
                ..Item::new(&format!("impl {name}"), Kind::Nominal, mark.span(None))
            }));
        }
    }
    Some(item)
}

/// The conditions on features without which an item does not exist.
fn features(marks: &[Syntax]) -> Vec<String> {
    let conditions = marks.iter().map(|it| it.text().split_whitespace().collect::<String>());
    let conditions = conditions.filter(|it| it.starts_with("#[cfg(") && mentions(it, "feature"));
    conditions.map(|condition| format!("dependent on `{condition}`")).collect()
}

fn is_thread_bound(fields: Syntax) -> bool {
    let mut found = false;
    fields.visit(|part| {
        found |= match part.kind() {
            "type_identifier" => listed(THREAD_BOUND, part.text()),
            "dynamic_type" => !mentions(fields.text(), "Sync"),
            kind => kind == "pointer_type",
        };
        !found
    });
    found
}

/// Type parameters are named by their position among the `arguments` of the type, since each
/// `impl` block may call them differently.
fn by_position<'a>(generics: &'a [Param], arguments: &[Type]) -> Vec<(&'a str, Type)> {
    let placed = |it: &Param| Type::named(&subject(position(it, arguments)));
    generics.iter().map(|it| (it.name.as_str(), placed(it))).collect()
}

fn position(param: &Param, arguments: &[Type]) -> Option<usize> {
    arguments.iter().position(|it| *it == Type::named(&param.name))
}

fn subject(position: Option<usize>) -> String {
    position.map_or_else(|| "_".to_owned(), Type::positional_name)
}

fn limits(generics: &[Param], arguments: &[Type]) -> Vec<(Option<usize>, String)> {
    let values = by_position(generics, arguments);
    let bounds = generics.iter().flat_map(|param| {
        let bounds = param.ty.bounds().iter().map(|it| spelled(&it.substitute(&values)));
        // In `impl<T: Eq> Pair<T, T>`, the bound holds in both positions.
        let again = arguments.iter().enumerate().filter(|(_, it)| **it == Type::named(&param.name));
        let positions = [position(param, arguments)].into_iter().chain(again.map(|it| Some(it.0)));
        let each = |at| bounds.clone().map(move |bound| limit(at, &bound));
        positions.flat_map(each).collect::<Vec<_>>()
    });
    bounds.collect()
}

fn limit(position: Option<usize>, bound: &str) -> (Option<usize>, String) {
    (position, format!("{}: {bound}", subject(position)))
}

fn function<'a>(node: Syntax<'a>, mut item: Item) -> Item {
    item.kind = Kind::Function;
    let modifiers = node.child("function_modifiers").map_or("", Syntax::text);
    item.is_async = Some(mentions(modifiers, "async"));
    item.borrows = borrows(node);
    item.offer("const", mentions(modifiers, "const"));
    item.demand("unsafe", mentions(modifiers, "unsafe"));
    let parameter = |it: Syntax<'a>| match it.kind() {
        // `&mut self` may become `&self`, since any caller of the first can call the second.
        "self_parameter" if !it.has("&") => ("self", Type::named("self")),
        "self_parameter" if it.has("mutable_specifier") => ("self", Type::named("&mut self")),
        "self_parameter" => ("self", Type::union(["&mut self", "&self"].map(Type::named))),
        _ => (it.field_text("pattern"), it.field("type").map(ty).unwrap_or_default()),
    };
    let params = node.field("parameters").into_iter().flat_map(marked).map(|(it, _)| parameter(it));
    item.params =
        params.map(|(name, ty)| Param { name: name.to_owned(), ty, ..Param::default() }).collect();
    item.ty = node.field("return_type").map_or(Type::named("()"), ty);
    // `fn f<T: Read>(t: T)` and `fn f(t: impl Read)` take the same arguments.
    let generics = std::mem::take(&mut item.generics);
    for param in generics.iter().rev().chain(&generics) {
        item = item.substitute(&[(&param.name, super::types::accepting(&param.ty))]);
    }
    item
}

fn fields(node: Syntax, marks: &[Syntax], item: &mut Item) {
    let is_variant = node.kind() == "enum_variant";
    let (mut members, mut is_visible) = (Vec::new(), false);
    for (field, marks) in node.field("body").into_iter().flat_map(marked) {
        if field.kind() == "visibility_modifier" {
            is_visible = field.text() == "pub" && !is_hidden(&marks);
            continue;
        }
        let is_named = field.kind() == "field_declaration";
        let name =
            if is_named { field.field_text("name").to_owned() } else { members.len().to_string() };
        let hidden = !(std::mem::take(&mut is_visible) || is_variant || is_public(field, &marks));
        let ty = ty(field.field("type").filter(|_| is_named).unwrap_or(field));
        members.push(Item {
            hidden,
            ty,
            is_data: true,
            ..Item::new(&name, Kind::Value, field.span(None))
        });
    }
    let is_open = !says(marks, "non_exhaustive") && members.iter().all(|it| !it.hidden);
    item.is_sealed = !is_open;
    item.offer("built from its fields alone", is_open);
    let breaks_on_add = if is_open { BreaksOnAdd::Everyone } else { BreaksOnAdd::Nobody };
    item.members = members.into_iter().map(|it| Rc::new(Item { breaks_on_add, ..it })).collect();
}

fn contract(node: Syntax, body: Syntax, item: &mut Item) {
    let supertraits: Vec<_> = node.children_of("bounds").map(Syntax::text).collect();
    let is_sealed = supertraits
        .iter()
        .any(|it| it.to_lowercase().contains("sealed") || it.contains("private::"));
    item.demand("unsafe", node.has("unsafe"));
    for supertrait in bounds(node.field("bounds")).iter().filter(|_| !is_sealed) {
        item.invariant(&format!("a subtrait of `{}`", spelled(supertrait)), true);
    }
    item.is_sealed = is_sealed;
    item.offer("open to other implementations", !is_sealed);
    for (member, marks) in marked(body) {
        let is_required = !is_sealed && member.field("body").or(member.field("value")).is_none();
        let breaks_on_add = if is_required { BreaksOnAdd::Everyone } else { BreaksOnAdd::Nobody };
        item.members.extend(
            self::item(member, &marks)
                .map(|it| Rc::new(Item { breaks_on_add, hidden: is_hidden(&marks), ..it })),
        );
    }
}

/// An `impl` block, as members of the type that it is for.
pub(super) fn extension(node: Syntax, marks: &[Syntax]) -> Option<Item> {
    let target = node.field("type")?;
    let borrowed = target.field("type").filter(|_| target.kind() == "reference_type");
    let Type::Named(path, arguments) = ty(borrowed.unwrap_or(target)) else { return None };
    let (name, body) = (path.last()?, node.field("body")?);
    let generics = generics(node);
    let mut values = by_position(&generics, &arguments);
    values.push(("Self", Type::named(name)));
    let limits = limits(&generics, &arguments);
    let members = marked(body).filter_map(|(it, own)| {
        let member = item(it, &[marks, &own].concat())?;
        Some(Item { hidden: !is_public(it, &own) || is_hidden(marks), ..member })
    });
    let mut block = Item::new(name, Kind::Nominal, node.span(Some(body)));
    if let Some(contract) = node.field("trait").map(ty) {
        let title = spelled(&contract.substitute(&values)).replace(&format!("<{name}>"), "");
        // A further type parameter only makes it more general.
        let title = title.replace(", _", "");
        let lender = if target.has("mutable_specifier") { " for &mut Self" } else { " for &Self" };
        let title = format!("impl {title}{}", borrowed.map_or("", |_| lender));
        let members =
            members.map(|it| Rc::new(Item { hidden: it.kind != Kind::Alias, ..it })).collect();
        // The compiler may implement some traits without an `impl` block, so losing those blocks
        // breaks nothing.
        let hidden = is_hidden(marks)
            || title
                .strip_prefix("impl ")
                .is_some_and(|it| listed("Drop Send Sync Unpin UnwindSafe RefUnwindSafe", it));
        block.members.push(Rc::new(Item {
            members,
            hidden,
            limits,
            risks: features(marks),
            implements: Some(contract),
            ..Item::new(&title, Kind::Nominal, block.span.clone())
        }));
    } else {
        block.members = members.map(|it| Rc::new(Item { limits: limits.clone(), ..it })).collect();
    }
    Some(block.substitute(&values))
}

/// An `impl` block that may be for another crate's type, as a member of its trait and of the types
/// that the trait is given. Each block has the type that it is for.
pub(super) fn outward(node: Syntax, marks: &[Syntax]) -> Vec<Item> {
    let Some((contract, target)) = node.field("trait").map(ty).zip(node.field("type").map(ty))
    else {
        return Vec::new();
    };
    let Type::Named(_, arguments) = &contract else { return Vec::new() };
    let generics = generics(node);
    let values = by_position(&generics, &[]);
    let [contract_name, target_name] =
        [&contract, &target].map(|it| spelled(&it.substitute(&values)));
    let span = node.span(node.field("body"));
    let member = Rc::new(Item {
        hidden: is_hidden(marks),
        implements: Some(contract.clone()),
        limits: limits(&generics, &[]),
        ..Item::new(&format!("impl {contract_name} for {target_name}"), Kind::Nominal, span.clone())
    });
    let block = |owner: &Type| {
        let Type::Named(path, _) = referent(owner) else { return None };
        let block = Item::new(path.last()?, Kind::Nominal, span.clone());
        Some(Item { ty: referent(&target).clone(), members: vec![member.clone()], ..block })
    };
    let mut blocks: Vec<_> = arguments.iter().chain([&contract]).filter_map(block).collect();
    // `From` gives the other type `Into`.
    if let [source @ Type::Named(..)] = arguments.as_slice()
        && contract_name.starts_with("From<")
    {
        let into = Item::new(&format!("impl Into<{target_name}>"), Kind::Nominal, span.clone());
        let members = vec![Rc::new(Item { overrides: true, ..into })];
        blocks.extend(block(source).map(|it| Item { members, ty: Type::Unknown, ..it }));
    }
    blocks
}

fn referent(ty: &Type) -> &Type {
    match ty {
        Type::Form(form, inner) if form.starts_with('&') => inner.first().unwrap_or(ty),
        _ => ty,
    }
}
