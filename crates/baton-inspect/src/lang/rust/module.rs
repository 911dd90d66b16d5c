//! The names of a module: its items, submodules and `use` declarations.

use std::rc::Rc;

use super::items::{self, is_public, marked};
use super::macros::Macros;
use crate::lang::segments;
use crate::outline::{Item, Kind, Link, Meaning, Origin, Reach, Scope, Star};
use crate::syntax::{Parsed, Syntax};
use crate::words::mentions;

/// Macros within macros are read as items this deep.
const DEEPEST_MACRO: usize = 4;

pub(super) fn outline(root: Syntax) -> Scope {
    let mut scope = Scope::default();
    fill(&mut scope, root, &[], &Macros::in_file(root), DEEPEST_MACRO);
    scope
}

/// `inline` names the `mod { … }` blocks around `block`.
fn fill(scope: &mut Scope, block: Syntax, inline: &[&str], macros: &Macros, depth: usize) {
    for (node, marks) in marked(block) {
        if let Some(parsed) = (depth > 0).then(|| expanded(node, &marks, macros)).flatten() {
            fill(scope, parsed.root(), inline, macros, depth - 1);
            continue;
        }
        let reach = Reach::public_if(is_public(node, &marks));
        let name = node.field_text("name");
        match node.kind() {
            "mod_item" => {
                let inner = [inline, &[name]].concat();
                let meaning = match node.field("body") {
                    Some(body) => {
                        let mut module = Scope::default();
                        fill(&mut module, body, &inner, macros, depth);
                        Meaning::Scope(Rc::new(module))
                    }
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
                scope.extensions.extend(items::outward(node, &marks).into_iter().map(Rc::new));
                node.children_of("body").filter_map(as_call).for_each(|it| note_call(scope, it));
            }
            "foreign_mod_item" => node
                .field("body")
                .into_iter()
                .for_each(|body| fill(scope, body, inline, macros, depth)),
            "macro_definition" => {
                let is_exported = items::says(&marks, "macro_export") && !items::is_hidden(&marks);
                let span = node.span(node.child("{"));
                scope.declare(
                    if is_exported { Reach::Global } else { Reach::Private },
                    Item::new(&format!("{name}!"), Kind::Value, span),
                );
                scope.generators.extend([node.text(), "\n"]);
            }
            "macro_invocation" | "expression_statement" => {
                as_call(node).into_iter().for_each(|it| note_call(scope, it))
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

fn as_call(node: Syntax) -> Option<Syntax> {
    node.child("macro_invocation")
        .filter(|_| node.kind() == "expression_statement")
        .or((node.kind() == "macro_invocation").then_some(node))
}

/// Records a call that could not be expanded.
fn note_call(scope: &mut Scope, call: Syntax) {
    scope.generators.extend([call.text(), "\n"]);
    let is_private_static = mentions(call.text(), "static") && !mentions(call.text(), "pub");
    scope.unread_calls.extend((!is_private_static).then(|| call.digest()));
}

/// The items that a macro call declares, or an `impl` block or trait with the calls in it expanded.
fn expanded(node: Syntax, marks: &[Syntax], macros: &Macros) -> Option<Parsed> {
    if let Some(call) = as_call(node) {
        // One that is defined elsewhere may wrap ordinary items, as `cfg_net! { pub mod net; }` does.
        let wrapped = || {
            let body = call.child("token_tree")?;
            as_items(body.text().strip_prefix('{')?.strip_suffix('}')?, body.line())
        };
        return macros.expand(call).and_then(|text| as_items(&text, call.line())).or_else(wrapped);
    }
    let body = node.field("body").filter(|_| matches!(node.kind(), "impl_item" | "trait_item"))?;
    let mut text: String = marks.iter().map(|mark| mark.text().replace('\n', " ")).collect();
    let (start, mut done) = (node.range().start, 0);
    for call in body.children().filter_map(as_call) {
        let Some(items) = macros.expand(call) else { continue };
        text.extend([node.text().get(done..call.range().start - start)?, &items]);
        text.extend(call.text().matches('\n'));
        done = call.range().end - start;
    }
    (done > 0).then(|| as_items(&(text + node.text().get(done..)?), node.line()))?
}

/// `text` as items that start on `line`, if that is all it is.
fn as_items(text: &str, line: usize) -> Option<Parsed> {
    let parsed = Parsed::new(&tree_sitter_rust::LANGUAGE.into(), "\n".repeat(line - 1) + text)?;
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
