//! What a worktree remembers of its set-up, and of a set-up or teardown that is running.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::made::{MadeFiles, Stamp, stamp};
use crate::{CaptureOptions, Folder, Oid, Result, both, disk};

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
}

#[derive(Serialize, Deserialize)]
struct Running {
    process: String,
    /// The worktree's tree when the command started.
    tree: Oid,
    /// The folder with copies of the work that git does not see, which it may overwrite.
    copies: Option<PathBuf>,
    /// Those of them that are not as set-up made them.
    work: BTreeMap<String, Stamp>,
}

impl Running {
    /// Backs up what the command overwrote. Gives the work that it left alone.
    fn keep_overwritten(&self, folder: &Folder) -> Result<Vec<String>> {
        let Some(copies) = &self.copies else { return Ok(Vec::new()) };
        let mut same = folder.backups().keep_overwritten(folder.path(), copies)?;
        same.retain(|path| {
            self.work.get(path).is_some_and(|then| stamp(folder, path) == Some(*then))
        });
        Ok(same)
    }
}

impl SetupState {
    pub(super) fn read(state: &Path) -> Self {
        let file = state.join("setup.json");
        let stored = disk::read_json(&file).unwrap_or_default();
        Self { file, ..stored }
    }

    /// Discards `paths`, but for what set-up made and what `stays` names. Gives another user's folders.
    pub(super) fn discard_others(
        &self,
        folder: &Folder,
        paths: Vec<String>,
        stays: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        let files = MadeFiles::read(folder);
        let is_made = |path: &str| {
            files.as_ref().map_or_else(|| self.made.contains(path), |f| f.contains(path))
        };
        // A folder that the user removed makes set-up due again, so it must stay missing.
        let was_whole = self.is_whole(folder);
        let foreign = folder.discard_except(paths, &|path| is_made(path) || stays(path))?;
        files.filter(|_| was_whole).map(|files| files.restore_folders(folder)).transpose()?;
        Ok(foreign)
    }

    /// If a file of set-up's was changed, discards them all and makes set-up due. It may skip its
    /// work when it finds any part of it done.
    pub(super) fn discard_if_edited(&mut self, folder: &Folder) -> Result<()> {
        let made = MadeFiles::read(folder).unwrap_or_default();
        if !made.has_edits(folder) {
            return Ok(());
        }
        self.fingerprint = None;
        self.save()?;
        folder
            .discard_except(self.made.iter().cloned().collect(), &|path| made.is_build_output(path))
            .map(drop)
    }

    pub(super) fn expire_if_changed(mut self, folder: &Folder) -> Result<bool> {
        let is_changed = MadeFiles::read(folder)
            .is_some_and(|made| !made.has_the_files_of(&MadeFiles::list(folder, &self.made)));
        if is_changed {
            self.fingerprint = None;
            self.save()?;

            self.discard_if_edited(folder)?;
        }
        Ok(is_changed)
    }

    fn is_whole(&self, folder: &Folder) -> bool {
        self.made.iter().all(|path| disk::look(folder.path(), path).is_some())
    }

    pub(super) fn fingerprint(self, folder: &Folder) -> Option<String> {
        self.is_whole(folder).then_some(self.fingerprint).flatten()
    }

    pub(super) fn begin_setup(mut self, folder: &Folder, tree: &Oid) -> Result<()> {
        if self.before.is_none() {
            self.before = Some(folder.ignored()?.into_iter().collect());
        }
        // What the user saved while the last set-up ran passes for its work, so that is copied too.
        self.begin(folder, tree, &unseen_files(folder)?)
    }

    /// Set-up is due again after a teardown too, since it may have started what that stops.
    pub(super) fn begin_teardown(self, folder: &Folder, tree: &Oid) -> Result<()> {
        self.begin(folder, tree, &unseen_work(folder)?)
    }

    fn begin(mut self, folder: &Folder, tree: &Oid, at_risk: &[String]) -> Result<()> {
        self.fingerprint = None;
        self.running.take().map(|failed| failed.keep_overwritten(folder)).transpose()?;
        let copies = folder.backups().copy(folder.path(), at_risk)?;
        let made = MadeFiles::read(folder).unwrap_or_default();
        let work = at_risk.iter().filter(|path| !made.is_unedited(folder, path));
        let work = work.filter_map(|path| Some((path.clone(), stamp(folder, path)?))).collect();
        self.running =
            Some(Running { process: THIS_PROCESS.clone(), tree: tree.clone(), copies, work });
        self.save()
    }

    pub(super) fn end(mut self, folder: &Folder, fingerprint: Option<&str>) -> Result<()> {
        let untouched =
            self.running.take().map(|running| running.keep_overwritten(folder)).transpose()?;
        if let Some(fingerprint) = fingerprint {
            let before =
                self.before.take().unwrap_or_else(|| folder.copied().into_iter().collect());
            let is_made = |path: &String| self.made.contains(path) || !before.contains(path);
            self.made = folder.ignored()?.into_iter().filter(is_made).collect();
            self.fingerprint = Some(fingerprint.to_owned());
            // With no earlier list, nothing tells set-up's files from anybody's.
            let made = MadeFiles::list(folder, &self.made);
            match MadeFiles::read(folder) {
                Some(earlier) => {
                    made.except(&untouched.unwrap_or_default(), &earlier).save(folder)?
                }
                None => made.save(folder)?,
            }
        }
        self.save()
    }

    /// For a new owner, whose ignored files are other ones.
    pub(super) fn forget_failure(&mut self) -> Result<()> {
        if self.before.take().is_some() { self.save() } else { Ok(()) }
    }

    /// What a killed command changed is nobody's work, so the worktree goes back to how it was before.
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

    fn save(&self) -> Result<()> {
        disk::write_json(&self.file, self)
    }
}

/// The files that no capture holds: ignored ones, edits in submodules, and what a filter strips.
fn unseen_files(folder: &Folder) -> Result<Vec<String>> {
    let (stripped, ignored) = both(|| folder.all_stripped(), || folder.ignored_work());
    let (mut files, own) =
        ([stripped?, ignored?, folder.submodule_edits()?].concat(), folder.own_files());
    let is_file = |path: &str| disk::look(folder.path(), path).is_some_and(|found| !found.is_dir());
    files.retain(|path| is_file(path) && !own.needs_no_backup(path));
    Ok(files)
}

/// Those of them that are not as set-up made them.
pub(super) fn unseen_work(folder: &Folder) -> Result<Vec<String>> {
    let (made, mut files) = (MadeFiles::read(folder).unwrap_or_default(), unseen_files(folder)?);
    files.retain(|path| !made.is_unedited(folder, path));
    Ok(files)
}
