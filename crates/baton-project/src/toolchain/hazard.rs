//! Commands that are unfit to be a check, because they never end or they change the code.

use std::fmt;

use super::reach::Reach;
use super::shell::Command;

const WATCH_FLAGS: [&str; 6] =
    ["--watch", "--watchAll", "--watch-all", "--watch-path", "--looponfail", "--continuous"];
const WATCH_WITH_W: [&str; 9] =
    ["tsc", "vue-tsc", "mocha", "vitest", "ava", "rollup", "webpack", "babel", "sass"];
const WATCHERS: [&str; 13] = [
    "nodemon",
    "ptw",
    "pytest-watch",
    "watchexec",
    "entr",
    "onchange",
    "chokidar",
    "tsc-watch",
    "cargo watch",
    "tsx watch",
    "vitest watch",
    "vitest dev",
    "cypress open",
];
/// Programs that watch unless they are given the flag.
const WATCH_BY_DEFAULT: [(&str, &str); 2] =
    [("ng test", "--watch=false"), ("karma start", "--single-run")];

const REWRITE_FLAGS: [&str; 10] = [
    "--fix",
    "--fix-only",
    "--write",
    "--apply",
    "--apply-unsafe",
    "--updateSnapshot",
    "--update-snapshots",
    "--snapshot-update",
    "--test-update-snapshots",
    "--in-place",
];
const REWRITE_WITH_W: [&str; 5] = ["prettier", "gofmt", "goimports", "gofumpt", "shfmt"];
const REWRITERS: [&str; 8] = [
    "go fmt",
    "go generate",
    "cargo fix",
    "pre-commit run",
    "lint-staged",
    "spotlessApply",
    "ktlintFormat",
    "sed -i",
];
const REWRITE_BY_DEFAULT: [(&str, &str); 9] = [
    ("black", "--check"),
    ("isort", "--check"),
    ("ruff format", "--check"),
    ("cargo fmt", "--check"),
    ("rustfmt", "--check"),
    ("deno fmt", "--check"),
    ("dprint fmt", "--check"),
    ("go mod tidy", "-diff"),
    ("vue-cli-service lint", "--no-fix"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Hazard {
    Watches,
    Rewrites,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Watches => "it watches for changes and never ends",
            Self::Rewrites => "it rewrites files",
        })
    }
}

impl Hazard {
    pub(super) fn within(reach: &Reach) -> Option<Self> {
        reach.commands.iter().find_map(|(_, command)| Self::of(command))
    }

    fn of(command: &Command) -> Option<Self> {
        if command.has_any(&["install", "add"]) {
            return None;
        }
        let runs = |phrases: &[&str]| phrases.iter().any(|phrase| command.runs_phrase(phrase));
        let flagged =
            |test: fn(&Command, &str) -> bool| command.words.iter().any(|word| test(command, word));
        if flagged(is_watch_flag)
            || runs(&WATCHERS)
            || missing_flag(command, &WATCH_BY_DEFAULT).is_some()
        {
            Some(Self::Watches)
        } else if flagged(is_rewrite_flag)
            || runs(&REWRITERS)
            || missing_flag(command, &REWRITE_BY_DEFAULT).is_some()
        {
            Some(Self::Rewrites)
        } else {
            None
        }
    }
}

fn is_watch_flag(command: &Command, word: &str) -> bool {
    let flag = word.split('=').next().unwrap_or(word);
    (WATCH_FLAGS.contains(&flag) && command.value_of(flag) != Some("false"))
        || (word == "-w" && command.runs_any(&WATCH_WITH_W))
        || (word == "--ui" && command.runs_any(&["vitest", "playwright"]))
}

fn is_rewrite_flag(command: &Command, word: &str) -> bool {
    REWRITE_FLAGS.contains(&word.strip_suffix("=true").unwrap_or(word))
        || (word == "-w" && command.runs_any(&REWRITE_WITH_W))
        || (["-u", "--update"].contains(&word)
            && command.runs_any(&["jest", "vitest", "ava", "playwright"]))
}

fn missing_flag(command: &Command, defaults: &[(&str, &'static str)]) -> Option<&'static str> {
    let others = ["--check-only", "--diff", "--no-watch"];
    let lacks = |flag: &str| {
        !command.has_any(&[flag])
            && !command.has_any(&others)
            && command.value_of("--watch") != Some("false")
    };
    defaults
        .iter()
        .find(|(phrase, flag)| command.runs_phrase(phrase) && lacks(flag))
        .map(|(_, flag)| *flag)
}

/// `vitest` with no `run`, which watches unless `CI` is set.
pub(super) fn is_bare_vitest(command: &Command) -> bool {
    command.runs("vitest") && !command.has_any(&["run", "--run", "--no-watch", "--watch=false"])
}

/// The command without its watch and rewrite flags, if it still checks something then.
pub(super) fn made_read_only(segment: &str) -> Option<String> {
    let command = Command::parse(segment);
    let mut words = Vec::new();
    // Split as written, so that quotes and globs stay as they are.
    for word in segment.split(' ') {
        if is_rewrite_flag(&command, word) && command.runs("prettier") {
            words.push("--check");
        } else if !is_rewrite_flag(&command, word) && !is_watch_flag(&command, word) {
            let is_watch_verb = words.last() == Some(&"vitest") && ["watch", "dev"].contains(&word);
            words.push(if is_watch_verb { "run" } else { word });
        }
    }
    let rest = Command::parse(&words.join(" "));
    words.extend(
        missing_flag(&rest, &WATCH_BY_DEFAULT).or(missing_flag(&rest, &REWRITE_BY_DEFAULT)),
    );
    words.extend(is_bare_vitest(&rest).then_some("--run"));
    // These print the formatted code and succeed, so without `-w` they would check nothing.
    let checks_nothing = command.runs_any(&REWRITE_WITH_W) && !command.runs("prettier");
    let read_only_commands = words.join(" ");
    (!checks_nothing && Hazard::of(&Command::parse(&read_only_commands)).is_none())
        .then_some(read_only_commands)
}
