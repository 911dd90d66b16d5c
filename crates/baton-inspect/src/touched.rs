//! The existing definitions that a change edited or removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::outline::{Item, Meaning, Scope, Span};
use crate::words::words;
use crate::{Change, is_test_path};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TouchedName {
    /// With the types around it, as in `Cart.total`.
    pub name: String,
    /// The word to search for to find its uses.
    pub symbol: String,
    pub path: String,
    pub line: usize,
    /// It was removed or its signature changed, and not just its body.
    pub signature: bool,
}

type Definitions<'a> = BTreeMap<Vec<&'a str>, Vec<&'a Item>>;

/// Changed signatures come first, since their callers are the likeliest to break.
pub(crate) fn names(change: &Change) -> Vec<TouchedName> {
    let mut touched = Vec::new();
    for path in change.paths.iter().filter(|path| !is_test_path(path)) {
        let Some(old) = change.before.source(path) else { continue };
        let new = change.after.source(path).map(|it| it.outline().clone()).unwrap_or_default();
        let (mut had, mut has) = (Definitions::new(), Definitions::new());
        collect(old.outline(), &[], &mut had);
        collect(&new, &[], &mut has);
        for (name, items) in &had {
            let successors = has.get(name).map_or(&[][..], Vec::as_slice);
            let is_kept = |same: fn(&Item, &Item) -> bool| {
                items.iter().all(|old| successors.iter().any(|new| same(old, new)))
            };
            let signature = !is_kept(|old, new| {
                (&old.params, &old.ty, &old.bases, old.is_async)
                    == (&new.params, &new.ty, &new.bases, new.is_async)
            });
            // A type's body is compared through its members. The members of a removed type are not
            // listed again.
            let body =
                !is_kept(|old, new| !old.members.is_empty() || old.span.digest == new.span.digest);
            let owner = &name[..name.len() - 1];
            let is_implied = had.contains_key(owner) && !has.contains_key(owner);
            let is_symbol = |it: &&&str| {
                words(it).eq([**it])
                    && !it.starts_with("__")
                    && !it.starts_with(|c: char| c.is_ascii_digit())
                    && !matches!(**it, "constructor" | "default")
            };
            let symbol = name.iter().rev().find(is_symbol).copied();
            let symbol = symbol
                .unwrap_or_else(|| crate::paths::without_extension(crate::paths::file_name(path)));
            if (signature || body) && !is_implied {
                let Span { line, .. } = successors.first().unwrap_or(&items[0]).span;
                let name = name.join(old.language.separator());
                touched.push(TouchedName {
                    name,
                    symbol: symbol.to_owned(),
                    path: path.clone(),
                    line,
                    signature,
                });
            }
        }
    }
    touched.sort_by_key(|it| !it.signature);
    touched
}

fn collect<'a>(scope: &'a Scope, outer: &[&'a str], found: &mut Definitions<'a>) {
    for (name, bindings) in &scope.bindings {
        for binding in bindings {
            match &binding.meaning {
                Meaning::Item(item) => add(item, outer, found),
                Meaning::Scope(inner) => collect(inner, &[outer, &[name]].concat(), found),
                Meaning::Link(_) => {}
            }
        }
    }
    for block in &scope.extensions {
        block
            .members
            .iter()
            .for_each(|member| add(member, &[outer, &[&block.name]].concat(), found));
    }
}

fn add<'a>(item: &'a Item, outer: &[&'a str], found: &mut Definitions<'a>) {
    let name = [outer, &[item.name.trim_end_matches('!')]].concat();
    item.members.iter().for_each(|member| add(member, &name, found));
    found.entry(name).or_default().push(item);
}
