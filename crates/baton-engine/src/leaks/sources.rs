//! Which of the user's files are private to a run: what was uncommitted in its snapshots, and what
//! is uncommitted or ignored in the checkout now.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use baton_agents::Secrets;
use baton_core::{Event, State};
use baton_workspace::{Mode, Oid, Repo, path_on_disk};

use super::private::{Private, is_text};

use super::remembered::Remembered;
use crate::origin::base_commit;
use crate::{Entry, Project, Record, Result};

/// A larger file is recognised only whole.
const FILE_BYTES: u64 = 4 << 20;
/// So are the ignored files that come after this much, deepest last.
const TOTAL_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(super) struct Sources {
    pub(super) private: Private,
    /// The passwords in them, as files of secrets.
    pub(super) passwords: Vec<Vec<u8>>,
    /// The ignored files that were not read, by size.
    unread: HashMap<u64, Vec<(String, PathBuf)>>,
}

impl Sources {
    pub(super) fn gather(project: &Project, record: &Record) -> Result<Sources> {
        let (repo, mut sources) = (&project.repo, Sources::default());
        let documents = LazyCell::new(|| documents(project, &record.state));
        let is_users = |path: &str| !Path::new(path).ancestors().any(|p| documents.contains(p));
        for (snapshot, others) in snapshots(repo, record)? {
            sources.add_uncommitted(repo, &snapshot, &others, is_users)?;
        }
        let (results, mut room) = (results(record), TOTAL_BYTES);
        let mut by_result = BTreeMap::<_, Vec<_>>::new();
        let (mut files, mut copies) = (Vec::new(), Vec::new());
        for remembered in Remembered::all(&record.dir)? {
            match remembered {
                Remembered::Copy { source, contents } => copies.push((source, contents)),
                Remembered::Secret(assignment) => sources.passwords.push(assignment),
                Remembered::UsersFile { path, copy } => {
                    files.push((path, record.dir.path.join(copy)))
                }
            }
        }
        let on_disk = |path: String| (path.clone(), path_on_disk(repo.root(), &path));
        files.extend(repo.private_files()?.into_iter().map(on_disk));
        for (path, file) in files.into_iter().filter(|(path, _)| is_users(path)) {
            // What baton cannot read, no process of a run can either.
            let Some(found) = file.metadata().ok().filter(fs::Metadata::is_file) else { continue };
            if found.len() > room.min(FILE_BYTES) {
                sources.unread.entry(found.len()).or_default().push((path, file));
                continue;
            }
            room -= found.len();
            let result = results
                .iter()
                .rposition(|result| found.modified().is_ok_and(|at| at >= result.since));
            by_result.entry(result).or_default().push((path, fs::read(&file).unwrap_or_default()));
        }
        for (result, files) in by_result {
            let own = result.map(|index| results[index].files(repo)).transpose()?;
            sources.add_all_except(&files, &own.unwrap_or_default());
        }
        copies.iter().for_each(|(source, contents)| sources.private.add_copy(source, contents));
        Ok(sources)
    }

    /// The unread file that has exactly these contents.
    pub(super) fn unread_original(&self, contents: &[u8]) -> Option<&str> {
        let mut same_size = self.unread.get(&(contents.len() as u64))?.iter();
        let found = same_size.find(|(_, file)| fs::read(file).is_ok_and(|read| read == contents));
        found.map(|(path, _)| path.as_str())
    }

    /// Takes in `files`, but for what they have from `own`, as a build, a log or a saved patch does.
    fn add_all_except(&mut self, files: &[(String, Vec<u8>)], own: &[Vec<u8>]) {
        let (first_source, first_passwords) = (self.private.source_count(), self.passwords.len());
        files.iter().for_each(|(path, contents)| self.add(path, contents, &[]));
        self.private.forget(first_source, own);
        let own = LazyCell::new(|| String::from_utf8_lossy(&own.concat()).into_owned());
        for passwords in &mut self.passwords[first_passwords..] {
            let is_new = |line: &&str| {
                line.trim_end().split_once('=').is_some_and(|(_, value)| !own.contains(value))
            };
            *passwords = String::from_utf8_lossy(passwords)
                .split_inclusive('\n')
                .filter(is_new)
                .collect::<String>()
                .into();
        }
    }

    /// `others` are the commit under the snapshot, and then any tree with the run's own work.
    fn add_uncommitted(
        &mut self,
        repo: &Repo,
        snapshot: &Oid,
        others: &[Oid],
        is_users: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let Some(committed) = others.first() else { return Ok(()) };
        let mut changes = repo.changes(committed, snapshot)?;
        changes.retain(|c| c.blob.is_some() && c.mode != Mode::Submodule && is_users(&c.path));
        // A few at a time, to bound the memory.
        for changes in changes.chunks(64) {
            let paths: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
            let read = |tree: &Oid| repo.read_blobs_up_to(tree, &paths, FILE_BYTES);
            let versions = others.iter().map(read).collect::<Result<Vec<_>, _>>()?;
            for (index, contents) in read(snapshot)?.into_iter().enumerate() {
                let public: Vec<_> = versions.iter().filter_map(|v| v[index].as_deref()).collect();
                self.add(paths[index], &contents.unwrap_or_default(), &public);
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &str, contents: &[u8], public: &[&[u8]]) {
        if super::is_report(contents) || is_lock_file(path) {
            return;
        }
        self.passwords.extend(is_text(contents).then(|| Secrets::passwords_in(path, contents)));
        // A sample that is made from a `.env` shares these lines with it.
        let is_settings = Secrets::are_kept_in(path.rsplit('/').next().unwrap_or(path));
        let lines = contents
            .split(|byte| *byte == b'\n')
            .filter(|line| is_settings && Secrets::is_commonplace(line));
        self.private.add(path, contents, &lines.chain(public.iter().copied()).collect::<Vec<_>>());
    }
}

/// The documents that the user gave this run, and those that baton wrote for any run. The latter
/// share baton's own wording.
fn documents(project: &Project, state: &State) -> BTreeSet<PathBuf> {
    let records = project.runs().into_iter().filter_map(|dir| Record::read(&dir).ok());
    let rendered = records.flat_map(|record| record.state.rendered_paths());
    let written = state.work.changed().keys().filter(|path| state.work.is_document(path)).cloned();
    rendered.chain(written).chain(state.workflow().inputs()).map(PathBuf::from).collect()
}

/// Each snapshot of the checkout that the run took in, with the trees whose lines are not private in it.
fn snapshots(repo: &Repo, record: &Record) -> Result<Vec<(Oid, Vec<Oid>)>> {
    let (mut taken, mut claimed, mut work) = (Vec::new(), Vec::new(), None);
    record.replay(|state, entry| {
        let head = Oid::from(&*state.work.head().tree);
        match entry.event {
            Event::Started(_) | Event::Synced { .. } => {
                // The run's work may have been applied before a later snapshot. The base then lacks
                // the files in which the user has built on it.
                let snapshot = state.work.applied().unwrap_or(state.work.base());
                taken.push((Oid::from(&*snapshot.commit), work.clone()));
            }
            Event::UserEdited { .. } if state.in_place() => {
                claimed.push((head.clone(), Vec::from_iter(work.clone())))
            }
            _ => {}
        }
        work = Some(head);
    });
    let base = base_commit(&record.origin(repo)?);
    let with_others = |(snapshot, work): (Oid, Option<Oid>)| {
        // A commit that was amended or dropped since is as private as what was never committed.
        let committed = match repo.head_under(&snapshot)?.zip(base.as_ref()) {
            Some((then, now)) if then != *now => repo.merge_base(&then, now)?,
            same => same.map(|(then, _)| then),
        };
        Ok((
            snapshot,
            [committed.map_or_else(|| repo.empty_tree(), Ok)?].into_iter().chain(work).collect(),
        ))
    };
    taken.into_iter().map(with_others).chain(claimed.into_iter().map(Ok)).collect()
}

/// The run's work at a time when the user could make other files from it.
struct Work {
    since: SystemTime,
    base: Oid,
    head: Oid,
}

impl Work {
    /// The contents of the files that it changed.
    fn files(&self, repo: &Repo) -> Result<Vec<Vec<u8>>> {
        let (changes, mut files) = (repo.changes(&self.base, &self.head)?, Vec::new());
        let changes = changes.iter().filter(|change| change.mode != Mode::Submodule);
        let blobs: Vec<_> = changes.filter_map(|change| change.blob.as_ref()).collect();
        repo.each_blob(&blobs, |_, contents| files.push(contents.to_vec()))?;
        Ok(files)
    }
}

/// The work at each stop, oldest first. In place, builds write into the checkout from the start.
fn results(record: &Record) -> Vec<Work> {
    let work = |state: &State, entry: &Entry| {
        let [base, head] = [state.work.base(), state.work.head()].map(|at| Oid::from(&*at.tree));
        Some(Work { since: entry.at.try_into().ok()?, base, head })
    };
    if record.state.in_place() {
        return Vec::from_iter(record.entries.first().and_then(|start| work(&record.state, start)));
    }
    let mut results = Vec::new();
    record.replay(|state, entry| {
        if matches!(entry.event, Event::Finished { .. } | Event::Asked { .. } | Event::Paused) {
            results.extend(work(state, entry));
        }
    });
    results
}

/// Any two projects with a dependency in common have its lines in common.
fn is_lock_file(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|end| path.ends_with(end))
}
