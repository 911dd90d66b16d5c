//! The project's written rules: `CLAUDE.md`, `AGENTS.md` and their like, with what they import.

mod imports;
mod load;
mod map;
mod structure;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use baton_agents::Host;
use serde::{Deserialize, Serialize};

pub use self::map::generate_map;
pub use self::structure::Structure;
use crate::FileError;
use crate::roles::frontmatter::{self, Split};

/// How many imports deep Claude Code is relied on to read. Deeper files go into the brief.
const CLAUDE_IMPORT_DEPTH: usize = 4;
/// Codex cuts `AGENTS.md` off at this size.
const CODEX_BYTES: usize = 32 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Each file once, however many imports, links and copies lead to it.
    pub files: Vec<RuleFile>,
    /// Imports that were not followed, with the reason.
    pub warnings: Vec<FileError>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleFile {
    /// From the project's root.
    pub path: String,
    /// Links to this file, and copies of it.
    pub aliases: Vec<String>,
    /// The root file that first brought it in, which may be itself.
    pub root: String,
    /// The paths of the files that it imports.
    pub imports: Vec<String>,
    pub text: String,
}

impl Rules {
    pub fn load(root: &Path) -> Result<Self, FileError> {
        load::load(root)
    }

    /// The files that `host` reads by itself when started in `workdir`. A file that git ignores
    /// may be missing there, and then the host sees neither it nor its imports.
    pub fn loaded_by(&self, host: Host, workdir: &Path) -> Vec<&RuleFile> {
        let present = |name: &str| workdir.join(name).is_file();
        let named = |name: &str| self.file(name).filter(|_| present(name));
        match host {
            // Gemini CLI reads only GEMINI.md, which baton does not load.
            Host::Gemini | Host::Acp | Host::Command => Vec::new(),
            Host::Codex if present("AGENTS.override.md") => Vec::new(),
            Host::Codex => named("AGENTS.md")
                .filter(|file| file.text.len() <= CODEX_BYTES)
                .into_iter()
                .collect(),
            Host::Opencode => named(if present("AGENTS.md") { "AGENTS.md" } else { "CLAUDE.md" })
                .into_iter()
                .collect(),
            Host::Claude => {
                let own = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
                let fallback = (!own.into_iter().any(present)).then_some("AGENTS.md");
                let unconditional = self.files.iter().filter(|file| !file.is_for_some_paths());
                let topics = unconditional
                    .flat_map(RuleFile::names)
                    .filter(|name| name.starts_with(load::TOPICS));
                self.with_imports(own.into_iter().chain(fallback).chain(topics), named)
            }
        }
    }

    /// The files that a brief must carry for `host`.
    pub fn not_loaded_by(&self, host: Host, workdir: &Path) -> Vec<&RuleFile> {
        let loaded: BTreeSet<_> =
            self.loaded_by(host, workdir).into_iter().map(|file| &file.path).collect();
        self.files.iter().filter(|file| !loaded.contains(&file.path)).collect()
    }

    /// Every path of every rule file.
    pub fn paths(&self) -> Vec<String> {
        self.files.iter().flat_map(RuleFile::names).map(String::from).collect()
    }

    /// The first filled section on the project's structure.
    pub fn structure(&self) -> Option<Structure> {
        self.files.iter().find_map(|file| structure::find(file, self))
    }

    fn file(&self, name: &str) -> Option<&RuleFile> {
        self.files.iter().find(|file| file.names().any(|known| known == name))
    }

    fn with_imports<'a>(
        &'a self,
        roots: impl Iterator<Item = &'a str>,
        open: impl Fn(&str) -> Option<&'a RuleFile>,
    ) -> Vec<&'a RuleFile> {
        let mut queue: VecDeque<_> = roots.map(|name| (name, 0)).collect();
        let mut reached = BTreeSet::new();
        while let Some((name, depth)) = queue.pop_front() {
            let Some(file) = open(name) else { continue };
            if reached.insert(&file.path) && depth < CLAUDE_IMPORT_DEPTH {
                queue.extend(file.imports.iter().map(|import| (import.as_str(), depth + 1)));
            }
        }
        self.files.iter().filter(|file| reached.contains(&file.path)).collect()
    }
}

impl RuleFile {
    /// Every path that this file has in the project.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.path).chain(&self.aliases).map(String::as_str)
    }

    /// Claude Code reads a rule with `paths:` only once it opens a matching file.
    fn is_for_some_paths(&self) -> bool {
        let Split::Found { header, .. } = frontmatter::split(&self.text) else { return false };
        frontmatter::fields(header).iter().any(|(key, _)| key == "paths")
    }
}
