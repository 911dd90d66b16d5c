//! Restores the original tests, or the original definition of a check, in a file that has other
//! content too.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::inventory::regions;
use crate::lang::listed;
use crate::paths;
use crate::reader::Source;

const PACKAGE_KEYS: &str = "scripts config jest mocha ava tap c8 nyc vitest eslintConfig eslintIgnore prettier stylelint xo";
const CARGO_KEYS: &str = "lints test profile lib.test lib.doctest lib.harness package.autotests features.default \
    workspace.lints workspace.default-members workspace.exclude";
/// The tables under `tool` that say what is installed or built.
const PYTHON_BUILD_TOOLS: &str =
    "poetry uv pdm hatch setuptools setuptools_scm flit maturin rye pixi";

/// The new source with the old one's test code in place of its own.
pub(super) fn embedded(old: Option<&Source>, new: &Source) -> String {
    let mut originals = old
        .map(|old| {
            regions(old).into_iter().map(|it| (it.name, &old.text[it.range])).collect::<Vec<_>>()
        })
        .unwrap_or_default();
    let (mut text, mut done) = (String::new(), 0);
    for region in regions(new) {
        text.push_str(&new.text[done..region.range.start]);
        text.extend(
            originals
                .iter()
                .position(|(name, _)| *name == region.name)
                .map(|at| originals.remove(at).1),
        );
        done = region.range.end;
    }
    text.push_str(&new.text[done..]);
    text.extend(originals.iter().flat_map(|(_, code)| ["\n", code, "\n"]));
    text
}

/// The new manifest with the old definition of its checks, if `path` is a manifest that can be read.
pub(super) fn manifest(path: &str, old: &str, new: &str) -> Option<String> {
    match paths::file_name(path) {
        "package.json" => package(old, new),
        "Cargo.toml" => toml(old, new, |_| CARGO_KEYS.split(' ').map(str::to_owned).collect()),
        "pyproject.toml" => toml(old, new, |document| {
            let tools = document
                .get("tool")
                .and_then(Item::as_table_like)
                .into_iter()
                .flat_map(|table| table.iter());
            let checks =
                tools.map(|(name, _)| name).filter(|name| !listed(PYTHON_BUILD_TOOLS, name));
            checks
                .chain(["pdm.scripts", "hatch.envs.default.scripts", "rye.scripts"])
                .map(|name| format!("tool.{name}"))
                .collect()
        }),
        "build.gradle" | "build.gradle.kts" => with_new_span(old, new, "\ndependencies {", "\n}"),
        "pom.xml" => with_new_span(old, new, "<dependencies>", "</dependencies>"),
        "setup.cfg" => with_new_span(old, new, "[options]", "\n["),
        _ => None,
    }
}

fn package(old: &str, text: &str) -> Option<String> {
    let (old, new): (Value, Value) =
        (serde_json::from_str(old).ok()?, serde_json::from_str(text).ok()?);
    let mut restored = new.as_object()?.clone();
    for key in PACKAGE_KEYS.split(' ') {
        match old.get(key) {
            Some(value) => restored.insert(key.to_owned(), value.clone()),
            None => restored.shift_remove(key),
        };
    }
    // A new script may be needed to build. A new hook would run with an old script.
    if let Some(scripts) = restored.get_mut("scripts").and_then(Value::as_object_mut) {
        let is_hook = |name: &str| {
            ["pre", "post"]
                .iter()
                .filter_map(|it| name.strip_prefix(it))
                .any(|it| !old["scripts"][it].is_null())
        };
        for (name, script) in
            new["scripts"].as_object().into_iter().flatten().filter(|(name, _)| !is_hook(name))
        {
            scripts.entry(name).or_insert(script.clone());
        }
    }
    if Some(&restored) == new.as_object() {
        return Some(text.to_owned());
    }
    // A formatter may be among the checks, so the indentation stays.
    let indent = text.lines().nth(1).and_then(|line| line.split('"').next()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    restored.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter)).ok()?;
    Some(String::from_utf8(bytes).ok()? + "\n")
}

fn toml(old: &str, text: &str, keys: impl Fn(&DocumentMut) -> Vec<String>) -> Option<String> {
    let (old, mut new): (DocumentMut, DocumentMut) = (old.parse().ok()?, text.parse().ok()?);
    for key in [keys(&old), keys(&new)].concat() {
        let original = key.split('.').try_fold(old.as_item(), |item, part| item.get(part));
        let (tables, last) = key.rsplit_once('.').unwrap_or(("", &key));
        let mut table = new.as_item_mut();
        if original.is_none()
            && key.split('.').try_fold(&*table, |item, part| item.get(part)).is_none()
        {
            continue;
        }
        for part in tables.split('.').filter(|part| !part.is_empty()) {
            let mut implicit = toml_edit::Table::new();
            implicit.set_implicit(true);
            table = table.as_table_like_mut()?.entry(part).or_insert(Item::Table(implicit));
        }
        match original {
            Some(original) => table.as_table_like_mut()?.insert(last, original.clone()),
            None => table.as_table_like_mut()?.remove(last),
        };
    }
    let restored = new.to_string();
    let meaning = |text: &str| toml::from_str::<toml::Table>(text).ok();
    Some(if meaning(&restored) == meaning(text) { text.to_owned() } else { restored })
}

/// The old text with the new one's list of dependencies.
fn with_new_span(old: &str, new: &str, start: &str, end: &str) -> Option<String> {
    let span = |text: &str| -> Option<Range<usize>> {
        let from = text.find(start)?;
        Some(from..text[from + 1..].find(end).map_or(text.len(), |at| from + 1 + at))
    };
    let (from, to) = (span(new)?, span(old)?);
    Some([&old[..to.start], &new[from], &old[to.end..]].concat())
}

pub(super) fn is_manifest(path: &str) -> bool {
    listed(
        "package.json Cargo.toml pyproject.toml build.gradle build.gradle.kts pom.xml",
        paths::file_name(path),
    )
}
