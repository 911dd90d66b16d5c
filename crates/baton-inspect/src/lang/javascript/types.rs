//! TypeScript's types.

use std::rc::Rc;

use super::declarations::{function, members};
use crate::lang::{form, listed, segments};
use crate::outline::{Item, Kind, Type};
use crate::syntax::Syntax;

const OPERATORS: &str =
    "conditional_type lookup_type type_query index_type_query template_literal_type";
const UTILITIES: &str =
    "Omit Pick NonNullable ReturnType Parameters Exclude Extract Awaited InstanceType";

pub(super) fn ty(node: Syntax) -> Type {
    if is_mapped(node)
        || listed(OPERATORS, node.kind())
        || node.kind() == "generic_type" && listed(UTILITIES, node.field_text("name"))
    {
        return Type::Computed(Box::new(written(node)));
    }
    written(node)
}

fn written(node: Syntax) -> Type {
    let inner = || node.first().map(ty).unwrap_or_default();
    match node.kind() {
        "type_annotation" | "parenthesized_type" | "constraint" => inner(),
        "readonly_type" => read_only(inner()),
        "type_predicate_annotation" | "type_predicate" => Type::named("boolean"),
        "asserts_annotation" => Type::named("void"),
        "predefined_type" if node.text() == "unknown" => Type::Any,
        "type_identifier" | "nested_type_identifier" => {
            Type::Named(segments(node.text(), "."), Vec::new())
        }
        "generic_type" => {
            let mut arguments: Vec<_> = node.children_of("type_arguments").map(ty).collect();
            match node.field_text("name") {
                "Readonly" => read_only(arguments.pop().unwrap_or_default()),
                "Record" if arguments.first() == Some(&Type::named("string")) => {
                    let span = node.span(None);
                    let ty = arguments.pop().unwrap_or_default();
                    let index = Item { ty, ..Item::new("[]", Kind::Value, span.clone()) };
                    let members = vec![Rc::new(index)];
                    Type::Inline(Rc::new(Item { members, ..Item::new("", Kind::Shape, span) }))
                }
                name => Type::Named(segments(name, "."), arguments),
            }
        }
        "array_type" => Type::Named(vec!["Array".to_owned()], vec![inner()]),
        "union_type" => Type::union(node.operands().into_iter().map(ty)),
        "intersection_type" => Type::All(node.operands().into_iter().map(ty).collect()),
        "literal_type" => match node.first().map_or("", Syntax::kind) {
            "string" => Type::Literal(format!("'{}'", node.unquoted()), "string"),
            "true" | "false" => Type::Literal(node.text().to_owned(), "boolean"),
            "null" | "undefined" => Type::named(node.text()),
            _ => Type::Literal(node.text().to_owned(), "number"),
        },
        "function_type" | "constructor_type" => Type::Inline(Rc::new(function("", node))),
        "object_type" => Type::Inline(Rc::new(Item {
            members: members(node),
            ..Item::new("", Kind::Shape, node.span(None))
        })),
        // The label of a tuple's element is only documentation.
        "required_parameter" => node.field("type").map(ty).unwrap_or_default(),
        // `import("./file").Name`, as compilers write it in declaration files.
        "member_expression" => Type::named(node.field_text("property")),
        "string" => Type::named(node.unquoted()),
        _ => form(node, ty),
    }
}

/// Only an array lacks anything for being read-only.
fn read_only(ty: Type) -> Type {
    match ty {
        Type::Named(path, element) if path == ["Array"] => {
            Type::Named(vec!["ReadonlyArray".to_owned()], element)
        }
        other => other,
    }
}

pub(super) fn optional(ty: Type) -> Type {
    Type::union([ty, Type::named("undefined")])
}

fn is_mapped(node: Syntax) -> bool {
    node.kind() == "object_type" && node.first().is_some_and(|it| it.has("mapped_type_clause"))
}
