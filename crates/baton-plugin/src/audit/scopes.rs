//! Holds a transcript's edits against a project's configured write scopes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use baton_core::{StageKind, Workflow, any_matches};
use baton_engine::workflows;
use baton_project::{Config, Roles};

use super::{Agent, MAIN, Mark};

const CONFIGURATION: &str = ".baton/config.toml";
const AGENTS_WORKTREES: &str = ".claude/worktrees";

pub(super) struct Scopes {
    pub(super) file: Option<PathBuf>,
    /// The project's root, as the transcript knew it.
    root: PathBuf,
    /// By the name that a subagent goes by.
    of_role: BTreeMap<String, Vec<String>>,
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
                Some(scope) if !any_matches(scope, &edit.path) => Some(Mark::OutOfScope),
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

/// Each role's `write`, and for the other roles what a configured workflow lets them write.
fn scopes_in(root: &Path) -> anyhow::Result<BTreeMap<String, Vec<String>>> {
    let (config, roles) = (Config::load(root)?, Roles::discover(root, None)?);
    let mut scopes = BTreeMap::new();
    if let Some(name) = &config.workflow {
        scopes = of_roles_that_write_no_code(&workflows::find(root, name)?.load(&roles, &config)?);
    }
    for (name, settings) in &config.roles {
        scopes.extend(settings.write.clone().map(|write| (name.clone(), write)));
    }
    let mut by_file = BTreeMap::<String, Vec<String>>::new();
    for (name, settings) in &config.roles {
        let played_by =
            roles.resolve(name, &config).ok().map(|role| role.name).or(settings.uses.clone());
        if let Some((file, scope)) = played_by.zip(scopes.get(name)) {
            by_file.entry(file).or_default().extend(scope.iter().cloned());
        }
    }
    scopes.extend(by_file);
    Ok(scopes)
}

fn of_roles_that_write_no_code(workflow: &Workflow) -> BTreeMap<String, Vec<String>> {
    let mut scopes = BTreeMap::<String, Vec<String>>::new();
    for stage in &workflow.stages {
        let Some(role) = &stage.role else { continue };
        let own = stage
            .documents
            .iter()
            .chain(&stage.write)
            .chain(&stage.render)
            .chain(&workflow.handoffs);
        let scope = scopes.entry(role.clone()).or_default();
        scope.extend(own.map(|pattern| pattern.replace("{name}", "*")));
        scope
            .extend((stage.kind == StageKind::Work && stage.write.is_empty()).then(|| "**".into()));
    }
    scopes
}
