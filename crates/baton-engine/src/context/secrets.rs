//! Gathers a project's secrets, and keeps them out of what agents hand in.

use std::fs;
use std::path::Path;

use baton_agents::Secrets;
use baton_core::Report;
use baton_workspace::{files_named, path_on_disk};
use serde_json::Value;

use crate::{Project, Record};

/// Package managers print these when a request fails.
const IN_HOME: [&str; 2] = [".npmrc", ".pypirc"];

/// The secrets in the environment and in every folder of the checkout, read at their first use.
pub(crate) fn gather_secrets(project: &Project) -> Secrets {
    let project = project.clone();
    Secrets::on_first_use(project.env.clone(), move || read_project_files(&project))
}

/// Those, and the ones that were only ever in the run's folder, such as a key that the user added
/// to its `.env`. A file that is part of the run's result is not private.
pub(crate) fn gather_secrets_with_run(
    project: &Project,
    record: &Record,
    remembered: Vec<Vec<u8>>,
) -> crate::Result<Secrets> {
    let mut files = [remembered, read_project_files(project)].concat();
    files.extend(read_secret_files(&record.dir.path.join("kept"), |_| true));
    if let Some(folder) = project.pool()?.path_of(&record.dir.name)? {
        let changed = record.state.work.changed();
        files.extend(read_secret_files(&folder, |path| !changed.contains_key(path)));
    }
    Ok(Secrets::on_first_use(project.env.clone(), || files))
}

fn read_project_files(project: &Project) -> Vec<Vec<u8>> {
    let home = project
        .env
        .get("HOME")
        .into_iter()
        .flat_map(|home| IN_HOME.map(|name| Path::new(home).join(name)));
    // A remote's address may have a password in it.
    let others = home
        .chain([project.repo.common_dir().join("config")])
        .filter_map(|file| fs::read(file).ok());
    others.chain(read_secret_files(project.root(), |_| true)).collect()
}

fn read_secret_files(root: &Path, counts: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    let files = files_named(root, Secrets::are_kept_in).into_iter().filter(|path| counts(path));
    // What baton cannot read, no process of a run can either.
    files.filter_map(|path| fs::read(path_on_disk(root, &path)).ok()).collect()
}

/// Reads an agent's JSON, and masks its prose. Paths, ids and names stay as they were given.
pub(crate) fn masked_report(secrets: &Secrets, report: Value) -> Result<Report, String> {
    let mut report = Report::parse(report).map_err(|why| secrets.mask(&why))?;
    report.prose_mut().into_iter().for_each(|text| *text = secrets.mask(text));
    Ok(report)
}
