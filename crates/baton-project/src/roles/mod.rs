//! Roles: the project's `.claude/agents` files, then the user's, then the built-in ones.

mod builtin;
mod file;
pub(crate) mod frontmatter;
mod resolve;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{FileError, limits, paths, text};

/// Where role files are, from the project's root or the home folder.
pub const FOLDER: &str = ".claude/agents";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Role {
    /// The name in the file. With `use`, it may differ from the workflow's name for the role.
    pub name: String,
    pub description: String,
    pub source: Source,
    /// `None` for a built-in role.
    pub path: Option<PathBuf>,
    /// `None` allows every tool; an empty list allows none.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    /// As written, so possibly `inherit`.
    pub model: Option<String>,
    pub prompt: String,
}

/// In order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Project,
    User,
    Builtin,
}

/// A Markdown file in a role folder that is not used as a role.
#[derive(Debug, Clone, PartialEq)]
pub struct Skipped {
    pub error: FileError,
    source: Source,
    /// The role names that a damaged file may define. Empty for a file that is not a role.
    possible_names: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Roles {
    root: PathBuf,
    /// In order of precedence, hidden ones included.
    all: Vec<Role>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<FileError>,
}

impl Roles {
    /// Reads every role file. One that cannot be read is listed in `skipped`.
    pub fn discover(root: &Path, home: Option<&Path>) -> Result<Self, FileError> {
        let mut roles = Self {
            root: root.to_owned(),
            all: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
        };
        roles.read_folder(&root.join(FOLDER), Source::Project)?;
        if let Some(home) = home.filter(|home| *home != root) {
            roles.read_folder(&home.join(FOLDER), Source::User)?;
        }
        roles.all.extend(builtin::roles());
        Ok(roles)
    }

    /// The roles that no earlier source hides. Two files of one source with one name both appear.
    pub fn visible(&self) -> impl Iterator<Item = &Role> {
        let mut winners = HashMap::new();
        self.all.iter().filter(move |role| {
            *winners.entry(key(&role.name)).or_insert(role.source) == role.source
        })
    }

    /// What `baton roles --json` prints.
    pub fn listing(&self) -> serde_json::Value {
        use serde_json::json;
        let role = |role: &Role| {
            json!({
                "name": role.name,
                "source": role.source,
                "path": role.path.as_deref().map(Path::to_string_lossy),
                "tools": role.tools,
                "model": role.model,
                "description": role.description,
                "disallowed_tools": role.disallowed_tools,
            })
        };
        let note = |error: &FileError| {
            json!({
                "path": error.file.to_string_lossy(),
                "reason": error.message,
                "line": error.line,
                "fix": error.fix,
            })
        };
        json!({
            "roles": self.visible().map(role).collect::<Vec<_>>(),
            "skipped": self.skipped.iter().map(|skipped| note(&skipped.error)).collect::<Vec<_>>(),
            "warnings": self.warnings.iter().map(note).collect::<Vec<_>>(),
        })
    }

    fn read_folder(&mut self, folder: &Path, source: Source) -> Result<(), FileError> {
        let files: Vec<_> = paths::markdown_files(folder).take(limits::ROLE_FILES + 1).collect();
        if files.len() > limits::ROLE_FILES {
            let message =
                format!("it has more than the limit of {} role files", limits::ROLE_FILES);
            return Err(FileError::new(folder, message, "move out the files that are not roles"));
        }
        let mut first_with_name = HashMap::new();
        for path in &files {
            let Some(role) = self.read_file(path, source) else { continue };
            let first = *first_with_name.entry(key(&role.name)).or_insert(path);
            if first != path {
                self.warnings.push(duplicate(&role.name, path, first));
            }
            self.all.push(role);
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path, source: Source) -> Option<Role> {
        let parsed = read(path).and_then(|contents| file::parse(path, source, &contents));
        let (error, possible_names) = match parsed {
            Ok(parsed) if parsed.has_header => {
                self.warnings.extend(parsed.warnings);
                return Some(parsed.role);
            }
            Ok(_) => {
                let fix =
                    "to make it a role, add frontmatter with a `name`, or give its path in `use`";
                (FileError::new(path, "no frontmatter", fix), Vec::new())
            }
            Err(error) => (error, possible_names(path)),
        };
        self.skipped.push(Skipped { error, source, possible_names });
        None
    }
}

fn read(path: &Path) -> Result<String, FileError> {
    text::read_optional(path, limits::ROLE_BYTES)?.ok_or_else(|| {
        FileError::new(path, "it links to a file that is missing", "fix or remove the link")
    })
}

/// The role names that a damaged file may define: its file name, and the `name` in its header.
fn possible_names(path: &Path) -> Vec<String> {
    let mut head = Vec::new();
    if path.is_file() {
        // The read error is already reported, so another one here is ignored.
        let _ = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    }
    let head = String::from_utf8_lossy(&head);
    let named = head.lines().find_map(|line| line.strip_prefix("name:"));
    let named = named.map(|name| key(name.trim().trim_matches(['"', '\''])));
    named.into_iter().chain([key(&file::stem(path))]).collect()
}

/// `Code Reviewer`, `code_reviewer` and `code-reviewer` are one name.
fn key(name: &str) -> String {
    text::fold(name.trim()).replace([' ', '_'], "-")
}

fn duplicate(name: &str, path: &Path, other: &Path) -> FileError {
    let message = format!("duplicate name `{name}`, which {} has too", other.display());
    FileError::new(path, message, "rename one of them, or choose one by its path in `use`")
}
