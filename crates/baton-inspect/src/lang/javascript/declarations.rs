//! Functions, classes, interfaces, enums and values.

use std::rc::Rc;

use super::is_function;
use super::types::{optional, ty};
use crate::lang::{default_value, join_accessors, listed, segments};
use crate::outline::{Access, BreaksOnAdd, Item, Kind, Param, Type};
use crate::syntax::Syntax;
use crate::words::mentions;

const LITERALS: &str = "string number true false";

/// The statements or members of a block, and whether a comment marks each as not public.
pub(super) fn documented(block: Syntax<'_>) -> impl Iterator<Item = (Syntax<'_>, bool)> {
    let mut is_internal = false;
    block.parts().filter(|part| part.is_named()).filter_map(move |part| {
        if part.is_comment() {
            is_internal |= ["@internal", "@private", "@api private"]
                .iter()
                .any(|tag| part.text().contains(tag));
            return None;
        }
        Some((part, std::mem::take(&mut is_internal)))
    })
}

pub(super) fn declaration(node: Syntax) -> Option<Item> {
    let name = node.field_text("name");
    let plain =
        |kind, body| Item { generics: generics(node), ..Item::new(name, kind, node.span(body)) };
    let body = node.field("body");
    Some(match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            function(name, node)
        }
        "class_declaration" | "abstract_class_declaration" => class(name, node),
        "interface_declaration" => {
            let bases = node.child("extends_type_clause").into_iter().flat_map(Syntax::children);
            let inherited = Item::intersection(&bases.map(ty).collect::<Vec<_>>());
            Item {
                bases: inherited.bases,
                members: [members(body?), inherited.members].concat(),
                ..plain(Kind::Shape, body)
            }
        }
        "type_alias_declaration" => match node.field("value").map(ty)? {
            Type::Inline(shape) if shape.kind == Kind::Shape => {
                Item { members: shape.members.clone(), ..plain(Kind::Shape, node.field("value")) }
            }
            Type::All(parts) => {
                let Item { members, bases, .. } = Item::intersection(&parts);
                Item { members, bases, ..plain(Kind::Shape, None) }
            }
            ty => Item { ty, ..plain(Kind::Alias, None) },
        },
        "enum_declaration" => {
            let case = |case: Syntax| {
                let mut item = Item::new(
                    case.field("name").unwrap_or(case).unquoted(),
                    Kind::Value,
                    case.span(None),
                );
                if let Some(literal) = case.field("value").and_then(literal) {
                    item.ty = Type::Literal(literal, "enum");
                }
                Rc::new(item)
            };
            Item { members: body?.children().map(case).collect(), ..plain(Kind::Nominal, body) }
        }
        _ => return None,
    })
}

/// An expression without the wrappers that leave its shape alone.
pub(super) fn unwrapped(node: Syntax) -> Syntax {
    let inner = match node.kind() {
        "parenthesized_expression" | "satisfies_expression" => node.first(),
        "as_expression" if node.has("const") => node.first(),
        "call_expression"
            if listed("Object.freeze memo React.memo", node.field_text("function")) =>
        {
            node.children_of("arguments").next()
        }
        _ => None,
    };
    inner.map_or(node, unwrapped)
}

/// A variable or property that `holder` declares.
pub(super) fn value(name: &str, holder: Syntax, initial: Option<Syntax>) -> Item {
    let initial = initial.map(unwrapped);
    let span = holder.span(initial.and_then(|it| it.field("body")));
    let item = match (holder.field("type").map(ty), initial) {
        (Some(Type::Inline(callable)), _) if callable.kind == Kind::Function => {
            Item::clone(&callable)
        }
        (Some(Type::Named(path, props)), _)
            if path.last().is_some_and(|it| listed("FC FunctionComponent", it)) =>
        {
            let params = props.into_iter().map(|ty| Param {
                name: "props".to_owned(),
                ty,
                ..Param::default()
            });
            Item { kind: Kind::Function, params: params.collect(), ..Item::default() }
        }
        (Some(ty), _) => Item { ty, ..Item::default() },
        (None, Some(initial)) if is_function(initial) => function(name, initial),
        (None, Some(initial)) if initial.kind() == "class" => class(name, initial),
        _ => Item::default(),
    };
    let is_data = initial.is_some_and(|it| listed(LITERALS, it.kind()) || it.kind() == "array");
    let access = if holder.has("readonly") { Access::ReadOnly } else { Access::Variable };
    let risks = [item.risks.as_slice(), &frozen(holder.field("type"))].concat();
    Item { name: name.to_owned(), span, is_data, access, risks, ..item }
}

/// `Readonly<T>` is compared as `T`, though users can no longer write to it.
fn frozen(ty: Option<Syntax>) -> Vec<String> {
    Vec::from_iter(ty.filter(|it| mentions(it.text(), "Readonly")).map(|_| "read-only".to_owned()))
}

pub(super) fn function(name: &str, node: Syntax) -> Item {
    let mut item = Item::new(name, Kind::Function, node.span(node.field("body")));
    item.generics = generics(node);
    let params = node.children_of("parameters").chain(node.field("parameter"));
    item.params = params.map(parameter).filter(|param| param.name != "this").collect();
    // Without types, nothing after an optional parameter can be required.
    for param in item.params.iter_mut().skip_while(|param| !param.optional) {
        param.optional |= param.ty == Type::Unknown;
    }
    item.ty = node.field("return_type").or(node.field("type")).map(ty).unwrap_or_default();
    item.risks = frozen(node.field("return_type"));
    item.is_async = match node.field("body") {
        _ if node.has("async") => Some(true),
        Some(body) if item.ty == Type::Unknown && !may_give_promise(body) => Some(false),
        _ => None,
    };
    item
}

fn may_give_promise(body: Syntax) -> bool {
    let delegates = |result: Syntax| {
        let callee = result.field("function").filter(|_| result.kind() == "call_expression");
        callee.is_some_and(|callee| {
            callee.kind() == "identifier" || callee.text().starts_with("this.")
        })
    };
    let mut results =
        body.children().filter(|it| it.kind() == "return_statement").filter_map(Syntax::first);
    ["Promise", "promise", "then"].iter().any(|word| mentions(body.text(), word))
        || delegates(body)
        || results.any(delegates)
}

fn parameter(node: Syntax) -> Param {
    let pattern = node.field("pattern").or(node.field("name")).unwrap_or(node);
    let is_optional = node.kind() == "optional_parameter" || node.field("value").is_some();
    let ty = node.field("type").map(ty).unwrap_or_default();
    let is_destructured = matches!(pattern.kind(), "object_pattern" | "array_pattern");
    Param {
        name: if is_destructured { "{…}" } else { pattern.text().trim_start_matches('.') }
            .to_owned(),
        ty: if is_optional { optional(ty) } else { ty },
        optional: is_optional,
        rest: pattern.kind() == "rest_pattern",
        default: node.field("value").map(|it| default_value(it, LITERALS)),
        ..Param::default()
    }
}

fn literal(node: Syntax) -> Option<String> {
    listed(LITERALS, node.kind()).then(|| node.unquoted().to_owned())
}

fn generics(node: Syntax) -> Vec<Param> {
    let generic = |param: Syntax| Param {
        name: param.field_text("name").to_owned(),
        ty: param.field("constraint").map_or(Type::Any, ty),
        optional: param.field("value").is_some(),
        ..Param::default()
    };
    node.children_of("type_parameters").map(generic).collect()
}

fn class(name: &str, node: Syntax) -> Item {
    let mut item = Item::new(name, Kind::Nominal, node.span(node.field("body")));
    item.generics = generics(node);
    item.demand("abstract", node.has("abstract"));
    item.members = node.field("body").map(members).unwrap_or_default();
    if let Some(clause) = node.child("class_heritage").and_then(|it| it.child("extends_clause")) {
        let arguments = clause.children_of("type_arguments").map(ty).collect();
        item.bases.push(Type::Named(segments(clause.field_text("value"), "."), arguments));
    }
    item
}

/// The members of a class, an interface or an object type.
pub(super) fn members(body: Syntax) -> Vec<Rc<Item>> {
    let is_class = body.kind() == "class_body";
    let mut members: Vec<Item> = Vec::new();
    for (node, is_internal) in documented(body) {
        let Some(mut member) = member(node) else { continue };
        if member.name == "constructor" {
            members.extend(constructor_fields(node));
            member.constructs();
        }
        let implements_overloads = node.kind() == "method_definition"
            && !node.has("static")
            && members
                .iter()
                .rev()
                .take(8)
                .any(|it| it.name == member.name && it.kind == Kind::Function);
        member.hidden = is_internal || implements_overloads || is_private(node, &member.name);
        member.overrides |= node.has("override_modifier");
        member.invariant("static", node.has("static"));
        member.demand("protected", access(node) == "protected");
        if node.has("?") && member.kind == Kind::Value {
            member.ty = optional(member.ty);
        } else if node.has("?") {
            member.offer("optional", true);
        } else if node.has("abstract") {
            member.breaks_on_add = BreaksOnAdd::Everyone;
        } else if !is_class && node.field("name").is_some() && node.kind() != "index_signature" {
            member.breaks_on_add = BreaksOnAdd::Callers;
        }
        members.push(member);
    }
    join_accessors(&mut members);
    members.into_iter().map(Rc::new).collect()
}

fn member(node: Syntax) -> Option<Item> {
    let name = node.field_text("name");
    Some(match node.kind() {
        "public_field_definition" | "property_signature" => value(name, node, node.field("value")),
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            method(name, node)
        }
        "call_signature" => function("()", node),
        "construct_signature" => function("new()", node),
        "index_signature" => value("[]", node, None),
        _ => return None,
    })
}

/// A method, or the property that a getter or setter gives.
pub(super) fn method(name: &str, node: Syntax) -> Item {
    let method = function(name, node);
    let (access, ty) = match (node.has("get"), node.has("set")) {
        (true, _) => (Access::ReadOnly, method.ty),
        // A setter alone says nothing about what can be read.
        (_, true) => (Access::Setter, Type::Unknown),
        _ => return method,
    };
    Item {
        ty,
        access,
        risks: method.risks,
        is_data: true,
        ..Item::new(name, Kind::Value, method.span)
    }
}

/// The fields that the parameters of a constructor declare.
fn constructor_fields(constructor: Syntax) -> Vec<Item> {
    let properties = constructor
        .children_of("parameters")
        .filter(|it| !access(*it).is_empty() || it.has("readonly"));
    let properties = properties.map(|node| {
        let name = node.field_text("pattern");
        let mut field = Item { hidden: is_private(node, name), ..value(name, node, None) };
        field.demand("protected", access(node) == "protected");
        if node.has("?") {
            field.ty = optional(field.ty);
        }
        field
    });
    properties.collect()
}

fn access(member: Syntax<'_>) -> &str {
    member.child("accessibility_modifier").map_or("", Syntax::text)
}

fn is_private(member: Syntax, name: &str) -> bool {
    access(member) == "private" || name.starts_with(['#', '_'])
}
