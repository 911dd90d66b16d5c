//! Every run that a release stored opens whole, verifies and can be finished.
//!
//! Never regenerate a fixture. `fixtures/store.sh` makes a new folder of them from a new release.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::drivers::{Driver, Way};
use crate::rig::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/fixtures");

/// Makes a test of each run in a release's folder, and one that none is left out.
macro_rules! release {
    ($module:ident, $folder:literal: $($run:ident)*) => {
        mod $module {
            $(#[test]
            fn $run() {
                super::Stored::new($folder, stringify!($run)).check();
            })*

            #[test]
            fn every_run_has_a_test() {
                super::assert_listed($folder, &[$(stringify!($run)),*]);
            }
        }
    };
}

release! { v0_1_0, "0.1.0":
    quick_failed quick_tests_changed quick_revised_synced
    feature_structure feature_approval feature_review_limit feature_replanned_killed feature_done
    team_questions team_direct_aborted team_small_blocked_card team_small_contract_in_place
    team_large_qa_limit
    docs_first_killed docs_first_applied docs_first_imported_paused
    own_submitted plugin_mid_step plugin_waiting
}

fn assert_listed(release: &str, tests: &[&str]) {
    for entry in fs::read_dir(Path::new(FIXTURES).join(release)).unwrap().map(Result::unwrap) {
        let test = entry.file_name().to_str().unwrap().replace('-', "_");
        assert!(entry.path().is_file() || tests.contains(&&*test), "{test} is not listed");
    }
}

struct Stored {
    name: String,
    folder: PathBuf,
    journal: String,
    /// What the release printed for `status --json`.
    status: Value,
}

impl Stored {
    fn new(release: &str, test: &str) -> Stored {
        let name = test.replace('_', "-");
        let folder = Path::new(FIXTURES).join(release).join(&name);
        let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();
        let journal = read(&format!("baton/runs/{name}/journal.jsonl"));
        let status = serde_json::from_str(&read("printed/status.json")).unwrap();
        Stored { name, folder, journal, status }
    }

    fn check(&self) {
        let project = self.restore();
        let driver = self.driver(&project);
        self.assert_opens_whole(&driver);
        self.assert_verifies(&driver);
        let folder = project.baton(&["path", &self.name]).assert_code(0).stdout.clone();
        assert!(Path::new(folder.trim_end()).join("agent.sh").exists());
        // Now there is a worktree, so its documents are verified too.
        self.assert_verifies(&driver);
        assert_eq!(driver.journal(), self.journal, "reading changed the journal");
        if self.status["state"] == "aborted" {
            return;
        }

        assert_eq!(finish(&driver)["state"], "done");
        self.assert_applies(&driver);
        self.assert_verifies(&driver);

        let project = self.restore();
        let driver = self.driver(&project);
        if self.status["state"] == "done" {
            project.baton(&["revise", &self.name, "-m", "One more thing"]).assert_code(0);
        } else {
            assert_eq!(driver.order("abort", "")["state"], "aborted");
        }
        self.assert_verifies(&driver);
    }

    /// The repository as it was, at another path and without baton's worktrees.
    fn restore(&self) -> Scratch {
        let project = Scratch::empty();
        let bundle = self.folder.with_file_name("repository.bundle");
        let refs = format!("refs/stored/{}/*:refs/*", self.name);
        project.git(&["init", "--quiet", "--initial-branch=main", "--template="]);
        project.git(&["fetch", "--quiet", "--update-head-ok", bundle.to_str().unwrap(), &refs]);
        project.git(&["read-tree", "--reset", "-u", "refs/files/checkout"]);
        project.git(&["update-ref", "-d", "refs/files/checkout"]);
        project.git(&["reset", "--quiet"]);
        let store = self.folder.join("baton");
        project.run("cp", &["-R", store.to_str().unwrap(), ".git/baton"]).assert_code(0);
        project
    }

    fn driver<'a>(&'a self, project: &'a Scratch) -> Driver<'a> {
        let way = match self.status["driver"].as_str() {
            Some("headless") => Way::Terminal,
            Some("external") => Way::Submit,
            _ => Way::Plugin,
        };
        Driver { project, run: &self.name, way }
    }

    fn assert_opens_whole(&self, driver: &Driver) {
        let print = |command: &str, options: &[&str]| {
            let arguments = [&[command, &self.name], options].concat();
            driver.project.baton(&arguments).assert_code(0).stdout.clone()
        };
        let printed = |file| fs::read_to_string(self.folder.join("printed").join(file)).unwrap();

        let (mut then, now) = (self.status.clone(), driver.status());
        if let Some(message) = then["waiting"].as_object_mut().and_then(|w| w.remove("message")) {
            let asked = now["waiting"]["message"].as_str().unwrap_or_default();
            self.assert_keeps_facts(message.as_str().unwrap(), asked);
        }
        then.as_object_mut().unwrap().retain(|key, _| key != "workdir" && key != "journal");
        assert!(holds(&now, &then), "the status was\n{then}\nand is\n{now}");

        self.assert_keeps_facts(&printed("log.txt"), &print("log", &[]));
        self.assert_keeps_facts(&printed("report.md"), &print("report", &[]));
        let (logged, stored) = (events(&print("log", &["--json"])), events(&self.journal));
        assert!(holds(&logged, &stored), "the events were\n{stored}\nand are\n{logged}");
        let (diff, old_diff) = (print("diff", &["--stat"]), printed("diff.txt"));
        let has_line =
            |old: &str| diff.lines().any(|new| new.split_whitespace().eq(old.split_whitespace()));
        assert!(old_diff.lines().all(has_line), "the diff was\n{old_diff}\nand is\n{diff}");
    }

    /// Wording may change. What agents and the user said, and the names of things, may not go.
    fn assert_keeps_facts(&self, then: &str, now: &str) {
        let mut facts = BTreeSet::new();
        let events = events(&self.journal);
        collect_facts("", &events, &mut facts);
        facts.retain(|fact| then.contains(fact) && !now.contains(fact));
        assert!(facts.is_empty(), "{facts:?} went from\n{then}\nwhich is now\n{now}");
    }

    #[track_caller]
    fn assert_verifies(&self, driver: &Driver) {
        driver.project.baton(&["verify", &self.name]).assert_code(0);
        assert!(driver.journal().starts_with(&self.journal), "a stored line was rewritten");
    }

    fn assert_applies(&self, driver: &Driver) {
        let project = driver.project;
        project.baton(&["apply", &self.name]).assert_code(0);
        assert_eq!(driver.status()["applied"], true);
        let result = format!("refs/baton/runs/{}/head", self.name);
        project.git(&["add", "--all"]);
        assert_eq!(project.git(&["diff", "--cached", &result, "--", "src", "docs"]), "");
    }
}

/// Answers whatever the run asks, so that no rule or option is taken for granted.
fn finish(driver: &Driver) -> Value {
    let (mut status, mut asked) = (driver.play_on(), Vec::new());
    for _ in 0..12 {
        if status["state"] == "done" {
            break;
        }
        let Some(options) = status["waiting"]["options"].as_array() else {
            driver.project.baton(&["resume", driver.run]);
            status = driver.play_on();
            continue;
        };
        // What one more try did not fix is let stand.
        let kind = status["waiting"]["kind"].clone();
        let preferred = if asked.contains(&kind) { "accept" } else { "retry" };
        asked.push(kind);
        let mut options: Vec<&str> = options.iter().filter_map(Value::as_str).collect();
        options.sort_by_key(|&option| (option != preferred, ["reject", "abort"].contains(&option)));
        status =
            driver.answer(options[0], if options[0] == "answer" { "The blue one" } else { "" });
    }
    status
}

fn events(lines: &str) -> Value {
    lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].take()).collect()
}

/// Whether `now` has all of `then`. Objects may have gained keys.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

fn collect_facts<'a>(key: &str, value: &'a Value, facts: &mut BTreeSet<&'a str>) {
    const KEYS: &str = "summary text note impact options questions title done_when done_criteria \
                        in_scope out_of_scope id case finding path paths conflicts stage role choice";
    match value {
        // The workflow's names are no facts of the run, and a question's options are in its status.
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| {
                *key != "rules" && !(*key == "options" && fields.contains_key("cause"))
            })
            .for_each(|(key, field)| collect_facts(key, field, facts)),
        Value::Array(items) => items.iter().for_each(|item| collect_facts(key, item, facts)),
        Value::String(fact) if KEYS.split(' ').any(|known| known == key) => {
            facts.insert(fact);
        }
        _ => {}
    }
}

/// A `feature` run that waits at its second review, whose agent reports only once `GO_ON` is set.
const JOURNAL_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/fixtures/journal-1");

#[test]
fn a_run_stored_with_the_first_journal_version_is_verified_and_finished() {
    let project = Scratch::empty().with_env("GO_ON", "1");
    let bundle = format!("{JOURNAL_1}/repository.bundle");
    project.git(&["clone", "--quiet", &bundle, "."]);
    project.git(&["fetch", "--quiet", &bundle, "refs/baton/*:refs/baton/*"]);
    fs::create_dir_all(project.path(".git/baton/runs")).unwrap();
    let run = format!("{JOURNAL_1}/run");
    project.run("cp", &["-R", &run, ".git/baton/runs/cooldown"]).assert_code(0);

    project.baton(&["log", "cooldown"]).assert_code(0).assert_says("Too long.");
    project.baton(&["verify", "cooldown"]).assert_code(0);
    project.baton(&["answer", "cooldown", "retry"]).assert_code(0);
    project.baton(&["verify", "cooldown"]).assert_code(0);
    project.baton(&["apply", "cooldown"]).assert_code(0);
    assert_eq!(project.read("src/cooldown.js"), "export const cooldown = 300;\n");
    assert!(project.read("docs/reviews/cooldown-review.md").contains("The spec says 300 ms."));
}
