//! TypeScript and JavaScript, as ES modules or CommonJS.

mod commonjs;
mod declarations;
mod module;
mod package;
mod testing;
mod types;

use std::ops::Range;

use super::{Entry, Import, Language, Location, Part};
use crate::outline::Scope;
use crate::paths;
use crate::reader::Reader;
use crate::syntax::Syntax;
use crate::words::occurrences;

pub(super) struct JavaScript;

impl Language for JavaScript {
    fn grammar(&self, path: &str) -> tree_sitter::Language {
        match paths::extension(path) {
            "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            _ => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }

    fn outline(&self, path: &str, root: Syntax) -> Scope {
        module::outline(root, is_declaration_file(path))
    }

    fn imports(&self, reader: &Reader, path: &str, root: Syntax) -> Vec<Import> {
        let mut imports = Vec::new();
        root.visit(|node| {
            let name = match node.kind() {
                "import_statement" | "export_statement" | "import_require_clause" => {
                    node.field("source").map(Syntax::unquoted)
                }
                _ => loaded(node),
            };
            imports.extend(name.map(|name| {
                let path = match package::locate(reader, path, name) {
                    Location::File(file) => Some(file),
                    Location::Missing => Some(paths::join(paths::parent(path), name)),
                    Location::Foreign => None,
                };
                Import { line: node.line(), name: name.to_owned(), separator: "/", path }
            }));
            true
        });
        imports
    }

    fn test_part<'a>(&self, statement: Syntax<'a>, _: &[Syntax<'a>]) -> Part<'a> {
        testing::part(statement)
    }

    fn is_subtype(&self, name: &str, base: &str) -> bool {
        name == base || base == "Error" && name.ends_with(base)
    }

    /// `export type *`, the variance of a type parameter, and `import("…").` before a type.
    fn unknown_syntax(&self, text: &str) -> Vec<Range<usize>> {
        let stars = text.match_indices("export type *").map(|(at, _)| at + 7..at + 11);
        let variance = ["in", "out"]
            .into_iter()
            .flat_map(|word| occurrences(text, word).map(|at| at..at + word.len()));
        let variance = variance.filter(|word| {
            let before = text[..word.start].trim_end();
            let opens = before.ends_with(['<', ',', '/'])
                || before.ends_with("<in")
                || before.ends_with(" in");
            let name = text[word.end..].strip_prefix(' ');
            opens
                && name.is_some_and(|name| {
                    name.starts_with(char::is_uppercase) || name.starts_with("out ")
                })
        });
        let imports = text.match_indices("import(").filter_map(|(at, _)| {
            let end = at + text[at..].find(')')?;
            text[end..].starts_with(").").then_some(at..end + 2)
        });
        stars.chain(variance).chain(imports).collect()
    }

    fn entries(&self, reader: &Reader, files: &[&str]) -> Vec<Entry> {
        package::entries(reader, files)
    }

    fn locate(&self, reader: &Reader, from: &str, specifier: &str) -> Location {
        package::locate(reader, from, specifier)
    }

    fn may_reexport(&self, _: &str, text: &str) -> bool {
        let passes_on = |(at, _): (usize, &str)| {
            let rest = text[at + "export".len()..].trim_start();
            let rest = rest.strip_prefix("type").unwrap_or(rest).trim_start();
            rest.starts_with(['*', '{', '='])
        };
        text.contains("require(")
            || text.contains("* as ")
            || text.match_indices("export").any(passes_on)
    }

    fn imports_private_names(&self) -> bool {
        false
    }

    fn may_hold_tests(&self, _: &str, text: &str) -> bool {
        text.contains(testing::IN_SOURCE)
    }

    fn embedded_tests(&self, statement: Syntax, _: &[Syntax]) -> Option<String> {
        testing::in_source(statement).map(|_| testing::IN_SOURCE.to_owned())
    }
}

fn is_declaration_file(path: &str) -> bool {
    paths::without_extension(path).ends_with(".d")
}

/// The specifier in `require("…")` or `import("…")`.
fn loaded(node: Syntax<'_>) -> Option<&str> {
    if node.kind() != "call_expression"
        || !matches!(node.field_text("function"), "require" | "import")
    {
        return None;
    }
    let argument = node.field("arguments")?.first()?;
    matches!(argument.kind(), "string" | "template_string").then(|| argument.unquoted())
}

fn is_function(node: Syntax) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}
