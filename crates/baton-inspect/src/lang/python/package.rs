//! Which packages a project publishes, and the files that module names mean.

use std::collections::{BTreeMap, BTreeSet};

use super::is_package;
use crate::lang::{self, Entry, Location, listed};
use crate::paths;
use crate::reader::Reader;

/// Folders and modules that lie beside a library without being part of it.
const BESIDE: &str = "app docs doc examples example scripts tools benchmarks bench migrations alembic setup noxfile tasks main manage";

pub(super) fn entries(reader: &Reader, files: &[&str]) -> Vec<Entry> {
    let mut entries = BTreeSet::new();
    for file in files {
        let Some(root) = library_root(reader, file) else { continue };
        let packages = paths::ancestors(file).take_while(|folder| *folder != root);
        let packages = packages.filter_map(|folder| module_at(reader, folder));
        for file in packages.chain([(*file).to_owned()]).filter(|file| reader.exists(file)) {
            let parts = module_parts(&file, &root);
            if parts.iter().all(|part| !part.starts_with('_') && *part != "migrations") {
                entries.insert(Entry { id: parts.join("."), prefix: parts.join("."), file });
            }
        }
    }
    entries.into_iter().collect()
}

/// The files that name one of the private modules among `files`.
pub(super) fn importers(reader: &Reader, files: &[&str]) -> Vec<String> {
    let mut searches: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in files {
        let Some(root) = library_root(reader, file) else { continue };
        let parts = module_parts(file, &root);
        if let Some(private) = parts.iter().find(|part| part.starts_with('_')) {
            searches.entry(root).or_default().push(private);
        }
    }
    let found = searches.iter().flat_map(|(root, names)| reader.find(root, names));
    found
        .filter(|file| {
            paths::extension(file).starts_with("py")
                && lang::of(file).is_some()
                && !crate::is_test_path(file)
        })
        .collect()
}

/// The folder that imports of `file` start from, if `file` is part of a library.
fn library_root(reader: &Reader, file: &str) -> Option<String> {
    let manifests = |folder: &str| {
        ["pyproject.toml", "setup.cfg", "setup.py"]
            .map(|name| reader.text(&paths::join(folder, name)))
    };
    let project = paths::ancestors(file).find(|folder| {
        manifests(folder).iter().any(Option::is_some)
            && !reader.exists(&paths::join(folder, "__init__.py"))
    })?;
    let [pyproject, config, script] = manifests(project);
    let settings: toml_edit::DocumentMut =
        pyproject.as_deref().unwrap_or_default().parse().unwrap_or_default();
    let setting =
        |path: &str| path.split('.').try_fold(settings.as_item(), |item, key| item.get(key));
    let root = ["src", "lib", "python"]
        .map(|it| paths::join(project, it))
        .into_iter()
        .find(|root| paths::below(file, root).is_some());
    let root = root.unwrap_or_else(|| project.to_owned());
    let top = *module_parts(file, &root).first()?;
    let name = setting("project.name")
        .or(setting("tool.poetry.name"))
        .and_then(|it| it.as_str())
        .unwrap_or_default();
    let is_namesake = name.to_lowercase().replace('-', "_") == top.to_lowercase();
    let is_built = setting("build-system").is_some()
        || script.is_some()
        || config.is_some_and(|it| it.contains("[metadata]"));
    let top_file = reader.text(&paths::join(&root, &format!("{top}/__init__.py")));
    let is_shipped = is_namesake
        || is_built
            && (top_file.is_some()
                || root != project
                || script.is_some_and(|it| it.contains("py_modules")));
    let opts_out = ["tool.poetry.package-mode", "tool.uv.package"]
        .iter()
        .any(|key| setting(key).and_then(|it| it.as_bool()) == Some(false))
        || pyproject.is_some_and(|it| it.contains("Private :: "));
    // A package whose top file defines and imports nothing may be a program, not a library.
    let offers_nothing = top_file
        .is_some_and(|it| !["import ", "def ", "class "].iter().any(|word| it.contains(word)));
    let is_program = offers_nothing
        && setting("project.scripts").or(setting("tool.poetry.scripts")).is_some()
        || reader.exists(&paths::join(project, "manage.py"));
    (is_shipped && !opts_out && !is_program && !listed(BESIDE, top)).then_some(root)
}

fn module_parts<'a>(file: &'a str, root: &str) -> Vec<&'a str> {
    let stem = paths::without_extension(paths::below(file, root).unwrap_or(file));
    stem.split('/').filter(|part| *part != "__init__").collect()
}

pub(super) fn locate(reader: &Reader, from: &str, specifier: &str) -> Location {
    let name = specifier.trim_start_matches('.');
    let relative = name.replace('.', "/");
    if let Some(levels) = (specifier.len() - name.len()).checked_sub(1) {
        let folder = paths::ancestors(from).nth(levels).unwrap_or_default();
        // What is missing may be a compiled extension or a generated file.
        return module_at(reader, &paths::join(folder, &relative))
            .map_or(Location::Foreign, Location::File);
    }
    let roots =
        paths::ancestors(from).filter(|folder| !reader.exists(&paths::join(folder, "__init__.py")));
    let mut found =
        roots.chain(["src"]).filter_map(|root| module_at(reader, &paths::join(root, &relative)));
    found.next().map_or(Location::Foreign, Location::File)
}

/// A relative module name as it is written from outside.
pub(super) fn absolute(reader: &Reader, from: &str, specifier: &str) -> String {
    let name = specifier.trim_start_matches('.');
    let Some(levels) = (specifier.len() - name.len()).checked_sub(1) else {
        return name.to_owned();
    };
    let packages = paths::ancestors(from)
        .skip(levels)
        .take_while(|folder| reader.exists(&paths::join(folder, "__init__.py")));
    let mut parts: Vec<_> = [name]
        .into_iter()
        .chain(packages.map(paths::file_name))
        .filter(|it| !it.is_empty())
        .collect();
    parts.reverse();
    parts.join(".")
}

pub(super) fn submodule(reader: &Reader, parent: &str, name: &str) -> Option<String> {
    is_package(parent).then(|| module_at(reader, &paths::join(paths::parent(parent), name)))?
}

fn module_at(reader: &Reader, stem: &str) -> Option<String> {
    let candidates = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"]
        .map(|end| paths::join("", &format!("{stem}{end}")));
    candidates.into_iter().find(|path| reader.exists(path))
}
