//! The gate for all that leaves the machine. It knows the project's secrets, keys in well-known
//! formats, and the user's uncommitted and ignored files.
//!
//! What must leave byte for byte, as a commit must, is checked and refused. What is only read, as a
//! report is, is redacted.

mod leak;
mod lines;
mod private;
mod remembered;
mod sources;

use std::cell::{Cell, LazyCell, OnceCell};
use std::collections::HashSet;
use std::path::Path;

use baton_agents::{Secret, Secrets};
use baton_core::Event;
use baton_workspace::{Mode, Oid, Repo};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::leak::{Leak, LeakKind, Spot};
use self::private::{Private, Public};
use self::sources::Sources;
use crate::context::gather_secrets_with_run;
use crate::error::At;
use crate::origin::base_commit;
use crate::{Project, Record, Result};

/// The content of the `generator` tag of an HTML report.
pub const REPORT_MARK: &str = "baton report";

/// Whether a file with these contents is an HTML report of baton's.
pub fn is_report(contents: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&contents[..contents.len().min(1024)]);
    // The first release wrote no such tag.
    let marks = [&format!("content=\"{REPORT_MARK}\""), " · baton</title>"];
    start.starts_with("<!DOCTYPE html>") && marks.iter().any(|mark| start.contains(mark))
}

/// The gate of one run.
pub struct LeakGate {
    repo: Repo,
    secrets: Secrets,
    sources: Sources,
    /// The run's base commit. The user committed what it has, so that is not private.
    base: Option<Oid>,
    /// What the user asked for is theirs to publish, wherever it came from.
    request: String,
    /// The commits that the receiver already has. A secret in one of them is not new.
    published: Vec<Oid>,
    home: Option<String>,
    /// Both take a pass over whole trees, so they wait until something is found.
    public: OnceCell<Public>,
    old_secrets: OnceCell<HashSet<Vec<u8>>>,
    withheld: Cell<bool>,
}

impl LeakGate {
    pub fn new(project: &Project, record: &Record) -> Result<LeakGate> {
        let home = project.env.get("HOME").and_then(|home| home.to_str());
        Ok(LeakGate {
            repo: project.repo.clone(),
            secrets: gather_secrets_with_run(project, record)?,
            sources: Sources::gather(project, record)?,
            base: base_commit(&record.origin(&project.repo)?),
            request: record.state.request().text.clone(),
            published: Vec::new(),
            home: home.map(|home| home.trim_end_matches('/').to_owned()).filter(|h| !h.is_empty()),
            public: OnceCell::new(),
            old_secrets: OnceCell::new(),
            withheld: Cell::new(false),
        })
    }

    /// For a receiver that already has these commits.
    pub fn beyond(self, published: Vec<Oid>) -> LeakGate {
        LeakGate { published, old_secrets: OnceCell::new(), ..self }
    }

    /// What `contents` would give away: the first place of each secret and of each private file.
    pub fn check(&self, place: &str, contents: &[u8]) -> Vec<Leak> {
        let mut found = Vec::new();
        let text = lines::without_zeros(contents);
        for (at, secret) in self.new_secrets(&text) {
            found.push((Spot::Line(1 + line_index(&text, at)), LeakKind::Secret(secret)));
        }
        let copy = |source| LeakKind::Copy(self.secrets.mask(source));
        let copies =
            self.with_public(contents, |private, public| private.copies_in(contents, public));
        found.extend(
            copies.iter().map(|c| (c.line.map_or(Spot::Whole, Spot::Line), copy(c.source))),
        );
        found.extend(self.sources.unread_original(contents).map(|path| (Spot::Whole, copy(path))));
        // A remembered line may still be a secret, or in its source.
        let mut seen = HashSet::new();
        found.retain(|(spot, kind)| seen.insert(*spot) || matches!(kind, LeakKind::Secret(_)));
        found.into_iter().map(|(spot, kind)| self.leak(place, spot, kind)).collect()
    }

    /// Notes what the run's files and reports have of private ones, for the gates of later commands.
    pub(crate) fn remember_copies(&self, record: &Record) -> Result<()> {
        let work = &record.state.work;
        let changes =
            self.repo.changes(&Oid::from(&*work.base().tree), &Oid::from(&*work.head().tree))?;
        let files = changes.iter().filter(|change| change.mode != Mode::Submodule);
        let blobs: Vec<_> = files.filter_map(|change| change.blob.as_ref()).collect();
        let mut copied = Vec::new();
        self.repo.each_blob(&blobs, |_, contents| copied.extend(self.copied_parts(contents)))?;
        for entry in &record.entries {
            if let Event::StepAccepted { report, .. } = &entry.event {
                let mut report = report.clone();
                copied.extend(
                    report.prose_mut().iter().flat_map(|text| self.copied_parts(text.as_bytes())),
                );
            }
        }
        copied.iter().try_for_each(|(source, part)| remembered::add(&record.dir, source, part))
    }

    /// The parts of `contents` that are private, each with the name of its source.
    fn copied_parts(&self, contents: &[u8]) -> Vec<(String, Vec<u8>)> {
        let mut parts =
            self.with_public(contents, |private, public| private.parts_of(contents, public));
        let text = lines::without_zeros(contents);
        for (at, secret) in self.new_secrets(&text) {
            if let Secret::Value(name) = secret {
                let line = text.split(|byte| *byte == b'\n').nth(line_index(&text, at));
                parts.extend(line.map(|line| (format!("the file with {name}"), line.to_vec())));
            }
        }
        parts
    }

    /// What the name of a file or a branch would give away.
    pub fn check_name(&self, name: &str) -> Vec<Leak> {
        let found = self.new_secrets(name.as_bytes()).into_iter();
        found.map(|(_, secret)| self.leak(name, Spot::Name, LeakKind::Secret(secret))).collect()
    }

    /// Prose, without secrets, lines copied from private files, or the user's home folder.
    pub fn redact(&self, text: &str) -> String {
        self.redact_with(text, Private::withhold_copies)
    }

    /// As [`LeakGate::redact`], for a diff, a log or a brief. Those quote the snapshot, so they
    /// lose even the short lines of private files.
    pub fn redact_quotes(&self, text: &str) -> String {
        self.redact_with(text, Private::withhold_quotes)
    }

    /// The record with every text in it redacted, to render for others. It is not for storing.
    pub fn redact_record(&self, record: &Record) -> Result<Record> {
        let mut entries = record.entries.clone();
        // These name the user's own files.
        entries.retain(|entry| !matches!(entry.event, Event::BackedUp { .. }));
        for entry in &mut entries {
            self.redact_texts(&mut entry.event).at(record.dir.journal())?;
            self.redact_texts(&mut entry.consequences).at(record.dir.journal())?;
        }
        Ok(record.with_entries(entries))
    }

    /// Whether any line has been left out as private.
    pub fn has_withheld(&self) -> bool {
        self.withheld.get()
    }

    /// `text`, with `~` for the user's home folder.
    pub fn without_home(&self, text: &str) -> String {
        let Some(home) = &self.home else { return text.to_owned() };
        let in_a_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let (mut shown, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(home) {
            let end = start + home.len();
            if !text[..start].ends_with(in_a_name) && !text[end..].starts_with(in_a_name) {
                shown.extend([&text[done..start], "~"]);
                done = end;
            }
        }
        shown + &text[done..]
    }

    fn redact_with(&self, text: &str, withhold: fn(&Private, &str, &Public) -> String) -> String {
        let shown =
            self.with_public(text.as_bytes(), |private, public| withhold(private, text, public));
        let count = |text: &str| text.matches(private::WITHHELD).count();
        self.withheld.update(|withheld| withheld || count(&shown) > count(text));
        self.without_home(&self.secrets.mask(&shown))
    }

    fn redact_texts<T: Serialize + DeserializeOwned>(
        &self,
        data: &mut T,
    ) -> serde_json::Result<()> {
        let mut value = serde_json::to_value(&*data)?;
        let mut pending = vec![&mut value];
        while let Some(value) = pending.pop() {
            match value {
                // Object ids stay, since rendering reads the objects.
                Value::String(id) if id.len() >= 40 && hex::decode(&*id).is_ok() => {
                    *id = self.secrets.mask(id);
                }
                Value::String(text) => *text = self.redact(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        serde_json::from_value(value).map(|redacted| *data = redacted)
    }

    fn leak(&self, place: &str, spot: Spot, kind: LeakKind) -> Leak {
        Leak { place: self.secrets.mask(place), spot, kind }
    }

    /// Where each secret that the receiver lacks first occurs.
    fn new_secrets(&self, text: &[u8]) -> Vec<(usize, Secret)> {
        let old = LazyCell::new(|| self.old_secrets.get_or_init(|| self.find_old_secrets()));
        let (mut new, mut starts) = (Vec::<(usize, Secret)>::new(), HashSet::new());
        for (range, secret) in self.secrets.find(text) {
            // A known value may be in a well-known format too.
            let is_new = !old.contains(&text[range.clone()]) && starts.insert(range.start);
            if is_new && new.iter().all(|(_, seen)| *seen != secret) {
                new.push((range.start, secret));
            }
        }
        new
    }

    /// Those that are published, and the values in the base commit's own files of settings, which
    /// are defaults for development.
    fn find_old_secrets(&self) -> HashSet<Vec<u8>> {
        let mut old = HashSet::new();
        let mut note = |text: &[u8], counts: fn(&Secret) -> bool| {
            let found = self.secrets.find(text);
            // A key stays a key, even if a variable has it as its value.
            let excluded: HashSet<_> =
                found.iter().filter(|(_, s)| !counts(s)).map(|(range, _)| range.clone()).collect();
            let counted = found.iter().filter(|(range, _)| !excluded.contains(range));
            old.extend(counted.map(|(range, _)| text[range.clone()].to_vec()));
        };
        for commit in &self.published {
            self.each_file(commit, |_| true, |text| note(text, |_| true));
        }
        let is_settings = |path: &str| {
            let name = Path::new(path).file_name().and_then(|name| name.to_str());
            name.is_some_and(Secrets::are_assigned_in)
        };
        if let Some(base) = &self.base {
            self.each_file(base, is_settings, |text| note(text, |s| matches!(s, Secret::Value(_))));
        }
        old
    }

    fn with_public<'a, T>(&'a self, text: &[u8], ask: impl Fn(&'a Private, &Public) -> T) -> T {
        let private = &self.sources.private;
        if self.public.get().is_none() && !private.may_be_in(text) {
            return ask(private, &Public::default());
        }
        let public = self.public.get_or_init(|| {
            let mut public = Public::default();
            private.clear(self.request.as_bytes(), &mut public);
            if let Some(base) = &self.base {
                self.each_file(base, |_| true, |text| private.clear(text, &mut public));
            }
            public
        });
        ask(private, public)
    }

    /// A file that cannot be read clears nothing, so the gate errs on the side of refusing.
    fn each_file(&self, commit: &Oid, is_wanted: fn(&str) -> bool, mut visit: impl FnMut(&[u8])) {
        let read = self.repo.list(commit).and_then(|files| {
            let blobs: Vec<_> =
                files.iter().filter(|f| is_wanted(&f.path)).map(|f| &f.blob).collect();
            self.repo.each_blob(&blobs, |_, contents| visit(contents))
        });
        if let Err(error) = read {
            log::warn!("cannot tell what {} already has: {error}", commit.short());
        }
    }
}

fn line_index(text: &[u8], at: usize) -> usize {
    text[..at].iter().filter(|byte| **byte == b'\n').count()
}
