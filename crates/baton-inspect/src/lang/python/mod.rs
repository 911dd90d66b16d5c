//! Python, where every module without a leading underscore is an entry point.

mod builtins;
mod declarations;
mod hints;
mod lazy;
mod module;
mod package;

use super::{Entry, Import, Language, Location, Part, Run, listed};
use crate::outline::Scope;
use crate::paths;
use crate::reader::Reader;
use crate::syntax::Syntax;
use crate::words::words;

pub(super) struct Python;

impl Language for Python {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn outline(&self, path: &str, root: Syntax) -> Scope {
        module::outline(path, root)
    }

    fn imports(&self, reader: &Reader, path: &str, root: Syntax) -> Vec<Import> {
        let mut imports = Vec::new();
        root.visit(|node| {
            let mut add = |module: &str, member: Option<&str>| {
                let file = match package::locate(reader, path, module) {
                    Location::File(file) => Some(
                        member.and_then(|it| package::submodule(reader, &file, it)).unwrap_or(file),
                    ),
                    Location::Missing | Location::Foreign => None,
                };
                let module = package::absolute(reader, path, module);
                let name = member.map_or(module.clone(), |member| format!("{module}.{member}"));
                imports.push(Import { line: node.line(), name, separator: ".", path: file });
            };
            match node.kind() {
                "import_statement" => node.children().for_each(|it| add(imported(it).0, None)),
                "import_from_statement" => {
                    for name in node.children().skip(1) {
                        add(
                            node.field_text("module_name"),
                            Some(imported(name).0).filter(|it| *it != "*"),
                        );
                    }
                }
                "call"
                    if listed(
                        "importlib.import_module import_module __import__",
                        node.field_text("function"),
                    ) =>
                {
                    let names =
                        node.children_of("arguments").take(1).filter(|it| it.kind() == "string");
                    names.for_each(|name| add(name.unquoted(), None));
                }
                _ => {}
            }
            true
        });
        imports
    }

    fn test_part<'a>(&self, statement: Syntax<'a>, _: &[Syntax<'a>]) -> Part<'a> {
        let skips = |text: &str| {
            words(text).any(|it| listed("skip skipif skipIf skipUnless skipTest SkipTest importorskip xfail expectedFailure", it))
        };
        let definition = statement.field("definition").unwrap_or(statement);
        let name = definition.field_text("name").to_owned();
        let decorators =
            || statement.children().filter(|it| it.kind() == "decorator").map(Syntax::text);
        let is_marked = decorators().any(skips);
        match (definition.kind(), definition.field("body")) {
            ("function_definition", Some(body)) if name.starts_with("test") => {
                let calls =
                    ["pytest.skip(", "pytest.xfail(", ".skipTest(", "SkipTest", "importorskip("];
                let gives_up = body.first().is_some_and(|it| it.text() == "return");
                let run = Run::skipped_if(
                    is_marked || gives_up || calls.iter().any(|it| body.text().contains(it)),
                );
                Part::Test { name, run, body: Some(body) }
            }
            ("class_definition", Some(body))
                if name.contains("Test")
                    || definition.field_text("superclasses").contains("Test") =>
            {
                Part::Suite { name, run: Run::skipped_if(is_marked), body }
            }
            (_, Some(_)) if !name.is_empty() => {
                let is_hook = ["setup", "teardown", "pytest_"]
                    .iter()
                    .any(|it| name.to_lowercase().starts_with(it));
                if is_hook || decorators().any(|it| it.contains("autouse")) {
                    Part::Setup(Run::Normal)
                } else {
                    Part::Helper(name)
                }
            }
            ("import_statement" | "import_from_statement" | "future_import_statement", _) => {
                Part::Import
            }
            _ => match statement
                .first()
                .and_then(|it| it.field("left"))
                .filter(|it| it.kind() == "identifier")
            {
                Some(name)
                    if !name.text().starts_with("pytest")
                        && !listed("collect_ignore collect_ignore_glob __test__", name.text()) =>
                {
                    Part::Helper(name.text().to_owned())
                }
                _ => {
                    let is_prose = statement.first().is_some_and(|it| it.kind() == "string");
                    Part::Setup(Run::skipped_if(
                        !is_prose && skips(statement.text())
                            || statement.text().starts_with("__test__ = False"),
                    ))
                }
            },
        }
    }

    fn entries(&self, reader: &Reader, files: &[&str]) -> Vec<Entry> {
        package::entries(reader, files)
    }

    fn importers(&self, reader: &Reader, files: &[&str]) -> Vec<String> {
        package::importers(reader, files)
    }

    fn is_subtype(&self, name: &str, base: &str) -> bool {
        builtins::is_subtype(name, base)
    }

    fn types_are_hints(&self) -> bool {
        true
    }

    fn is_facade(&self, path: &str) -> bool {
        is_package(path)
    }

    fn locate(&self, reader: &Reader, from: &str, specifier: &str) -> Location {
        package::locate(reader, from, specifier)
    }

    fn submodule(&self, reader: &Reader, parent: &str, name: &str) -> Option<String> {
        package::submodule(reader, parent, name)
    }

    fn may_reexport(&self, path: &str, text: &str) -> bool {
        is_package(path) || text.contains("import *")
    }
}

fn is_package(path: &str) -> bool {
    paths::without_extension(paths::file_name(path)) == "__init__"
}

/// One name of an import statement, and its alias.
fn imported(node: Syntax<'_>) -> (&str, Option<&str>) {
    (node.field("name").unwrap_or(node).text(), node.field("alias").map(Syntax::text))
}
