//! Which files a step may write.

use serde::{Deserialize, Serialize};

use crate::glob;

/// Never a developing role's to change, unless the configuration names them in its scope.
pub(crate) const RULE_FILES: [&str; 4] =
    [".claude/**", "**/CLAUDE.md", "**/CLAUDE.local.md", "**/AGENTS.md"];

const LOCK_FILES: [(&str, &[&str]); 6] = [
    (
        "package.json",
        &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
    ),
    ("Cargo.toml", &["Cargo.lock"]),
    ("pyproject.toml", &["uv.lock", "poetry.lock", "pdm.lock"]),
    ("go.mod", &["go.sum"]),
    ("build.gradle", &["gradle.lockfile"]),
    ("build.gradle.kts", &["gradle.lockfile"]),
];

/// A path is in scope when `allow` and `within` match it and nothing shields it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub allow: Vec<String>,
    /// The role's own scope, where a card narrows it. Empty means no further bound.
    pub(crate) within: Vec<String>,
    /// The project's rule files. A pattern in `named` that lies among them lifts the shield.
    pub(crate) rules: Vec<String>,
    pub(crate) named: Vec<String>,
    /// baton's own folder and the run's documents. Nothing lifts this shield.
    pub(crate) sealed: Vec<String>,
}

impl Scope {
    pub fn allows(&self, path: &str) -> bool {
        let lifted = || {
            self.named.iter().any(|named| shields(&self.rules, named) && glob::matches(named, path))
        };
        glob::is_inside(path)
            && any_matches(&self.allow, path)
            && (self.within.is_empty() || any_matches(&self.within, path))
            && !shields(&self.sealed, path)
            && (!shields(&self.rules, path) || lifted())
    }

    /// What to tell a role that is about to write a path which is not allowed.
    pub fn refusal(&self, path: &str) -> String {
        let allowed = match self.allow.as_slice() {
            [] => "This step changes no files".into(),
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

/// Whether any pattern names the path: literally, as a glob, or as a folder that holds it.
pub fn any_matches(patterns: &[String], path: &str) -> bool {
    patterns.iter().any(|pattern| glob::matches(pattern, path))
}

/// Shields ignore letter case, as some file systems do.
fn shields(patterns: &[String], path: &str) -> bool {
    let path = path.to_lowercase();
    patterns.iter().any(|pattern| glob::matches(&pattern.to_lowercase(), &path))
}

/// The patterns, plus the lock files of each manifest they name, in its folder and those above.
pub(crate) fn with_lock_files(patterns: &[String]) -> Vec<String> {
    let mut all = patterns.to_vec();
    for pattern in patterns {
        let name_start = pattern.rfind('/').map_or(0, |slash| slash + 1);
        let manifest = LOCK_FILES.iter().find(|(name, _)| *name == &pattern[name_start..]);
        let Some((_, locks)) = manifest else { continue };
        let folder_ends = pattern.match_indices('/').map(|(slash, _)| slash + 1);
        for end in std::iter::once(0).chain(folder_ends) {
            all.extend(locks.iter().map(|lock| format!("{}{lock}", &pattern[..end])));
        }
    }
    all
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
            sealed: vec![".baton/**".into()],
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
    fn naming_a_rule_file_lifts_its_shield_but_never_batons() {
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
