//! Recording what the user sees, through a private copy of their index.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use serde::{Deserialize, Serialize};

use crate::disk::{self, if_present};
use crate::error::{At, Result};
use crate::folder::{is_large, touched_files};
use crate::git::{both, split_records};
use crate::ignore::IGNORE_FILE;
use crate::path::{file_name, parents, path_on_disk, to_os};
use crate::{CaptureOptions, Folder, IgnoreRules, Oid, Repo, caches};

const SNAPSHOT_SUBJECT: &str = "Snapshot of the checkout";

/// The checkout at one moment: staged, unstaged and untracked files alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// HEAD itself when nothing is uncommitted, or else a child of it that no ref names yet.
    pub commit: Oid,
    pub tree: Oid,
    /// `None` before the first commit.
    pub head: Option<Oid>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    pub ignore: IgnoreRules,
}

/// The user's index, compared with their files.
#[derive(Default)]
struct Survey {
    tracked: Vec<String>,
    /// Folders that are named like caches and contain tracked files.
    tracked_caches: Vec<String>,
    /// Also the ignore files that are ignored themselves.
    untracked: Vec<String>,
    /// Whether a tracked file differs from its entry, or may.
    dirty: bool,
}

impl Repo {
    /// Records the checkout and freezes its ignore rules. HEAD, the index and the stash stay as
    /// they are.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_with(&[])
    }

    /// As [`Repo::snapshot`], with these files and folders even if they are ignored.
    pub fn snapshot_with(&self, force: &[String]) -> Result<Snapshot> {
        let (state, branch) = (disk::scratch()?, self.current_branch()?);
        let (seen, head) = both(|| self.view(state.path()), || self.head());
        let ((folder, mut tree), head) = (seen?, head?);
        if !force.is_empty() {
            tree = folder.capture(CaptureOptions { force, ..CaptureOptions::default() })?;
        }
        if self.current_branch()? != branch {
            // The files may be one branch's, and HEAD the other's.
            return self.snapshot_with(force);
        }
        let commit = match &head {
            Some(head) if self.tree_of(head)? == tree => head.clone(),
            _ => self.commit_tree(&tree, head.as_slice(), SNAPSHOT_SUBJECT)?,
        };
        Ok(Snapshot { commit, tree, head, branch, ignore: folder.ignore().clone() })
    }

    /// The user's commit under a snapshot, and under any commits that baton made on top of that.
    pub fn head_under(&self, snapshot: &Oid) -> Result<Option<Oid>> {
        let mut commit = snapshot.clone();
        loop {
            let git = self.git("rev-list").args(["-1", "--no-commit-header"]);
            let line = git.args(["--format=%P%x00%ce%x00%s", commit.checked()?]).list()?;
            let [parents, committer, subject] = &line[..] else { return Ok(Some(commit)) };
            let is_snapshot =
                [SNAPSHOT_SUBJECT, "The checkout"].iter().any(|s| subject.starts_with(s));
            if committer != "baton@localhost" || !is_snapshot {
                return Ok(Some(commit));
            }
            let Some(parent) = parents.split_whitespace().next() else { return Ok(None) };
            commit = parent.into();
        }
    }

    /// Watches the checkout in place. `state` is a folder outside the working tree for the private
    /// index: give the same one for a whole run, and a new one for the next.
    pub fn checkout(&self, state: &Path, ignore: &IgnoreRules) -> Result<Folder> {
        let folder = Folder::in_place(self, state, ignore)?;
        let _lock = folder.lock()?;
        if !folder.has_index() {
            let draft = tempfile::tempdir_in(state).at(state)?;
            self.survey(draft.path())?;
            let index = draft.path().join("index");
            if_present(fs::rename(&index, folder.index())).at(&index)?;
        }
        Ok(folder)
    }

    /// The checkout under the ignore rules of this moment, and its tree.
    pub(crate) fn view(&self, state: &Path) -> Result<(Folder, Oid)> {
        let (survey, global) = both(|| self.survey(state), || self.global_ignore_file());
        let survey = survey?;
        let folder = Folder::in_place(self, state, &self.freeze(&survey, global?)?)?;
        let tree = if survey.dirty || !survey.untracked.is_empty() {
            folder.capture(CaptureOptions::default())?
        } else {
            self.new_tree(folder.git("write-tree"))?
        };
        Ok((folder, tree))
    }

    /// Copies the user's index into `state`, clears the marks in it that hide changes, and lists it.
    fn survey(&self, state: &Path) -> Result<Survey> {
        let (index, rules) = (state.join("index"), state.join("caches"));
        let git = |name| self.git_in(name, self.root(), &index);
        let users_index = self.git_dir().join("index");
        if_present(copy_with_time(&users_index, &index)).at(&users_index)?;
        fs::write(&rules, IgnoreRules::for_caches(&[]).to_file()).at(&rules)?;
        let listing = git("ls-files")
            .args(["-z", "-v", "--cached", "--others", "--exclude-from"])
            .arg(&rules)
            .args(["--exclude-standard", "--exclude=!.gitignore"]);
        let (listing, touched) = if is_large(&index) {
            both(|| listing.list(), || touched_files(git("diff-files")))
        } else {
            (listing.arg("--modified").list(), Ok(Vec::new()))
        };
        let listing = listing?;

        let mut survey = Survey { dirty: !touched?.is_empty(), ..Survey::default() };
        let (mut assumed, mut skipped, mut unmerged) = (Vec::new(), Vec::new(), Vec::new());
        for (tag, path) in listing.iter().filter_map(|record| record.split_once(' ')) {
            match tag {
                "?" => survey.untracked.push(path.to_owned()),
                "C" | "c" => survey.dirty = true,
                _ => survey.tracked.push(path.to_owned()),
            }
            if matches!(tag, "h" | "s") {
                assumed.push(path);
            }
            if matches!(tag, "S" | "s") && disk::look(self.root(), path).is_some() {
                skipped.push(path);
            }
            if tag == "M" {
                unmerged.push(path);
            }
        }
        let fixes = [
            ("--no-assume-unchanged", assumed),
            ("--no-skip-worktree", skipped),
            ("--remove", unmerged),
        ];
        for (flag, paths) in fixes.into_iter().filter(|(_, paths)| !paths.is_empty()) {
            git("update-index").args(["--add", flag, "-z", "--stdin"]).records(paths).run()?;
            survey.dirty = true;
        }
        survey.tracked_caches = caches::among_parents(&survey.tracked);
        // The listing skipped tracked cache folders, which may contain new files.
        survey.dirty |= !survey.tracked_caches.is_empty();
        Ok(survey)
    }

    fn freeze(&self, survey: &Survey, global: Option<PathBuf>) -> Result<IgnoreRules> {
        let mut rules = IgnoreRules::for_caches(&survey.tracked_caches);
        for file in global.into_iter().chain([self.common_dir().join("info/exclude")]) {
            // git also goes on without these when it cannot read them.
            rules.add_file("", &fs::read(file).unwrap_or_default());
        }
        let files = survey.tracked.iter().chain(&survey.untracked);
        let files = files.filter(|path| file_name(path) == IGNORE_FILE);
        for (_, path) in files.map(|path| (path.len(), path)).collect::<BTreeSet<_>>() {
            if disk::look(self.root(), path).is_some_and(|found| found.is_file()) {
                let file = path_on_disk(self.root(), path);
                let folder = parents(path).next_back().unwrap_or_default();
                rules.add_file(folder, &fs::read(&file).at(&file)?);
            }
        }
        // A repository inside the checkout is listed as a folder. It is not this project's work.
        let foreign = survey.untracked.iter().filter_map(|path| {
            rules.build_folder_of(self.root(), path).or_else(|| path.strip_suffix('/'))
        });
        for folder in foreign.collect::<BTreeSet<_>>() {
            rules.add_folder(folder);
        }
        Ok(rules)
    }

    fn global_ignore_file(&self) -> Result<Option<PathBuf>> {
        let git = self.git("config").args(["-z", "--path", "--get", "core.excludesFile"]);
        let output = git.output(&[0, 1])?;
        if output.status.success() {
            let file = split_records(&output.stdout).pop();
            return Ok(file.map(|file| self.root().join(to_os(&file))));
        }
        let config = env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty());
        let config = config.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
        Ok(config.map(|config| config.join("git/ignore")))
    }
}

/// git trusts an entry only if its file is older than the index, so a copy must keep its age.
pub(crate) fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}
