//! Rust, from the root of a library crate down its public modules.

mod items;
mod lifetimes;
mod macros;
mod module;
mod types;

use std::collections::BTreeSet;

use super::{Entry, Import, Language, Location, Part, Run, segments};
use crate::outline::{Scope, Type};
use crate::paths;
use crate::reader::Reader;
use crate::syntax::Syntax;
use crate::words::{mentions, words};

pub(super) struct Rust;

impl Language for Rust {
    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn outline(&self, _: &str, root: Syntax) -> Scope {
        module::outline(root)
    }

    fn imports(&self, reader: &Reader, path: &str, root: Syntax) -> Vec<Import> {
        let sources = crate_root(reader, path)
            .map_or_else(|| "src".to_owned(), |root| paths::parent(&root).to_owned());
        let own = segments(paths::below(module_folder(path), &sources).unwrap_or_default(), "/");
        let mut imports = Vec::new();
        collect_paths(root, &own, &mut |line, parts| {
            let file = parts
                .split_first()
                .filter(|(first, _)| *first == "crate")
                .map(|(_, rest)| paths::join(&sources, &rest.join("/")));
            imports.push(Import { line, name: parts.join("::"), separator: "::", path: file });
        });
        imports
    }

    fn test_part<'a>(&self, statement: Syntax<'a>, marks: &[Syntax<'a>]) -> Part<'a> {
        let name = statement.field_text("name").to_owned();
        let is_conditional =
            |mark: &Syntax| mark.text().contains("cfg(") && !is_for_tests(&[*mark]);
        let run = Run::skipped_if(
            marks.iter().any(|it| mentions(it.text(), "ignore") || is_conditional(it)),
        );
        match (statement.kind(), statement.field("body")) {
            ("attribute_item", _) => Part::Mark,
            ("use_declaration", _) => Part::Import,
            ("mod_item", Some(body)) => Part::Suite { name, run, body },
            ("mod_item", None) => Part::Test { name: format!("mod {name}"), run, body: None },
            ("function_item", body) if marks.iter().any(is_test_attribute) => {
                Part::Test { name, run, body }
            }
            ("impl_item", _) => Part::Helper(format!("impl {}", statement.field_text("type"))),
            ("inner_attribute_item", _) => Part::Setup(Run::skipped_if(is_conditional(&statement))),
            _ if name.is_empty() => Part::Setup(Run::Normal),
            _ => Part::Helper(name),
        }
    }

    fn separator(&self) -> &'static str {
        "::"
    }

    fn may_accept(&self, old: &Type, new: &Type) -> bool {
        types::may_accept(old, new)
    }

    fn entries(&self, reader: &Reader, files: &[&str]) -> Vec<Entry> {
        let manifests: BTreeSet<_> =
            files.iter().filter_map(|file| crate_folder(reader, file)).collect();
        let entry = |folder: &str| {
            Some(Entry {
                id: folder.to_owned(),
                prefix: String::new(),
                file: library(reader, folder)?,
            })
        };
        manifests.into_iter().filter_map(entry).collect()
    }

    fn publishes_globals(&self, reader: &Reader, path: &str) -> bool {
        let root = crate_folder(reader, path).and_then(|folder| library(reader, folder));
        root.is_some_and(|root| paths::below(path, paths::parent(&root)).is_some())
    }

    /// A specifier is `crate`, `super`, `mod:` and a module's path, or `path:` and a file's.
    fn locate(&self, reader: &Reader, from: &str, specifier: &str) -> Location {
        let at = |folder: &str| {
            [format!("{folder}.rs"), format!("{folder}/mod.rs")]
                .into_iter()
                .find(|it| reader.exists(it))
        };
        let file = match specifier.split_once(':') {
            Some(("path", file)) => {
                Some(paths::join(paths::parent(from), file)).filter(|it| reader.exists(it))
            }
            Some((_, name)) => [module_folder(from), paths::parent(from)]
                .iter()
                .find_map(|it| at(&paths::join(it, name))),
            None if specifier == "crate" => crate_root(reader, from),
            None => {
                let folder = paths::ancestors(module_folder(from))
                    .nth(specifier.matches("super").count() - 1);
                folder.and_then(at).or_else(|| crate_root(reader, from))
            }
        };
        file.map_or(Location::Missing, Location::File)
    }

    fn may_reexport(&self, _: &str, text: &str) -> bool {
        ["pub use ", ") use ", "pub mod ", ") mod "].iter().any(|it| text.contains(it))
    }

    fn may_hold_tests(&self, _: &str, text: &str) -> bool {
        ["test)", "(test", "test]", "test("].iter().any(|it| text.contains(it))
    }

    fn embedded_tests(&self, statement: Syntax, marks: &[Syntax]) -> Option<String> {
        let name = statement.field("name").unwrap_or(statement).text();
        (statement.kind() != "attribute_item" && is_for_tests(marks))
            .then(|| format!("{} {name}", statement.kind()))
    }
}

fn is_test_attribute(mark: &Syntax) -> bool {
    let name = mark.first().and_then(Syntax::first).map_or("", Syntax::text);
    name.ends_with("test") || name.ends_with("test_case")
}

/// Whether these attributes leave an item out of every build but that of the tests.
fn is_for_tests(marks: &[Syntax]) -> bool {
    marks.iter().any(|mark| {
        let words: Vec<_> = words(mark.text()).collect();
        is_test_attribute(mark)
            || matches!(words.as_slice(), ["cfg", "test"] | ["cfg", "all", "test", ..])
    })
}

/// Every path that `block` imports or spells out, made absolute from the module `own`.
fn collect_paths(block: Syntax, own: &[String], add: &mut dyn FnMut(usize, Vec<String>)) {
    let absolute = |parts: Vec<String>| {
        let ups = parts.iter().take_while(|it| *it == "super").count();
        let relative = if parts.first().is_some_and(|it| it == "self") { 1 } else { ups };
        if relative == 0 {
            parts
        } else {
            [&["crate".to_owned()], &own[..own.len().saturating_sub(ups)], &parts[relative..]]
                .concat()
        }
    };
    block.visit(|node| {
        match (node.kind(), node.field("body")) {
            ("use_declaration", _) => module::uses(node)
                .into_iter()
                .for_each(|(parts, _)| add(node.line(), absolute(parts))),
            ("scoped_identifier" | "scoped_type_identifier", _) if !node.text().contains('<') => {
                add(node.line(), absolute(segments(node.text(), "::")))
            }
            ("extern_crate_declaration", _) => {
                add(node.line(), vec![node.field_text("name").to_owned()])
            }
            ("mod_item", Some(body)) => {
                collect_paths(body, &[own, &[node.field_text("name").to_owned()]].concat(), add)
            }
            _ => return true,
        }
        false
    });
}

/// The folder that contains the submodules of a file.
fn module_folder(path: &str) -> &str {
    if matches!(paths::file_name(path), "lib.rs" | "main.rs" | "mod.rs") {
        paths::parent(path)
    } else {
        paths::without_extension(path)
    }
}

fn crate_folder<'a>(reader: &Reader, path: &'a str) -> Option<&'a str> {
    paths::ancestors(path).find(|folder| reader.exists(&paths::join(folder, "Cargo.toml")))
}

fn manifest(reader: &Reader, folder: &str) -> toml_edit::DocumentMut {
    reader
        .text(&paths::join(folder, "Cargo.toml"))
        .and_then(|text| text.parse().ok())
        .unwrap_or_default()
}

fn library_file(reader: &Reader, folder: &str) -> Option<String> {
    let manifest = manifest(reader, folder);
    let path = manifest.get("lib").and_then(|lib| lib.get("path")?.as_str());
    Some(paths::join(folder, path.unwrap_or("src/lib.rs"))).filter(|file| reader.exists(file))
}

/// The root of the library in `folder`, unless it only serves an unpublished program.
fn library(reader: &Reader, folder: &str) -> Option<String> {
    let is_unpublished =
        manifest(reader, folder).get("package").and_then(|it| it.get("publish")?.as_bool())
            == Some(false);
    library_file(reader, folder)
        .filter(|_| !(is_unpublished && reader.exists(&paths::join(folder, "src/main.rs"))))
}

fn crate_root(reader: &Reader, path: &str) -> Option<String> {
    let roots = paths::ancestors(path)
        .flat_map(|folder| ["lib.rs", "main.rs"].map(|name| paths::join(folder, name)));
    roots
        .into_iter()
        .find(|file| reader.exists(file))
        .or_else(|| library_file(reader, crate_folder(reader, path)?))
}
