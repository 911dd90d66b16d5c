//! What tools leave in a project, and what builds need that git ignores.

use std::collections::BTreeSet;
use std::path::Path;

use crate::path::{file_name, parents, path_on_disk};

/// Caches and dependency folders that can be recognised by name.
pub(crate) const FOLDERS: &[&str] = &[
    "node_modules",
    ".pnpm-store",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".nyc_output",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".venv",
    "*.egg-info",
    ".gradle",
    ".kotlin",
    ".dart_tool",
];

/// The names of files that baton is still writing. A kill can leave one behind.
pub(crate) const DRAFTS: &str = ".baton-draft-*";

/// Stray files: ignored like the cache folders, but not kept between runs.
pub(crate) const FILES: &[&str] =
    &[".DS_Store", ".coverage", ".eslintcache", "*.tsbuildinfo", DRAFTS];

/// Ignored files that builds need.
const LOCAL_FILES: &[&str] = &[".env*", ".npmrc", "local.properties", "google-services.json"];

/// Build folders with names that source folders have too. Each counts only with one of these
/// paths beside it, and one of those inside it.
const BUILD_FOLDERS: &[(&str, &[&str], &[&str])] = &[
    ("target", &["Cargo.toml"], &["CACHEDIR.TAG", ".rustc_info.json", "debug", "release"]),
    ("target", &["pom.xml"], &["maven-status", "classes"]),
    (
        "build",
        &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
        &["tmp", "classes", "intermediates", "kotlin", "reports"],
    ),
    ("venv", &["."], &["pyvenv.cfg"]),
];

/// A folder with one of these in it is a Python environment, whatever its name.
const ENVIRONMENT_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta"];

/// What a build or a package manager makes again, if git ignores it: each folder, and the files of
/// which one must lie beside it.
const OUTPUT_FOLDERS: &[(&[&str], &[&str])] = &[
    (
        &["dist", "build", "coverage", ".cache", ".yarn", "storybook-static", "playwright-report"],
        &["package.json"],
    ),
    (&["dist", "build", "htmlcov"], &["pyproject.toml", "setup.py"]),
    (
        &["build"],
        &["CMakeLists.txt", "meson.build", "pubspec.yaml", "build.gradle", "build.gradle.kts"],
    ),
    (&["vendor"], &["composer.json", "Gemfile", "go.mod"]),
    (&["_build", "deps"], &["mix.exs"]),
    (&["Pods"], &["Podfile"]),
    (&[".build"], &["Package.swift"]),
];

fn is_named(patterns: &[&str], path: &str) -> bool {
    let name = file_name(path);
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == *pattern,
    })
}

pub(crate) fn is_local_file(path: &str) -> bool {
    is_named(LOCAL_FILES, path)
}

pub(crate) fn is_stray_file(path: &str) -> bool {
    is_named(FILES, path)
}

/// The folders above `files` that could be caches, by their names alone.
pub(crate) fn among_parents(files: &[String]) -> Vec<String> {
    // git lists a folder's files together, and one of them is enough.
    let siblings = files.chunk_by(|a, b| parents(a).next_back() == parents(b).next_back());
    let folders: BTreeSet<_> = siblings.flat_map(|files| parents(&files[0])).collect();
    let has_cache_name = |folder: &&str| {
        is_named(FOLDERS, folder)
            || BUILD_FOLDERS.iter().any(|(name, ..)| *name == file_name(folder))
    };
    folders.into_iter().filter(has_cache_name).map(str::to_owned).collect()
}

pub(crate) fn is_build_folder(root: &Path, path: &str) -> bool {
    let has_any =
        |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
    BUILD_FOLDERS.iter().filter(|(name, ..)| *name == file_name(path)).any(|(_, beside, inside)| {
        let folder = path_on_disk(root, path);
        has_any(&folder, inside) && folder.parent().is_some_and(|parent| has_any(parent, beside))
    })
}

pub(crate) fn is_cache(root: &Path, path: &str) -> bool {
    let is_environment =
        || ENVIRONMENT_MARKS.iter().any(|mark| path_on_disk(root, path).join(mark).exists());
    is_named(FOLDERS, path) || is_build_folder(root, path) || !path.is_empty() && is_environment()
}

/// Whether an ignored folder is a build's output, which needs no backup.
pub(crate) fn is_output_folder(root: &Path, path: &str) -> bool {
    OUTPUT_FOLDERS.iter().any(|(names, beside)| {
        is_named(names, path)
            && beside.iter().any(|file| path_on_disk(root, path).with_file_name(file).exists())
    })
}
