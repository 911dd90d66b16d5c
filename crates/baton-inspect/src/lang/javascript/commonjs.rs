//! Exports and members that are made by assignment.

use std::rc::Rc;

use super::declarations::{self, value};
use super::loaded;
use super::module::{Module, assigned};
use crate::outline::{Item, Kind, Link, Meaning, Reach};
use crate::syntax::Syntax;

impl Module {
    /// `module.exports = …` and `export = …`.
    pub(super) fn export_whole(&mut self, holder: Syntax, value: Syntax) {
        let value = declarations::unwrapped(value);
        let meanings =
            || self.scope.bindings.get(value.text()).into_iter().flatten().map(|it| &it.meaning);
        let is_table = value.kind() == "object"
            || meanings().next().is_some() && meanings().all(|it| matches!(it, Meaning::Scope(_)));
        if is_table
            || loaded(value).is_some()
            || meanings().any(|it| !matches!(it, Meaning::Item(_)))
        {
            self.spread(holder, Some(value));
        }
        if let Some(source) = loaded(value) {
            self.scope.bind(
                "default",
                Reach::Exported,
                holder.span(None),
                Link::module(source, Some("default")).into(),
            );
        } else if !is_table {
            self.define("default", Reach::Exported, holder, value);
        }
    }

    pub(super) fn expression(&mut self, node: Syntax, reach: Reach) {
        let is_exports = |text: &str| matches!(text, "exports" | "module.exports");
        if node.kind() == "call_expression" {
            let arguments: Vec<_> = node.children_of("arguments").collect();
            match (node.field_text("function"), arguments.as_slice()) {
                ("Object.assign", [target, sources @ ..]) if is_exports(target.text()) => {
                    sources.iter().for_each(|source| self.spread(node, Some(*source)));
                }
                ("Object.defineProperty", [target, key, _])
                    if is_exports(target.text()) && key.unquoted() != "__esModule" =>
                {
                    self.scope.declare(Reach::Exported, value(key.unquoted(), node, None));
                }
                (callee, [source, _]) if callee.ends_with("__exportStar") => {
                    self.spread(node, Some(*source))
                }
                _ => {}
            }
            return;
        }
        let Some(target) = node.field("left").filter(|_| node.kind() == "assignment_expression")
        else {
            return self.declaration(node, reach);
        };
        if let Some(inner) = node.field("right").filter(|right| right.kind() == node.kind()) {
            self.expression(inner, reach);
        }
        let (owner, right) = (target.field_text("object"), assigned(node));
        let key =
            target.field("property").or(target.field("index").filter(|it| it.kind() == "string"));
        match key.map(Syntax::unquoted) {
            _ if target.text() == "module.exports" => self.export_whole(node, right),
            Some(key) if key.starts_with('_') => {}
            Some(key) if is_exports(owner) => self.define(key, Reach::Exported, node, right),
            Some(key) => self.attach(owner.trim_end_matches(".prototype"), key, node, right),
            None => {}
        }
    }

    /// `owner.key = …` or `owner.prototype.key = …`.
    fn attach(&mut self, owner: &str, key: &str, node: Syntax, right: Syntax) {
        let binding = self.scope.bindings.get_mut(owner).and_then(|all| all.first_mut());
        if let Some(Meaning::Scope(table)) = binding.map(|it| &mut it.meaning)
            && let Some(table) = Rc::get_mut(table)
        {
            let mut inner = Module { scope: std::mem::take(table), ambient: false };
            inner.define(key, Reach::Exported, node, right);
            *table = inner.scope;
        } else if !matches!(key, "prototype" | "displayName") {
            let mut block = Item::new(owner, Kind::Nominal, node.span(Some(right)));
            block.members.push(Rc::new(value(key, node, Some(right))));
            self.scope.extensions.push(Rc::new(block));
        }
    }
}
