//! Where names are used. It goes by text, so that strings, settings and any language count.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::reader::LARGEST_SOURCE;
use crate::words::{mentions, occurrences, one_line, words};
use crate::{Change, ReadError, Tree, lang, paths};

/// Longer lines are minified code or data.
const LONGEST_LINE: usize = 2000;
/// A call is followed over this many lines, to see whether its arguments were edited.
const LONGEST_CALL: usize = 12;
const MOST_ALIASES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uses {
    pub name: String,
    /// How many were found, which may be more than are listed.
    pub total: usize,
    pub places: Vec<Use>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub path: String,
    pub line: usize,
    pub text: String,
    /// The other name by which this place knows it.
    pub alias: Option<String>,
    /// The change wrote this line, or the arguments that follow it.
    pub touched: bool,
}

/// Up to `limit` uses of each name in one tree.
pub fn uses(tree: &dyn Tree, names: &[String], limit: usize) -> Result<Vec<Uses>, ReadError> {
    Change::new(tree, tree, Vec::<String>::new()).uses(names, limit)
}

struct Search {
    uses: Uses,
    /// Each place with its rank: the untouched first, code before prose, and every file in turn.
    ranked: Vec<((bool, bool, usize), Use)>,
    /// Names under which a module re-exports it.
    exported_as: BTreeSet<String>,
    /// The modules whose default export it is.
    default_of: BTreeSet<String>,
}

pub(crate) fn search(change: &Change, names: &[String], limit: usize) -> Vec<Uses> {
    let mut seen = HashSet::new();
    let names: Vec<_> = names
        .iter()
        .map(String::as_str)
        .filter(|name| !name.is_empty() && seen.insert(*name))
        .collect();
    let start = |name: &&str| Search {
        uses: Uses { name: (*name).to_owned(), total: 0, places: Vec::new() },
        ranked: Vec::new(),
        exported_as: BTreeSet::new(),
        default_of: BTreeSet::new(),
    };
    let mut searches: Vec<_> = names.iter().map(start).collect();
    let mut files: BTreeSet<_> = change.after.find("", &names).into_iter().collect();
    for text in files
        .iter()
        .filter(|path| lang::of(path).is_some())
        .filter_map(|path| Some((path, readable(change, path)?)))
    {
        searches.iter_mut().for_each(|search| search.note_exports(text.0, &text.1));
    }
    let further: Vec<_> = searches
        .iter()
        .flat_map(|it| it.exported_as.iter().chain(&it.default_of))
        .map(String::as_str)
        .collect();
    files.extend(change.after.find("", &further));
    for path in &files {
        let Some(text) = readable(change, path) else { continue };
        let before =
            change.paths.contains(path).then(|| change.before.text(path).unwrap_or_default());
        let old_lines: Option<HashSet<_>> =
            before.as_ref().map(|text| text.lines().map(str::trim).collect());
        searches.iter_mut().for_each(|search| search.scan(path, &text, old_lines.as_ref(), limit));
    }
    let finish = |search: Search| Uses {
        places: search.ranked.into_iter().map(|(_, place)| place).collect(),
        ..search.uses
    };
    searches.into_iter().map(finish).collect()
}

impl Search {
    fn note_exports(&mut self, path: &str, text: &str) {
        let name = &self.uses.name;
        for line in text.lines().filter(|line| line.len() < LONGEST_LINE && mentions(line, name)) {
            let line = line.trim();
            let passes_on = line.starts_with("export ")
                || line.starts_with("pub ")
                || path.ends_with("__init__.py");
            if passes_on && self.exported_as.len() < MOST_ALIASES {
                self.exported_as.extend(alias_in(line, name).map(str::to_owned));
            }
            let whole =
                line.strip_prefix("export default ").or(line.strip_prefix("module.exports = "));
            if whole.is_some_and(|it| {
                !it.starts_with('{') && words(it).take(3).any(|word| word == name)
            }) {
                let module = paths::without_extension(path);
                self.default_of.insert(
                    paths::file_name(module.strip_suffix("/index").unwrap_or(module)).to_owned(),
                );
            }
        }
    }

    fn scan(&mut self, path: &str, text: &str, old_lines: Option<&HashSet<&str>>, limit: usize) {
        let name = self.uses.name.as_str();
        if !text.contains(name)
            && !self.exported_as.iter().chain(&self.default_of).any(|it| text.contains(it))
        {
            return;
        }
        let is_code = lang::is_source_extension(paths::extension(path));
        let is_prose = matches!(paths::extension(path), "md" | "mdx" | "rst" | "txt");
        let lines: Vec<_> = text
            .lines()
            .map(|line| if line.len() < LONGEST_LINE { line.trim() } else { "" })
            .collect();
        let local = lines
            .iter()
            .filter(|_| is_code)
            .filter_map(|line| alias_in(line, name).or_else(|| self.default_import(line)));
        let aliases: Vec<_> =
            self.exported_as.iter().map(String::as_str).chain(local.take(MOST_ALIASES)).collect();
        let mut found = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let is_comment =
                is_code && ["//", "/*", "* ", "# "].iter().any(|start| line.starts_with(start));
            let alias = aliases
                .iter()
                .find(|alias| mentions(line, alias))
                .filter(|_| !mentions(line, name));
            if is_comment
                || alias.is_none()
                    && occurrences(line, name).all(|at| is_code && is_definition(&line[..at]))
            {
                continue;
            }
            self.uses.total += 1;
            let touched =
                old_lines.is_some_and(|old| call(&lines[index..]).any(|line| !old.contains(line)));
            let place = Use {
                path: path.to_owned(),
                line: index + 1,
                text: one_line(line),
                alias: alias.map(|it| (*it).to_owned()),
                touched,
            };
            found.push(((touched, is_prose, found.len()), place));
        }
        self.ranked.extend(found);
        self.ranked.sort_by_key(|(rank, _)| *rank);
        self.ranked.truncate(limit);
    }

    /// The name in `import name from "./module"` or `const name = require("./module")`.
    fn default_import<'a>(&self, line: &'a str) -> Option<&'a str> {
        let specifier = line
            .split(['"', '\''])
            .nth(1)
            .filter(|_| line.starts_with("import ") || line.contains("= require("))?;
        let is_ours =
            self.default_of.contains(paths::without_extension(paths::file_name(specifier)));
        let (_, rest) = line.split_once(' ').filter(|_| is_ours)?;
        words(rest).next().filter(|word| rest.starts_with(word))
    }
}

/// The other name in `name as other`, `{ name: other } = …` or `other = name`.
fn alias_in<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let alias = |at: usize| {
        let (before, after) = (&line[..at], &line[at + name.len()..]);
        let is_import = ["import ", "export ", "from ", "use ", "pub use "]
            .iter()
            .any(|it| line.starts_with(it))
            || before.is_empty();
        if let Some(rest) = after.strip_prefix(" as ").filter(|_| is_import) {
            return words(rest).next();
        }
        if let Some(rest) = after.strip_prefix(':').filter(|rest| rest.contains("} = ")) {
            return words(rest).next();
        }
        let (left, owner) = before.split_once(" = ")?;
        let is_whole = after.trim_end_matches(';').is_empty() && !owner.contains([' ', '(']);
        words(left).last().filter(|_| is_whole && !left.contains([':', '[', '.']))
    };
    occurrences(line, name)
        .find_map(alias)
        .filter(|alias| *alias != name && !matches!(*alias, "default" | "_"))
}

fn is_definition(before: &str) -> bool {
    before.split_whitespace().next_back().is_some_and(|word| {
        lang::listed("function def fn fun class struct enum trait interface", word)
    })
}

/// The first of `lines`, and those that close its parentheses.
fn call<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut open = None;
    lines.iter().copied().take(LONGEST_CALL).take_while(move |line| {
        let goes_on = open != Some(0);
        open = Some(
            (open.unwrap_or(0) + line.matches('(').count())
                .saturating_sub(line.matches(')').count()),
        );
        goes_on
    })
}

fn readable(change: &Change, path: &str) -> Option<String> {
    let is_generated = [".lock", "-lock.json", "-lock.yaml", ".min.js", ".map"]
        .iter()
        .any(|end| path.ends_with(end));
    let bytes = (!is_generated).then(|| change.after.bytes(path))??;
    (bytes.len() <= LARGEST_SOURCE).then(|| String::from_utf8_lossy(&bytes).into_owned())
}
