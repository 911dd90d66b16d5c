//! Import rules: which files must not import what.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::lang::Import;
use crate::reader::Reader;
use crate::{Change, paths};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructureRule {
    /// Globs for the files that the rule applies to.
    pub files: Vec<String>,
    /// Globs for imported names or for the paths that they lead to. Each covers what lies below it.
    pub must_not_import: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub path: String,
    pub line: usize,
    pub import: String,
    /// The rule in words: "`src/ui/**` must not import `@sendbird/*`".
    pub rule: String,
}

pub(crate) fn violations(change: &Change, rules: &[StructureRule]) -> Vec<Violation> {
    let mut violations = Vec::new();
    for rule in rules {
        let rule_glob = |path: &str| rule.files.iter().find(|glob| baton_glob::covers(glob, path));
        let covered: Vec<_> =
            change.paths.iter().filter_map(|path| Some((path, rule_glob(path)?))).collect();
        let mut inherited = None;
        for &(path, files) in &covered {
            let found = forbidden(&change.after, path, rule);
            if found.is_empty() {
                continue;
            }
            let targets = |path: &str| {
                forbidden(&change.before, path, rule).into_iter().map(|(import, _)| target(&import))
            };
            // A renamed file's old violations are not new, so a new file inherits those of deleted
            // files.
            let mut known: HashSet<_> = if change.before.exists(path) {
                targets(path).collect()
            } else {
                let deleted = covered.iter().filter(|(path, _)| !change.after.exists(path));
                inherited
                    .get_or_insert_with(|| {
                        deleted.flat_map(|(path, _)| targets(path)).collect::<HashSet<_>>()
                    })
                    .clone()
            };
            for (import, pattern) in
                found.into_iter().filter(|(import, _)| known.insert(target(import)))
            {
                let rule = format!("`{files}` must not import `{pattern}`");
                violations.push(Violation {
                    path: path.clone(),
                    line: import.line,
                    import: import.name,
                    rule,
                });
            }
        }
    }
    violations
}

/// What an import leads to, however it is spelled.
fn target(import: &Import) -> String {
    import.path.clone().unwrap_or_else(|| import.name.clone())
}

fn forbidden<'r>(
    reader: &Reader,
    path: &str,
    rule: &'r StructureRule,
) -> Vec<(Import, &'r String)> {
    let Some(source) = reader.source(path) else { return Vec::new() };
    let imports = source.language.imports(reader, path, source.root());
    let judged = imports.into_iter().filter_map(|import| {
        let pattern = rule.must_not_import.iter().find(|pattern| matches(pattern, &import))?;
        Some((import, pattern))
    });
    judged.collect()
}

fn matches(pattern: &str, import: &Import) -> bool {
    let slashed = |name: &str| name.replace(import.separator, "/");
    let by_name = |pattern: &str| baton_glob::covers(pattern, &slashed(&import.name));
    let by_path = |pattern: &str| {
        import
            .path
            .iter()
            .flat_map(|path| [path, paths::without_extension(path)])
            .any(|path| baton_glob::covers(pattern, path))
    };
    // `db/**` also forbids `db` itself, which gives access to everything below it.
    let whole = |pattern: &str| pattern.trim_end_matches('*').trim_end_matches('/').to_owned();
    let named = slashed(pattern);
    let is_below = |pattern: &str| pattern.ends_with("/*") || pattern.ends_with("/**");
    by_name(&named)
        || by_path(pattern)
        || is_below(&named) && by_name(&whole(&named))
        || is_below(pattern) && by_path(&whole(pattern))
}
