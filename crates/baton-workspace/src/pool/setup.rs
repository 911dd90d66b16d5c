//! What a worktree remembers of its set-up command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::path::parents;
use crate::{CaptureOptions, Folder, Oid, Result, disk};

/// Tells this process from earlier ones, which in a container may have had the same id.
static THIS_PROCESS: LazyLock<String> =
    LazyLock::new(|| format!("{} {:?}", std::process::id(), SystemTime::now()));

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SetupState {
    #[serde(skip)]
    file: PathBuf,
    fingerprint: Option<String>,
    /// The ignored paths that set-up made.
    made: BTreeSet<String>,
    /// The ignored paths from before a set-up that has not succeeded yet.
    before: Option<BTreeSet<String>>,
    running: Option<Running>,
    /// When it last ended.
    ended: Option<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Running {
    process: String,
    /// The worktree's tree when the command started.
    tree: Oid,
    /// The folder with copies of the ignored files that it may overwrite.
    copies: Option<PathBuf>,
}

impl Running {
    fn keep_overwritten(&self, folder: &Folder) -> Result<()> {
        self.copies
            .iter()
            .try_for_each(|copies| folder.backups().keep_overwritten(folder.path(), copies))
    }
}

impl SetupState {
    pub(super) fn read(state: &Path) -> Self {
        let file = state.join("setup.json");
        let stored = disk::read_json(&file).unwrap_or_default();
        Self { file, ..stored }
    }

    pub(super) fn made(&self, path: &str) -> bool {
        self.made.contains(path)
    }

    pub(super) fn fingerprint(self, folder: &Folder) -> Option<String> {
        let is_whole = self.made.iter().all(|path| disk::look(folder.path(), path).is_some());
        self.fingerprint.filter(|_| is_whole)
    }

    pub(super) fn begin(mut self, folder: &Folder, tree: &Oid) -> Result<()> {
        if self.before.is_none() {
            self.before = Some(folder.ignored()?.into_iter().collect());
        }
        self.fingerprint = None;
        self.running.take().map(|failed| failed.keep_overwritten(folder)).transpose()?;
        let mut at_risk = folder.ignored_work()?;
        at_risk.retain(|path| !self.is_as_made(folder, path));
        let copies = folder.backups().copy(folder.path(), &at_risk)?;
        self.running = Some(Running { process: THIS_PROCESS.clone(), tree: tree.clone(), copies });
        self.save()
    }

    pub(super) fn end(mut self, folder: &Folder, fingerprint: Option<&str>) -> Result<()> {
        self.running.take().map(|running| running.keep_overwritten(folder)).transpose()?;
        self.ended = Some(SystemTime::now());
        if let Some(fingerprint) = fingerprint {
            let before =
                self.before.take().unwrap_or_else(|| folder.copied().into_iter().collect());
            let is_made = |path: &String| self.made.contains(path) || !before.contains(path);
            self.made = folder.ignored()?.into_iter().filter(is_made).collect();
            self.fingerprint = Some(fingerprint.to_owned());
        }
        self.save()
    }

    pub(super) fn forget_success(self) -> Result<()> {
        Self { fingerprint: None, ..self }.save()
    }

    /// For a new owner, whose ignored files are other ones.
    pub(super) fn forget_failure(&mut self) -> Result<()> {
        if self.before.take().is_some() { self.save() } else { Ok(()) }
    }

    /// What a killed set-up changed is nobody's work, so the worktree goes back to how it was before.
    pub(super) fn undo_if_interrupted(&mut self, folder: &Folder) -> Result<()> {
        let Some(running) = self.running.take_if(|r| r.process != *THIS_PROCESS) else {
            return Ok(());
        };
        running.keep_overwritten(folder)?;
        let (repo, own) = (folder.repo(), folder.own_files());
        // No ref holds a tree with a draft in it, so it may have been pruned since.
        let mut trees = [Some(running.tree), folder.head_tree()].into_iter().flatten();
        let leave = |path: &str| own.is_as_written(path);
        let found =
            folder.capture(CaptureOptions { leave: &leave, ..CaptureOptions::default() })?;
        if let Some((changes, tree)) = trees.find_map(|t| Some((repo.changes(&t, &found).ok()?, t)))
        {
            folder.restore(&tree, &changes.iter().map(|c| &c.path).collect::<Vec<_>>())?;
        }
        self.save()
    }

    fn is_as_made(&self, folder: &Folder, path: &str) -> bool {
        let edited = disk::look(folder.path(), path).and_then(|found| found.modified().ok());
        parents(path).chain([path]).any(|path| self.made(path))
            && edited.zip(self.ended).is_some_and(|(edited, ended)| edited <= ended)
    }

    fn save(&self) -> Result<()> {
        disk::write_json(&self.file, self)
    }
}
