//! One role file, read into a [`Role`].

use std::path::Path;

use yaml_rust2::Yaml;

use super::frontmatter::{self, Split};
use super::{Role, Source};
use crate::{FileError, text};

pub(super) struct Parsed {
    pub role: Role,
    pub warnings: Vec<FileError>,
    /// Without a header the file is a role only where it is named by its path.
    pub has_header: bool,
}

pub(super) fn parse(path: &Path, source: Source, contents: &str) -> Result<Parsed, FileError> {
    let mut role = Role {
        name: stem(path),
        description: String::new(),
        source,
        path: (source != Source::Builtin).then(|| path.to_owned()),
        tools: None,
        disallowed_tools: Vec::new(),
        model: None,
        prompt: contents.trim().to_owned(),
    };
    let (header, body, line) = match frontmatter::split(contents) {
        Split::Absent => return Ok(Parsed { role, warnings: Vec::new(), has_header: false }),
        Split::Unclosed { line } => {
            let fix = "end it with a line of three dashes";
            return Err(FileError::new(path, "the frontmatter is never closed", fix).at(line));
        }
        Split::Found { header, body, line } => (header, body, line),
    };
    let mut reader =
        Reader { path, contents, fields: frontmatter::fields(header), warnings: Vec::new() };
    if line > 1 {
        let fix = "move it to the top, or Claude Code itself may skip the file";
        reader
            .warnings
            .push(FileError::new(path, "frontmatter does not start on line 1", fix).at(line));
    }
    match reader.text("name")? {
        Some(name) => role.name = text::nfc(name.lines().next().unwrap_or_default().trim()),
        None => reader.warn("name", "it has no name, so the file's name is used", "add `name: …`"),
    }
    role.description = reader.text("description").ok().flatten().unwrap_or_default();
    role.model =
        reader.text("model")?.and_then(|model| Some(model.lines().next()?.trim().to_owned()));
    role.tools = reader.tools(header);
    role.disallowed_tools = reader.values("disallowedtools").flat_map(denied_tools).collect();
    role.prompt = body.trim().to_owned();
    Ok(Parsed { role, warnings: reader.warnings, has_header: true })
}

pub(super) fn stem(path: &Path) -> String {
    text::nfc(&path.file_stem().unwrap_or_default().to_string_lossy())
}

struct Reader<'a> {
    path: &'a Path,
    contents: &'a str,
    fields: Vec<(String, Yaml)>,
    warnings: Vec<FileError>,
}

impl Reader<'_> {
    fn values(&self, key: &str) -> impl Iterator<Item = &Yaml> {
        self.fields.iter().filter(move |(found, _)| found == key).map(|(_, value)| value)
    }

    fn fault(&self, key: &str, message: &str, fix: &str) -> FileError {
        let starts =
            |line: &str| text::strip_prefix_ignoring_case(line.trim_start(), key).is_some();
        let line = self.contents.lines().position(starts).map(|index| index + 1);
        FileError::new(self.path, message, fix).at(line)
    }

    fn warn(&mut self, key: &str, message: &str, fix: &str) {
        self.warnings.push(self.fault(key, message, fix));
    }

    fn text(&self, key: &str) -> Result<Option<String>, FileError> {
        match self.values(key).next() {
            None | Some(Yaml::Null) => Ok(None),
            Some(Yaml::String(text) | Yaml::Real(text)) => {
                Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
            }
            Some(Yaml::Integer(number)) => Ok(Some(number.to_string())),
            Some(_) => {
                Err(self.fault(key, &format!("{key} is not a string"), "write it as plain text"))
            }
        }
    }

    /// Where the header can be read in several ways, the one with the fewest tools wins.
    fn tools(&mut self, header: &str) -> Option<Vec<String>> {
        if self.values("allowedtools").next().is_some() {
            self.warn("allowed", "allowed-tools is read as tools", "rename the key to `tools`");
        }
        let mut lists: Vec<_> =
            self.values("tools").chain(self.values("allowedtools")).map(tool_names).collect();
        if lists.is_empty() {
            lists.push(tool_names(&frontmatter::stray_tools(header)?));
            let fix = "start the line with `tools:`, and close any quote above it";
            self.warn("tools", "tools is inside another value, and is applied all the same", fix);
        }
        let tools = lists.into_iter().filter(|list| list != &["*"]).reduce(|mut kept, other| {
            kept.retain(|tool| other.contains(tool));
            kept
        })?;
        if tools.is_empty() {
            self.warn(
                "tools",
                "the role has no tools",
                "list some, or remove the key to allow all",
            );
        }
        Some(tools)
    }
}

fn tool_names(value: &Yaml) -> Vec<String> {
    match value {
        Yaml::String(list) => split_tools(list),
        Yaml::Array(items) => items.iter().flat_map(tool_names).collect(),
        Yaml::Hash(switches) => {
            let enabled = switches.iter().filter(|(_, on)| on.as_bool() == Some(true));
            enabled.flat_map(|(name, _)| tool_names(name)).collect()
        }
        _ => Vec::new(),
    }
}

/// In a list of denials every name counts, however it is written.
fn denied_tools(value: &Yaml) -> Vec<String> {
    match value {
        Yaml::Hash(switches) => switches.keys().flat_map(tool_names).collect(),
        other => tool_names(other),
    }
}

/// Splits at commas and spaces, except within the brackets of `Bash(git add:*, git diff:*)`.
fn split_tools(list: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let separates = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (matches!(c, ',' | ';' | '，' | '、') || c.is_whitespace())
    };
    let uncommented: Vec<_> = list.lines().filter_map(|line| line.split('#').next()).collect();
    uncommented
        .join("\n")
        .split(separates)
        .map(|name| name.trim_matches(['[', ']', '"', '\'', '“', '”', '‘', '’', '-']).to_owned())
        .filter(|name| !name.is_empty())
        .collect()
}
