//! Everything that a command goes on to run: package scripts, Make targets and shell scripts.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::folder::Folder;
use super::make::Makefile;
use super::shell::{self, Command};
use crate::paths;

const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const SCRIPT_RUNNERS: [&str; 3] = ["run-s", "run-p", "npm-run-all"];
const MONOREPO_RUNNERS: [&str; 3] = ["turbo", "lerna", "nx"];
const FAN_OUT: [&str; 9] = [
    "-r",
    "--recursive",
    "--workspaces",
    "-ws",
    "workspaces",
    "workspace",
    "--workspace",
    "--filter",
    "-w",
];
/// Words of a package manager after which comes a program or a package, not a script.
const NOT_SCRIPTS: [&str; 7] = ["exec", "dlx", "x", "install", "ci", "i", "add"];
const DEEPEST: usize = 16;

#[derive(Default)]
pub(super) struct Reach {
    /// Each simple command, with the folder that it runs in.
    pub commands: Vec<(String, Command)>,
    /// The manifests, makefiles and other files that were named on the way.
    pub files: BTreeSet<String>,
    seen: HashSet<(String, String)>,
    depth: usize,
}

impl Reach {
    pub(super) fn of(folder: &Folder<'_>, script: &str) -> Self {
        let mut reach = Self::default();
        reach.script(folder, script);
        reach
    }

    pub(super) fn any(&self, test: impl Fn(&Command) -> bool) -> bool {
        self.commands.iter().any(|(_, command)| test(command))
    }

    fn script(&mut self, folder: &Folder<'_>, script: &str) {
        if self.depth >= DEEPEST || !self.seen.insert((folder.dir.clone(), script.to_owned())) {
            return;
        }
        self.depth += 1;
        let mut here = folder.clone();
        for (segment, operator) in shell::segments(script) {
            let command = Command::parse(segment);
            match command.words.as_slice() {
                [cd, target] if cd == "cd" && here.has_folder(target) => here = here.join(target),
                _ if command.is_no_op() => {}
                _ => self.command(&here, command),
            }
            if operator == ")" {
                here = folder.clone();
            }
        }
        self.depth -= 1;
    }

    fn command(&mut self, folder: &Folder<'_>, command: Command) {
        let elsewhere =
            ["--prefix", "--dir", "--cwd", "-C"].iter().find_map(|flag| command.value_of(flag));
        let target = elsewhere.filter(|dir| folder.has_folder(dir)).map(|dir| folder.join(dir));
        let target = target.as_ref().unwrap_or(folder);
        if let Some(arguments) = command.arguments_of("make") {
            self.make(target, arguments);
        } else if !self.package_scripts(target, &command) {
            self.named_files(folder, &command);
        }
        // `sh -c "…"` and `concurrently "…" "…"` take whole commands.
        if command.has_any(&["-c", "--call"]) || command.runs("concurrently") {
            command
                .words
                .iter()
                .filter(|word| word.contains(' '))
                .for_each(|inner| self.script(folder, inner));
        }
        self.commands.push((folder.dir.clone(), command));
    }

    fn named_files(&mut self, folder: &Folder<'_>, command: &Command) {
        let words = command
            .words
            .iter()
            .take_while(|word| !word.starts_with('>') && !word.starts_with("2>"));
        for (at, word) in words.enumerate() {
            let name = word.rsplit('=').next().unwrap_or(word);
            let is_installed =
                ["node_modules/", "venv/"].iter().any(|folder| name.contains(folder));
            if name.starts_with('-') || is_installed || !folder.has_file(name) {
                continue;
            }
            self.files.insert(folder.path(name));
            let is_wrapper = name.ends_with("gradlew") || name.ends_with("mvnw");
            if (at == 0 || command.runs_any(&["sh", "bash"]) || paths::has_extension(name, "sh"))
                && !is_wrapper
            {
                let source = folder.peek(name);
                let shebang = source.lines().next().filter(|line| line.starts_with("#!"));
                if shebang.is_none_or(|line| line.contains("sh")) {
                    self.script(folder, &source);
                }
            }
        }
    }

    fn make(&mut self, folder: &Folder<'_>, arguments: &[String]) {
        let Some(makefile) = Makefile::read(folder) else { return };
        self.files.insert(folder.path(makefile.name));
        for recipe in makefile.recipes(arguments) {
            self.script(folder, &recipe);
        }
    }

    /// Follows the scripts that the command names, and says whether it names any.
    fn package_scripts(&mut self, folder: &Folder<'_>, command: &Command) -> bool {
        let wanted = script_names(command);
        if wanted.is_empty() {
            return false;
        }
        let fans_out = command.runs_any(&MONOREPO_RUNNERS)
            || FAN_OUT
                .iter()
                .any(|flag| command.has_any(&[flag]) || command.value_of(flag).is_some());
        let mut found = false;
        for package in
            if fans_out { folder.members(&["package.json"]) } else { vec![folder.clone()] }
        {
            let Ok(Some(manifest)) = package.package_json() else { continue };
            for (name, script) in scripts(&manifest) {
                let hooked = name.strip_prefix("pre").or_else(|| name.strip_prefix("post"));
                let is_named =
                    |name: &str| wanted.iter().any(|glob| baton_glob::matches_plain(glob, name));
                if is_named(name) || hooked.is_some_and(is_named) {
                    found = true;
                    self.files.insert(package.path("package.json"));
                    self.script(&package, script);
                }
            }
        }
        found
    }
}

pub(super) fn scripts(manifest: &Value) -> impl Iterator<Item = (&str, &str)> {
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    scripts.filter_map(|(name, script)| Some((name.as_str(), script.as_str()?)))
}

/// The words that may name a package script, as globs.
pub(super) fn script_names(command: &Command) -> Vec<&str> {
    let runners = PACKAGE_MANAGERS.iter().chain(&SCRIPT_RUNNERS).chain(&MONOREPO_RUNNERS);
    let arguments =
        runners.filter_map(|runner| command.arguments_of(runner)).min_by_key(|rest| rest.len());
    let arguments =
        arguments.or_else(|| command.value_of("--run").and(command.arguments_of("node")));
    let own = arguments.unwrap_or_default().iter().map(String::as_str);
    let own = own
        .take_while(|word| *word != "--" && !NOT_SCRIPTS.contains(word))
        .filter(|word| !word.starts_with('-'));
    let shorthand = command.words.iter().filter_map(|word| {
        word.split_once(':')
            .filter(|(manager, _)| PACKAGE_MANAGERS.contains(manager))
            .map(|(_, name)| name)
    });
    own.chain(shorthand).collect()
}
