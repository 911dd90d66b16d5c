//! Reading the rule files and following their imports, never out of the project.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::{RuleFile, Rules, imports};
use crate::paths::{self, Target};
use crate::{FileError, limits, text};

pub(super) const TOPICS: &str = ".claude/rules/";

pub(super) fn load(root: &Path) -> Result<Rules, FileError> {
    let mut loader = Loader { root: paths::canonical(root), ..Loader::default() };
    for name in root_files(root) {
        match paths::follow(&loader.root, Path::new(&name)) {
            Target::Inside(path) => {
                loader.queue.push_back(Pending { path, name: name.clone(), root: name, depth: 0 });
            }
            Target::Outside => loader.rules.warnings.push(FileError::new(
                root.join(name),
                "it links to a file outside the project, so baton does not read it",
                "copy that file into the project",
            )),
            Target::Missing => {}
        }
    }
    // Breadth first, so that a file's depth is that of its shortest chain of imports.
    while let Some(next) = loader.queue.pop_front() {
        loader.visit(next)?;
    }
    Ok(loader.rules)
}

fn root_files(root: &Path) -> Vec<String> {
    let top = paths::names_in(root);
    let inner = paths::names_in(&root.join(".claude"));
    let at_top = |name| paths::spelled(&top, name).cloned();
    let nested = paths::spelled(&inner, "CLAUDE.md").map(|name| format!(".claude/{name}"));
    let topics = paths::markdown_files(&root.join(TOPICS)).map(|path| paths::relative(root, &path));
    [at_top("CLAUDE.md"), nested, at_top("CLAUDE.local.md"), at_top("AGENTS.md")]
        .into_iter()
        .flatten()
        .chain(topics)
        .collect()
}

struct Pending {
    /// With links followed.
    path: String,
    name: String,
    root: String,
    depth: usize,
}

#[derive(Default)]
struct Loader {
    root: PathBuf,
    rules: Rules,
    queue: VecDeque<Pending>,
    index_by_path: HashMap<String, usize>,
    index_by_content: HashMap<(String, Vec<String>), usize>,
    bytes: usize,
}

impl Loader {
    fn visit(&mut self, next: Pending) -> Result<(), FileError> {
        let index = match self.index_by_path.get(&next.path) {
            Some(index) => *index,
            None => {
                let Some(text) = self.read(&next)? else { return Ok(()) };
                let index = self.add(&next, text);
                self.index_by_path.insert(next.path.clone(), index);
                index
            }
        };
        let file = &mut self.rules.files[index];
        for name in [next.path, next.name] {
            if !file.names().any(|known| known == name) {
                file.aliases.push(name);
            }
        }
        Ok(())
    }

    fn read(&mut self, next: &Pending) -> Result<Option<String>, FileError> {
        let file = self.root.join(&next.path);
        if is_private(&next.path) {
            let message = "it may contain secrets, so baton does not read it as a rule";
            self.rules.warnings.push(FileError::new(file, message, "put its name in backticks"));
            return Ok(None);
        }
        if next.depth > limits::IMPORT_DEPTH {
            let message =
                format!("it is more than {} imports away from {}", limits::IMPORT_DEPTH, next.root);
            return Err(FileError::new(
                file,
                message,
                format!("import it from {} itself", next.root),
            ));
        }
        let text = match text::read(&file, limits::RULES_BYTES) {
            Ok(text) => text,
            // `@logo.png` points at a picture; no rule is lost with it.
            Err(error) if !is_prose(&next.path) => {
                self.rules
                    .warnings
                    .push(FileError { fix: "put its name in backticks".into(), ..error });
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        self.bytes += text.len();
        if self.bytes > limits::RULES_BYTES {
            let message =
                format!("with it the rules pass the limit of {} KiB", limits::RULES_BYTES / 1024);
            return Err(FileError::new(
                file,
                message,
                "mention large files by path, without the @",
            ));
        }
        Ok(Some(text))
    }

    /// Adds the file, unless it is a copy of an earlier one, and returns its index.
    fn add(&mut self, next: &Pending, text: String) -> usize {
        let is_code = next.depth > 0 && !is_prose(&next.path);
        let imports = if is_code { Vec::new() } else { self.imports_of(&next.path, &text) };
        let fresh = self.rules.files.len();
        let index = *self
            .index_by_content
            .entry((text.trim().to_owned(), imports.clone()))
            .or_insert(fresh);
        if index == fresh {
            self.queue.extend(imports.iter().map(|path| Pending {
                path: path.clone(),
                name: path.clone(),
                root: next.root.clone(),
                depth: next.depth + 1,
            }));
            let (path, root) = (next.path.clone(), next.root.clone());
            self.rules.files.push(RuleFile { path, aliases: Vec::new(), root, imports, text });
        }
        index
    }

    fn imports_of(&mut self, path: &str, text: &str) -> Vec<String> {
        let folder = Path::new(path).parent().unwrap_or(Path::new(""));
        let mut found = Vec::new();
        let (mut line, mut counted) = (1, 0);
        for (offset, word) in imports::mentions(text) {
            line += text::line_at(&text[counted..], offset - counted) - 1;
            counted = offset;
            let targets =
                imports::spellings(&word).map(|word| paths::follow(&self.root, &folder.join(word)));
            let (problem, fix) = match targets {
                [Target::Inside(path), _] | [_, Target::Inside(path)] => {
                    found.extend((!found.contains(&path)).then_some(path));
                    continue;
                }
                [Target::Missing, Target::Missing] if !word.starts_with("~/") => {
                    if !paths::has_extension(imports::spellings(&word)[1], "md") {
                        continue;
                    }
                    ("names no file", "write the path from the folder of the importing file")
                }
                _ => (
                    "is outside the project, so baton does not read it",
                    "copy it into the project",
                ),
            };
            let warning =
                FileError::new(self.root.join(path), format!("the import @{word} {problem}"), fix);
            self.rules.warnings.push(warning.at(line));
        }
        found
    }
}

fn is_prose(path: &str) -> bool {
    ["md", "mdc", "mdx", "markdown", "txt"]
        .iter()
        .any(|extension| paths::has_extension(path, extension))
}

/// Files with secrets. They are never read as rules, which are stored and sent to models.
fn is_private(path: &str) -> bool {
    let is_template = [".example", ".sample", ".template"].iter().any(|end| path.ends_with(end));
    let private =
        |part: &str| [".git", ".env", ".npmrc"].contains(&part) || part.starts_with(".env.");
    !is_template && path.split('/').any(private)
}
