//! Runs `workspace.teardown` in the worktrees that a run is done with.
//!
//! Call [`tear_down`] before every release. A worktree whose teardown a kill cut short is then
//! still its run's, so no other run gets it until the teardown has been tried again.

use std::sync::Arc;
use std::time::Duration;

use baton_agents::{Cancel, Exit, Job};
use baton_documents::say;
use baton_project::output::failing_part;
use baton_workspace::{CaptureOptions, Pool, TeardownDue, run_of_owner};

use super::process_env::compose_project;
use super::{ProcessEnv, WorkDir};
use crate::{Error, Project, Result, Setup};

/// Far below a step's limit, because an abort waits for it.
const TIME_LIMIT: Duration = Duration::from_secs(5 * 60);
const OUTPUT_BYTES: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AfterFailure {
    /// The worktree stays its run's, and the teardown stays due.
    KeepForRetry,
    GiveUp,
}

/// Tears down the worktrees of the owners that `is_done` names, and tells of each failure.
pub fn tear_down(
    project: &Project,
    pool: &Pool,
    is_done: impl Fn(&str) -> bool,
    after_failure: AfterFailure,
    tell: impl Fn(String),
) -> Result<()> {
    for TeardownDue { owner, note: setup_digest, lease } in pool.teardowns_due(is_done)? {
        let workdir = WorkDir::worktree(owner, lease.clone());
        // From the frozen settings alone, since the run's journal may be damaged.
        let setup = Setup::load(&project.run_dir(run_of_owner(workdir.owner())), &setup_digest);
        let language = setup.as_ref().map_or(baton_documents::Language::English, |s| s.language);
        if let Err(cause) = setup.and_then(|setup| run(project, setup, &setup_digest, &workdir)) {
            let (folder, name) = (workdir.path().display(), compose_project(workdir.path()));
            tell(say!(
                language,
                "The teardown failed in {folder}, so what was started there (Compose project {name}) may still run: {cause}",
                "{folder}에서 정리 명령이 실패했습니다. 거기서 시작한 것(Compose 프로젝트 {name})이 아직 실행 중일 수 있습니다: {cause}"
            ));
            if after_failure == AfterFailure::KeepForRetry {
                continue;
            }
        }
        lease.finish_teardown()?;
    }
    Ok(())
}

fn run(project: &Project, setup: Setup, setup_digest: &str, workdir: &WorkDir) -> Result<()> {
    let setup = Arc::new(setup);
    let Some(command) = setup.config.workspace.teardown() else { return Ok(()) };
    let dir = project.run_dir(run_of_owner(workdir.owner()));
    let process_env = ProcessEnv::new(project, &dir.name, &setup, setup_digest);
    // Not the run's own `Cancel`, which an abort has already set.
    let mut process = process_env.confined(workdir, &Cancel::new())?;
    let limit = TIME_LIMIT.min(setup.config.limits.step_timeout);
    process.timeout = Some(limit);
    process.log = Some(dir.path.join("teardown.log"));

    // What it writes must not pass for the user's edits.
    let before = workdir.capture(CaptureOptions::default())?;
    workdir.lease().map(|lease| lease.begin_teardown(&before)).transpose()?;
    let finished = Job::shell(command).run(&process)?;
    let changes = project.repo.changes(&before, &workdir.capture(CaptureOptions::default())?)?;
    workdir.restore(&before, &changes.into_iter().map(|change| change.path).collect::<Vec<_>>())?;

    workdir.lease().map(|lease| lease.end_setup(None)).transpose()?;

    let ending = match finished.exit {
        Exit::Code(0) => return Ok(()),
        Exit::Code(code) => format!("exited with {code}"),
        Exit::TimedOut => format!("was stopped after {} s", limit.as_secs()),
        Exit::Signal(_) | Exit::Cancelled => "was killed".into(),
    };
    let output = failing_part(&finished.output, OUTPUT_BYTES);
    let hint = process.confinement.and_then(|c| c.hint(&finished.output)).unwrap_or_default();
    let message = format!("`{command}` {ending}\n{output}\n{hint}");
    Err(Error::Environment(process.secrets.mask(message.trim_end())))
}
