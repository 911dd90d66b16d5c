//! Where a run came from: its base commit and its base branch, and when they may change.

use baton_core::{Origin, State};
use baton_workspace::{Oid, Repo, Snapshot};

use crate::{Error, Record, Result};

/// Which branch a run belongs to after a sync.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseBranch {
    Keep,
    CheckedOut,
}

impl Record {
    /// The commit that the run's branch rests on, and the branch that was checked out then.
    pub fn origin(&self, repo: &Repo) -> Result<Origin> {
        if let Some(origin) = self.state.work.origin() {
            return Ok(origin.clone());
        }
        // The first release recorded only the snapshot.
        let head = repo.head_under(&Oid::from(&*self.state.work.base().commit))?;
        Ok(Origin { commit: head.map(|head| head.as_str().into()), branch: None })
    }

    /// The branch that a pull request is for: the run's base branch, by the name that it has now.
    pub fn base_branch(&self, repo: &Repo) -> Result<Option<String>> {
        let Some(origin) = self.state.work.origin() else { return Ok(repo.current_branch()?) };
        Ok(current_name(repo, origin)?.or_else(|| origin.branch.clone()))
    }

    /// What `remote` calls the base branch. Renaming a branch here does not rename it there.
    pub(crate) fn base_branch_on(&self, repo: &Repo, remote: &str) -> Result<Option<String>> {
        let now = self.base_branch(repo)?;
        for name in
            now.iter().chain(self.state.work.origin().and_then(|origin| origin.branch.as_ref()))
        {
            if repo.find_ref(&format!("refs/remotes/{remote}/{name}"))?.is_some() {
                return Ok(Some(name.clone()));
            }
        }
        Ok(now)
    }

    /// Where the run comes from once it has taken in `now`. A pull request carries the history
    /// under the run's branch, so another branch's commits get there only if the user says so.
    pub(crate) fn origin_after_sync(
        &self,
        repo: &Repo,
        now: &Snapshot,
        wanted: BaseBranch,
    ) -> Result<Origin> {
        let (old, new) = (self.origin(repo)?, origin_of(now));
        if wanted == BaseBranch::CheckedOut || (old.branch.is_some() && old.branch == new.branch) {
            return Ok(new);
        }
        let branch = current_name(repo, &old)?;
        let is_on_base_branch = match (&now.head, &branch) {
            _ if old.commit == new.commit => true,
            (None, _) => false,
            (Some(head), Some(branch)) => repo.branches_containing(head)?.contains(&local(branch)),
            // With no branch to go by, HEAD must be on every branch that may have taken its place.
            (Some(head), None) => {
                let with_head = repo.branches_containing(head)?;
                let with_base = base_commit(&old).map(|base| repo.branches_containing(&base));
                let mut candidates = with_base.transpose()?.into_iter().flatten();
                candidates.all(|name| !is_users(&name) || with_head.contains(&name))
            }
        };
        if is_on_base_branch {
            return Ok(Origin { commit: new.commit, branch: branch.or(new.branch) });
        }
        let run = self.state.name();
        Err(Error::Usage(format!(
            "`{run}` started on {}, and the checkout is on {}, whose commits `baton pr` would push too\n\
             Switch back first, or say that you mean it: `baton sync {run} --new-base`",
            describe(&old),
            describe(&new)
        )))
    }

    /// An amend or a reset may have dropped the base commit for what it holds, and a push of the
    /// run's branch would bring it back.
    pub(crate) fn refuse_dropped_base(&self, repo: &Repo) -> Result<()> {
        let origin = self.origin(repo)?;
        let Some(base) = base_commit(&origin) else { return Ok(()) };
        let (holders, branch) = (repo.branches_containing(&base)?, current_name(repo, &origin)?);
        let is_kept = holders.iter().any(|name| match &branch {
            _ if name.starts_with("refs/remotes/") => true,
            Some(branch) => *name == local(branch),
            None => is_users(name),
        });
        let is_under_head =
            || repo.head()?.map_or(Ok(false), |head| repo.is_ancestor(&base, &head));
        if is_kept || (branch.is_none() && is_under_head()?) {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "nothing was pushed: the run rests on {}, which was amended, rebased or dropped since\n\
             `baton sync {}` moves the run onto your HEAD.",
            base.short(),
            self.state.name()
        )))
    }
}

/// An in-place run would take another branch's files for its own work. A new branch on which the
/// user has committed only what the run already has brings none.
pub(crate) fn refuse_other_branch(state: &State, repo: &Repo) -> Result<()> {
    let Some(origin) = state.work.origin() else { return Ok(()) };
    let branch = repo.current_branch()?;
    if branch.is_some() && branch == origin.branch {
        return Ok(());
    }
    let Some(head) = repo.head()? else { return Ok(()) };
    let base = base_commit(origin).map_or_else(|| repo.empty_tree(), Ok)?;
    if head == base || (branch.is_some() && branch == current_name(repo, origin)?) {
        return Ok(());
    }
    let known = repo.changes(&base, &Oid::from(&*state.work.head().tree))?;
    let known = known.into_iter().map(|change| change.path).chain(state.rendered_paths());
    let known: std::collections::BTreeSet<String> = known.collect();
    if repo.changes(&base, &head)?.iter().all(|change| known.contains(&change.path)) {
        return Ok(());
    }
    let (run, now) = (state.name(), Origin { commit: Some(head.as_str().into()), branch });
    let other_way = match state.progress.result() {
        Some(_) => format!("move the run here with `baton sync {run} --new-base`"),
        None => format!("end the run with `baton abort {run}`"),
    };
    Err(Error::Usage(format!(
        "`{run}` works in place on {}, and the checkout is now on {}; switch back, or {other_way}",
        describe(origin),
        describe(&now)
    )))
}

pub(crate) fn origin_of(snapshot: &Snapshot) -> Origin {
    let commit = snapshot.head.as_ref().map(|head| head.as_str().into());
    Origin { commit, branch: snapshot.branch.clone() }
}

pub(crate) fn base_commit(origin: &Origin) -> Option<Oid> {
    origin.commit.as_deref().map(Oid::from)
}

/// What the base branch is called now, if it still exists.
fn current_name(repo: &Repo, origin: &Origin) -> Result<Option<String>> {
    Ok(origin.branch.as_ref().map(|name| repo.follow_branch(name)).transpose()?.flatten())
}

fn local(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

fn is_users(reference: &str) -> bool {
    reference.strip_prefix("refs/heads/").is_some_and(|name| !name.starts_with("baton/"))
}

fn describe(origin: &Origin) -> String {
    match (&origin.branch, base_commit(origin)) {
        (Some(branch), _) => format!("the branch `{branch}`"),
        (None, Some(commit)) => format!("the commit {}", commit.short()),
        (None, None) => "no commit".into(),
    }
}
