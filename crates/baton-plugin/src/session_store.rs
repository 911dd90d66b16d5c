//! Stores a conversation's [`SessionState`] under the git directory, so that no clone copies it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use baton_agents::Environment;
use baton_core::Driver;
use baton_engine::{Project, Record, RunDir, SESSION_VARIABLE, Status};

use crate::session_state::{JournalStamp, Phase, SessionState};

const FOLDER: &str = "conversations";

#[derive(Debug, Clone)]
pub(crate) struct SessionStore {
    pub(crate) session_id: String,
    /// The folder that Claude Code was started in.
    pub(crate) folder: PathBuf,
    /// The top of the checkout that contains it.
    pub(crate) checkout: PathBuf,
    /// baton's folder in the git directory.
    pub(crate) dir: PathBuf,
}

impl SessionStore {
    /// None outside a repository.
    pub(crate) fn find(folder: &Path, session_id: &str) -> Option<SessionStore> {
        let (checkout, git_dir) =
            folder.ancestors().find_map(|root| Some((root, common_git_dir(root)?)))?;
        let is_a_name = session_id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_a_name.then(|| SessionStore {
            session_id: session_id.into(),
            folder: folder.into(),
            checkout: checkout.into(),
            dir: git_dir.join("baton"),
        })
    }

    /// The stores of all conversations that have had a run in this repository.
    pub(crate) fn all_sessions(&self) -> impl Iterator<Item = SessionStore> {
        let files = fs::read_dir(self.dir.join(FOLDER)).into_iter().flatten().flatten();
        files.filter_map(|file| {
            let session_id = file.file_name().to_str()?.strip_suffix(".json")?.into();
            Some(SessionStore { session_id, ..self.clone() })
        })
    }

    pub(crate) fn has_a_run(&self) -> bool {
        self.file("json").exists()
    }

    pub(crate) fn driver(&self) -> Driver {
        Driver::Plugin { session: self.session_id.clone() }
    }

    /// Starts git, so it is not for the common path.
    pub(crate) fn project(&self) -> Result<Project> {
        let mut project = Project::discover(&self.folder)?;
        // The engine refuses commands that have this variable, taking them for the model's shell.
        project.env.remove(SESSION_VARIABLE);
        Ok(project)
    }

    pub(crate) fn run_dir(&self, run: &str) -> RunDir {
        RunDir { name: run.into(), path: self.dir.join("runs").join(run) }
    }

    /// The current state, or the last saved one while another process holds the lock.
    pub(crate) fn load(&self) -> Result<SessionState> {
        let mut session = match self.stored() {
            Some(session) if self.is_current(&session) => session,
            stored => {
                let lock = self.lock_file()?;
                match stored.filter(|_| lock.try_lock().is_err()) {
                    Some(session) => session,
                    None => {
                        drop(lock);
                        self.update(|session| Ok(session.clone()))?
                    }
                }
            }
        };
        if session.phase == Phase::ChecksDue && self.run_dir(&session.run).is_live() {
            session.phase = Phase::ChecksRunning;
        }
        Ok(session)
    }

    /// Changes the state under the lock. What was changed before an error is kept.
    pub(crate) fn update<T>(
        &self,
        change: impl FnOnce(&mut SessionState) -> Result<T>,
    ) -> Result<T> {
        let _lock = self.lock()?;
        let mut session = self.stored().map_or_else(|| self.rebuild(), Ok)?;
        if !self.is_current(&session) {
            let dir = self.run_dir(&session.run);
            let stamp = journal_stamp(&dir);
            match Record::read(&dir) {
                Err(_) if dir.is_abandoned() => session.mark_aborted(stamp),
                record => session.sync(&record?, &self.session_id, stamp),
            }
        }
        let result = change(&mut session);
        self.save(&session)?;
        result
    }

    /// Makes this the conversation's run, in place of any other.
    pub(crate) fn bind(&self, run: &str) -> Result<()> {
        let _lock = self.lock()?;
        let earlier = self.stored().unwrap_or_default();
        let (bindings, revoked) = match earlier.run == run {
            true => (earlier.bindings, earlier.revoked),
            false => (Vec::new(), [earlier.bindings, earlier.revoked].concat()),
        };
        self.save(&SessionState { run: run.into(), bindings, revoked, ..SessionState::default() })
    }

    pub(crate) fn unbind(&self) -> Result<()> {
        Ok(fs::remove_file(self.file("json"))?)
    }

    pub(crate) fn stored(&self) -> Option<SessionState> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    pub(crate) fn save(&self, session: &SessionState) -> Result<()> {
        let (temporary, path) = (self.file("new"), self.file("json"));
        let bytes = serde_json::to_vec(session)?;
        let written = File::create(&temporary).and_then(|mut file| file.write_all(&bytes));
        written
            .and_then(|()| fs::rename(&temporary, &path))
            .map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display()))
    }

    fn is_current(&self, session: &SessionState) -> bool {
        let dir = self.run_dir(&session.run);
        match (&session.phase, journal_stamp(&dir)) {
            (Phase::DrivenElsewhere, _) | (Phase::Ended(_), None) => true,
            _ if session.is_active() && dir.is_abandoned() => false,
            (_, now) => now.is_some() && now == session.journal,
        }
    }

    /// Replaces a damaged state. The bindings are lost, so running subagents can no longer write.
    fn rebuild(&self) -> Result<SessionState> {
        let project = self.project()?;
        for dir in project.unfinished() {
            if Status::read(&project, &dir)?.driver == self.driver() {
                return Ok(SessionState { run: dir.name, ..SessionState::default() });
            }
        }
        Ok(SessionState { phase: Phase::DrivenElsewhere, ..SessionState::default() })
    }

    fn lock(&self) -> Result<File> {
        self.lock_file()?;
        Ok(baton_workspace::lock(&self.file("lock"))?)
    }

    fn lock_file(&self) -> Result<File> {
        let path = self.file("lock");
        fs::create_dir_all(self.dir.join(FOLDER))
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.dir.join(FOLDER).join(format!("{}.{extension}", self.session_id))
    }
}

pub(crate) fn journal_stamp(dir: &RunDir) -> Option<JournalStamp> {
    let journal = fs::metadata(dir.journal()).ok()?;
    Some((journal.len(), journal.modified().ok()?))
}

/// The folder that Claude Code was started in, which stays the same when its shell moves.
pub(crate) fn project_folder(env: &Environment, cwd: &Path) -> PathBuf {
    env.get("CLAUDE_PROJECT_DIR").map_or(cwd, Path::new).into()
}

/// `git rev-parse --git-common-dir` for a checkout's root, without the cost of starting git.
fn common_git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let own = root.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Some(own.join(common.trim()))
}
