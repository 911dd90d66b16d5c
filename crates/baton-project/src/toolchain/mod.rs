//! How a project is set up, checked and started: what the configuration says, and otherwise what
//! its manifests show.

mod compiled;
mod definitions;
mod environment;
mod folder;
mod hazard;
mod make;
mod node;
mod python;
mod reach;
mod shell;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::definitions::{changes_definition, defining_files};
pub use self::environment::Environment;
use self::folder::Folder;
use crate::{Check, Config, FileError};

/// Subfolders that contain a part of the product even when the root is a project of its own.
const PARTS: [&str; 7] = ["frontend", "backend", "web", "client", "server", "api", "ui"];
const NOT_PARTS: [&str; 12] = [
    "node_modules",
    "vendor",
    "third_party",
    "examples",
    "example",
    "samples",
    "docs",
    "fixtures",
    "tests",
    "test",
    "venv",
    "scripts",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolchain {
    pub checks: Vec<Check>,
    /// By check: globs for the files that decide what it does. See [`defining_files`].
    pub definitions: BTreeMap<String, Vec<String>>,
    /// For worktrees only.
    pub setup: Option<Setup>,
    /// Globs for the folders and files where set-up and builds keep their state. Untracked files
    /// there are never captured or swept, even if git does not ignore them.
    pub keep: Vec<String>,
    pub environment: Environment,
    /// A shell command that serves the app on `$PORT`.
    pub app: Option<String>,
    /// Whether there are pages to open in a browser.
    pub web: bool,
    /// What detection left out, and why.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// A command for `sh -c`, run in the root of the worktree.
    pub run: String,
    /// Globs for the files whose change calls for running it again.
    pub inputs: Vec<String>,
}

/// What one ecosystem found in one folder. Commands and paths are relative to that folder.
#[derive(Default)]
struct Stack {
    checks: Vec<Check>,
    setup: Option<String>,
    /// Makes a configured set-up command install into the worktree.
    before_own_setup: Option<String>,
    inputs: Vec<String>,
    keep: Vec<String>,
    environment: Environment,
    app: Option<String>,
    web: bool,
    notes: Vec<String>,
}

type Detector = fn(&Folder<'_>, &Config) -> Result<Option<Stack>, FileError>;

const DETECTORS: [(&str, Detector); 6] = [
    ("cargo", compiled::cargo),
    ("go", compiled::go),
    ("gradle", compiled::gradle),
    ("maven", compiled::maven),
    ("python", python::detect),
    ("node", node::detect),
];

impl Toolchain {
    /// Reads the project at `root`. Whatever `config` sets replaces what would be detected.
    pub fn detect(root: &Path, config: &Config) -> Result<Self, FileError> {
        let top = Folder::open(root, "");
        let mut toolchain = Self::default();
        let mut stacks = Self::find_stacks(&top, config)?;
        let configured_setup = config.workspace.setup.as_deref().map(str::trim);
        let mut setup = Vec::new();
        let mut inputs = Vec::new();
        for (ecosystem, folder, stack) in &mut stacks {
            let step =
                if configured_setup.is_some() { &stack.before_own_setup } else { &stack.setup };
            setup.extend(step.iter().map(|command| folder.command(command)));
            inputs.extend(stack.inputs.iter().map(|glob| folder.glob(glob)));
            toolchain.absorb(ecosystem, folder, std::mem::take(stack));
        }
        make::add_checks(&top, &mut toolchain);
        if let Some(command) = configured_setup {
            inputs.extend(
                reach::Reach::of(&top, command).files.iter().map(|file| folder::literal(file)),
            );
            setup = if command.is_empty() {
                Vec::new()
            } else {
                [setup, vec![command.to_owned()]].concat()
            };
        }
        inputs.sort();
        inputs.dedup();
        toolchain.setup = (!setup.is_empty()).then(|| Setup { run: setup.join(" && "), inputs });
        toolchain.choose_app(&top, config);
        if let Some(checks) = &config.checks {
            toolchain.checks.clone_from(checks);
            toolchain.notes.clear();
        }
        let define = |check: &Check| (check.name.clone(), definitions::globs(&top, &check.run));
        toolchain.definitions = toolchain.checks.iter().map(define).collect();
        Ok(toolchain)
    }

    fn find_stacks<'a>(
        top: &Folder<'a>,
        config: &Config,
    ) -> Result<Vec<(&'static str, Folder<'a>, Stack)>, FileError> {
        let mut stacks = Vec::new();
        let mut search = |folder: &Folder<'a>, known: &[&str]| {
            let mut found = Vec::new();
            for (ecosystem, detect) in
                DETECTORS.into_iter().filter(|(name, _)| !known.contains(name))
            {
                let stack = match detect(folder, config) {
                    // With the checks configured, a broken manifest is no error: the run may be
                    // meant to fix it.
                    Err(_) if config.checks.is_some() => None,
                    result => result?,
                };
                found.extend(
                    stack.as_ref().filter(|stack| !stack.checks.is_empty()).map(|_| ecosystem),
                );
                stacks.extend(stack.map(|stack| (ecosystem, folder.clone(), stack)));
            }
            Ok::<_, FileError>(found)
        };
        let checked_at_top = search(top, &[])?;
        let is_part = |name: &&String| match checked_at_top.is_empty() {
            true => !name.starts_with(['.', '-']) && !NOT_PARTS.contains(&name.as_str()),
            false => PARTS.contains(&name.as_str()),
        };
        for name in top.names().iter().filter(is_part).filter(|name| top.has_folder(name)) {
            search(&top.join(name), &checked_at_top)?;
        }
        Ok(stacks)
    }

    fn absorb(&mut self, ecosystem: &str, folder: &Folder<'_>, stack: Stack) {
        for check in stack.checks {
            let mut name = folder.path(&check.name).replace('/', "-");
            if self.checks.iter().any(|earlier| earlier.name == name) {
                name = format!("{ecosystem}-{name}");
            }
            let junit = check.junit.as_deref().map(|glob| folder.glob(glob));
            self.checks.push(Check { name, run: folder.command(&check.run), junit, ..check });
        }
        self.keep.extend(stack.keep.iter().map(|glob| folder.glob(glob)));
        self.environment.absorb(folder, stack.environment);
        // An app with pages wins over an API, since QA and `try` want to open it in a browser.
        if stack.app.is_some() && (self.app.is_none() || (stack.web && !self.web)) {
            self.app = stack.app.map(|command| folder.command(&command));
        }
        self.web |= stack.web;
        self.notes.extend(stack.notes);
    }

    fn choose_app(&mut self, top: &Folder<'_>, config: &Config) {
        if top.has("index.html") && self.app.is_none() {
            self.web = true;
            self.app = Some("python3 -m http.server \"$PORT\" --bind 127.0.0.1".into());
        }
        if let Some(command) = &config.app.run {
            self.app = Some(command.clone()).filter(|command| !command.trim().is_empty());
        }
    }
}

fn strings<const N: usize>(items: [&str; N]) -> Vec<String> {
    items.map(String::from).into()
}
