//! One check's command, and what its output says.

use std::path::Path;
use std::time::{Duration, SystemTime};

use baton_agents::{Exit, Job};
use baton_core::{CheckResult, CheckStatus};
use baton_project::Check;
use baton_project::output::{Symptoms, failing_part, fingerprint, junit, mentioned_paths};

use super::{CheckedTree, Checking};
use crate::context::{WorkDir, free_port};
use crate::{Activity, Error, Result};

const OUTPUT_BYTES: usize = 4_000;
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
        let finished =
            Job::shell(&check.run).keep_warm(context.process_env.daemons()).run(&process)?;
        let mut result = CheckResult {
            name: check.name.clone(),
            command: context.secrets.mask(&check.run),
            millis: finished.duration.as_millis() as u64,
            ..CheckResult::default()
        };
        let ending = match finished.exit {
            Exit::Cancelled => return Err(Error::Cancelled),
            Exit::Code(0) => {
                return Ok((CheckResult { status: CheckStatus::Pass, ..result }, finished.exit));
            }
            Exit::Code(code) => format!("(exit code {code})"),
            Exit::Signal(signal) => format!("(ended by signal {signal})"),
            Exit::TimedOut => format!("(stopped after {:?})", check.timeout),
        };
        let hint =
            process.confinement.as_ref().and_then(|confinement| confinement.hint(&finished.output));
        let parts = [Some(failing_part(&finished.output, OUTPUT_BYTES)), Some(ending), hint];
        result.output =
            parts.iter().flatten().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n");
        let folders = [workdir.path(), &context.process_env.temp_dir(workdir)?];
        result.fingerprint = fingerprint(&finished.output, &folders);
        self.save_symptoms(&result, &Symptoms::of(&finished.output, &folders))?;
        result.files = self.changed_files_in(&result.output);
        if let Some(pattern) = &check.junit {
            let tests = failed_tests(workdir.path(), pattern, began);
            result.failed_tests = tests.iter().map(|test| process.secrets.mask(test)).collect();
        }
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

    fn changed_files_in(&self, output: &str) -> Vec<String> {
        let changed: Vec<&String> = self.state.work.changed_code().collect();
        mentioned_paths(output, &changed).into_iter().map(String::from).collect()
    }
}

/// Only reports that this very run wrote count. With none, failures are compared by their output.
fn failed_tests(root: &Path, pattern: &str, began: SystemTime) -> Vec<String> {
    let is_fresh =
        |file: &Path| file.metadata().and_then(|m| m.modified()).is_ok_and(|at| at >= began);
    let read = |file: &Path| {
        let xml = baton_project::text::read(file, baton_project::limits::JUNIT_BYTES)?;
        junit::parse(file, &xml)
    };
    let files = junit::files(root, pattern);
    let tests =
        files.iter().filter(|file| is_fresh(file)).flat_map(|file| read(file).unwrap_or_default());
    tests.filter(|test| test.status == junit::Status::Failed).map(|test| test.id).collect()
}
