//! The names that a module serves through `__getattr__`.

use crate::outline::Span;
use crate::syntax::Syntax;
use crate::words::words;

/// The strings that `__getattr__` compares its argument with, and the keys of the module's tables
/// in which it looks that argument up.
pub(super) fn served_names<'a>(statements: &[Syntax<'a>]) -> Vec<(&'a str, Span)> {
    let Some(function) = statements.iter().find(|it| it.field_text("name") == "__getattr__") else {
        return Vec::new();
    };
    let argument = words(function.field_text("parameters")).next().unwrap_or_default();
    let is_argument = |it: Syntax| it.text() == argument;
    let mut sources = Vec::new();
    function.visit(|node| {
        match node.kind() {
            "comparison_operator" if node.children().any(is_argument) => {
                sources.extend(node.children());
            }
            "subscript" if node.field("subscript").is_some_and(is_argument) => {
                sources.extend(node.field("value"));
            }
            "call" if node.children_of("arguments").take(1).any(is_argument) => {
                sources.extend(node.field("function").and_then(|it| it.field("object")));
            }
            "case_pattern" => node.visit(|part| {
                sources.extend((part.kind() == "string").then_some(part));
                true
            }),
            _ => {}
        }
        true
    });
    let assigned = |source: Syntax<'a>| {
        let mut assignments = statements.iter().filter_map(|it| it.first());
        assignments.find(|it| it.field_text("left") == source.text())?.field("right")
    };
    let keys = sources.into_iter().flat_map(|source| keys(assigned(source).unwrap_or(source)));
    let names = keys.filter(|key| words(key.unquoted()).eq([key.unquoted()]));
    names.map(|key| (key.unquoted(), key.span(None))).collect()
}

fn keys(node: Syntax<'_>) -> Vec<Syntax<'_>> {
    match node.kind() {
        "string" => vec![node],
        "pair" => node.field("key").map(keys).unwrap_or_default(),
        "call" => node.children_of("arguments").flat_map(keys).collect(),
        "dictionary" | "list" | "tuple" | "set" => node.children().flat_map(keys).collect(),
        _ => Vec::new(),
    }
}
