//! `baton init`: a plan of what would be added to a project, and the writing of it.
//!
//! A plan only creates files and appends to them, and only for what the project has not configured
//! yet.

mod config_text;
mod role_matching;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::paths::{self, Target};
use crate::rules::generate_map;
use crate::{Config, FileError, Roles, Rules, Toolchain, config, limits, text};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Plan {
    #[serde(skip)]
    root: PathBuf,
    /// In the order of writing. Remove those that the user declines.
    pub changes: Vec<Change>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    /// Whether a note contains text for the user to add.
    #[serde(skip)]
    pub needs_hand: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub topic: Topic,
    /// From the project's root.
    pub path: String,
    /// Whether the file is there already, so that `text` goes at its end.
    pub appends: bool,
    /// One line for the user.
    pub summary: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    /// A new configuration with the detected checks.
    Config,
    /// The project's own role files, assigned to baton's roles.
    Roles,
    /// A browser for QA.
    Browser,
    /// A structure section for the rules.
    Structure,
}

impl Plan {
    /// Looks at the project and changes nothing. `files` are the repository's, from its root.
    pub fn new<S: AsRef<str>>(root: &Path, files: &[S]) -> Result<Self, FileError> {
        let mut plan = Self {
            root: root.to_owned(),
            changes: Vec::new(),
            notes: Vec::new(),
            needs_hand: false,
        };
        let file = root.join(config::PATH);
        let existing = text::read_optional(&file, limits::CONFIG_BYTES)?;
        let config = Config::parse(&file, existing.as_deref().unwrap_or_default())?;
        let toolchain = Toolchain::detect(root, &config)?;
        plan.notes.clone_from(&toolchain.notes);

        let mut source = existing.clone().unwrap_or_default();
        let mut offer = |plan: &mut Self, topic, summary: String, text: String| {
            // An inline `roles = { … }` table cannot be extended from below.
            if Config::parse(&file, &format!("{source}\n{text}")).is_ok() {
                source = format!("{source}\n{text}");
                plan.add(topic, config::PATH, summary, text);
            } else {
                plan.needs_hand = true;
                plan.notes.push(format!(
                    "{} cannot be extended, so add this by hand:\n{text}",
                    config::PATH
                ));
            }
        };
        if existing.is_none() {
            offer(
                &mut plan,
                Topic::Config,
                config_text::summary(&toolchain),
                config_text::base(&toolchain),
            );
        }
        let matches = role_matching::propose(&Roles::discover(root, None)?, &config, files);
        if !matches.is_empty() {
            let pairs: Vec<_> = matches
                .iter()
                .map(|role_matching| format!("{} as {}", role_matching.uses, role_matching.role))
                .collect();
            offer(
                &mut plan,
                Topic::Roles,
                format!("use {}", pairs.join(", ")),
                config_text::roles(&matches),
            );
        }
        if toolchain.web && config.roles.get("qa-tester").is_none_or(|qa| qa.mcp.is_empty()) {
            let login = saved_login(root);
            let with_login =
                login.as_ref().map(|login| format!(", signed in with {login}")).unwrap_or_default();
            let summary =
                format!("give qa-tester a headless browser (@playwright/mcp){with_login}");
            offer(&mut plan, Topic::Browser, summary, config_text::browser(login));
        }
        plan.offer_structure(files)?;
        Ok(plan)
    }

    fn add(&mut self, topic: Topic, path: &str, summary: String, text: String) {
        let appends = self.root.join(path).exists();
        self.changes.push(Change { topic, path: path.to_owned(), appends, summary, text });
    }

    fn offer_structure<S: AsRef<str>>(&mut self, files: &[S]) -> Result<(), FileError> {
        let rules = Rules::load(&self.root)?;
        let own: Vec<_> =
            files.iter().map(AsRef::as_ref).filter(|path| !path.starts_with(".baton/")).collect();
        if rules.structure().is_some() || own.is_empty() {
            return Ok(());
        }
        // A new CLAUDE.md would stop Claude Code from reading an AGENTS.md.
        let shared = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
        let is_shared = |name: &str| shared.iter().any(|known| known.eq_ignore_ascii_case(name));
        let path = rules
            .files
            .iter()
            .find(|file| file.names().any(is_shared))
            .map_or("CLAUDE.md", |file| &file.path);
        if self.root.join(path).is_symlink() {
            self.notes
                .push(format!("{path} links out of the project, so no structure section is added"));
            return Ok(());
        }
        let text = format!("## Project structure\n\n{}", generate_map(&own));
        self.add(
            Topic::Structure,
            path,
            "add a map of the project, which the `feature` workflow needs".into(),
            text,
        );
        Ok(())
    }

    /// Carries out the plan. Existing content is never changed.
    pub fn write(&self) -> Result<(), FileError> {
        self.changes.iter().try_for_each(|change| self.append(change))
    }

    fn append(&self, change: &Change) -> Result<(), FileError> {
        let file = self.root.join(&change.path);
        let failed = |error| FileError::io(&file, "write", &error);
        let root = paths::canonical(&self.root);
        let folder = file.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder).map_err(failed)?;
        let leaves = file.is_symlink()
            && !matches!(paths::follow(&root, Path::new(&change.path)), Target::Inside(_));
        if leaves || !paths::canonical(folder).starts_with(&root) {
            return Err(FileError::new(
                &file,
                "it links out of the project",
                "add the text by hand",
            ));
        }
        let existing = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            other => other.map_err(failed)?,
        };
        if text::read_from(&file, existing.as_slice(), existing.len())?.contains(&change.text) {
            return Ok(());
        }
        if existing.contains(&0) {
            return Err(FileError::new(
                &file,
                "it is UTF-16, which baton reads but does not write",
                "save it as UTF-8",
            ));
        }
        let gap = match existing.last() {
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        };
        let ending = if existing.contains(&b'\r') { "\r\n" } else { "\n" };
        let addition = format!("{gap}{}", change.text).replace('\n', ending);
        let mut open = OpenOptions::new().create(true).append(true).open(&file).map_err(failed)?;
        open.write_all(addition.as_bytes()).map_err(failed)
    }
}

/// A Playwright storage state, in the places where its guide and its users put one.
fn saved_login(root: &Path) -> Option<String> {
    let folders =
        ["playwright/.auth", ".auth", "e2e/.auth", "tests/.auth", ".playwright", "e2e", "."];
    folders.into_iter().find_map(|folder| {
        let is_state = |name: &String| {
            let likely = folder.ends_with(".auth")
                || ["auth", "state", "login"].iter().any(|word| name.to_lowercase().contains(word));
            let read = || {
                text::read_optional(&root.join(folder).join(name), limits::MANIFEST_BYTES)
                    .ok()
                    .flatten()
            };
            likely
                && name.ends_with(".json")
                && read().is_some_and(|json| {
                    json.contains("\"cookies\"") && json.contains("\"origins\"")
                })
        };
        let name = paths::names_in(&root.join(folder)).into_iter().find(is_state)?;
        Some(format!("{folder}/{name}").trim_start_matches("./").to_owned())
    })
}
