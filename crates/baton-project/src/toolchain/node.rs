//! npm, pnpm, Yarn and Bun projects, whose checks are their package scripts.

use serde_json::Value;

use super::folder::Folder;
use super::hazard::{self, Hazard};
use super::reach::{self, Reach};
use super::shell::{self, Command};
use super::{Stack, strings};
use crate::{Check, Config, FileError};

/// Each check, and the scripts that may serve as it, best first.
const CHECKS: [(&str, &[&str]); 4] = [
    ("types", &["typecheck", "type-check", "check-types", "check:types", "types:check", "tsc"]),
    ("lint", &["lint", "lint:check", "lint:ci"]),
    ("build", &["build"]),
    ("test", &["test", "test:ci", "test:run", "test:unit"]),
];
const UI_LIBRARIES: [&str; 14] = [
    "react-dom",
    "vue",
    "svelte",
    "@angular/core",
    "solid-js",
    "preact",
    "lit",
    "next",
    "nuxt",
    "astro",
    "gatsby",
    "vite",
    "parcel",
    "webpack-dev-server",
];
/// Development servers that take `--port`, and their flag for the address.
const SERVERS: [(&str, &str); 12] = [
    ("vite", "--strictPort --host"),
    ("next", "--hostname"),
    ("nuxt", "--host"),
    ("nuxi", "--host"),
    ("astro", "--host"),
    ("ng serve", "--host"),
    ("webpack serve", "--host"),
    ("webpack-dev-server", "--host"),
    ("parcel", "--host"),
    ("gatsby develop", "--host"),
    ("vue-cli-service serve", "--host"),
    ("http-server", "-a"),
];

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    Yarn,
    Bun,
}

struct Package<'a> {
    folder: &'a Folder<'a>,
    manifest: Value,
    manager: Manager,
}

pub(super) fn detect(folder: &Folder<'_>, _: &Config) -> Result<Option<Stack>, FileError> {
    let Some(manifest) = folder.package_json()? else { return Ok(None) };
    let package = Package { folder, manager: manager(folder, &manifest), manifest };
    let mut stack = Stack {
        setup: Some(package.install()),
        inputs: strings([
            "**/package.json",
            "package-lock.json",
            "npm-shrinkwrap.json",
            "pnpm-lock.yaml",
            "pnpm-workspace.yaml",
            "yarn.lock",
            "bun.lock",
            "bun.lockb",
            ".npmrc",
            ".yarnrc.yml",
            "patches/**",
        ]),
        keep: strings(["**/node_modules"]),
        app: package.app(),
        web: UI_LIBRARIES.iter().any(|name| package.depends_on(name))
            || ["index.html", "public/index.html"].iter().any(|page| folder.has_file(page)),
        ..Stack::default()
    };
    if package.manager == Manager::Yarn {
        stack.keep.extend(strings([
            ".pnp.cjs",
            ".pnp.loader.mjs",
            ".yarn/unplugged",
            ".yarn/install-state.gz",
        ]));
    }
    for (name, scripts) in CHECKS {
        match package.check(name, scripts) {
            Ok(check) => stack.checks.extend(check),
            Err(note) => stack.notes.push(note),
        }
    }
    Ok(Some(stack))
}

fn manager(folder: &Folder<'_>, manifest: &Value) -> Manager {
    let declared = manifest["packageManager"].as_str().unwrap_or_default();
    let uses = |name: &str, locks: &[&str]| {
        declared.starts_with(name) || (declared.is_empty() && folder.has_any(locks))
    };
    if uses("pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]) {
        Manager::Pnpm
    } else if uses("yarn", &["yarn.lock"]) {
        let is_modern =
            folder.has(".yarnrc.yml") || !(declared.is_empty() || declared.starts_with("yarn@1."));
        if is_modern { Manager::Yarn } else { Manager::YarnClassic }
    } else if uses("bun", &["bun.lock", "bun.lockb"]) {
        Manager::Bun
    } else {
        Manager::Npm
    }
}

/// With `CI` set these runners neither watch nor write new snapshots.
pub(super) fn ci_prefix(reach: &Reach) -> &'static str {
    let is_runner = |command: &Command| {
        command.runs_any(&["jest", "vitest"])
            || ["react-scripts test", "craco test", "react-app-rewired test"]
                .iter()
                .any(|phrase| command.runs_phrase(phrase))
    };
    if reach.any(is_runner) { "CI=true " } else { "" }
}

impl Package<'_> {
    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"]
            .iter()
            .any(|table| !self.manifest[table][name].is_null())
    }

    fn run(&self, script: &str, arguments: &str) -> String {
        let (program, separator) = match self.manager {
            Manager::Npm => ("npm", " -- "),
            Manager::Pnpm => ("pnpm", " "),
            Manager::YarnClassic | Manager::Yarn => ("yarn", " "),
            Manager::Bun => ("bun", " "),
        };
        let run = if script == "test" && self.manager != Manager::Bun { "" } else { " run" };
        let separator = if arguments.is_empty() { "" } else { separator };
        format!("{program}{run} {script}{separator}{arguments}")
    }

    /// Installs exactly what is locked, and writes no lock file where there is none.
    fn install(&self) -> String {
        let locked = |names: &[&str]| self.folder.has_any(names);
        let command = match self.manager {
            Manager::Npm if locked(&["package-lock.json", "npm-shrinkwrap.json"]) => {
                "npm ci --no-audit --no-fund"
            }
            Manager::Npm => "npm install --no-package-lock --no-audit --no-fund",
            // The pool's worktrees have no terminal on which to confirm replacing `node_modules`.
            Manager::Pnpm if locked(&["pnpm-lock.yaml"]) => {
                "CI=true pnpm install --frozen-lockfile"
            }
            Manager::Pnpm => "CI=true pnpm install --no-lockfile --no-frozen-lockfile",
            Manager::YarnClassic => "yarn install --frozen-lockfile --non-interactive",
            Manager::Yarn if locked(&["yarn.lock"]) => "yarn install --immutable",
            Manager::Yarn => "yarn install",
            Manager::Bun => "bun install --no-save",
        };
        let needs = [
            "dependencies",
            "devDependencies",
            "optionalDependencies",
            "peerDependencies",
            "workspaces",
        ];
        let has_hook = ["preinstall", "install", "postinstall", "prepare"]
            .iter()
            .any(|hook| self.script(hook).is_some());
        if has_hook
            || self.manager != Manager::Npm
            || needs.iter().any(|key| !self.manifest[key].is_null())
        {
            return command.to_owned();
        }
        // There is nothing to install until a step adds a dependency.
        format!("if grep -q 'ependencies\"' package.json; then {command}; fi")
    }

    /// The first script that is fit as it is, or else one made fit; the error is a note for the user.
    fn check(&self, name: &str, scripts: &[&str]) -> Result<Option<Check>, String> {
        let mut unfit = Vec::new();
        let check = |run: String, reach: &Reach| Check {
            junit: self.junit(reach).filter(|_| name == "test"),
            independent: ["types", "lint"].contains(&name),
            ..Check::new(name, run)
        };
        for &script in scripts {
            let Some(body) = self.script(script) else { continue };
            // npm's placeholder prints a message and fails; others print and pass.
            if shell::segments(body).iter().all(|(segment, _)| Command::parse(segment).is_inert()) {
                continue;
            }
            let reach = Reach::of(self.folder, &self.run(script, ""));
            match Hazard::within(&reach) {
                Some(hazard) => unfit.push((script, hazard, reach)),
                None => {
                    let once =
                        if hazard::is_bare_vitest(&last_command(body)) { "--run" } else { "" };
                    return Ok(Some(check(
                        format!("{}{}", ci_prefix(&reach), self.run(script, once)),
                        &reach,
                    )));
                }
            }
        }
        let defused = unfit.iter().find_map(|(script, _, reach)| {
            let commands = self.defused(script, 0)?.join(" && ");
            let ci = ci_prefix(reach);
            let run = match self.manager {
                Manager::Yarn => format!("{ci}yarn exec {}", shell::quote(&commands)),
                _ => format!("export {ci}PATH=\"$PWD/node_modules/.bin:$PATH\" && {commands}"),
            };
            Some(check(run, reach))
        });
        match (defused, unfit.first()) {
            (None, Some((script, hazard, _))) => Err(format!(
                "`{}` is not used as a check: {hazard}",
                self.folder.command(&self.run(script, ""))
            )),
            (defused, _) => Ok(defused),
        }
    }

    /// The commands of a script and its hooks, each made to run once and to change nothing.
    fn defused(&self, script: &str, depth: usize) -> Option<Vec<String>> {
        const DEEPEST: usize = 3;
        let hooked = [format!("pre{script}"), script.to_owned(), format!("post{script}")];
        let mut commands = Vec::new();
        for (segment, operator) in
            hooked.iter().filter_map(|name| self.script(name)).flat_map(shell::segments)
        {
            if !["&&", ""].contains(&operator) || depth > DEEPEST {
                return None;
            }
            let is_fit = |command: &str| Hazard::within(&Reach::of(self.folder, command)).is_none();
            if is_fit(segment) {
                commands.push(segment.to_owned());
            } else if let Some(defused) = hazard::defuse(segment).filter(|defused| is_fit(defused))
            {
                commands.push(defused);
            } else {
                let command = Command::parse(segment);
                let names = reach::script_names(&command);
                let is_named =
                    |name: &&str| names.iter().any(|glob| fast_glob::glob_match(glob, name));
                let called: Vec<_> =
                    reach::scripts(&self.manifest).map(|(name, _)| name).filter(is_named).collect();
                if called.is_empty() {
                    return None;
                }
                for inner in called {
                    commands.extend(self.defused(inner, depth + 1)?);
                }
            }
        }
        Some(commands)
    }

    /// Where the test runner is already told to write JUnit XML.
    fn junit(&self, reach: &Reach) -> Option<String> {
        let flags =
            ["--outputFile.junit", "--outputFile", "--test-reporter-destination", "--junitxml"];
        let words = reach.commands.iter().flat_map(|(_, command)| command.words.windows(2));
        let named = words.filter_map(|pair| match pair[1].split_once('=') {
            Some((flag, path)) => flags.contains(&flag).then_some(path),
            None => flags.contains(&pair[0].as_str()).then_some(pair[1].as_str()),
        });
        if let Some(path) =
            named.into_iter().find(|path| path.ends_with(".xml") && !crate::paths::escapes(path))
        {
            return Some(path.trim_start_matches("./").to_owned());
        }
        let reporters = self.manifest["jest"]["reporters"].as_array();
        let by_default = reporters.is_some_and(|all| all.contains(&"jest-junit".into()))
            || reach.any(|command| command.words.iter().any(|word| word.ends_with("jest-junit")));
        let setting = |key: &str| self.manifest["jest-junit"][key].as_str();
        let file = format!(
            "{}/{}",
            setting("outputDirectory").unwrap_or("."),
            setting("outputName").unwrap_or("junit.xml")
        );
        by_default
            .then(|| file.trim_start_matches("<rootDir>/").trim_start_matches("./").to_owned())
    }

    /// A script that is known to listen on `$PORT`; any other would only be waited for in vain.
    fn app(&self) -> Option<String> {
        ["dev", "start", "serve"].into_iter().find_map(|script| {
            let body = self.script(script)?;
            let last = last_command(body);
            let server = SERVERS
                .iter()
                .find(|(phrase, _)| last.runs_phrase(phrase) && !last.has_any(&["build"]));
            if let Some((_, address)) = server {
                return Some(self.run(script, &format!("--port \"$PORT\" {address} 127.0.0.1")));
            }
            let reach = Reach::of(self.folder, body);
            let entry_reads_port = |file: &str| self.folder.top().peek(file).contains("env.PORT");
            let reads_port = body.contains("$PORT")
                || body.contains("${PORT")
                || reach.any(|command| {
                    ["react-scripts start", "craco start", "serve"]
                        .iter()
                        .any(|phrase| command.runs_phrase(phrase))
                })
                || (last.runs_phrase("nest start")
                    && self.folder.peek("src/main.ts").contains("env.PORT"))
                || reach.files.iter().any(|file| entry_reads_port(file));
            (reads_port && !body.contains("PORT="))
                .then(|| format!("BROWSER=none {}", self.run(script, "")))
        })
    }
}

/// The command that gets a script's further arguments.
fn last_command(script: &str) -> Command {
    Command::parse(shell::segments(script).last().map_or("", |(segment, _)| segment))
}
