//! A repository, and the runs that it has.

use std::fs;
use std::path::{Path, PathBuf};

use baton_agents::{Environment, Secrets};
use baton_core::{Driver, State};
use baton_project::{Roles, did_you_mean};
use baton_workspace::{Pool, Repo, write_whole};
use unicode_normalization::UnicodeNormalization;

use crate::context::{INSIDE_A_RUN, gather_secrets};
use crate::store::remove_if_present;
use crate::{Error, Result, RunDir, RunState, Status};

/// Claude Code names the conversation in this variable, for every process that it starts.
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

#[derive(Debug, Clone)]
pub struct Project {
    pub repo: Repo,
    /// What agents and commands inherit.
    pub env: Environment,
    /// Set while a run is open. A server outlives its runs, and must not keep stale ones.
    secrets: Option<Secrets>,
}

/// Which runs a command can mean when the user names none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The unfinished one, or else the one that changed last.
    Any,
    Unfinished,
    Waiting,
    /// The one that is done and not yet applied, or else the one that changed last.
    Finished,
}

impl Project {
    pub fn discover(cwd: &Path) -> Result<Project> {
        Ok(Project { repo: Repo::discover(cwd)?, env: Environment::current(), secrets: None })
    }

    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    pub fn roles(&self) -> Result<Roles> {
        Ok(Roles::discover(self.root(), self.env.get("HOME").map(Path::new))?)
    }

    /// The values to mask in whatever shows this project's files.
    pub fn secrets(&self) -> Secrets {
        self.secrets.clone().unwrap_or_else(|| gather_secrets(self))
    }

    /// This project, gathering its secrets only once however often it is asked for them.
    pub(crate) fn keeping_secrets(&self) -> Project {
        Project { secrets: Some(self.secrets()), ..self.clone() }
    }

    /// What is the user's to decide cannot be done by an agent or a check.
    pub fn refuse_inside_a_run(&self, what: &str) -> Result<()> {
        if [INSIDE_A_RUN, "BATON_STEP"].iter().any(|variable| self.env.get(variable).is_some()) {
            let fix = "report `blocked` instead, and the user will be asked";
            return Err(Error::Usage(format!("{what} is not allowed from inside a step; {fix}")));
        }
        Ok(())
    }

    /// A model's shell may not steer its own run, nor take it to a driver that asks for no terminal.
    pub(crate) fn refuse_own_conversation(&self, state: &State) -> Result<()> {
        let is_own = matches!(state.progress.driver(), Driver::Plugin { session }
            if self.env.get(SESSION_VARIABLE) == Some(session.as_ref()));
        if is_own && !state.progress.has_ended() {
            let why = "this is the user's to do, with a /baton: command or in a terminal";
            return Err(Error::Usage(why.into()));
        }
        Ok(())
    }

    pub fn pool(&self) -> Result<Pool> {
        Ok(Pool::new(&self.repo, baton_workspace::default_home()?))
    }

    /// Where baton keeps this repository's runs.
    pub fn store(&self) -> PathBuf {
        self.repo.common_dir().join("baton")
    }

    pub fn run_dir(&self, name: &str) -> RunDir {
        RunDir { name: name.into(), path: self.store().join("runs").join(name) }
    }

    pub fn runs(&self) -> Vec<RunDir> {
        self.listed_in("runs")
    }

    /// Every run's status: those that wait first, then the newest. A damaged run goes to `unreadable`.
    pub fn statuses(&self, mut unreadable: impl FnMut(Error)) -> Vec<Status> {
        let read = |dir: &RunDir| Status::read(self, dir).map_err(&mut unreadable).ok();
        let mut statuses: Vec<Status> = self.runs().iter().filter_map(read).collect();
        statuses.sort_by_key(|status| {
            (status.state.min(RunState::Done), std::cmp::Reverse(status.updated))
        });
        statuses
    }

    /// Found by their marks, so that the cost does not grow with the number of past runs.
    pub fn unfinished(&self) -> Vec<RunDir> {
        self.listed_in("unfinished")
    }

    /// The run that the user named, or else the only one that they can mean.
    pub fn find(&self, name: Option<&str>, wanted: Wanted) -> Result<RunDir> {
        if let Some(name) = name {
            return self.named(&name.nfc().collect::<String>());
        }
        let is = |dir: &RunDir, fits: fn(&Status) -> bool| {
            Status::read(self, dir).is_ok_and(|s| fits(&s))
        };
        let mut candidates =
            if wanted == Wanted::Finished { self.runs() } else { self.unfinished() };
        match wanted {
            Wanted::Finished => {
                candidates.retain(|dir| is(dir, |s| s.state == RunState::Done && !s.applied))
            }
            Wanted::Waiting if candidates.len() > 1 => {
                candidates.retain(|dir| is(dir, |status| status.state == RunState::Waiting));
            }
            _ => {}
        }
        match candidates.as_slice() {
            [only] => Ok(only.clone()),
            [] => self.latest(),
            several => {
                let names: Vec<&str> = several.iter().map(|dir| dir.name.as_str()).collect();
                Err(Error::Usage(format!("name the run that you mean: {}", names.join(", "))))
            }
        }
    }

    /// Keeps the marks that [`Project::find`] goes by.
    pub(crate) fn mark(&self, name: &str, unfinished: bool) -> Result<()> {
        let mark = self.store().join("unfinished").join(name);
        if !unfinished {
            remove_if_present(&mark)?;
        } else if !mark.exists() {
            write_whole(&mark, "")?;
        }
        write_whole(&self.store().join("latest"), name)?;
        Ok(())
    }

    fn named(&self, name: &str) -> Result<RunDir> {
        let dir = self.run_dir(name);
        if !name.contains('/') && dir.exists() {
            return Ok(dir);
        }
        let runs = self.runs();
        let fix = match baton_core::nearest(name, runs.iter().map(|dir| dir.name.as_str())) {
            Some(meant) => did_you_mean(name, [meant]),
            None => "`baton list` shows the runs".into(),
        };
        Err(Error::Usage(format!("there is no run named `{name}`; {fix}")))
    }

    fn latest(&self) -> Result<RunDir> {
        let name = fs::read_to_string(self.store().join("latest"));
        let dir = name.ok().map(|name| self.run_dir(&name)).filter(RunDir::exists);
        dir.ok_or_else(|| {
            Error::Usage("there is no run yet; start one with `baton run \"…\"`".into())
        })
    }

    fn listed_in(&self, folder: &str) -> Vec<RunDir> {
        let entries = fs::read_dir(self.store().join(folder)).into_iter().flatten().flatten();
        let dirs = entries.filter_map(|entry| Some(self.run_dir(entry.file_name().to_str()?)));
        let mut dirs: Vec<RunDir> = dirs.filter(RunDir::exists).collect();
        dirs.sort_by(|a, b| a.name.cmp(&b.name));
        dirs
    }
}
