//! One check's command, and what its output says.

use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use baton_agents::{Exit, Job};
use baton_core::{CheckResult, CheckStatus};
use baton_project::Check;
use baton_project::output::{
    Ending, LogContext, Symptoms, failing_part, fingerprint, junit, mentioned_paths,
};
use tempfile::SpooledTempFile;

use super::{CheckedTree, Checking};
use crate::context::{WorkDir, free_port};
use crate::error::At;
use crate::{Activity, Error, Result};

const OUTPUT_BYTES: usize = 4_000;
/// More of a check's output than this goes to a file, and more than the second is not kept.
const IN_MEMORY_BYTES: usize = 1 << 20;
const KEPT_BYTES: usize = 256 << 20;
/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

impl Checking<'_> {
    /// Runs a check, and once more if it fails.
    pub(super) fn run_check(
        &self,
        workdir: &WorkDir,
        check: &Check,
        tree: CheckedTree,
    ) -> Result<CheckResult> {
        let (first, exit) = self.run_once(workdir, check, tree)?;
        if exit.success()
            || exit == Exit::TimedOut
            || tree == CheckedTree::Base
            || self.has_changed(workdir, check)?
        {
            return Ok(first);
        }
        let (second, exit) = self.run_once(workdir, check, tree)?;
        Ok(if exit.success() {
            CheckResult { flaky: true, output: first.output, ..second }
        } else {
            first
        })
    }

    /// Whether the check changed the files, so that a pass on a second try would be of other code.
    fn has_changed(&self, workdir: &WorkDir, check: &Check) -> Result<bool> {
        let (context, state) = (&self.context, &self.state);
        let expected =
            workdir.head_tree().map_or_else(|| state.work.head().tree.to_string(), String::from);
        let changes = context.revisions.changes(state, &expected, &workdir.snapshot(state)?)?;
        Ok(changes
            .iter()
            .any(|change| !baton_core::any_matches(check.junit.as_slice(), &change.path)))
    }

    fn run_once(
        &self,
        workdir: &WorkDir,
        check: &Check,
        tree: CheckedTree,
    ) -> Result<(CheckResult, Exit)> {
        let context = &self.context;
        let suffix = tree.suffix();
        (self.notify)(Activity::Doing(format!("{}{suffix}: {}", check.name, check.run)));
        let logs = context.dir.checks(self.state.checks.runs().len() + 1);
        baton_workspace::create_folder(&logs)?;
        let port = free_port()?;
        let mut process = context.process_env.confined(workdir, &self.cancel)?;
        process.env.set("CI", "true");
        process.env.set("PORT", port.number().to_string());
        process.timeout = Some(check.timeout);
        process.log = Some(logs.join(format!("{}{suffix}.log", check.name.replace('/', "-"))));

        let began = SystemTime::now() - CLOCK_SLACK;
        let mut whole = WholeOutput::in_folder(&logs);
        let job = Job::shell(&check.run).keep_warm(context.process_env.daemons());
        let finished = job.run_observed(&process, |bytes| whole.push(bytes))?;
        let mut result = CheckResult {
            name: check.name.clone(),
            command: context.secrets.mask(&check.run),
            millis: finished.duration.as_millis() as u64,
            ..CheckResult::default()
        };
        let (ending, said) = match finished.exit {
            Exit::Cancelled => return Err(Error::Cancelled),
            Exit::Code(0) => {
                return Ok((CheckResult { status: CheckStatus::Pass, ..result }, finished.exit));
            }
            Exit::Code(code) => (Ending::Code(code), format!("(exit code {code})")),
            Exit::Signal(signal) => (Ending::Signal(signal), format!("(ended by signal {signal})")),
            Exit::TimedOut => (Ending::TimedOut, format!("(stopped after {:?})", check.timeout)),
        };
        let hint =
            process.confinement.as_ref().and_then(|confinement| confinement.hint(&finished.output));
        let parts = [Some(failing_part(&finished.output, OUTPUT_BYTES)), Some(said), hint];
        result.output =
            parts.iter().flatten().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n");
        result.files = self.changed_files_in(&result.output);
        if let Some(pattern) = &check.junit {
            let tests = failed_tests(workdir.path(), pattern, began);
            result.failed_tests = tests.iter().map(|test| process.secrets.mask(test)).collect();
        }
        let folders = [workdir.path(), &context.process_env.temp_dir(workdir)?];
        let log = LogContext {
            folders: &folders,
            ending,
            has_report: !result.failed_tests.is_empty(),
            is_cut: whole.is_cut,
            mask: &|line| process.secrets.mask(line),
        };
        let symptoms = whole.reader().and_then(|text| Symptoms::read(text, &log)).at(&logs)?;
        result.fingerprint = fingerprint(&finished.output, &folders) + &symptoms.digest();
        self.save_symptoms(&result, &symptoms)?;
        Ok((result, finished.exit))
    }

    /// The result of a check that could not run, because the change broke the set-up.
    pub(super) fn failed_setup_result(&self, check: &Check, output: &str) -> CheckResult {
        CheckResult {
            name: check.name.clone(),
            command: self.context.secrets.mask(&check.run),
            output: output.into(),
            fingerprint: fingerprint(output, &[]),
            files: self.changed_files_in(output),
            ..CheckResult::default()
        }
    }

    pub(super) fn changed_files_in(&self, output: &str) -> Vec<String> {
        let changed: Vec<&String> = self.state.work.changed_code().collect();
        mentioned_paths(output, &changed).into_iter().map(String::from).collect()
    }
}

/// All that a check prints. It is read only if the check fails, so a pass costs only the copying.
/// Its file has no name, since secrets are not masked in it.
struct WholeOutput {
    spool: SpooledTempFile,
    bytes: usize,
    is_cut: bool,
}

impl WholeOutput {
    fn in_folder(folder: &Path) -> Self {
        Self {
            spool: tempfile::spooled_tempfile_in(IN_MEMORY_BYTES, folder),
            bytes: 0,
            is_cut: false,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        self.is_cut =
            self.is_cut || self.bytes > KEPT_BYTES || self.spool.write_all(bytes).is_err();
    }

    /// Empty if the output is cut, since a part of it settles nothing.
    fn reader(mut self) -> io::Result<impl BufRead> {
        if self.is_cut {
            self.spool.set_len(0)?;
        }
        self.spool.rewind()?;
        Ok(BufReader::new(self.spool))
    }
}

/// Only reports that this very run wrote count, and only if all can be read. Otherwise failures are compared by their output.
fn failed_tests(root: &Path, pattern: &str, began: SystemTime) -> Vec<String> {
    let is_fresh =
        |file: &Path| file.metadata().and_then(|m| m.modified()).is_ok_and(|at| at >= began);
    let read = |file: &Path| {
        let xml = baton_project::text::read(file, baton_project::limits::JUNIT_BYTES)?;
        junit::parse(file, &xml)
    };
    let files = junit::files(root, pattern);
    let reports: Result<Vec<_>, _> =
        files.iter().filter(|file| is_fresh(file)).map(|file| read(file)).collect();
    let tests = reports.unwrap_or_default().into_iter().flatten();
    tests.filter(|test| test.status == junit::Status::Failed).map(|test| test.id).collect()
}
