//! The section of the rules that says how the project is laid out.

use serde::{Deserialize, Serialize};

use super::{RuleFile, Rules, imports};
use crate::markdown::{self, Kind, Line};
use crate::text;

/// Matched anywhere in a title, once that has lost its case, spaces and symbols.
const SUBJECTS: [&str; 17] = [
    "project",
    "directory",
    "directories",
    "repository",
    "repo",
    "module",
    "folder",
    "file",
    "codebase",
    "package",
    "workspace",
    "프로젝트",
    "폴더",
    "디렉토리",
    "디렉터리",
    "모듈",
    "패키지",
];
const ASPECTS: [&str; 6] = ["structure", "layout", "organization", "organisation", "tree", "구조"];
const ANYWHERE: [&str; 6] =
    ["architecture", "아키텍처", "아키텍쳐", "파일구조", "코드구조", "저장소구조"];
const ALONE: [&str; 5] = ["structure", "layout", "codestructure", "codemap", "구조"];

/// How a line that is yet to be written starts or ends.
const PLACEHOLDER_STARTS: [&str; 12] = [
    "todo",
    "tbd",
    "fixme",
    "placeholder",
    "comingsoon",
    "tobe",
    "fillin",
    "fillthis",
    "describe",
    "addyour",
    "여기에",
    "추후",
];
const PLACEHOLDER_ENDS: [&str; 9] =
    ["here", "tbd", "예정", "미정", "작성하세요", "주세요", "작성필요", "작성중", "준비중"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// The rule file that contains the section.
    pub path: String,
    /// The section with its heading, followed by the files that it imports.
    pub text: String,
}

pub(super) fn find(file: &RuleFile, rules: &Rules) -> Option<Structure> {
    let lines = markdown::lines(&file.text);
    lines.iter().enumerate().find_map(|(index, heading)| {
        let Kind::Heading(level) = heading.kind else { return None };
        if !is_about_structure(heading.text) {
            return None;
        }
        let below = &lines[index + 1..];
        let length =
            below.iter().position(|line| matches!(line.kind, Kind::Heading(next) if next <= level));
        let end = length.map_or(file.text.len(), |length| below[length].start);
        let section = file.text[heading.start..end].trim();
        let imported = imported_in(section, file, rules);
        let filled = below[..length.unwrap_or(below.len())].iter().any(says_something)
            || imported.iter().any(|text| markdown::lines(text).iter().any(says_something));
        let text = [&[section], imported.as_slice()].concat().join("\n\n");
        filled.then(|| Structure { path: file.path.clone(), text })
    })
}

fn imported_in<'a>(section: &str, file: &RuleFile, rules: &'a Rules) -> Vec<&'a str> {
    let words = imports::mentions(section);
    let is_mentioned = |path: &&String| {
        let name = path.rsplit('/').next().unwrap_or(path);
        words.iter().any(|(_, word)| word.contains(name))
    };
    let files = file.imports.iter().filter(is_mentioned).filter_map(|path| rules.file(path));
    files.map(|file| file.text.trim()).collect()
}

fn letters(text: &str) -> String {
    text::fold(text).chars().filter(|c| c.is_alphabetic()).collect()
}

fn is_about_structure(heading: &str) -> bool {
    let title = letters(heading);
    let has = |words: &[&str]| words.iter().any(|word| title.contains(word));
    let title_without_lookalikes = title.replace("infrastructure", "").replace("worktree", "");
    let has_aspect = ASPECTS.iter().any(|word| title_without_lookalikes.contains(word));
    has(&ANYWHERE)
        || ALONE.contains(&title.as_str())
        || (has(&SUBJECTS) && has_aspect && !title.contains("report"))
}

fn says_something(line: &Line<'_>) -> bool {
    let text = markdown::list_item(line.text)
        .unwrap_or(line.text)
        .trim()
        .trim_matches(['*', '_', '>', ' ']);
    let is_fence = text.starts_with("```") || text.starts_with("~~~");
    let is_import = text.starts_with('@') && !text.contains(' ');
    if is_fence || is_import || matches!(line.kind, Kind::Heading(_) | Kind::Decoration) {
        return false;
    }
    let words = letters(text);
    let bracketed = [('[', ']'), ('(', ')'), ('<', '>'), ('{', '}')].iter().any(|(open, close)| {
        text.starts_with(*open) && text.find(*close) == Some(text.trim_end_matches(*close).len())
    });
    // A line with a path is no placeholder, even if it starts with `todo/` or ends with "here".
    let names_path = text.contains('/') && words != "na";
    let is_prompt = PLACEHOLDER_STARTS.iter().any(|start| words.starts_with(start))
        || PLACEHOLDER_ENDS.iter().any(|end| words.ends_with(end))
        || ["na", "none", "wip", "없음"].contains(&words.as_str());
    let is_note_to_self = text.starts_with("TODO") || text.starts_with("TBD");
    !(words.is_empty() || bracketed || is_note_to_self || (is_prompt && !names_path))
}
