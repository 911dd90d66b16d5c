//! One folder of a project, listed once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shell;
use crate::{FileError, limits, paths, text};

#[derive(Clone)]
pub(super) struct Folder<'a> {
    root: &'a Path,
    /// From the root; empty for the root itself.
    pub dir: String,
    names: OnceCell<Vec<String>>,
}

impl<'a> Folder<'a> {
    pub(super) fn open(root: &'a Path, dir: &str) -> Self {
        Self { root, dir: dir.to_owned(), names: OnceCell::new() }
    }

    pub(super) fn top(&self) -> Self {
        Self::open(self.root, "")
    }

    pub(super) fn join(&self, name: &str) -> Self {
        Self::open(self.root, &self.path(name))
    }

    pub(super) fn names(&self) -> &[String] {
        self.names.get_or_init(|| paths::names_in(&self.root.join(&self.dir)))
    }

    /// The subprojects, one or two folders down, that have one of these manifests.
    pub(super) fn members(&self, manifests: &[&str]) -> Vec<Self> {
        let (mut members, groups): (Vec<_>, Vec<_>) =
            self.subfolders().partition(|child| child.has_any(manifests));
        members.extend(
            groups.iter().flat_map(Self::subfolders).filter(|child| child.has_any(manifests)),
        );
        members
    }

    fn subfolders(&self) -> impl Iterator<Item = Self> {
        let names =
            self.names().iter().filter(|name| !name.starts_with('.') && *name != "node_modules");
        names.filter(|name| self.has_folder(name)).map(|name| self.join(name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names().iter().any(|found| found == name)
    }

    pub(super) fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// Whether a worktree will have this lock file too: libraries often have git ignore theirs.
    pub(super) fn has_lock(&self, name: &str) -> bool {
        let ignores = |folder: &Self| {
            let rules = folder.peek(".gitignore");
            let deciding = rules
                .lines()
                .map(str::trim)
                .rfind(|rule| baton_glob::matches_plain(rule.trim_start_matches(['!', '/']), name));
            deciding.is_some_and(|rule| !rule.starts_with('!'))
        };
        self.has(name) && !ignores(self) && !ignores(&self.top())
    }

    /// A real folder: a link could lead out of the project.
    pub(super) fn has_folder(&self, name: &str) -> bool {
        self.is_inside(name) && self.file(name).symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    pub(super) fn has_file(&self, name: &str) -> bool {
        self.is_inside(name) && self.file(name).is_file()
    }

    fn is_inside(&self, name: &str) -> bool {
        !name.is_empty() && !name.starts_with('/') && !paths::escapes(&self.path(name))
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.root.join(self.path(name))
    }

    /// `name` as a path from the root.
    pub(super) fn path(&self, name: &str) -> String {
        let mut parts = Vec::new();
        for part in self.dir.split('/').chain(name.split('/')) {
            match part {
                "" | "." => {}
                ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        parts.join("/")
    }

    /// A glob of this folder as one from the root.
    pub(super) fn glob(&self, glob: &str) -> String {
        if self.dir.is_empty() { glob.to_owned() } else { format!("{}/{glob}", literal(&self.dir)) }
    }

    /// A command for this folder as one for the root.
    pub(super) fn command(&self, command: &str) -> String {
        if self.dir.is_empty() {
            command.to_owned()
        } else {
            format!("(cd {} && {command})", shell::quote(&self.dir))
        }
    }

    /// The text of a file, or an empty one if it cannot be read. For files that are only hints.
    pub(super) fn peek(&self, name: &str) -> String {
        self.read(name).ok().flatten().unwrap_or_default()
    }

    pub(super) fn read(&self, name: &str) -> Result<Option<String>, FileError> {
        text::read_optional(&self.file(name), limits::MANIFEST_BYTES)
    }

    pub(super) fn package_json(&self) -> Result<Option<Value>, FileError> {
        let Some(source) = self.read("package.json")? else { return Ok(None) };
        serde_json::from_str(&source).map(Some).map_err(|error| {
            let fix = "correct it, or give the checks under [checks] in .baton/config.toml";
            FileError::new(self.file("package.json"), format!("it is not valid JSON: {error}"), fix)
                .at(error.line())
        })
    }
}

/// A glob that matches this path alone.
pub(super) fn literal(path: &str) -> String {
    path.chars()
        .flat_map(|c| "*?[]{}!\\".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}
