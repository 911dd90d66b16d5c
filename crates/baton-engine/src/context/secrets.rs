//! Gathers a project's secrets, and keeps them out of what agents hand in.

use std::fs;

use baton_agents::Secrets;
use baton_core::Report;
use baton_workspace::path_on_disk;
use serde_json::Value;

use crate::Project;

/// The secrets in the environment and in every folder of the checkout, read at their first use.
pub(crate) fn gather_secrets(project: &Project) -> Secrets {
    let repo = project.repo.clone();
    Secrets::on_first_use(project.env.clone(), move || {
        let files = repo.files_named(Secrets::are_kept_in).into_iter();
        // What baton cannot read, no process of a run can either.
        files.filter_map(|path| fs::read(path_on_disk(repo.root(), &path)).ok()).collect()
    })
}

/// Reads an agent's JSON, and masks its prose. Paths, ids and names stay as they were given.
pub(crate) fn masked_report(secrets: &Secrets, report: Value) -> Result<Report, String> {
    let mut report = Report::parse(report).map_err(|why| secrets.mask(&why))?;
    report.prose_mut().into_iter().for_each(|text| *text = secrets.mask(text));
    Ok(report)
}
