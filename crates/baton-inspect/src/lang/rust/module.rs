//! The names of a module: its items, submodules and `use` declarations.

use std::rc::Rc;

use super::items::{self, is_public, marked};
use crate::lang::segments;
use crate::outline::{Item, Kind, Link, Meaning, Origin, Reach, Scope, Star};
use crate::syntax::{Parsed, Syntax};

/// Macros within macros are read as items this deep.
const DEEPEST_MACRO: usize = 3;

/// `inline` names the `mod { … }` blocks around `block`.
pub(super) fn outline(block: Syntax, inline: &[&str]) -> Scope {
    let mut scope = Scope::default();
    fill(&mut scope, block, inline, DEEPEST_MACRO);
    scope
}

fn fill(scope: &mut Scope, block: Syntax, inline: &[&str], macros: usize) {
    for (node, marks) in marked(block) {
        let reach = Reach::public_if(is_public(node, &marks));
        let name = node.field_text("name");
        match node.kind() {
            "mod_item" => {
                let inner = [inline, &[name]].concat();
                let meaning = match node.field("body") {
                    Some(body) => Meaning::Scope(Rc::new(outline(body, &inner))),
                    None => {
                        let path = marks
                            .iter()
                            .filter_map(|it| it.first())
                            .find(|it| it.text().starts_with("path"));
                        let file = path.map(|it| format!("path:{}", it.field_text("value")));
                        Link::module(
                            &file.unwrap_or_else(|| format!("mod:{}", inner.join("/"))),
                            None,
                        )
                        .into()
                    }
                };
                scope.bind(name, reach, node.span(node.field("body")), meaning);
            }
            "use_declaration" => {
                let span = node.span(None);
                for (path, name) in uses(node) {
                    let link = link(path, inline.len());
                    match name.as_str() {
                        "*" => scope.stars.push(Star {
                            public: reach == Reach::Public,
                            span: span.clone(),
                            link,
                        }),
                        "_" => {}
                        name => scope.bind(name, reach, span.clone(), link.into()),
                    }
                }
            }
            "impl_item" => {
                scope.extensions.extend(items::extension(node, &marks).map(Rc::new));
                let calls = node.children_of("body").filter(|it| it.kind() == "macro_invocation");
                scope.generators.extend(calls.map(Syntax::text));
            }
            "foreign_mod_item" => {
                node.field("body").into_iter().for_each(|body| fill(scope, body, inline, macros))
            }
            "macro_definition" => {
                let is_exported = items::says(&marks, "macro_export") && !items::is_hidden(&marks);
                let span = node.span(node.child("{"));
                scope.declare(
                    if is_exported { Reach::Global } else { Reach::Private },
                    Item::new(&format!("{name}!"), Kind::Value, span),
                );
                scope.generators.push_str(node.text());
            }
            "macro_invocation" | "expression_statement" => {
                let call = node.child("macro_invocation").unwrap_or(node);
                match as_items(call).filter(|_| macros > 0) {
                    Some(parsed) => fill(scope, parsed.root(), inline, macros - 1),
                    None => scope.generators.push_str(node.text()),
                }
            }
            _ => {
                let Some(item) = items::item(node, &marks) else { continue };
                scope.declare(
                    reach,
                    Item { hidden: reach == Reach::Private || name == "Sealed", ..item },
                );
            }
        }
    }
}

/// The body of a macro call that wraps ordinary items, as `cfg_feature! { pub mod net; }` does.
fn as_items(call: Syntax) -> Option<Parsed> {
    let body = call.child("token_tree")?;
    let inner = body.text().strip_prefix('{')?.strip_suffix('}')?;
    let parsed =
        Parsed::new(&tree_sitter_rust::LANGUAGE.into(), "\n".repeat(body.line() - 1) + inner)?;
    let is_item = |it: Syntax| it.kind() != "expression_statement" || it.has("macro_invocation");
    (parsed.root().error().is_none() && parsed.root().children().all(is_item)).then_some(parsed)
}

/// The paths of a `use` declaration, each with the name that it gets.
pub(super) fn uses(declaration: Syntax) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    let mut pending: Vec<_> =
        declaration.field("argument").map(|it| (Vec::new(), it)).into_iter().collect();
    while let Some((mut path, node)) = pending.pop() {
        if matches!(node.kind(), "use_list" | "scoped_use_list") {
            path.extend(segments(node.field_text("path"), "::"));
            pending.extend(
                node.field("list").unwrap_or(node).children().rev().map(|it| (path.clone(), it)),
            );
            continue;
        }
        let own = node.field("path").filter(|_| node.kind() == "use_as_clause").unwrap_or(node);
        path.extend(segments(own.text(), "::"));
        let last = path.pop_if(|it| it == "*");
        if path.len() > 1 {
            path.pop_if(|it| it == "self");
        }
        let name =
            node.field("alias").map(|it| it.text().to_owned()).or(last).or(path.last().cloned());
        found.extend(name.map(|name| (path, name)));
    }
    found
}

fn link(mut path: Vec<String>, depth: usize) -> Link {
    let ups = path.iter().take_while(|it| *it == "super").count();
    let (origin, used) = match path.first().map(String::as_str) {
        Some("crate") => (Origin::Module("crate".to_owned()), 1),
        Some("self") => (Origin::Up(0), 1),
        _ if ups <= depth => (Origin::Up(ups), ups),
        _ => (Origin::Module("super".repeat(ups - depth)), ups),
    };
    Link { origin, path: path.split_off(used) }
}
