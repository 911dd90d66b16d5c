//! Gathers a project's secrets.

use std::fs;
use std::path::PathBuf;

use baton_agents::Secrets;

use super::WorkDir;
use crate::Project;

/// The secrets in the environment, in the checkout's `.env` files and in those copied to `workdir`.
pub(crate) fn secrets(project: &Project, workdir: Option<&WorkDir>) -> Secrets {
    let at_root =
        fs::read_dir(project.root()).into_iter().flatten().flatten().map(|entry| entry.path());
    let copied =
        workdir.iter().flat_map(|workdir| workdir.copied()).map(|path| project.root().join(path));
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
