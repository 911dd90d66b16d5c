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
use std::ops::Range;

use baton_agents::{Environment, Secret, Secrets};
use baton_core::Event;
use baton_workspace::{Mode, Oid, Repo};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::leak::{Leak, LeakKind, Spot};
use self::private::{Private, Public};
use self::remembered::Remembered;
pub(crate) use self::remembered::remember_users_file;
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
        LeakGate::with_secrets(project, record, |more| {
            gather_secrets_with_run(project, record, more)
        })
    }

    /// `gather` is given the files of secrets that only the gate knows.
    fn with_secrets(
        project: &Project,
        record: &Record,
        gather: impl FnOnce(Vec<Vec<u8>>) -> Result<Secrets>,
    ) -> Result<LeakGate> {
        let home = project.env.get("HOME").and_then(|home| home.to_str());
        let notes = record.state.notes.iter().map(|note| &*note.words.text);
        let request =
            notes.fold(record.state.request().text.clone(), |all, note| all + "\n" + note);
        let mut sources = Sources::gather(project, record)?;
        let mut secrets = std::mem::take(&mut sources.passwords);
        secrets.push(Secrets::passwords_in_prose(&request));
        Ok(LeakGate {
            repo: project.repo.clone(),
            secrets: gather(secrets)?,
            sources,
            base: base_commit(&record.origin(&project.repo)?),
            request,
            published: Vec::new(),
            home: home.map(|home| home.trim_end_matches('/').to_owned()).filter(|h| !h.is_empty()),
            public: OnceCell::new(),
            old_secrets: OnceCell::new(),
            withheld: Cell::new(false),
        })
    }

    /// For a receiver that already has these commits.
    pub fn beyond(self, published: Vec<Oid>) -> LeakGate {
        LeakGate { published, public: OnceCell::new(), old_secrets: OnceCell::new(), ..self }
    }

    /// What `contents` would give away: each secret and each private file, with its lines.
    pub fn check(&self, place: &str, contents: &[u8]) -> Vec<Leak> {
        let mut found = Vec::new();
        let text = lines::without_zeros(contents);
        let ends =
            LazyCell::new(|| (0..text.len()).filter(|at| text[*at] == b'\n').collect::<Vec<_>>());
        for (range, secret) in self.new_secrets(&text) {
            found.push((
                Spot::Line(1 + ends.partition_point(|end| *end < range.start)),
                LeakKind::Secret(secret),
            ));
        }
        let copy = |source| LeakKind::Copy(self.secrets.mask(source));
        let copies =
            self.with_public(contents, |private, public| private.copies_in(contents, public));
        found.extend(
            copies.iter().map(|c| (c.line.map_or(Spot::Whole, Spot::Line), copy(c.source))),
        );
        found.extend(self.sources.unread_original(contents).map(|path| (Spot::Whole, copy(path))));
        // A secret's line is often also a line of its file.
        let mut seen = HashSet::new();
        found.retain(|(spot, kind)| seen.insert(*spot) || matches!(kind, LeakKind::Secret(_)));
        found.dedup();
        let mut leaks: Vec<Leak> = Vec::new();
        for (spot, kind) in found {
            match (leaks.iter_mut().find(|leak| leak.kind == kind), spot) {
                (Some(leak), Spot::Line(line)) => leak.more_lines.push(line),
                _ => leaks.push(self.leak(place, spot, kind)),
            }
        }
        leaks
    }

    /// Whether the user means this leak's place, by its real name or as the refusal shows it.
    pub fn is_named(&self, leak: &Leak, place: &str) -> bool {
        self.secrets.mask(place.trim_start_matches("./")) == leak.place
    }

    /// Notes what the run's files and reports have of private ones, for the gates of later commands.
    /// `earlier` are the secrets as this process first read them.
    pub(crate) fn remember_taken(
        project: &Project,
        record: &Record,
        earlier: &Secrets,
    ) -> Result<()> {
        // Looking through every folder again would cost as much as a step does.
        let gather = |files| Ok(Secrets::new(&Environment::default(), files));
        LeakGate::with_secrets(project, record, gather)?.remember(record, earlier)
    }

    fn remember(&self, record: &Record, earlier: &Secrets) -> Result<()> {
        let work = &record.state.work;
        let changes =
            self.repo.changes(&Oid::from(&*work.base().tree), &Oid::from(&*work.head().tree))?;
        let files = changes.iter().filter(|change| change.mode != Mode::Submodule);
        let blobs: Vec<_> = files.filter_map(|change| change.blob.as_ref()).collect();
        let mut copied = Vec::new();
        self.repo
            .each_blob(&blobs, |_, contents| copied.extend(self.taken_by(contents, earlier)))?;
        for entry in &record.entries {
            if let Event::StepAccepted { report, .. } = &entry.event {
                let mut report = report.clone();
                copied.extend(
                    report
                        .prose_mut()
                        .iter()
                        .flat_map(|text| self.taken_by(text.as_bytes(), earlier)),
                );
            }
        }
        copied.iter().try_for_each(|taken| taken.remember(&record.dir))
    }

    fn taken_by(&self, contents: &[u8], earlier: &Secrets) -> Vec<Remembered> {
        let parts =
            self.with_public(contents, |private, public| private.parts_of(contents, public));
        let copies =
            parts.into_iter().map(|(source, contents)| Remembered::Copy { source, contents });
        let text = lines::without_zeros(contents);
        let values = [&self.secrets, earlier].into_iter().flat_map(|secrets| secrets.find(&text));
        let values = values.filter_map(|(range, secret)| match secret {
            Secret::Value(name) => Some(Secrets::assignment(&name, &text[range])),
            Secret::Key(_) => None,
        });
        copies.chain(values.collect::<HashSet<_>>().into_iter().map(Remembered::Secret)).collect()
    }

    /// What the name of a file or a branch would give away.
    pub fn check_name(&self, name: &str) -> Vec<Leak> {
        let found = self.new_secrets(name.as_bytes()).into_iter().take(1);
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
        // First, so that a line is not withheld whole for a secret in it.
        let text = &self.secrets.mask(text);
        let shown =
            self.with_public(text.as_bytes(), |private, public| withhold(private, text, public));
        let count = |text: &str| text.matches(private::WITHHELD).count();
        self.withheld.update(|withheld| withheld || count(&shown) > count(text));
        self.without_home(&shown)
    }

    fn redact_texts<T: Serialize + DeserializeOwned>(
        &self,
        data: &mut T,
    ) -> serde_json::Result<()> {
        let mut value = serde_json::to_value(&*data)?;
        let mut pending = vec![("", &mut value)];
        while let Some((key, value)) = pending.pop() {
            match value {
                // Object ids stay, since rendering reads the objects.
                Value::String(id) if id.len() >= 40 && hex::decode(&*id).is_ok() => {
                    *id = self.secrets.mask(id);
                }
                // A check may print files.
                Value::String(text) if key == "output" => *text = self.redact_quotes(text),
                Value::String(text) => *text = self.redact(text),
                Value::Array(items) => pending.extend(items.iter_mut().map(|item| (key, item))),
                Value::Object(fields) => {
                    pending.extend(fields.iter_mut().map(|(key, field)| (&**key, field)))
                }
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        serde_json::from_value(value).map(|redacted| *data = redacted)
    }

    fn leak(&self, place: &str, spot: Spot, kind: LeakKind) -> Leak {
        Leak { place: self.secrets.mask(place), spot, kind, more_lines: Vec::new() }
    }

    /// Where each secret that the receiver lacks occurs.
    fn new_secrets(&self, text: &[u8]) -> Vec<(Range<usize>, Secret)> {
        let old = LazyCell::new(|| self.old_secrets.get_or_init(|| self.find_old_secrets()));
        let (mut found, mut starts) = (self.secrets.find(text), HashSet::new());
        // A known value may be in a well-known format too.
        found
            .retain(|(range, _)| !old.contains(&text[range.clone()]) && starts.insert(range.start));
        found
    }

    fn find_old_secrets(&self) -> HashSet<Vec<u8>> {
        let mut old = HashSet::new();
        for commit in &self.published {
            self.each_file(commit, |text| {
                old.extend(
                    self.secrets.find(text).into_iter().map(|(range, _)| text[range].to_vec()),
                )
            });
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
            for commit in self.base.iter().chain(&self.published).collect::<HashSet<_>>() {
                self.each_file(commit, |text| private.clear(text, &mut public));
            }
            public
        });
        ask(private, public)
    }

    /// A file that cannot be read clears nothing, so the gate errs on the side of refusing.
    fn each_file(&self, commit: &Oid, mut visit: impl FnMut(&[u8])) {
        let read = self.repo.list(commit).and_then(|files| {
            let blobs: Vec<_> = files.iter().map(|f| &f.blob).collect();
            self.repo.each_blob(&blobs, |_, contents| visit(contents))
        });
        if let Err(error) = read {
            log::warn!("cannot tell what {} already has: {error}", commit.short());
        }
    }
}
