//! Where a conversation's board is kept: under the git directory, which no clone brings along.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use baton_agents::Environment;
use baton_core::Driver;
use baton_engine::{Project, Record, RunDir, SESSION_VARIABLE, Status};

use crate::board::{Board, Phase, Stamp};

const FOLDER: &str = "conversations";

#[derive(Debug, Clone)]
pub(crate) struct Desk {
    pub(crate) session: String,
    /// The folder that Claude Code was started in.
    pub(crate) folder: PathBuf,
    /// baton's folder in the git directory.
    pub(crate) store: PathBuf,
}

impl Desk {
    /// None outside a repository.
    pub(crate) fn find(folder: &Path, session: &str) -> Option<Desk> {
        let store = folder.ancestors().find_map(common_git_dir)?.join("baton");
        let is_a_name = session.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_a_name.then(|| Desk { session: session.into(), folder: folder.into(), store })
    }

    /// The desks of all conversations that have had a run in this repository.
    pub(crate) fn neighbours(&self) -> impl Iterator<Item = Desk> {
        let files = fs::read_dir(self.store.join(FOLDER)).into_iter().flatten().flatten();
        files.filter_map(|file| {
            let session = file.file_name().to_str()?.strip_suffix(".json")?.into();
            Some(Desk { session, ..self.clone() })
        })
    }

    pub(crate) fn has_a_run(&self) -> bool {
        self.file("json").exists()
    }

    pub(crate) fn driver(&self) -> Driver {
        Driver::Plugin { session: self.session.clone() }
    }

    /// Starts git, so it is not for the common path.
    pub(crate) fn project(&self) -> Result<Project> {
        let mut project = Project::discover(&self.folder)?;
        // The engine turns away whatever the conversation's shell starts, and knows it by this.
        project.env.remove(SESSION_VARIABLE);
        Ok(project)
    }

    pub(crate) fn run_dir(&self, run: &str) -> RunDir {
        RunDir { name: run.into(), path: self.store.join("runs").join(run) }
    }

    /// The board as it stands. It never waits for a writer.
    pub(crate) fn board(&self) -> Result<Board> {
        let mut board = match self.stored() {
            Some(board) if self.is_current(&board) => board,
            stored => {
                let lock = self.lock_file()?;
                match stored.filter(|_| lock.try_lock().is_err()) {
                    Some(board) => board,
                    None => {
                        drop(lock);
                        self.update(|board| Ok(board.clone()))?
                    }
                }
            }
        };
        if board.phase == Phase::Unsettled && self.run_dir(&board.run).is_live() {
            board.phase = Phase::Settling;
        }
        Ok(board)
    }

    /// Changes the board, one process at a time. What was changed before an error is kept.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Board) -> Result<T>) -> Result<T> {
        let _lock = self.lock()?;
        let mut board = self.stored().map_or_else(|| self.rebuilt(), Ok)?;
        if !self.is_current(&board) {
            let dir = self.run_dir(&board.run);
            let stamp = stamp(&dir);
            board.follow(&Record::read(&dir)?, &self.session, stamp);
        }
        let result = change(&mut board);
        self.save(&board)?;
        result
    }

    /// Makes this the conversation's run, in place of any other.
    pub(crate) fn bind(&self, run: &str) -> Result<()> {
        let _lock = self.lock()?;
        let earlier = self.stored().unwrap_or_default();
        let (seats, dismissed) = match earlier.run == run {
            true => (earlier.seats, earlier.dismissed),
            false => (Vec::new(), [earlier.seats, earlier.dismissed].concat()),
        };
        self.save(&Board { run: run.into(), seats, dismissed, ..Board::default() })
    }

    pub(crate) fn unbind(&self) -> Result<()> {
        Ok(fs::remove_file(self.file("json"))?)
    }

    pub(crate) fn stored(&self) -> Option<Board> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    pub(crate) fn save(&self, board: &Board) -> Result<()> {
        let (draft, path) = (self.file("new"), self.file("json"));
        let bytes = serde_json::to_vec(board)?;
        let written = File::create(&draft).and_then(|mut file| file.write_all(&bytes));
        written
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display()))
    }

    fn is_current(&self, board: &Board) -> bool {
        match (&board.phase, stamp(&self.run_dir(&board.run))) {
            (Phase::Released, _) | (Phase::Over(_), None) => true,
            (_, now) => now.is_some() && now == board.journal,
        }
    }

    /// A board in place of a damaged one. Its subagents are unknown to it, so they cannot write.
    fn rebuilt(&self) -> Result<Board> {
        let project = self.project()?;
        for dir in project.unfinished() {
            if Status::read(&project, &dir)?.driver == self.driver() {
                return Ok(Board { run: dir.name, ..Board::default() });
            }
        }
        Ok(Board { phase: Phase::Released, ..Board::default() })
    }

    fn lock(&self) -> Result<File> {
        let lock = self.lock_file()?;
        lock.lock()?;
        Ok(lock)
    }

    fn lock_file(&self) -> Result<File> {
        let path = self.file("lock");
        fs::create_dir_all(self.store.join(FOLDER))
            .and_then(|()| File::create(&path))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.store.join(FOLDER).join(format!("{}.{extension}", self.session))
    }
}

pub(crate) fn stamp(dir: &RunDir) -> Option<Stamp> {
    let journal = fs::metadata(dir.journal()).ok()?;
    Some((journal.len(), journal.modified().ok()?))
}

/// The folder that Claude Code was started in, which stays the same when its shell moves.
pub(crate) fn project_folder(env: &Environment, cwd: &Path) -> PathBuf {
    env.get("CLAUDE_PROJECT_DIR").map_or(cwd, Path::new).into()
}

/// What `git rev-parse --git-common-dir` says of a checkout's root, for the price of a `stat`.
fn common_git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let own = root.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    Some(own.join(common.trim()))
}
