//! All that is particular to a language. To add one, implement [`Language`] and list it in [`of`].

mod javascript;
mod kotlin;
mod python;
mod rust;

use std::collections::HashSet;
use std::ops::Range;

use crate::outline::{Access, DefaultValue, Item, Scope, Type};
use crate::paths;
use crate::reader::Reader;
use crate::syntax::Syntax;

pub(crate) trait Language: Sync {
    fn grammar(&self, path: &str) -> tree_sitter::Language;

    fn outline(&self, path: &str, root: Syntax) -> Scope;

    fn imports(&self, reader: &Reader, path: &str, root: Syntax) -> Vec<Import>;

    /// Classifies a statement in test code. `marks` are the attributes before it.
    fn test_part<'a>(&self, statement: Syntax<'a>, marks: &[Syntax<'a>]) -> Part<'a>;

    /// The separator between the parts of a qualified name.
    fn separator(&self) -> &'static str {
        "."
    }

    /// Valid syntax that the grammar lacks, and that can be blanked without changing the outline.
    fn unknown_syntax(&self, _text: &str) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// The entry points of the libraries that contain `files`.
    fn entries(&self, _reader: &Reader, _files: &[&str]) -> Vec<Entry> {
        Vec::new()
    }

    /// Further files that may re-export what `files` declare, where every module is an entry point.
    fn importers(&self, _reader: &Reader, _files: &[&str]) -> Vec<String> {
        Vec::new()
    }

    /// Whether this entry point re-exports other modules' names, which may then move between those
    /// modules.
    fn is_facade(&self, _path: &str) -> bool {
        false
    }

    /// Whether the global names of this file are offered to other projects.
    fn publishes_globals(&self, _reader: &Reader, _path: &str) -> bool {
        false
    }

    /// The file that `specifier` means in the file `from`.
    fn locate(&self, _reader: &Reader, _from: &str, _specifier: &str) -> Location {
        Location::Foreign
    }

    /// The file of a module that belongs to `parent` without being declared in it.
    fn submodule(&self, _reader: &Reader, _parent: &str, _name: &str) -> Option<String> {
        None
    }

    /// False only if this text cannot re-export another file's names. It saves a parse.
    fn may_reexport(&self, _path: &str, _text: &str) -> bool {
        true
    }

    /// Whether written types go unchecked, so that making one more exact breaks nobody.
    fn types_are_hints(&self) -> bool {
        false
    }

    /// Whether these are one type, or the first is known from the standard library to extend the second.
    fn is_subtype(&self, name: &str, base: &str) -> bool {
        name == base
    }

    /// Whether a parameter of the type `new` may take what one of the type `old` did, by a rule
    /// of this language.
    fn may_accept(&self, _old: &Type, _new: &Type) -> bool {
        false
    }

    /// Whether one module can import what another does not export.
    fn imports_private_names(&self) -> bool {
        true
    }

    /// False only if this source file contains no tests. It saves a parse.
    fn may_hold_tests(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// The name of this statement, if it is test code within a source file.
    fn embedded_tests(&self, _statement: Syntax, _marks: &[Syntax]) -> Option<String> {
        None
    }
}

pub(crate) fn of(path: &str) -> Option<&'static dyn Language> {
    match paths::extension(path) {
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" => {
            Some(&javascript::JavaScript)
        }
        "kt" | "kts" => Some(&kotlin::Kotlin),
        "py" | "pyi" => Some(&python::Python),
        "rs" => Some(&rust::Rust),
        _ => None,
    }
}

/// The language of a manifest that says where a package's entry points are.
pub(crate) fn of_manifest(path: &str) -> Option<&'static dyn Language> {
    match paths::file_name(path) {
        "package.json" => Some(&javascript::JavaScript),
        "Cargo.toml" => Some(&rust::Rust),
        _ => None,
    }
}

pub(crate) fn is_source_extension(extension: &str) -> bool {
    const UNREAD: &str = "astro c cc clj cpp cs cxx dart erl ex fs go groovy h hpp hs java jl lua m ml mm \
        php pl pyx r rb scala sol svelte swift vue zig";
    of(&format!(".{extension}")).is_some() || listed(UNREAD, extension)
}

/// Whether a file is in a programming language, whether or not baton reads that one.
pub fn is_source_path(path: &str) -> bool {
    is_source_extension(crate::paths::extension(path))
}

/// Whether `word` is in a list that is separated by spaces.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// A file whose exports are public.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    /// What users write to import it. It pairs the entry points of two trees.
    pub id: String,
    /// What qualifies its names in a report.
    pub prefix: String,
    pub file: String,
}

pub(crate) enum Location {
    File(String),
    /// It should be in this repository and is not.
    Missing,
    /// It belongs to another package.
    Foreign,
}

pub(crate) struct Import {
    pub line: usize,
    /// The imported name, made absolute where the language has such a form.
    pub name: String,
    /// The separator between the parts of `name`.
    pub separator: &'static str,
    /// The path that it leads to in the repository.
    pub path: Option<String>,
}

pub(crate) enum Part<'a> {
    Test {
        name: String,
        run: Run,
        body: Option<Syntax<'a>>,
    },
    Suite {
        name: String,
        run: Run,
        body: Syntax<'a>,
    },
    Import,
    /// A declaration, which has no effect until a test names it.
    Helper(String),
    /// An attribute of the next statement.
    Mark,
    /// Anything that may affect the tests around it.
    Setup(Run),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Run {
    Normal,
    Skipped,
    Only,
}

impl Run {
    fn skipped_if(skipped: bool) -> Self {
        if skipped { Self::Skipped } else { Self::Normal }
    }
}

/// A type that has no form of its own in the outline, known by its tokens and inner types.
fn form(node: Syntax, inner: impl Fn(Syntax) -> Type) -> Type {
    let tokens =
        node.parts().filter(|part| !part.is_named() && !matches!(part.kind(), "," | ";" | "|"));
    let types: Vec<_> = node.children().map(inner).collect();
    if types.is_empty() {
        return Type::named(&node.text().split_whitespace().collect::<String>());
    }
    Type::Form(tokens.map(Syntax::text).collect(), types)
}

/// `literals` are the kinds of node that are plain literals.
fn default_value(node: Syntax, literals: &str) -> DefaultValue {
    DefaultValue { digest: node.digest(), is_literal: listed(literals, node.kind()) }
}

/// Makes one property of a getter and its setter. It has the getter's type.
fn join_accessors(members: &mut Vec<Item>) {
    let named = |access, members: &[Item]| -> HashSet<String> {
        members.iter().filter(|it| it.access == access).map(|it| it.name.clone()).collect()
    };
    let (getters, setters) = (named(Access::ReadOnly, members), named(Access::Setter, members));
    members.retain(|it| it.access != Access::Setter || !getters.contains(&it.name));
    for getter in members.iter_mut().filter(|it| setters.contains(&it.name)) {
        getter.access = Access::Setter;
    }
}

/// The parts of a qualified name.
fn segments(name: &str, separator: &str) -> Vec<String> {
    name.split(separator)
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}
