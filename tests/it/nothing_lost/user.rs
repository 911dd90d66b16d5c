//! Carries out the user's actions, and tells the model what each one wrote or destroyed.

use std::fs;
use std::path::Path;

use super::choices::{Action, File, Place};
use super::model::Model;
use super::world::{NOTEBOOK, World, path_of, text_at};

pub(super) struct User {
    pub(super) world: World,
    pub(super) model: Model,
    /// The latest run is in place, so the checkout is its folder too.
    pub(super) works_in_place: bool,
    notes: Vec<String>,
}

impl User {
    pub(super) fn new(model: Model) -> User {
        User { world: World::new(), model, works_in_place: false, notes: Vec::new() }
    }

    /// Returns a note for the transcript: the marker that was written, and what git refused.
    pub(super) fn act(&mut self, action: Action, folder: &Path) -> String {
        match action {
            Action::Write(_, file) => self.write(folder, file),
            Action::Delete(_, file) => {
                let path = path_of(folder, file);
                self.model.delete(&text_at(&path));
                let _ = fs::remove_file(path);
            }
            Action::Stash(_) => {
                self.write(folder, File::Source);
                self.git(folder, "git stash --include-untracked");
            }
            Action::Commit(_) => {
                self.write(folder, File::Source);
                self.git(folder, "git add --all && git commit -m Mine");
            }
            Action::Switch => {
                let other = if self.world.branch() == "main" { "spike" } else { "main" };
                self.git(folder, &format!("git switch {other}"));
                if self.works_in_place {
                    self.base_a_run_on_head();
                }
                self.write(folder, File::Source);
                self.git(folder, "git commit --all -m Mine");
            }
            Action::Prune => self.git(folder, "git gc --prune=now"),
            Action::Rename => self.world.go_on_in(self.world.relocate("mv")),
            Action::MoveToCopy => {
                // The worktrees stay with the original.
                self.world.pools().into_iter().for_each(|pool| self.world.leave(pool));
                self.world.go_on_in(self.world.relocate("cp -Rp"));
            }
            Action::Copy => self.world.leave(self.world.relocate("cp -Rp")),
        }
        std::mem::take(&mut self.notes).join(" ")
    }

    pub(super) fn base_a_run_on_head(&mut self) {
        let history = self.world.sh(&self.world.checkout, "git log --patch");
        self.model.publish(&history.assert_code(0).stdout);
    }

    fn write(&mut self, folder: &Path, file: File) {
        let is_only_checkout = folder == self.world.checkout && !self.works_in_place;
        let place = if is_only_checkout { Place::Checkout } else { Place::RunsFolder };
        let (line, path) = (self.model.write(place, file), path_of(folder, file));
        self.world.project.write(&path, format!("{}{}\n", text_at(&path), line.text));
        self.notes.push(line.marker.clone());
    }

    /// git may refuse, as it does for any user.
    fn git(&mut self, folder: &Path, script: &str) {
        let notebook = folder.join(NOTEBOOK);
        let before = text_at(&notebook);
        let ran = self.world.sh(folder, script);
        self.model.rewrite_notebook(&before, &text_at(&notebook));
        if ran.code != Some(0) {
            self.notes.push(format!("(`{script}` fails)"));
        }
    }
}
