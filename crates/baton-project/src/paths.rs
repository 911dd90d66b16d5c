//! Finding files in a project without leaving it.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

/// Where a path leads once `..` and links are followed.
pub(crate) enum Target {
    /// A regular file, relative to the project's root.
    Inside(String),
    Outside,
    Missing,
}

/// Follows `path` from `root`, which must be canonical.
pub(crate) fn follow(root: &Path, path: &Path) -> Target {
    match root.join(path).canonicalize() {
        Ok(real) if real.is_file() && real.starts_with(root) => {
            Target::Inside(relative(root, &real))
        }
        Ok(real) if real.is_file() => Target::Outside,
        _ => Target::Missing,
    }
}

pub(crate) fn canonical(root: &Path) -> PathBuf {
    root.canonicalize().unwrap_or_else(|_| root.to_owned())
}

/// `path` from `root` on, written with `/`.
pub(crate) fn relative(root: &Path, path: &Path) -> String {
    let rest = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    rest.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a path, as written, is absolute, starts with `~/` or has a `..`.
pub(crate) fn escapes(path: &str) -> bool {
    let plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    path.starts_with("~/") || !Path::new(path).components().all(plain)
}

/// The sorted names in a folder; none if it cannot be listed.
pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

/// The one of `names` that is `wanted`, in other letter case if need be.
pub(crate) fn spelled<'a>(names: &'a [String], wanted: &str) -> Option<&'a String> {
    let exact = names.iter().find(|name| *name == wanted);
    exact.or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(wanted)))
}

/// The Markdown files below a folder, in order. People link shared ones in, so links are followed.
pub(crate) fn markdown_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    const DEEPEST: usize = 8;
    WalkDir::new(folder)
        .follow_links(true)
        .max_depth(DEEPEST)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir()).then(|| entry.into_path()),
            // A broken link is passed on, so that the reader can name it.
            Err(error) => error.path().map(Path::to_owned),
        })
        .filter(|path| has_extension(path, "md"))
}

pub(crate) fn has_extension(path: impl AsRef<Path>, extension: &str) -> bool {
    path.as_ref().extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
