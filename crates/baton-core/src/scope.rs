//! Which files a step may write.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Change, glob};

/// Never a developing role's to change, unless the configuration names them in its scope.
pub(crate) const RULE_FILES: [&str; 4] =
    [".claude/**", "**/CLAUDE.md", "**/CLAUDE.local.md", "**/AGENTS.md"];

/// baton's own folder in a project, which no step may write.
pub(crate) const OWN_FOLDER: &str = ".baton";

const LOCK_FILES: [(&str, &[&str]); 11] = [
    (
        "package.json",
        &[
            "package-lock.json",
            "npm-shrinkwrap.json",
            "pnpm-lock.yaml",
            "yarn.lock",
            "bun.lock",
            "bun.lockb",
        ],
    ),
    ("Pipfile", &["Pipfile.lock"]),
    ("Gemfile", &["Gemfile.lock"]),
    ("composer.json", &["composer.lock"]),
    ("pubspec.yaml", &["pubspec.lock"]),
    ("Package.swift", &["Package.resolved"]),
    ("Cargo.toml", &["Cargo.lock"]),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pdm.lock"]),
    ("go.mod", &["go.sum"]),
    ("build.gradle", &["gradle.lockfile"]),
    ("build.gradle.kts", &["gradle.lockfile"]),
];

/// A path is in scope when `allow` and `within` match it and it is not protected.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub allow: Vec<String>,
    /// The role's own scope, where a card narrows it. Empty means no further bound.
    pub(crate) within: Vec<String>,
    /// The project's rule files. A pattern in `named` that lies among them lifts the protection.
    pub(crate) rules: Vec<String>,
    pub(crate) named: Vec<String>,
    /// baton's own folder and the run's documents. Nothing lifts their protection.
    #[serde(rename = "sealed")]
    pub(crate) reserved: Vec<String>,
}

impl Scope {
    pub fn allows(&self, path: &str) -> bool {
        let lifted = || {
            self.named
                .iter()
                .any(|named| protects(&self.rules, named) && glob::matches(named, path))
        };
        glob::is_inside(path)
            && any_matches(&self.allow, path)
            && (self.within.is_empty() || any_matches(&self.within, path))
            && !self.is_reserved(path)
            && (!protects(&self.rules, path) || lifted())
    }

    pub(crate) fn is_reserved(&self, path: &str) -> bool {
        protects(&self.reserved, path)
    }

    /// Whether all that a pattern names is in scope, as far as its spelling shows.
    pub(crate) fn covers(&self, pattern: &str) -> bool {
        let anywhere = Scope { allow: vec!["**".into()], ..self.clone() };
        let covers = |plain: &String| {
            let inside = format!("{}/*", glob::normalise(plain));
            anywhere.allows(plain) && (self.allows(plain) || self.allows(&inside))
        };
        self.allows(pattern)
            || glob::alternatives(pattern).is_some_and(|all| all.iter().all(covers))
    }

    /// The role's own scope, if `allow` reaches beyond it.
    pub fn narrower_bound(&self) -> &[String] {
        let is_within = |pattern: &String| is_lock_file(pattern) || self.covers(pattern);
        if self.allow.iter().all(is_within) { &[] } else { &self.within }
    }

    /// Adds what the user allows, which may lie beyond the role's scope or be a rule file.
    pub(crate) fn widen(&mut self, patterns: &[String]) {
        if !self.within.is_empty() {
            self.within.extend_from_slice(patterns);
        }
        self.allow.extend_from_slice(patterns);
        self.named.extend_from_slice(patterns);
    }

    /// With the lock files of the manifests that were changed in scope, whatever pattern held them.
    pub(crate) fn with_lock_files_of(mut self, changes: &[Change]) -> Scope {
        let manifests =
            changes.iter().filter(|c| !lock_files(&c.path).is_empty() && self.allows(&c.path));
        let locks: BTreeSet<String> =
            manifests.flat_map(|change| lock_files(&change.path)).collect();
        self.widen(&Vec::from_iter(locks));
        self
    }

    /// What to tell a role that is about to write a path which is not allowed.
    pub fn refusal(&self, path: &str) -> String {
        let allowed = match self.allow.as_slice() {
            [] => "This step changes no files".into(),
            allow
                if any_matches(allow, path)
                    && !any_matches(&self.within, path)
                    && !self.within.is_empty() =>
            {
                format!("Your role may change only {}", self.within.join(", "))
            }
            allow if any_matches(allow, path) => "It is protected in this run".into(),
            allow => format!("You may change only {}", allow.join(", ")),
        };
        format!(
            "{path} is outside your write scope. {allowed}. If the work needs it, report `blocked` with kind `scope`."
        )
    }

    pub fn is_read_only(&self) -> bool {
        self.allow.is_empty()
    }

    pub fn may_overlap(&self, other: &Scope) -> bool {
        self.allow.iter().any(|a| other.allow.iter().any(|b| glob::may_overlap(a, b)))
    }
}

/// [`glob::matcher`] for one path.
pub fn any_matches(patterns: &[String], path: &str) -> bool {
    glob::matcher(patterns)(path)
}

/// Protection ignores letter case, as some file systems do.
fn protects(patterns: &[String], path: &str) -> bool {
    let path = path.to_lowercase();
    patterns.iter().any(|pattern| glob::matches(&pattern.to_lowercase(), &path))
}

/// The patterns, plus the lock files of each manifest that they name.
pub(crate) fn with_lock_files(patterns: &[String]) -> Vec<String> {
    patterns.iter().cloned().chain(patterns.iter().flat_map(|path| lock_files(path))).collect()
}

/// A manifest's lock files, in its folder and those above.
fn lock_files(manifest: &str) -> Vec<String> {
    let Some((_, locks)) = LOCK_FILES.iter().find(|(name, _)| *name == file_name(manifest)) else {
        return Vec::new();
    };
    let folders = manifest.match_indices('/').map(|(slash, _)| &manifest[..=slash]);
    let folders = std::iter::once("").chain(folders);
    folders.flat_map(|folder| locks.iter().map(move |lock| format!("{folder}{lock}"))).collect()
}

fn is_lock_file(path: &str) -> bool {
    LOCK_FILES.iter().any(|(_, locks)| locks.contains(&file_name(path)))
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(allow: &[&str]) -> Scope {
        let allow: Vec<String> = allow.iter().map(|pattern| pattern.to_string()).collect();
        Scope {
            allow: with_lock_files(&allow),
            named: allow,
            rules: RULE_FILES.map(String::from).to_vec(),
            reserved: vec![".baton/**".into()],
            within: vec![],
        }
    }

    #[test]
    fn everything_still_leaves_out_the_rules() {
        let scope = scope(&["**"]);
        assert!(scope.allows("src/a.js"));
        for path in ["CLAUDE.md", "claude.MD", "a/AGENTS.md", ".claude/x", ".baton/x", "../x"] {
            assert!(!scope.allows(path), "{path}");
        }
    }

    #[test]
    fn naming_a_rule_file_lifts_its_protection_but_never_batons() {
        let scope = scope(&["**", "CLAUDE.md", ".baton/config.toml"]);
        assert!(scope.allows("CLAUDE.md"));
        assert!(!scope.allows("AGENTS.md"));
        assert!(!scope.allows(".baton/config.toml"));
    }

    #[test]
    fn a_manifest_brings_the_workspaces_lock_file() {
        let scope = scope(&["packages/ui/package.json"]);
        assert!(scope.allows("pnpm-lock.yaml"));
        assert!(!scope.allows("packages/api/package-lock.json"));
    }
}
