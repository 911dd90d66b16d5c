//! Compares the public API of two trees.
//!
//! The changed files are outlined first. Only if one of them lost or altered a declaration are the
//! entry points followed, and then only into files that can lead to it.

mod fit;
mod flow;
mod items;
mod members;
mod resolve;
mod scope_ref;
mod signatures;
mod suspects;
mod types;
mod walk;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::lang::{self, Entry, Language};
use crate::reader::Reader;
use crate::{Change, is_test_path, paths};
use resolve::Resolver;
use suspects::Suspects;
use walk::Walk;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiReport {
    pub changes: Vec<ApiChange>,
    /// Changed signatures that are shown neither to break users nor to be compatible.
    pub unproven: Vec<ApiChange>,
    pub unverified: Vec<Unverified>,
}

/// A public name that was removed, or changed in a way that can break its users.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiChange {
    /// As users reach it: `Client.send`, `shop.cart.total`, `io::Reader::new`.
    pub name: String,
    /// The word to search for to find its uses.
    pub symbol: String,
    /// Where it is declared now, or where it was if it is gone.
    pub path: String,
    pub line: usize,
    pub before: String,
    /// `None` if it was removed.
    pub after: Option<String>,
    /// What breaks, such as "parameter `retries` is new and required".
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unverified {
    pub path: String,
    pub reason: String,
}

pub(crate) fn compare(change: &Change, configured: &[String]) -> ApiReport {
    let is_configured =
        |path: &str| configured.iter().any(|pattern| baton_glob::covers(pattern, path));
    let relevant = |path: &&str| !is_test_path(path) || is_configured(path);
    let files: Vec<&str> = change.paths.iter().map(String::as_str).filter(relevant).collect();
    let mut unverified: BTreeSet<_> =
        files.iter().filter_map(|path| unreadable(change, path)).collect();
    let suspects = Suspects::among(change, &files);
    if suspects.files.is_empty() {
        return ApiReport { unverified: unverified.into_iter().collect(), ..ApiReport::default() };
    }

    let (old_entries, new_entries) = if configured.is_empty() {
        own_entries(change, &suspects.files, &files)
    } else {
        let entries = configured_entries(&change.before, configured);
        (entries.clone(), entries)
    };
    let before = Resolver::new(&change.before, &files, &suspects);
    let after = Resolver::new(&change.after, &files, &suspects);
    let mut walk = Walk::new(&before, &after, &suspects);
    for entry in &old_entries {
        let same_id = || new_entries.iter().filter(|new| new.id == entry.id);
        let kept = same_id().any(|new| new.file == entry.file);
        // Code that has gained a declaration file is still best compared with itself.
        let is_declared_only = !is_declaration(&entry.file)
            && same_id().next().is_some()
            && same_id().all(|new| is_declaration(&new.file));
        if kept || is_declared_only && change.after.exists(&entry.file) {
            walk.entry(entry, [entry.file.as_str()].into_iter());
        } else {
            walk.entry(entry, same_id().map(|new| new.file.as_str()));
        }
    }
    for source in suspects.files.iter().filter_map(|path| change.before.source(path)) {
        let public = match configured {
            [] => source.language.publishes_globals(&change.before, &source.path),
            _ => is_configured(&source.path),
        };
        if public {
            walk.globals(source);
        }
    }
    let mut report = walk.finish();
    defer_to_declarations(&mut report, &old_entries, &suspects);
    drop_repeats(&mut report.changes);
    let mut named: BTreeSet<_> = report.changes.iter().map(|it| it.name.clone()).collect();
    report.unproven.retain(|it| named.insert(it.name.clone()));
    unverified.extend(report.unverified);
    report.unverified = unverified.into_iter().collect();
    report.unverified.dedup_by(|a, b| a.path == b.path);
    report
}

/// Untyped code does not show what is optional, so declarations that were updated with it decide.
fn defer_to_declarations(report: &mut ApiReport, entries: &[Entry], suspects: &Suspects) {
    let is_redeclared = |file: &str| {
        let mut own = entries.iter().filter(|it| it.file == file && !is_declaration(file));
        own.any(|entry| {
            let mut peers = entries.iter().filter(|it| it.id == entry.id);
            peers.any(|it| is_declaration(&it.file) && suspects.files.contains(&it.file.as_str()))
        })
    };
    let is_untyped = |it: &mut ApiChange| {
        it.after.is_some() && paths::extension(&it.path).ends_with("js") && is_redeclared(&it.path)
    };
    report.unproven.extend(report.changes.extract_if(.., is_untyped));
}

fn is_declaration(path: &str) -> bool {
    path.ends_with(".pyi") || paths::without_extension(path).ends_with(".d")
}

/// Overloads and accessors repeat a name, and a declaration file repeats the code beside it.
fn drop_repeats(changes: &mut Vec<ApiChange>) {
    changes.dedup_by(|a, b| (&a.name, &a.reason, &a.path) == (&b.name, &b.reason, &b.path));
    let is_declaration = |it: &ApiChange| is_declaration(&it.path);
    let key = |it: &ApiChange| (it.name.clone(), it.reason.clone());
    let mut seen: BTreeSet<_> = changes.iter().filter(|it| !is_declaration(it)).map(key).collect();
    changes.retain(|it| !is_declaration(it) || seen.insert(key(it)));
}

fn unreadable(change: &Change, path: &str) -> Option<Unverified> {
    let extension = paths::extension(path);
    let reason = if lang::of(path).is_some() {
        let flaw = |reader: &Reader| reader.source(path)?.flaw.clone();
        let earlier = || Some(format!("before the change, {}", flaw(&change.before)?));
        flaw(&change.after).or_else(earlier).or_else(|| edited_macro(change, path))?
    } else if lang::is_source_extension(extension) {
        format!("baton does not read .{extension} files")
    } else {
        return None;
    };
    Some(Unverified { path: path.to_owned(), reason })
}

/// A macro is expanded only in its own file, so an edit to one that declares names, or to a call
/// from elsewhere, is reported as unverified.
fn edited_macro(change: &Change, path: &str) -> Option<String> {
    let (old, new) = (change.before.source(path)?, change.after.source(path)?);
    let (had, has) = (old.outline(), new.outline());
    let kept: BTreeSet<_> = has.generators.lines().map(str::trim).collect();
    let is_lost =
        |line: &str| (line.starts_with("pub ") || line.starts_with("impl")) && !kept.contains(line);
    let is_edited = had.generators.lines().map(str::trim).any(is_lost)
        || had.unread_calls.iter().any(|call| !has.unread_calls.contains(call));
    (is_edited && old.language.publishes_globals(&change.before, path))
        .then(|| "a macro that may declare public names changed".to_owned())
}

fn own_entries(change: &Change, suspects: &[&str], changed: &[&str]) -> (Vec<Entry>, Vec<Entry>) {
    let mut old = BTreeSet::new();
    for (language, files) in by_language(suspects.iter().copied()) {
        let importers = language.importers(&change.before, &files);
        let files: Vec<_> = files.into_iter().chain(importers.iter().map(String::as_str)).collect();
        old.extend(language.entries(&change.before, &files));
    }
    let mut new = BTreeSet::new();
    let files = old.iter().map(|entry| entry.file.as_str()).chain(changed.iter().copied());
    for (language, files) in by_language(files) {
        new.extend(language.entries(&change.after, &files));
    }
    (old.into_iter().collect(), new.into_iter().collect())
}

fn by_language<'a>(
    files: impl Iterator<Item = &'a str>,
) -> Vec<(&'static dyn Language, Vec<&'a str>)> {
    let mut groups: Vec<(&'static dyn Language, Vec<&str>)> = Vec::new();
    for file in files {
        let Some(language) = lang::of(file).or_else(|| lang::of_manifest(file)) else { continue };
        match groups.iter_mut().find(|(known, _)| known.grammar("") == language.grammar("")) {
            Some((_, files)) => files.push(file),
            None => groups.push((language, vec![file])),
        }
    }
    groups
}

fn configured_entries(reader: &Reader, patterns: &[String]) -> Vec<Entry> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        let path = paths::join("", pattern);
        if reader.exists(&path) {
            files.insert(path);
            continue;
        }
        let wild = path.find(|c: char| "*?[{".contains(c) || !c.is_ascii());
        let folder = wild.map_or(path.as_str(), |at| paths::parent(&path[..at]));
        let matches = |file: &String| baton_glob::covers(pattern, file) && !is_test_path(file);
        files.extend(reader.list(folder).into_iter().filter(matches));
    }
    let entry = |file: String| Entry { id: file.clone(), prefix: String::new(), file };
    files.into_iter().filter(|file| lang::of(file).is_some()).map(entry).collect()
}
