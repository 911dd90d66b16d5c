//! The names of a module. Those in `__all__` are public, or else those without an underscore.

use super::declarations::{assigned, definitions, statements};
use super::{imported, is_package, lazy};
use crate::lang::{listed, segments};
use crate::outline::{Item, Kind, Link, Reach, Scope, Star};
use crate::syntax::Syntax;

pub(super) fn outline(path: &str, root: Syntax) -> Scope {
    let statements = statements(root);
    let (all, is_complete) = exports(&statements);
    let reach = |name: &str, is_offered: bool| {
        Reach::public_if(
            all.contains(&name)
                || name.starts_with("__version")
                || !is_complete && is_offered && !name.starts_with('_'),
        )
    };
    // A package re-exports what it imports from its own modules.
    let is_own = |module: &str| {
        is_package(path)
            && (module.starts_with('.')
                || path.split('/').any(|part| module.split('.').next() == Some(part)))
    };
    // What only type checkers see cannot be imported when the program runs.
    let guards = root.children().filter(|it| it.field_text("condition").ends_with("TYPE_CHECKING"));
    let guarded: Vec<_> = guards
        .filter_map(|it| it.field("consequence"))
        .map(|it| it.line()..it.line() + it.text().lines().count())
        .collect();
    let exists = |line| !guarded.iter().any(|lines| lines.contains(&line));
    let mut scope = Scope { by_convention: true, ..Scope::default() };
    for item in definitions(&statements, false) {
        if item.name == "__getattr__" {
            scope.generators = root.text().to_owned();
        }
        scope.declare(reach(&item.name, exists(item.span.line)), item);
    }
    for &statement in &statements {
        match statement.kind() {
            "import_statement" => {
                for (module, alias) in statement.children().map(imported) {
                    let first = module.split('.').next().unwrap_or(module);
                    let (name, module) = alias.map_or((first, first), |alias| (alias, module));
                    scope.bind(
                        name,
                        reach(name, false),
                        statement.span(None),
                        Link::module(module, None).into(),
                    );
                }
            }
            "import_from_statement" => {
                let (module, span) = (statement.field_text("module_name"), statement.span(None));
                for (name, alias) in statement.children().skip(1).map(imported) {
                    if name == "*" {
                        let public = !is_complete && (is_own(module) || is_private(module));
                        scope.stars.push(Star {
                            public,
                            span: span.clone(),
                            link: Link::module(module, None),
                        });
                    } else {
                        let local = alias.unwrap_or(name);
                        let reach = reach(local, is_own(module) || alias == Some(name));
                        scope.bind(
                            local,
                            reach,
                            span.clone(),
                            Link::module(module, Some(name)).into(),
                        );
                    }
                }
            }
            _ => {
                let Some(assignment) = statement.first().filter(|it| it.kind() == "assignment")
                else {
                    continue;
                };
                let right = assignment.field("right");
                for item in assigned(assignment) {
                    let maker = right
                        .map_or("", |it| it.field_text("function"))
                        .rsplit('.')
                        .next()
                        .unwrap_or_default();
                    let reach = reach(
                        &item.name,
                        !listed("TypeVar ParamSpec TypeVarTuple getLogger get_logger", maker)
                            && item.name != "TYPE_CHECKING"
                            && exists(statement.line()),
                    );
                    match right.filter(|it| is_reference(*it) && assignment.field("type").is_none())
                    {
                        Some(right) => scope.bind(
                            &item.name,
                            reach,
                            item.span,
                            Link::here(segments(right.text(), ".")).into(),
                        ),
                        None => scope.declare(reach, item),
                    }
                }
            }
        }
    }
    for (name, span) in lazy::served_names(&statements) {
        let is_public = reach(name, true) == Reach::Public || !name.starts_with('_');
        if is_public && !scope.bindings.contains_key(name) {
            scope.declare(Reach::Public, Item::new(name, Kind::Value, span));
        }
    }
    // A name in `__all__` may come from a wildcard import, or be a submodule.
    for name in all.iter().filter(|name| !scope.bindings.contains_key(**name)).collect::<Vec<_>>() {
        let span =
            statements.iter().find(|it| it.text().starts_with("__all__")).map(|it| it.span(None));
        scope.bind(
            name,
            Reach::Exported,
            span.unwrap_or_default(),
            Link::here(vec![(*name).to_owned()]).into(),
        );
    }
    scope
}

fn is_private(module: &str) -> bool {
    module.starts_with('.') && module.contains("._")
}

fn is_reference(node: Syntax) -> bool {
    node.kind() == "identifier"
        || node.kind() == "attribute" && node.field("object").is_some_and(is_reference)
}

/// The names in `__all__`, and whether they are all of it.
fn exports<'a>(statements: &[Syntax<'a>]) -> (Vec<&'a str>, bool) {
    let (mut names, mut is_declared, mut is_computed) = (Vec::new(), false, false);
    for statement in
        statements.iter().filter(|it| it.text().starts_with("__all__")).filter_map(|it| it.first())
    {
        let Some(value) = statement.field("right").or(statement.field("arguments")) else {
            continue;
        };
        is_declared = true;
        value.visit(|node| {
            names.extend((node.kind() == "string").then(|| node.unquoted()));
            is_computed |= node.kind() == "identifier";
            node.kind() != "string"
        });
    }
    (names, is_declared && !is_computed)
}
