//! npm, pnpm, Yarn and Bun projects, whose checks are their package scripts.

mod app;
mod checks;

use serde_json::Value;

use self::checks::CHECKS;
pub(super) use self::checks::ci_prefix;
use super::folder::Folder;
use super::shell::{self, Command};
use super::{Stack, strings};
use crate::{Config, FileError};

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
        // `bun test` is Bun's own runner, and `pnpm test` keeps flags for itself.
        let is_short = script == "test"
            && self.manager != Manager::Bun
            && (self.manager != Manager::Pnpm || arguments.is_empty());
        let run = if is_short { "" } else { " run" };
        let separator = if arguments.is_empty() { "" } else { separator };
        format!("{program}{run} {script}{separator}{arguments}")
    }

    /// Installs exactly what is locked, and writes no lock file where there is none.
    fn install(&self) -> String {
        let locked = |names: &[&str]| names.iter().any(|name| self.folder.has_lock(name));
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
}

/// The command that gets a script's further arguments.
fn last_command(script: &str) -> Command {
    Command::parse(shell::segments(script).last().map_or("", |(segment, _)| segment))
}
