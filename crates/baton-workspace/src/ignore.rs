//! Ignore rules, frozen: every ignore file of one moment as a single list.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::path::{file_name, parents, to_bytes, to_text};
use crate::{Oid, Repo, Result, caches};

pub(crate) const IGNORE_FILE: &str = ".gitignore";

/// Patterns in git's ignore syntax, relative to the root. A later one overrides an earlier one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IgnoreRules(Vec<String>);

/// One line of an ignore file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoreRule {
    pub file: String,
    pub pattern: String,
}

impl IgnoreRules {
    /// The well-known caches, less the folders among them that the project keeps under git.
    pub(crate) fn for_caches(tracked: &[String]) -> Self {
        let names = caches::FOLDERS.iter().chain(caches::FILES).map(|name| (*name).to_owned());
        Self(names.chain(tracked.iter().map(|folder| exemption(folder))).collect())
    }

    /// Adds an ignore file that lies in `folder`, which is empty for the root.
    pub(crate) fn add_file(&mut self, folder: &str, contents: &[u8]) {
        self.0.extend(patterns(&to_text(contents)).map(|pattern| rebase(folder, pattern)));
    }

    pub(crate) fn add_folder(&mut self, folder: &str) {
        self.0.push(format!("/{}/", literal(folder)));
    }

    /// The build folder that contains an untracked `path`. These cannot be listed in advance: the
    /// run itself may be what starts the project.
    pub(crate) fn build_folder_of<'a>(&self, root: &Path, path: &'a str) -> Option<&'a str> {
        parents(path).find(|folder| {
            caches::is_build_folder(root, folder) && !self.0.contains(&exemption(folder))
        })
    }

    pub(crate) fn to_file(&self) -> Vec<u8> {
        to_bytes(&(self.0.join("\n") + "\n"))
    }

    pub(crate) fn from_file(contents: &[u8]) -> Self {
        Self(to_text(contents).lines().map(str::to_owned).collect())
    }
}

impl Repo {
    /// The rules that the ignore files of `new` have and those of `old` lack.
    pub fn new_ignore_rules(&self, old: &Oid, new: &Oid) -> Result<Vec<IgnoreRule>> {
        let changed = self.changes(old, new)?.into_iter().map(|change| change.path);
        let files: Vec<_> = changed.filter(|path| file_name(path) == IGNORE_FILE).collect();
        let versions = self.read_blobs(old, &files)?.into_iter().zip(self.read_blobs(new, &files)?);
        let mut rules = Vec::new();
        for (file, (before, after)) in files.iter().zip(versions) {
            let [before, after] = [before, after].map(|blob| to_text(&blob.unwrap_or_default()));
            let mut seen: HashSet<_> = patterns(&before).collect();
            let added = patterns(&after).filter(|pattern| seen.insert(pattern));
            rules.extend(added.map(|p| IgnoreRule { file: file.clone(), pattern: p.to_owned() }));
        }
        Ok(rules)
    }
}

fn exemption(folder: &str) -> String {
    format!("!/{}/", literal(folder))
}

fn patterns(file: &str) -> impl Iterator<Item = &str> {
    let lines = file.trim_start_matches('\u{feff}').split('\n');
    lines
        .map(|line| line.strip_suffix('\r').unwrap_or(line))
        .map(|line| if line.contains('\\') { line } else { line.trim_end_matches(' ') })
        .filter(|line| !matches!(*line, "" | "!" | "/" | "!/") && !line.starts_with('#'))
}

/// Rewrites a pattern from the ignore file in `folder` so that it means the same at the root.
fn rebase(folder: &str, pattern: &str) -> String {
    if folder.is_empty() {
        return pattern.to_owned();
    }
    let (sign, body) = pattern.strip_prefix('!').map_or(("", pattern), |body| ("!", body));
    let trimmed = body.trim_end_matches(' ');
    let anchored = trimmed.strip_suffix('/').unwrap_or(trimmed).contains('/');
    let depth = if anchored { "" } else { "**/" };
    format!("{sign}/{}/{depth}{}", literal(folder), body.strip_prefix('/').unwrap_or(body))
}

/// A pattern that matches just this path.
fn literal(path: &str) -> String {
    let mut pattern = String::new();
    for c in path.chars() {
        match c {
            '*' | '?' | '[' | '\\' => pattern.extend(['\\', c]),
            '\n' | '\r' => pattern.push('?'),
            _ => pattern.push(c),
        }
    }
    pattern
}
