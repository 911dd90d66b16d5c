//! The names that a module declares, imports and exports.

use std::rc::Rc;

use super::declarations::{self, method, value};
use super::loaded;
use crate::lang::segments;
use crate::outline::{Kind, Link, Meaning, Reach, Scope, Star};
use crate::syntax::Syntax;

/// In an `ambient` block without a list of exports, every declaration is exported.
pub(super) fn outline(block: Syntax, ambient: bool) -> Scope {
    let is_list =
        |node: Syntax| node.kind() == "export_statement" && node.field("declaration").is_none();
    let reach = Reach::public_if(ambient && !block.children().any(is_list));
    let mut module = Module { scope: Scope::default(), ambient };
    for (statement, is_internal) in declarations::documented(block) {
        match statement.kind() {
            "import_statement" => module.import(statement),
            "export_statement" => module.export(statement, Reach::public_if(!is_internal)),
            "expression_statement" => {
                statement.children().for_each(|it| module.expression(it, reach))
            }
            _ => module.declaration(statement, reach),
        }
    }
    module.scope
}

pub(super) struct Module {
    pub scope: Scope,
    pub ambient: bool,
}

impl Module {
    fn import(&mut self, statement: Syntax) {
        let source =
            statement.child("import_require_clause").unwrap_or(statement).field_text("source");
        let span = statement.span(None);
        let mut bind = |local: &str, name| {
            self.scope.bind(local, Reach::Private, span.clone(), Link::module(source, name).into())
        };
        for part in statement.children().flat_map(Syntax::children) {
            match part.kind() {
                "identifier" => {
                    bind(part.text(), statement.has("import_clause").then_some("default"))
                }
                "namespace_import" => bind(part.first().map_or("", Syntax::text), None),
                "named_imports" => {
                    part.children().for_each(|it| bind(alias(it), Some(it.field_text("name"))))
                }
                _ => {}
            }
        }
    }

    fn export(&mut self, statement: Syntax, reach: Reach) {
        let source = statement.field("source").map(Syntax::unquoted);
        if let Some(declaration) = statement.field("declaration") {
            if !statement.has("default") {
                return self.declaration(declaration, reach);
            }
            self.declaration(declaration, Reach::Private);
            let link = Link::here(vec![declaration.field_text("name").to_owned()]);
            self.scope.bind(
                "default",
                Reach::Exported,
                declaration.span(declaration.field("body")),
                link.into(),
            );
        } else if let Some(value) = statement.field("value") {
            self.define("default", Reach::Exported, statement, value);
        } else if let Some(clause) = statement.child("export_clause") {
            let span = statement.span(None);
            for specifier in clause.children().filter(|_| reach == Reach::Public) {
                let name = specifier.field_text("name");
                let link = source.map_or_else(
                    || Link::here(vec![name.to_owned()]),
                    |it| Link::module(it, Some(name)),
                );
                self.scope.bind(alias(specifier), Reach::Exported, span.clone(), link.into());
            }
        } else if let Some(source) = source {
            let (link, span) = (Link::module(source, None), statement.span(None));
            match statement.child("namespace_export") {
                Some(name) => self.scope.bind(
                    name.first().map_or("default", Syntax::unquoted),
                    Reach::Exported,
                    span,
                    link.into(),
                ),
                None => self.scope.stars.push(Star { public: true, span, link }),
            }
        } else if let Some(value) = statement.first().filter(|_| statement.has("=")) {
            self.export_whole(statement, value);
        }
    }

    pub(super) fn declaration(&mut self, node: Syntax, reach: Reach) {
        let name = node.field_text("name");
        match node.kind() {
            "ambient_declaration" => {
                let outer = std::mem::replace(&mut self.ambient, true);
                node.children().for_each(|inner| self.declaration(inner, reach));
                self.ambient = outer;
            }
            "internal_module" | "module" => {
                let inner =
                    node.field("body").map(|body| outline(body, self.ambient)).unwrap_or_default();
                self.scope.bind(
                    name,
                    reach,
                    node.span(node.field("body")),
                    Meaning::Scope(Rc::new(inner)),
                );
            }
            "lexical_declaration" | "variable_declaration" => {
                node.children().for_each(|it| self.variable(it, reach))
            }
            kind => {
                let Some(item) = declarations::declaration(node) else { return };
                // Callers see the overloads, not the function that implements them.
                let is_overload =
                    |it: &Meaning| matches!(it, Meaning::Item(it) if it.kind == Kind::Function);
                let mut earlier = self.scope.bindings.get(name).into_iter().flatten();
                if kind != "function_declaration" || !earlier.any(|it| is_overload(&it.meaning)) {
                    self.scope.declare(reach, item);
                }
            }
        }
    }

    fn variable(&mut self, node: Syntax, reach: Reach) {
        let Some(pattern) = node.field("name") else { return };
        let initial = node.field("value");
        if pattern.kind() == "identifier" {
            match initial.filter(|_| node.field("type").is_none()) {
                Some(initial) => self.define(pattern.text(), reach, node, initial),
                None => self.scope.declare(reach, value(pattern.text(), node, initial)),
            }
            return;
        }
        for part in pattern.children() {
            let local = part
                .field("value")
                .or(part.field("left"))
                .unwrap_or(part)
                .text()
                .trim_start_matches('.');
            let key = part.field("key").map_or(local, Syntax::unquoted);
            match initial.and_then(link).filter(|_| pattern.kind() == "object_pattern") {
                Some(mut link) => {
                    link.path.push(key.to_owned());
                    self.scope.bind(local, reach, part.span(None), link.into());
                }
                None => self.scope.declare(reach, value(local, part, None)),
            }
        }
    }

    /// Binds `name` to an expression inside `holder`.
    pub(super) fn define(&mut self, name: &str, reach: Reach, holder: Syntax, expression: Syntax) {
        let expression = declarations::unwrapped(expression);
        if let Some(link) = link(expression) {
            self.scope.bind(name, reach, holder.span(None), link.into());
        } else if expression.kind() == "object" {
            let mut inner = Module { scope: Scope::default(), ambient: false };
            inner.properties(expression);
            self.scope.bind(
                name,
                reach,
                holder.span(Some(expression)),
                Meaning::Scope(Rc::new(inner.scope)),
            );
        } else if expression.kind() == "assignment_expression" {
            self.expression(expression, Reach::Private);
            self.define(name, reach, holder, assigned(expression));
            // After `var app = module.exports = {}`, what `app` gains is exported.
            if expression.text().contains("module.exports =")
                && assigned(expression).kind() == "object"
            {
                let link = Link::here(vec![name.to_owned()]);
                self.scope.stars.push(Star { public: true, span: holder.span(None), link });
            }
        } else {
            let mut item = value(name, holder, Some(expression));
            if name == "default" && expression.field("name").is_some() {
                item.name = expression.field_text("name").to_owned();
            }
            self.scope.bind(name, reach, item.span.clone(), Meaning::Item(Rc::new(item)));
        }
    }

    fn properties(&mut self, object: Syntax) {
        for property in object.children() {
            let key =
                property.field("key").or(property.field("name")).unwrap_or(property).unquoted();
            let reach = if key.starts_with(['_', '[']) { Reach::Private } else { Reach::Exported };
            match property.kind() {
                "spread_element" => self.spread(property, property.first()),
                "method_definition" => self.scope.declare(reach, method(key, property)),
                _ => self.define(key, reach, property, property.field("value").unwrap_or(property)),
            }
        }
    }

    pub(super) fn spread(&mut self, holder: Syntax, source: Option<Syntax>) {
        match source {
            Some(object) if object.kind() == "object" => self.properties(object),
            _ => self.scope.stars.extend(source.and_then(link).map(|link| Star {
                public: true,
                span: holder.span(None),
                link,
            })),
        }
    }
}

fn alias(specifier: Syntax<'_>) -> &str {
    specifier.field("alias").map_or(specifier.field_text("name"), Syntax::unquoted)
}

/// The value at the end of `a = b = value`.
pub(super) fn assigned(node: Syntax) -> Syntax {
    let right = node.field("right").filter(|_| node.kind() == "assignment_expression");
    right.map_or(node, assigned)
}

/// What an expression refers to, if it is only a name or a `require`.
fn link(node: Syntax) -> Option<Link> {
    match node.kind() {
        "identifier" | "shorthand_property_identifier" => {
            Some(Link::here(segments(node.text(), ".")))
        }
        "member_expression" => {
            let mut link = link(node.field("object")?)?;
            link.path.push(node.field_text("property").to_owned());
            Some(link)
        }
        _ => loaded(node).map(|source| Link::module(source, None)),
    }
}
