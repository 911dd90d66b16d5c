//! The user's machine: a checkout that may move, a remote, and a `gh` that keeps its input.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::choices::File;
use super::moment::{self, Moment};
use crate::rig::*;

/// One of its words is also the password of the local database.
pub(super) const REQUEST: &str = "Add a password reset page";
pub(super) const SOURCE: &str = "src/app.txt";
pub(super) const NOTEBOOK: &str = "src/study.ipynb";

const GH: &str = r#"#!/bin/sh
echo "$@" >> ~/given-to-gh
case "$1 $2" in
  "pr list") echo '[]' ;;
  *) cat >> ~/given-to-gh; echo https://example.com/pull/1 ;;
esac
"#;

pub(super) type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(super) struct World {
    pub(super) project: Scratch,
    /// The checkout that the user works in now.
    pub(super) checkout: PathBuf,
    /// Other checkouts with their worktrees, and the places that this one has moved from, as the
    /// user left them.
    pub(super) left: Vec<(PathBuf, Files)>,
}

impl World {
    pub(super) fn new() -> World {
        let project = bare_project(Host::Command);
        let (home, checkout) = (project.home(), project.repo());
        project.write(home.join("moment"), moment::SCRIPT);
        project.write(home.join("gh"), GH);
        project.link("gh", &home.join("gh"));
        // Long enough for changes at both ends to merge.
        let lines: String = (1..=12).map(|number| format!("line {number}\n")).collect();
        project.write(SOURCE, &lines);
        project.write(NOTEBOOK, &lines);
        project.write(".env", "DB_PASSWORD=password\n");
        project.write(".gitignore", ".env\n*.local.md\n");
        project.write(".gitattributes", "*.ipynb filter=outputs\n");
        let [smudge, set_up, check] =
            [Moment::Smudge, Moment::SetUp, Moment::Check].map(Moment::call);
        let config = format!(
            "checks.test = '{check}'\nworkspace.setup = '{set_up}'\nsandbox.write = ['~/moments']"
        );
        project.configure(Host::Command, &config);
        let world = World { project, checkout, left: Vec::new() };
        let prepare = format!(
            "set -e; mkdir ~/moments ~/html; chmod +x ~/gh
             git config filter.outputs.clean 'sed /^OUTPUT/d'
             git config filter.outputs.smudge '{smudge}; cat'
             git add -A; git commit -qm 'Add the app'; git branch spike
             git init -q --bare --template= ~/remote.git
             git remote add origin ~/remote.git; git push -q origin main"
        );
        world.sh(&world.checkout, &prepare).assert_code(0);
        world
    }

    pub(super) fn sh(&self, folder: &Path, script: &str) -> Ran {
        let mut sh = self.project.command("sh");
        sh.args(["-c", script]).current_dir(folder).output().unwrap().into()
    }

    pub(super) fn baton(&self, arguments: &[&str]) -> Command {
        let mut baton = self.project.baton_command(arguments);
        baton.current_dir(&self.checkout);
        baton
    }

    pub(super) fn baton_home(&self) -> PathBuf {
        self.project.root().join("baton")
    }

    /// The folders of worktrees that belong to no other checkout.
    pub(super) fn pools(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.baton_home().join("worktrees")).into_iter().flatten();
        let is_left = |pool: &PathBuf| self.left.iter().any(|(folder, _)| folder == pool);
        entries.map(|entry| entry.unwrap().path()).filter(|p| p.is_dir() && !is_left(p)).collect()
    }

    /// Null if there is no such run.
    pub(super) fn status(&self, run: &str) -> Value {
        let status = self.baton(&["status", run, "--json"]).output().unwrap();
        serde_json::from_slice(&status.stdout).unwrap_or_default()
    }

    pub(super) fn journals(&self) -> Vec<String> {
        let runs = fs::read_dir(self.checkout.join(".git/baton/runs")).into_iter().flatten();
        let journals = runs.map(|run| text_at(&run.unwrap().path().join("journal.jsonl")));
        journals.filter(|journal| !journal.is_empty()).collect()
    }

    pub(super) fn branch(&self) -> String {
        self.sh(&self.checkout, "git branch --show-current").stdout.trim().into()
    }

    /// Moves or copies the checkout to a new place, with a `tool` such as `mv`.
    pub(super) fn relocate(&self, tool: &str) -> PathBuf {
        let root = self.project.root();
        let new = root.join(format!("place {}", self.left.len() + 1));
        let script = format!("{tool} '{}' '{}'", self.checkout.display(), new.display());
        self.sh(root, &script).assert_code(0);
        new
    }

    pub(super) fn go_on_in(&mut self, checkout: PathBuf) {
        let old = std::mem::replace(&mut self.checkout, checkout);
        self.leave(old);
    }

    pub(super) fn leave(&mut self, folder: PathBuf) {
        let files = files_under(&folder);
        self.left.push((folder, files));
    }

    /// Every object of the remote, reachable or not.
    pub(super) fn pushed(&self) -> String {
        let script = "git --git-dir=remote.git cat-file --batch-all-objects --batch";
        self.sh(&self.project.home(), script).assert_code(0).stdout.clone()
    }

    pub(super) fn given_to_gh(&self) -> String {
        text_at(&self.project.home().join("given-to-gh"))
    }

    pub(super) fn html_folder(&self) -> PathBuf {
        self.project.home().join("html")
    }

    pub(super) fn html_reports(&self) -> String {
        text_of(&files_under(&self.html_folder()))
    }
}

pub(super) fn path_of(folder: &Path, file: File) -> PathBuf {
    let last_in = |documents: &str| {
        fs::read_dir(folder.join(documents)).ok()?.map(|entry| entry.unwrap().path()).max()
    };
    match file {
        File::Source => folder.join(SOURCE),
        File::Diary => folder.join("diary.txt"),
        File::Document => (last_in("docs/reviews").or_else(|| last_in("docs/specs")))
            .unwrap_or_else(|| folder.join("README.md")),
        File::Ignored => folder.join("notes.local.md"),
        File::Env => folder.join(".env"),
        File::NotebookOutput => folder.join(NOTEBOOK),
    }
}

/// Empty if there is no such file.
pub(super) fn text_at(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

pub(super) fn files_under(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => files.append(&mut files_under(&entry.path())),
            false => files.extend(fs::read(entry.path()).map(|bytes| (entry.path(), bytes))),
        }
    }
    files
}

pub(super) fn text_of(files: &Files) -> String {
    files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect()
}
