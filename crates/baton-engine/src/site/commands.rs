//! The surroundings of every process that a run starts: variables, confinement and masking.

use std::fs;
use std::path::{Path, PathBuf};

use baton_agents::{Cancel, Confinement, Context, Policy, Secrets};

use super::{Place, Site, locked};
use crate::error::At;
use crate::{Project, Result, digest};

/// Set for every process of a run. The commands that decide for the user refuse to work under it.
pub(crate) const INSIDE_A_RUN: &str = "BATON_RUN";

impl Site {
    /// How an agent, a check or a set-up command runs in this folder.
    pub(crate) fn context(&self, place: &Place, cancel: &Cancel) -> Result<Context> {
        let (project, config) = (&self.project, &self.setup.config);
        let mut context = Context { cancel: cancel.clone(), ..self.unconfined(place) };
        context.env.set(INSIDE_A_RUN, &self.dir.name);
        context.timeout = Some(config.limits.step_timeout);
        context.confinement = locked(&self.confinements).get(place.path()).cloned();
        if context.confinement.is_some() {
            return Ok(context);
        }
        let in_home = |folder: &String| match (folder.strip_prefix("~/"), project.env.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => PathBuf::from(folder),
        };
        let policy = Policy {
            enabled: self.setup.is_confined(),
            workspace: place.path().into(),
            temp: self.temp_of(place)?,
            writable: config.sandbox.write.iter().map(in_home).collect(),
            protected: vec![
                project.root().into(),
                project.repo.common_dir().into(),
                baton_workspace::default_home()?,
            ],
        };
        let confinement = Confinement::new(policy, &context.env)?;
        locked(&self.confinements).insert(place.path().into(), confinement.clone());
        Ok(Context { confinement: Some(confinement), ..context })
    }

    /// How the user's own command runs in this folder: with the project's variables and no limits.
    pub(crate) fn unconfined(&self, place: &Place) -> Context {
        let project = &self.project;
        let mut env = project.env.clone();
        let inherited = |name: &str| project.env.get(name).map(Into::into);
        for (name, value) in
            self.setup.toolchain.environment.changes(project.root(), place.path(), inherited)
        {
            match value {
                Some(value) => env.set(name, value),
                None => env.remove(&name),
            }
        }
        Context { secrets: secrets(project, Some(place)), ..Context::new(place.path(), env) }
    }

    /// The folder's private temp folder. Its path is short, as those of Unix sockets must be.
    pub(crate) fn temp_of(&self, place: &Place) -> Result<PathBuf> {
        let mut temp = locked(&self.temp);
        let root = match &mut *temp {
            Some(root) => root,
            None => temp.insert(tempfile::TempDir::with_prefix("baton-").at(std::env::temp_dir())?),
        };
        Ok(root.path().join(&digest([place.path().as_os_str().as_encoded_bytes()])[..6]))
    }
}

/// The secrets in the environment, in the checkout's `.env` files and in those copied to `place`.
pub(crate) fn secrets(project: &Project, place: Option<&Place>) -> Secrets {
    let at_root =
        fs::read_dir(project.root()).into_iter().flatten().flatten().map(|entry| entry.path());
    let copied =
        place.iter().flat_map(|place| place.copied()).map(|path| project.root().join(path));
    let holds_secrets = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_sample = ["example", "sample", "template"].iter().any(|end| name.ends_with(end));
        (name.starts_with(".env") || name == ".npmrc" || name == "local.properties") && !is_sample
    };
    let files = at_root.chain(copied).filter(holds_secrets).filter(|path| path.is_file());
    let limit = baton_project::limits::CONFIG_BYTES;
    Secrets::new(
        &project.env,
        files.filter_map(|path| baton_project::text::read(&path, limit).ok()),
    )
}
