//! What each active step is doing now. The journal does not keep that, so the driver leaves it in
//! a disposable file for `baton watch`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use baton_core::{StepId, Usage};
use baton_engine::{Activity, Record, RunDir};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A step, or with none the checks.
pub(super) type Job = Option<StepId>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct JobStatus {
    pub(super) job: Job,
    pub(super) at: Timestamp,
    pub(super) doing: Option<String>,
    pub(super) held_up: bool,
    pub(super) spent: Usage,
}

#[derive(Default)]
pub(super) struct JobStatuses(BTreeMap<Job, JobStatus>);

impl JobStatuses {
    pub(super) fn record(&mut self, dir: &RunDir, job: Job, activity: &Activity) -> &JobStatus {
        let status = self.0.entry(job).or_insert_with(|| JobStatus { job, ..JobStatus::default() });
        status.at = Timestamp::now();
        match activity {
            Activity::Doing(what) => (status.doing, status.held_up) = (Some(what.clone()), false),
            Activity::Waiting(why) => (status.doing, status.held_up) = (Some(why.clone()), true),
            Activity::Spent(usage) => status.spent = *usage,
        }
        // Without the file, `watch` merely shows less.
        let _ = self.publish(dir);
        &self.0[&job]
    }

    /// Forgets the jobs that are over.
    pub(super) fn prune(&mut self, record: &Record) {
        self.0.retain(|job, _| record.state.steps.running().any(|step| Some(step.id) == *job));
    }

    /// Overwrites the first line in place: truncating a file makes some file systems flush it.
    fn publish(&self, dir: &RunDir) -> std::io::Result<()> {
        let line = serde_json::to_string(&self.0.values().collect::<Vec<_>>())? + "\n";
        let mut file = File::options().create(true).write(true).truncate(false).open(file(dir))?;
        file.write_all(line.as_bytes())
    }
}

/// What the run's driver last published; nothing if it is in the middle of writing.
pub(super) fn read(dir: &RunDir) -> Vec<JobStatus> {
    let bytes = fs::read(file(dir)).unwrap_or_default();
    let line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(line).unwrap_or_default()
}

fn file(dir: &RunDir) -> PathBuf {
    dir.path.join("activity")
}
