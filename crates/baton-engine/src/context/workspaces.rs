//! The work directories of a run: leasing, resetting and releasing them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use baton_core::{ChangeKind, Event, Revision, StageKind, State, Step, TreeId};
use baton_documents::say;
use baton_workspace::{Backups, LeaseRequest, Oid, Pool, path_on_disk, run_of_owner};

use super::{AfterFailure, Remarks, Revisions, WorkDir, locked};
use crate::leaks::remember_users_file;
use crate::{Project, Record, Result, RunDir, Setup};

/// The user's own settings for the host, which must apply in a worktree even if git ignores them.
const HOST_SETTINGS: [&str; 3] =
    [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"];

pub(crate) struct Workspaces {
    project: Project,
    dir: RunDir,
    setup: Arc<Setup>,
    in_place: bool,
    revisions: Arc<Revisions>,
    remarks: Arc<Remarks>,
    backups: Backups,
    pool: OnceLock<Pool>,
    /// By owner. A worktree without an entry may have been edited, and must be scanned.
    contents: Mutex<BTreeMap<String, Contents>>,
    /// The owners of the worktrees that have no unsaved work from before this process.
    backed_up: Mutex<BTreeSet<String>>,
    /// When an agent or a check last ended, before this process. What is newer is the user's.
    idle_since: Option<SystemTime>,
}

/// What is known of a worktree without scanning it.
#[derive(Clone)]
enum Contents {
    Tree(TreeId),
    /// What it has is no step's draft, and it must be reset before its next use.
    Dirty,
}

/// What to do with the files that a command created.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NewFiles {
    /// A later command may need them.
    Keep,
    Remove,
}

impl Workspaces {
    pub(super) fn new(
        project: &Project,
        record: &Record,
        revisions: &Arc<Revisions>,
        remarks: &Arc<Remarks>,
        backups: &Backups,
    ) -> Workspaces {
        let last_work = record.entries.iter().rfind(|entry| {
            entry.event.attempt().is_some() || matches!(entry.event, Event::Checked(_))
        });
        Workspaces {
            project: project.clone(),
            dir: record.dir.clone(),
            setup: record.setup.clone(),
            in_place: record.state.in_place(),
            revisions: revisions.clone(),
            remarks: remarks.clone(),
            backups: backups.clone(),
            pool: OnceLock::new(),
            contents: Mutex::default(),
            backed_up: Mutex::default(),
            idle_since: last_work.and_then(|entry| entry.at.try_into().ok()),
        }
    }

    pub(crate) fn pool(&self) -> Result<&Pool> {
        if let Some(pool) = self.pool.get() {
            return Ok(pool);
        }
        let pool = self.project.pool()?.with_backups(self.backups.clone());
        Ok(self.pool.get_or_init(|| pool))
    }

    /// The run's main directory: the checkout, or a worktree that is built at `at` if it is gone.
    pub(crate) fn main(&self, at: &Revision) -> Result<WorkDir> {
        if !self.in_place {
            return self.lease(self.dir.name.clone(), at);
        }
        self.setup.checkout.refuse_another(&self.project.repo, &self.dir.name)?;
        let folder =
            self.project.repo.checkout(&self.dir.path.join("checkout"), &self.setup.ignore)?;
        Ok(WorkDir::checkout(self.dir.name.clone(), folder.with_backups(self.backups.clone())))
    }

    /// A worktree for checking trees other than the head. It is never the user's checkout.
    pub(crate) fn scratch(&self, at: &Revision) -> Result<WorkDir> {
        self.lease(self.dir.name.clone(), at)
    }

    pub(crate) fn for_step(&self, state: &State, step: &Step) -> Result<WorkDir> {
        let at = step.base.as_ref().unwrap_or(state.work.head());
        match self.has_own_worktree(state, step) {
            true => self.lease(self.step_owner(step), at),
            false => self.main(at),
        }
    }

    /// A step that may run while another does gets a worktree to itself.
    pub(crate) fn has_own_worktree(&self, state: &State, step: &Step) -> bool {
        let Some(stage) = state.workflow().stage(&step.stage) else { return false };
        let parallel = stage.beside.is_some()
            || matches!(stage.kind, StageKind::Build | StageKind::Escalation);
        let lone_escalation =
            stage.kind == StageKind::Escalation && step_in_main_workdir(state).is_none();
        parallel && !lone_escalation && !self.in_place
    }

    fn step_owner(&self, step: &Step) -> String {
        format!("{}/{}", self.dir.name, step.id)
    }

    fn lease(&self, owner: String, at: &Revision) -> Result<WorkDir> {
        let copy = self.copied_globs();
        let (commit, ignore) = (&Oid::from(&*at.commit), &self.setup.ignore);
        let lease =
            self.pool()?.lease(LeaseRequest { owner: &owner, commit, ignore, copy: &copy })?;
        if !lease.kept() {
            locked(&self.backed_up).insert(owner.clone());
            locked(&self.contents).insert(owner.clone(), Contents::Tree(at.tree.clone()));
        }
        Ok(WorkDir::worktree(owner, lease))
    }

    /// Call before an agent or a check works in a folder, which the user may have edited meanwhile.
    pub(crate) fn back_up_unseen_work(&self, workdir: &WorkDir) -> Result<()> {
        if let Some(lease) = workdir.lease()
            && locked(&self.backed_up).insert(workdir.owner().into())
        {
            for (path, copy) in lease.back_up_unseen_work()? {
                let written =
                    path_on_disk(lease.path(), &path).metadata().and_then(|file| file.modified());
                if written.is_ok_and(|written| Some(written) > self.idle_since) {
                    remember_users_file(&self.dir, &path, &copy)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn copied_globs(&self) -> Vec<String> {
        let configured = self.setup.config.workspace.copy.iter().cloned();
        configured.chain(HOST_SETTINGS.map(String::from)).collect()
    }

    /// Releases the worktrees that no unfinished step needs, and the run's own once it has ended.
    pub(crate) fn release(&self, state: &State) -> Result<()> {
        let open = state.steps.current().iter().filter(|step| step.is_open());
        let mut needed: Vec<String> = open
            .filter(|step| self.has_own_worktree(state, step))
            .map(|step| self.step_owner(step))
            .collect();
        needed
            .extend((!state.progress.has_ended() && !self.in_place).then(|| self.dir.name.clone()));
        let is_done = |owner: &str| {
            run_of_owner(owner) == self.dir.name && !needed.iter().any(|n| n == owner)
        };
        locked(&self.contents).retain(|owner, _| !is_done(owner));
        super::tear_down(
            &self.project,
            self.pool()?,
            is_done,
            AfterFailure::KeepForRetry,
            |text| self.remarks.add(text),
        )?;
        Ok(self.pool()?.release_where(is_done)?)
    }

    /// Resets a worktree to `at`. What may be a draft is kept under a ref first.
    pub(crate) fn reset(&self, workdir: &WorkDir, state: &State, at: &Revision) -> Result<()> {
        if workdir.is_in_place() {
            return Ok(());
        }
        let commit = Oid::from(&*at.commit);
        match self.contents_of(workdir) {
            Some(Contents::Tree(tree)) if tree == at.tree => workdir.set_head(&commit)?,
            Some(Contents::Tree(_) | Contents::Dirty) => workdir.reset_to(&commit)?,
            None => {
                self.keep_unfinished_changes(workdir, state, at)?;
                workdir.reset_to(&commit)?;
            }
        }
        self.cache_tree(workdir, &at.tree);
        Ok(())
    }

    fn keep_unfinished_changes(
        &self,
        workdir: &WorkDir,
        state: &State,
        at: &Revision,
    ) -> Result<()> {
        let found = workdir.snapshot(state)?;
        if found.as_str() == at.tree || workdir.head_tree().as_ref() == Some(&found) {
            return Ok(());
        }
        let commit = self.revisions.commit(&found, at, "Changes that no accepted step holds")?;
        let reference = self.revisions.keep_under_ref(&commit)?;
        workdir.set_head(&Oid::from(&*commit.commit))?;
        self.remarks.add(say!(
            self.setup.language,
            "Unfinished changes in the worktree are kept at {reference}.",
            "작업 트리에 남아 있던 변경은 {reference}에 보관했습니다."
        ));
        Ok(())
    }

    /// Restores the tracked files that `command` rewrote, and tells the user.
    pub(crate) fn restore_after(
        &self,
        workdir: &WorkDir,
        state: &State,
        before: &Oid,
        command: &str,
        new_files: NewFiles,
    ) -> Result<()> {
        let changes = self.revisions.changes(state, before.as_str(), &workdir.snapshot(state)?)?;
        let (added, rewritten): (Vec<_>, Vec<_>) =
            changes.iter().partition(|c| c.kind == ChangeKind::Added);
        let mut paths: Vec<&str> = rewritten.iter().map(|change| change.path.as_str()).collect();
        if !paths.is_empty() {
            let listed = paths.join(", ");
            self.remarks.add(say!(
                self.setup.language,
                "`{command}` rewrote tracked files, which were restored: {listed}",
                "`{command}` 명령이 바꾼 추적 파일을 되돌렸습니다: {listed}"
            ));
        }
        if new_files == NewFiles::Remove {
            paths.extend(added.iter().map(|change| change.path.as_str()));
        }
        if !paths.is_empty() {
            workdir.restore(before, &paths)?;
        }
        Ok(())
    }

    /// The worktree's tree: from the cache if it is there, and otherwise by a scan.
    pub(super) fn current_tree(&self, workdir: &WorkDir, state: &State) -> Result<Oid> {
        match self.contents_of(workdir) {
            Some(Contents::Tree(tree)) => Ok(Oid::from(&*tree)),
            Some(Contents::Dirty) | None => workdir.snapshot(state),
        }
    }

    pub(crate) fn cache_tree(&self, workdir: &WorkDir, tree: &str) {
        locked(&self.contents).insert(workdir.owner().into(), Contents::Tree(tree.into()));
    }

    /// For when an agent or the user may change the worktree. The next reset keeps their changes as a draft.
    pub(crate) fn forget_tree(&self, workdir: &WorkDir) {
        locked(&self.contents).remove(workdir.owner());
    }

    /// For when a check may change the worktree. Its changes are no draft.
    pub(crate) fn mark_dirty(&self, workdir: &WorkDir) {
        locked(&self.contents).insert(workdir.owner().into(), Contents::Dirty);
    }

    fn contents_of(&self, workdir: &WorkDir) -> Option<Contents> {
        locked(&self.contents).get(workdir.owner()).cloned()
    }
}

/// The unfinished step, if any, whose draft is in the run's main directory.
pub(crate) fn step_in_main_workdir(state: &State) -> Option<&Step> {
    let is_main = |step: &&Step| Some(&step.stage) == state.progress.at() && step.card.is_none();
    state.steps.current().iter().filter(is_main).find(|step| step.is_in_progress())
}
