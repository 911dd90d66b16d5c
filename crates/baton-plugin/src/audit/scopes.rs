//! Checks a transcript's edits against a project's configured write scopes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use baton_core::{Scope, ScopeRules, Workflow, any_matches};
use baton_engine::workflows;
use baton_project::{Config, Roles, Rules};

use super::{Agent, MAIN, Mark};

const CONFIGURATION: &str = ".baton/config.toml";
const AGENTS_WORKTREES: &str = ".claude/worktrees";
/// A transcript belongs to no run, so any name may stand in a document's path.
const ANY_RUN: &str = "*";

pub(super) struct Scopes {
    pub(super) file: Option<PathBuf>,
    /// The project's root, as the transcript knew it.
    root: PathBuf,
    /// By the name that a subagent goes by.
    of_role: BTreeMap<String, Writable>,
}

/// What a role may write, over all its stages.
#[derive(Clone, Default)]
struct Writable {
    scopes: Vec<Scope>,
    /// Reviews and hand-offs that baton would render. With no run, the role writes them itself.
    reports: Vec<String>,
}

impl Writable {
    fn allows(&self, path: &str) -> bool {
        self.scopes.iter().any(|scope| scope.allows(path)) || any_matches(&self.reports, path)
    }
}

impl Scopes {
    pub(super) fn find(cwd: &Path, here: &Path) -> anyhow::Result<Scopes> {
        let root_of = |folder: &Path| {
            let is_root =
                |root: &&Path| [CONFIGURATION, ".git"].iter().any(|sign| root.join(sign).exists());
            folder.ancestors().find(is_root).map(Path::to_owned)
        };
        let own = root_of(cwd).filter(|_| cwd.exists());
        let configured =
            own.clone().or_else(|| root_of(here)).filter(|root| root.join(CONFIGURATION).exists());
        Ok(Scopes {
            of_role: configured.as_deref().map(scopes_in).transpose()?.unwrap_or_default(),
            file: configured.map(|root| root.join(CONFIGURATION)),
            root: own.unwrap_or_else(|| cwd.into()),
        })
    }

    /// Shortens the paths of an agent's edits, and marks those that should not have been.
    pub(super) fn mark(&self, agent: &mut Agent) {
        let unqualified = agent.role.rsplit(':').next().unwrap_or_default();
        let scope = self.of_role.get(&agent.role).or(self.of_role.get(unqualified));
        for edit in &mut agent.edits {
            let Some(path) = self.within_project(edit.path.as_ref()) else { continue };
            edit.path = path;
            edit.mark = match scope {
                _ if edit.failed => None,
                _ if agent.id == MAIN => Some(Mark::NotDelegated),
                Some(scope) if !scope.allows(&edit.path) => Some(Mark::OutOfScope),
                _ => None,
            };
        }
    }

    fn within_project(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        let path = plain.strip_prefix(&self.root).ok()?;
        let in_worktree =
            path.strip_prefix(AGENTS_WORKTREES).map(|rest| rest.iter().skip(1).collect());
        Some(in_worktree.unwrap_or_else(|_| path.to_owned()).display().to_string())
    }
}

/// The scopes of the configured workflow's roles, and of other roles that have a `write`.
fn scopes_in(root: &Path) -> anyhow::Result<BTreeMap<String, Writable>> {
    let (config, roles) = (Config::load(root)?, Roles::discover(root, None)?);
    let workflow = match &config.workflow {
        Some(name) => workflows::find(root, name)?.load(&roles, &config)?,
        None => Workflow::default(),
    };
    let configured = config.write_scopes();
    let rule_files = Rules::load(root)?.paths();
    let rules = ScopeRules::new(&workflow, &configured, &rule_files, ANY_RUN);

    let mut by_role = BTreeMap::<String, Writable>::new();
    for (role, stage) in workflow.roles() {
        let writable = by_role.entry(role.into()).or_default();
        let is_card_role = stage.role.as_deref() != Some(role);
        writable.scopes.push(if is_card_role {
            rules.of_role(role)
        } else {
            rules.of_stage(stage)
        });
        let reports = stage.render.iter().chain(&workflow.handoffs);
        writable.reports.extend(reports.map(|path| path.replace("{name}", ANY_RUN)));
    }
    for role in configured.keys() {
        let own = || Writable { scopes: vec![rules.of_role(role)], reports: Vec::new() };
        by_role.entry(role.clone()).or_insert_with(own);
    }
    // A subagent goes by the name in its role file, and one file may serve several roles.
    let mut by_file = BTreeMap::<String, Writable>::new();
    for (name, settings) in &config.roles {
        let file =
            roles.resolve(name, &config).ok().map(|role| role.name).or(settings.uses.clone());
        if let Some((file, writable)) = file.zip(by_role.get(name).cloned()) {
            let merged = by_file.entry(file).or_default();
            merged.scopes.extend(writable.scopes);
            merged.reports.extend(writable.reports);
        }
    }
    by_role.extend(by_file);
    Ok(by_role)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn scopes_with(config: &str) -> BTreeMap<String, Writable> {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join(".baton")).unwrap();
        fs::write(root.path().join(CONFIGURATION), config).unwrap();
        scopes_in(root.path()).unwrap()
    }

    #[test]
    fn a_developer_has_the_scope_that_a_run_would_give() {
        for workflow in ["", "workflow = 'feature'"] {
            let write = "roles.developer.write = ['package.json', '*.md']";
            let developer = &scopes_with(&format!("{workflow}\n{write}"))["developer"];
            assert!(developer.allows("package-lock.json") && developer.allows("README.md"));
            assert!(!developer.allows("CLAUDE.md") && !developer.allows("src/a.js"));
        }
    }

    #[test]
    fn each_role_may_write_its_own_documents_whatever_the_runs_name() {
        for (name, _) in workflows::BUILT_IN {
            let scopes = scopes_with(&format!("workflow = '{name}'"));
            let (root, config) = (tempfile::tempdir().unwrap(), Config::default());
            let roles = Roles::discover(root.path(), None).unwrap();
            let workflow = workflows::find(root.path(), name).unwrap().load(&roles, &config);
            for stage in workflow.unwrap().stages {
                let Some(role) = &stage.role else { continue };
                for path in stage.documents.iter().chain(&stage.write).chain(&stage.render) {
                    let path = path.replace("{name}", "login");
                    assert!(scopes[role].allows(&path), "{name}: {role}: {path}");
                }
            }
        }
    }
}
