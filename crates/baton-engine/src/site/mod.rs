//! Where a run's work happens: its worktrees or the checkout, and how commands run there.
//!
//! A [`Site`] is shared by the threads that work on steps and checks.

mod app;
mod browser;
mod commands;
mod left;
mod prepare;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use app::App;
use baton_agents::{Confinement, Secrets, Warm};
use baton_core::{Change, ChangeKind, Revision, StageKind, State, Step};
use baton_documents::say;
use baton_inspect::Uses;
use baton_workspace::{CaptureOptions, Folder, Lease, LeaseRequest, Oid, Pool, RefUpdate, Repo};
pub(crate) use browser::fit_browser;
pub(crate) use commands::{INSIDE_A_RUN, secrets};

use crate::{Project, Record, Result, RunDir, Setup};

/// The user's own settings for the host, which must hold in a worktree even if git ignores them.
const HOST_SETTINGS: [&str; 3] =
    [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"];
/// What Claude Code itself writes into the checkout when a conversation schedules a prompt.
const HOST_SCHEDULE: [&str; 2] = [".claude/scheduled_tasks.json", ".claude/scheduled_tasks.lock"];

pub(crate) struct Site {
    pub(crate) project: Project,
    pub(crate) dir: RunDir,
    pub(crate) setup: Arc<Setup>,
    pub(crate) secrets: Secrets,
    /// Keeps a build daemon that the checks start alive until the run stops.
    pub(crate) warm: Warm,
    in_place: bool,
    pool: OnceLock<Pool>,
    temp: Mutex<Option<tempfile::TempDir>>,
    /// The tree that each worktree is known to hold, so that it need not be looked at again.
    known: Mutex<BTreeMap<String, String>>,
    /// The files that set-up depends on, as found at the run's base.
    setup_inputs: Mutex<Option<Vec<String>>>,
    /// For each folder, since working one out looks at every cache on the machine.
    confinements: Mutex<BTreeMap<PathBuf, Confinement>>,
    /// The two trees last compared for a brief, and where the names that differ are used.
    pub(crate) last_uses: Mutex<Option<([String; 2], Vec<Uses>)>>,
    remarks: Mutex<Vec<String>>,
}

/// One folder that the run works in.
#[derive(Clone)]
pub(crate) struct Place {
    /// The pool's name for it.
    owner: String,
    kind: PlaceKind,
}

#[derive(Clone)]
enum PlaceKind {
    Checkout(Folder),
    Worktree(Lease),
}

impl Deref for Place {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        match &self.kind {
            PlaceKind::Checkout(folder) => folder,
            PlaceKind::Worktree(lease) => lease,
        }
    }
}

impl Place {
    pub(crate) fn lease(&self) -> Option<&Lease> {
        match &self.kind {
            PlaceKind::Checkout(_) => None,
            PlaceKind::Worktree(lease) => Some(lease),
        }
    }
}

impl Site {
    pub(crate) fn new(project: &Project, record: &Record) -> Result<Site> {
        let mut project = project.clone();
        if project.root() != record.setup.checkout && record.setup.checkout.exists() {
            project.repo = Repo::discover(&record.setup.checkout)?;
        }
        Ok(Site {
            secrets: secrets(&project, None),
            project,
            dir: record.dir.clone(),
            setup: record.setup.clone(),
            warm: Warm::new(),
            in_place: record.state.in_place,
            pool: OnceLock::new(),
            temp: Mutex::default(),
            known: Mutex::default(),
            setup_inputs: Mutex::default(),
            confinements: Mutex::default(),
            last_uses: Mutex::default(),
            remarks: Mutex::default(),
        })
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.project.repo
    }

    pub(crate) fn pool(&self) -> Result<&Pool> {
        if let Some(pool) = self.pool.get() {
            return Ok(pool);
        }
        let pool = self.project.pool()?;
        Ok(self.pool.get_or_init(|| pool))
    }

    /// The run's own folder: the checkout, or a worktree that is built at `at` if it is gone.
    pub(crate) fn main(&self, at: &Revision) -> Result<Place> {
        if !self.in_place {
            return self.worktree(self.dir.name.clone(), at);
        }
        let folder = self.repo().checkout(&self.dir.path.join("checkout"), &self.setup.ignore)?;
        Ok(Place { owner: self.dir.name.clone(), kind: PlaceKind::Checkout(folder) })
    }

    /// A worktree in which other trees can be tried. In place, that cannot be the run's own folder.
    pub(crate) fn spare(&self, at: &Revision) -> Result<Place> {
        self.worktree(self.dir.name.clone(), at)
    }

    pub(crate) fn place_of(&self, state: &State, step: &Step) -> Result<Place> {
        let at = step.base.as_ref().unwrap_or(&state.head);
        match self.side_lane(state, step) {
            Some(owner) => self.worktree(owner, at),
            None => self.main(at),
        }
    }

    /// The worktree of a step that may run while another does.
    pub(crate) fn side_lane(&self, state: &State, step: &Step) -> Option<String> {
        let stage = state.workflow().stage(&step.stage)?;
        let apart = stage.beside.is_some()
            || matches!(stage.kind, StageKind::Build | StageKind::Escalation);
        let lone_escalation =
            stage.kind == StageKind::Escalation && self.main_step(state).is_none();
        (apart && !lone_escalation && !self.in_place)
            .then(|| format!("{}/{}", self.dir.name, step.id))
    }

    /// The unfinished step, if any, whose draft is in the run's own folder.
    pub(crate) fn main_step<'a>(&self, state: &'a State) -> Option<&'a Step> {
        let leads = |step: &&Step| Some(&step.stage) == state.at.as_ref() && step.card.is_none();
        state.current_steps().iter().filter(leads).find(|step| step.is_open() && step.has_started())
    }

    fn worktree(&self, owner: String, at: &Revision) -> Result<Place> {
        let copy = self.copied_globs();
        let (commit, ignore) = (&Oid::from(&*at.commit), &self.setup.ignore);
        let lease =
            self.pool()?.lease(LeaseRequest { owner: &owner, commit, ignore, copy: &copy })?;
        if !lease.kept() {
            locked(&self.known).insert(owner.clone(), at.tree.clone());
        }
        if let Some(saved) = lease.saved().filter(|saved| saved.owner == owner) {
            let reference = &saved.reference;
            self.remark(say!(
                self.setup.language,
                "The worktree was rebuilt; its edits are kept at {reference}.",
                "작업 트리를 다시 만들었습니다. 거기 있던 변경은 {reference}에 보관했습니다."
            ));
        }
        Ok(Place { owner, kind: PlaceKind::Worktree(lease) })
    }

    pub(crate) fn copied_globs(&self) -> Vec<String> {
        let configured = self.setup.config.workspace.copy.iter().cloned();
        configured.chain(HOST_SETTINGS.map(String::from)).collect()
    }

    /// Gives back the worktrees that no unfinished step needs, and the run's own once it has ended.
    pub(crate) fn release(&self, state: &State) -> Result<()> {
        let open = state.current_steps().iter().filter(|step| step.is_open());
        let mut needed: Vec<String> = open.filter_map(|step| self.side_lane(state, step)).collect();
        needed.extend((state.end.is_none() && !self.in_place).then(|| self.dir.name.clone()));
        let is_done = |owner: &str| {
            owner.split('/').next() == Some(&self.dir.name) && !needed.iter().any(|n| n == owner)
        };
        locked(&self.known).retain(|owner, _| !is_done(owner));
        Ok(self.pool()?.release_where(is_done)?)
    }

    /// The tree in the folder now.
    pub(crate) fn capture(&self, place: &Place, state: &State, force: &[String]) -> Result<Oid> {
        // The checkout's own index knows nothing of the ignored files that the run's base holds.
        let inputs = if place.is_in_place() { state.workflow().inputs() } else { Vec::new() };
        let force = &[force, &inputs].concat();
        Ok(place.capture(CaptureOptions { leave: &nobodys_work(state), force })?)
    }

    /// What differs between two trees.
    pub(crate) fn changes(&self, state: &State, old: &str, new: &Oid) -> Result<Vec<Change>> {
        changes_between(self.repo(), state, old, new)
    }

    pub(crate) fn commit(&self, tree: &Oid, parent: &Revision, message: &str) -> Result<Revision> {
        if tree.as_str() == parent.tree {
            return Ok(parent.clone());
        }
        let commit = self.repo().commit_tree(tree, &[Oid::from(&*parent.commit)], message)?;
        Ok(Revision { commit: commit.into(), tree: tree.to_string() })
    }

    /// Keeps work that is about to leave its worktree under a ref, and gives the ref's name.
    pub(crate) fn keep(&self, work: &Revision) -> Result<String> {
        let commit = Oid::from(&*work.commit);
        let reference = self.dir.reference(&format!("kept/{}", commit.short()));
        self.repo().update_refs(&[RefUpdate::Set(reference.clone(), commit)])?;
        Ok(reference)
    }

    /// Notes something for the journal. Only the run's owner writes it there.
    pub(crate) fn remark(&self, text: String) {
        locked(&self.remarks).push(self.secrets.mask(&text));
    }

    pub(crate) fn take_remarks(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.remarks))
    }
}

pub(crate) fn changes_between(
    repo: &Repo,
    state: &State,
    old: &str,
    new: &Oid,
) -> Result<Vec<Change>> {
    if old == new.as_str() {
        return Ok(Vec::new());
    }
    let left_out = nobodys_work(state);
    let changes = repo.changes(&old.into(), new)?.into_iter();
    let converted = changes.filter(|change| !left_out(&change.path)).map(|change| Change {
        path: change.path,
        kind: match change.kind {
            baton_workspace::ChangeKind::Added => ChangeKind::Added,
            baton_workspace::ChangeKind::Modified => ChangeKind::Modified,
            baton_workspace::ChangeKind::Deleted => ChangeKind::Deleted,
        },
        blob: change.blob.map(String::from),
    });
    let is_leftover = |change: &Change| {
        state.leftovers.iter().any(|left| left.path == change.path && left.blob == change.blob)
    };
    Ok(converted.filter(|change| !is_leftover(change)).collect())
}

/// baton's own documents count as no change.
fn nobodys_work(state: &State) -> impl Fn(&str) -> bool {
    let rendered = state.rendered_paths();
    let in_plugin = matches!(state.driver, baton_core::Driver::Plugin { .. });
    move |path| {
        rendered.iter().any(|own| own == path) || (in_plugin && HOST_SCHEDULE.contains(&path))
    }
}

/// Nothing guarded here can be left half-changed by a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
