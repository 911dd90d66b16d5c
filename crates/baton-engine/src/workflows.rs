//! Finds a workflow by name: the project's own file first, then the built-in ones.

use std::path::{Path, PathBuf};

use baton_core::Workflow;
use baton_project::{Config, FileError, Roles, did_you_mean, limits, text};

use crate::{Error, Result};

pub const DEFAULT: &str = "team";
pub const FOLDER: &str = ".baton/workflows";

pub const BUILT_IN: [(&str, &str); 4] = [
    ("team", include_str!("../workflows/team.toml")),
    ("feature", include_str!("../workflows/feature.toml")),
    ("quick", include_str!("../workflows/quick.toml")),
    ("docs-first", include_str!("../workflows/docs-first.toml")),
];

/// A workflow's text, not yet checked.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    /// None for a built-in one.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// The names of all workflows that the project can use.
pub fn names(root: &Path) -> Vec<String> {
    let files = std::fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
    let mut own: Vec<String> = files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
        .filter(|name| !BUILT_IN.iter().any(|(built_in, _)| built_in == name))
        .collect();
    own.sort();
    BUILT_IN.iter().map(|(name, _)| name.to_string()).chain(own).collect()
}

pub fn find(root: &Path, name: &str) -> Result<Source> {
    let path = root.join(FOLDER).join(format!("{name}.toml"));
    if !name.contains('/')
        && let Some(text) = text::read_optional(&path, limits::CONFIG_BYTES)?
    {
        return Ok(Source { name: name.into(), path: Some(path), text });
    }
    match BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
        Some((_, text)) => Ok(Source { name: name.into(), path: None, text: text.to_string() }),
        None => {
            let fix = did_you_mean(name, names(root).iter().map(String::as_str));
            Err(Error::Usage(format!("there is no workflow named `{name}`; {fix}")))
        }
    }
}

impl Source {
    /// Parses and proves the workflow, against the roles that this project has.
    pub fn load(&self, roles: &Roles, config: &Config) -> Result<Workflow> {
        let known = roles.visible().map(|role| &role.name).chain(config.roles.keys());
        let known: Vec<&str> = known.map(String::as_str).collect();
        Workflow::load(&self.text, &known).map_err(|problems| {
            let file = self.path.clone().unwrap_or_else(|| self.name.clone().into());
            let located =
                problems.into_iter().map(|p| FileError::new(&file, p.message, p.fix).at(p.line));
            Error::Files(located.collect())
        })
    }
}
