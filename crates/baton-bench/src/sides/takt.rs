//! takt, with its built-in personas and none of its optional policies, knowledge or reports.

use std::fs;

use baton_testkit::Scratch;

use super::{Played, peer, with_tasks};
use crate::project::{self, REQUEST};
use crate::{Bench, work};

const SETTINGS: &str =
    "language: en\nprovider: claude\nnotification_sound: false\nanalytics:\n  enabled: false\n";

pub(crate) struct Takt(Scratch);

impl Takt {
    pub(crate) fn new(bench: &Bench, files: usize) -> Takt {
        let scratch = peer::scratch("TAKT_CLAUDE_CLI_PATH")
            .with_tools(&["node"])
            .with_env("NO_UPDATE_NOTIFIER", "1");
        scratch.link("takt", &bench.peers.join("node_modules/takt/bin/takt"));
        scratch.write(scratch.home().join(".takt/config.yaml"), SETTINGS);
        let workflow = with_tasks(include_str!("../../work/takt.yaml"));
        scratch.write(scratch.home().join(".takt/workflows/common.yaml"), workflow);
        project::fill(&scratch, files);
        Takt(scratch)
    }

    /// Its quickest way: in place, with no branch and no commit.
    pub(crate) fn play(&mut self, rounds: usize) -> Played {
        let line = ["takt", "--pipeline", "--skip-git", "--workflow", "common", "--task", REQUEST];
        let (sample, calls) = peer::play(&mut self.0, rounds, &line);
        Played::checked(sample, calls, rounds, &self.0.read(work::CODE_FILE))
    }

    /// As a queued task, which it plays in a clone and delivers as a branch.
    pub(crate) fn play_isolated(&mut self, rounds: usize) -> Played {
        let task = include_str!("../../work/takt-tasks.yaml").replace("$REQUEST", REQUEST);
        self.0.write(".takt/tasks.yaml", task);
        let (sample, calls) = peer::play(&mut self.0, rounds, &["takt", "run"]);
        let code = self.0.git(&["show", &format!("cooldown:{}", work::CODE_FILE)]);
        self.0.git(&["branch", "-D", "cooldown"]);
        fs::remove_dir_all(self.0.root().join("takt-worktrees")).expect("takt made a clone");
        Played::checked(sample, calls, rounds, &code)
    }
}
