//! A scratch project, and what a user would do to it with git.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_workspace::{
    Applied, ApplyRequest, Backups, CaptureOptions, Folder, Lease, LeaseRequest, Oid, Pool, Repo,
    Snapshot,
};
use tempfile::TempDir;

pub(crate) const TEN_LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n";

pub(crate) struct Project {
    scratch: TempDir,
    pub(crate) root: PathBuf,
}

impl Project {
    /// A repository with no commits, at a path with spaces in it.
    pub(crate) fn unborn(init_options: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("my 프로젝트");
        fs::create_dir(&root).unwrap();
        git(&root, &[&["init", "-q", "-b", "main"], init_options].concat());
        // The library reads the developer's own settings too, so pin those that matter.
        for (key, value) in [("core.autocrlf", "false"), ("core.excludesFile", "/dev/null")] {
            git(&root, &["config", key, value]);
        }
        Self { scratch, root }
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::unborn(&[]);
        project.commit(files);
        project
    }

    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        git(&self.root, args)
    }

    pub(crate) fn write(&self, files: &[(&str, &str)]) {
        write(&self.root, files);
    }

    pub(crate) fn commit(&self, files: &[(&str, &str)]) {
        self.write(files);
        for (path, _) in files {
            self.git(&["--literal-pathspecs", "add", "-f", "--", path]);
        }
        self.git(&["commit", "-q", "--allow-empty", "-m", "work"]);
    }

    pub(crate) fn repo(&self) -> Repo {
        Repo::discover(&self.root).unwrap()
    }

    pub(crate) fn pool(&self) -> Pool {
        Pool::new(&self.repo(), self.outside("baton home"))
    }

    pub(crate) fn lease(&self, owner: &str, snapshot: &Snapshot) -> Lease {
        self.pool().lease(request(owner, snapshot)).unwrap()
    }

    /// Starts a run: a snapshot, and a worktree that holds it.
    pub(crate) fn start(&self, owner: &str) -> (Snapshot, Lease) {
        let snapshot = self.repo().snapshot().unwrap();
        let lease = self.lease(owner, &snapshot);
        (snapshot, lease)
    }

    /// A whole run whose only step is `work`: its base and its result.
    pub(crate) fn run(&self, work: impl FnOnce(&Path)) -> (Oid, Oid) {
        let (snapshot, lease) = self.start("run");
        lease.reset_to(&snapshot.commit).unwrap();
        work(lease.path());
        let result = accept(&lease, &snapshot.commit);
        (snapshot.commit, result)
    }

    /// Every file that was backed up for a run, as `PATH: CONTENTS`.
    pub(crate) fn kept(&self, run: &str) -> Vec<String> {
        let folders = self.root.join(".git/baton/runs").join(run).join("kept").read_dir();
        let all = folders.into_iter().flatten().flat_map(|folder| files(&folder.unwrap().path()));
        let mut kept: Vec<_> = all.map(|(path, contents)| format!("{path}: {contents}")).collect();
        kept.sort();
        kept
    }

    /// The commits that were saved from worktrees.
    pub(crate) fn saved(&self) -> Vec<Oid> {
        self.repo().refs_under("refs/baton/saved").unwrap().into_iter().map(|(_, id)| id).collect()
    }

    /// What baton must never change: HEAD, the index and the stash.
    pub(crate) fn git_state(&self) -> (String, Vec<u8>, String) {
        let index = fs::read(self.root.join(".git/index")).unwrap();
        (self.git(&["rev-parse", "HEAD"]), index, self.git(&["stash", "list", "--format=%H"]))
    }
}

pub(crate) fn request<'a>(owner: &'a str, snapshot: &'a Snapshot) -> LeaseRequest<'a> {
    LeaseRequest { owner, commit: &snapshot.commit, ignore: &snapshot.ignore, copy: &[] }
}

pub(crate) fn try_apply(repo: &Repo, base: &Oid, result: &Oid) -> baton_workspace::Result<Applied> {
    repo.apply(ApplyRequest { base, result, replaceable: &[], backups: &Backups::new(repo, "run") })
}

pub(crate) fn git(dir: &Path, args: &[&str]) -> String {
    let output = Command::new("git")
        .current_dir(dir)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_OPTIONAL_LOCKS", "0")])
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(["-c", "protocol.file.allow=always", "-c", "core.quotePath=false"])
        .args(args)
        .output()
        .expect("these tests need git on PATH");
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

pub(crate) fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, contents) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), contents).unwrap();
    }
}

pub(crate) fn read(root: &Path, path: &str) -> String {
    fs::read_to_string(root.join(path)).unwrap()
}

pub(crate) fn make_executable(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Every file under `root` but for `.git`, with its contents or its link's target.
pub(crate) fn files(root: &Path) -> BTreeMap<String, String> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(root).unwrap().to_string_lossy().into_owned();
        if let Ok(target) = path.read_link() {
            found.insert(name, format!("-> {}", target.display()));
        } else if path.is_dir() {
            let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
            pending.extend(entries.filter(|path| !path.ends_with(".git")));
        } else {
            found.insert(name, String::from_utf8_lossy(&fs::read(path).unwrap()).into());
        }
    }
    found
}

pub(crate) fn names(root: &Path) -> Vec<String> {
    files(root).into_keys().collect()
}

pub(crate) fn capture(folder: &Folder) -> Oid {
    folder.capture(CaptureOptions::default()).unwrap()
}

pub(crate) fn accept(folder: &Folder, parent: &Oid) -> Oid {
    let (repo, tree) = (folder.repo(), capture(folder));
    if tree == repo.tree_of(parent).unwrap() {
        return parent.clone();
    }
    assert!(!repo.changes(parent, &tree).unwrap().is_empty());
    let commit = repo.commit_tree(&tree, std::slice::from_ref(parent), "step").unwrap();
    folder.set_head(&commit).unwrap();
    commit
}

/// What a capture changes against `base`, as `A path`, `M path` and `D path`.
pub(crate) fn changed(folder: &Folder, base: &Oid) -> Vec<String> {
    let changes = folder.repo().changes(base, &capture(folder)).unwrap();
    changes.iter().map(|c| format!("{} {}", &format!("{:?}", c.kind)[..1], c.path)).collect()
}

pub(crate) fn paths(repo: &Repo, tree: &Oid) -> Vec<String> {
    repo.list(tree).unwrap().into_iter().map(|entry| entry.path).collect()
}

pub(crate) fn blob(repo: &Repo, tree: &Oid, path: &str) -> String {
    String::from_utf8(repo.read_blobs(tree, &[path]).unwrap().remove(0).unwrap()).unwrap()
}
