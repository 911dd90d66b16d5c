//! The branch `baton/NAME`: a run's own changes, with nothing of the user's uncommitted work.

use std::collections::{BTreeSet, HashSet};
use std::{fmt, fs};

use crate::error::At;
use crate::git::both;
use crate::path::to_text;
use crate::{Change, ChangeKind, IgnoreRules, Oid, Repo, Result, disk};

/// The empty blob in SHA-1 and SHA-256. An empty file is not evidence of a copy.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    /// The branch is one commit on the base commit. Its tree is the result's only if nothing was
    /// uncommitted or left out.
    Made { name: String, commit: Oid, tree: Oid },
    /// There is no branch: the changes to these paths depend on uncommitted work.
    Conflicts(Vec<String>),
    /// There is no branch: the base commit already has all that the run changed.
    Empty,
    /// A branch that baton may not move is in the way, and was left as it is.
    InUse(BranchInUse),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchInUse {
    /// The user made it or committed to it, or has a branch named just `baton`.
    NotOurs,
    CheckedOut,
}

impl fmt::Display for BranchInUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotOurs => "a branch of yours is in its way; rename that branch",
            Self::CheckedOut => "it is checked out; switch to another branch",
        })
    }
}

/// The branch as it is before it is moved.
struct Tip {
    commit: Oid,
    tree: Oid,
    parent: Option<Oid>,
    in_use: Option<BranchInUse>,
}

pub(super) fn branch_ref(run: &str) -> String {
    format!("refs/heads/baton/{run}")
}

/// The ref that records where baton last put the branch. A branch at any other commit is the
/// user's.
fn marker_ref(run: &str) -> String {
    format!("refs/baton/branches/{run}")
}

impl Repo {
    /// Points `baton/RUN` at one commit on `head` with what `result` changed since `base`. If that
    /// is impossible, a branch left from an earlier call is deleted.
    pub fn publish_branch(
        &self,
        run: &str,
        base: &Oid,
        result: &Oid,
        head: Option<&Oid>,
        message: &str,
    ) -> Result<Branch> {
        let (replayed, tip) = both(|| self.replay(base, result, head), || self.tip(run));
        let (replayed, tip) = (replayed?, tip?);
        let made = |commit, tree| Branch::Made { name: format!("baton/{run}"), commit, tree };
        if let Some(tip) = &tip {
            let is_current = replayed.as_ref() == Ok(&tip.tree) && tip.parent.as_ref() == head;
            if is_current && tip.in_use != Some(BranchInUse::NotOurs) {
                return Ok(made(tip.commit.clone(), tip.tree.clone()));
            }
            if let Some(why) = tip.in_use {
                return Ok(Branch::InUse(why));
            }
        }
        let old = tip.map(|tip| tip.commit);
        let tree = match replayed {
            Ok(tree) => tree,
            Err(absent) => return self.move_branch(run, old.as_ref(), None).map(|()| absent),
        };
        let commit = self.commit_as_user(&tree, head.cloned().as_slice(), message)?;
        match self.move_branch(run, old.as_ref(), Some(&commit)) {
            Ok(()) => Ok(made(commit, tree)),
            Err(_) if self.find_ref("refs/heads/baton")?.is_some() => {
                Ok(Branch::InUse(BranchInUse::NotOurs))
            }
            Err(failure) => Err(failure),
        }
    }

    /// `result`, less its changes to the documents that `ignore` covers and `head` does not track.
    pub fn without_ignored_documents(
        &self,
        [base, result]: [&Oid; 2],
        head: Option<&Oid>,
        ignore: &IgnoreRules,
        is_document: impl Fn(&str) -> bool,
    ) -> Result<Oid> {
        let mut added = self.changes(&self.tree_or_empty(head)?, result)?;
        added.retain(|change| change.kind == ChangeKind::Added && is_document(&change.path));
        let ignored = self.ignored_among(&added, ignore)?;
        if ignored.is_empty() {
            Ok(result.clone())
        } else {
            self.take_paths(result, base, &ignored)
        }
    }

    /// git matches a list of rules only against an index, so the files get one of their own.
    fn ignored_among(&self, files: &[Change], ignore: &IgnoreRules) -> Result<Vec<String>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = disk::scratch()?;
        let [index, rules, empty] = ["index", "rules", "empty"].map(|n| scratch.path().join(n));
        fs::write(&rules, ignore.to_file()).and_then(|()| fs::create_dir(&empty)).at(&rules)?;
        let entries = files.iter().filter_map(|Change { path, blob, mode, .. }| {
            Some(format!("{} {}\t{path}", mode.octal(), blob.as_ref()?))
        });
        let git = |name| self.git_in(name, &empty, &index);
        git("update-index").args(["-z", "--index-info"]).records(entries).run()?;
        let options = ["-z", "--cached", "--ignored", "--exclude-from"];
        Ok(git("ls-files").args(options).arg(&rules).list()?)
    }

    fn tree_or_empty(&self, commit: Option<&Oid>) -> Result<Oid> {
        commit.map_or_else(|| self.empty_tree(), |commit| self.tree_of(commit))
    }

    /// The branch's tree, or the reason why there is no branch.
    fn replay(&self, base: &Oid, result: &Oid, head: Option<&Oid>) -> Result<Result<Oid, Branch>> {
        let head = self.tree_or_empty(head)?;
        let merge = self.merge(base, &head, result)?;
        let mut blocked = merge.conflicts;
        if blocked.is_empty() && self.tree_of(base)? != head {
            blocked = self.copies_of_uncommitted(base, &head, &merge.tree)?;
        }
        Ok(match blocked.is_empty() {
            false => Err(Branch::Conflicts(blocked)),
            true if merge.tree == head => Err(Branch::Empty),
            true => Ok(merge.tree),
        })
    }

    /// The files in `tree` that copy the user's uncommitted ones. A merge does not detect these.
    fn copies_of_uncommitted(&self, base: &Oid, head: &Oid, tree: &Oid) -> Result<Vec<String>> {
        let (users, runs) = both(|| self.changes(head, base), || self.changes(head, tree));
        let private: HashSet<_> = users?.into_iter().filter_map(|change| change.blob).collect();
        // Going from `base` to `tree` deletes the untracked files, so a near copy reads as a rename.
        let (mut near_copies, mut runs) = (self.sourced(base, tree, "-M")?, runs?);
        if !near_copies.is_empty() {
            // One that is as near to a committed file may have been modelled on that.
            near_copies = &near_copies - &self.sourced(head, tree, "--find-copies-harder")?;
        }
        runs.retain(|change| {
            let Some(blob) = change.blob.as_ref().filter(|b| !EMPTY_BLOBS.contains(&b.as_str()))
            else {
                return false;
            };
            let is_new = change.kind == ChangeKind::Added;
            private.contains(blob) || is_new && near_copies.contains(&change.path)
        });
        Ok(runs.into_iter().map(|change| change.path).collect())
    }

    /// The files in `new` that git takes for moves or copies of those in `old`, with this option.
    fn sourced(&self, old: &Oid, new: &Oid, option: &str) -> Result<BTreeSet<String>> {
        let options = ["-z", option, "-l0", "--diff-filter=RC", "--name-only"];
        Ok(self.diff_tree(old, new, &options)?.list()?.into_iter().collect())
    }

    fn tip(&self, run: &str) -> Result<Option<Tip>> {
        let (branch, mark) = (branch_ref(run), marker_ref(run));
        let format = "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(worktreepath)";
        let listing = to_text(&self.git("for-each-ref").args([format, &branch, &mark]).run()?);
        let rows: Vec<Vec<_>> = listing.lines().map(|row| row.split('\0').collect()).collect();
        let row = |name: &str| rows.iter().find(|row| row[0] == name).map(Vec::as_slice);
        let Some(&[_, commit, tree, parent, worktree]) = row(&branch) else { return Ok(None) };
        let in_use = if row(&mark).and_then(|row| row.get(1)) != Some(&commit) {
            Some(BranchInUse::NotOurs)
        } else {
            (!worktree.is_empty()).then_some(BranchInUse::CheckedOut)
        };
        let parent = (!parent.is_empty()).then(|| parent.into());
        Ok(Some(Tip { commit: commit.into(), tree: tree.into(), parent, in_use }))
    }

    /// Moves the branch and its mark together, provided that the branch is still at `old`.
    fn move_branch(&self, run: &str, old: Option<&Oid>, new: Option<&Oid>) -> Result<()> {
        let (branch, mark) = (branch_ref(run), marker_ref(run));
        let mut records = match (old, new) {
            (None, None) => return Ok(()),
            (None, Some(new)) => vec![format!("create {branch}"), new.to_string()],
            (Some(old), Some(new)) => {
                vec![format!("update {branch}"), new.to_string(), old.to_string()]
            }
            (Some(old), None) => vec![format!("delete {branch}"), old.to_string()],
        };
        records.extend(match new {
            Some(new) => vec![format!("update {mark}"), new.to_string(), String::new()],
            None => vec![format!("delete {mark}"), String::new()],
        });
        self.transact(&records, [branch.as_str(), mark.as_str()].into_iter())
    }
}
