//! Compares a step's whole workspace with what it started from, and brings the allowed part in.

use baton_core::{
    Attempt, Change, ChangeKind, Item, Landing, Reason, Report, Revision, Sorted, State, StepId,
    Submission, any_matches,
};
use baton_project::{cases, limits, text};
use baton_workspace::{Oid, both};

use super::Work;
use crate::Result;
use crate::site::{Place, Site};

/// What an attempt left, before it meets the run's head.
pub(crate) struct Harvest {
    step: StepId,
    pub(crate) place: Place,
    report: Result<Report, String>,
    /// What the step started from: the run's head, or an ancestor of it.
    from: Revision,
    /// The allowed changes, as a commit on `from`.
    pub(crate) own: Revision,
    sorted: Sorted,
    absent: Vec<String>,
    conflicted: Vec<String>,
    attempt: Attempt,
}

impl Work<'_> {
    pub(crate) fn harvest(
        &self,
        place: &Place,
        report: Result<Report, String>,
        mut attempt: Attempt,
    ) -> Result<Harvest> {
        let (site, state, step) = (&self.site, &self.state, &self.step);
        // The checkout already holds the work of steps that were accepted meanwhile.
        let from = step.base.as_ref().filter(|_| !state.in_place).unwrap_or(&state.head);
        let mut tree = site.capture(place, state, &self.forced_paths())?;
        let summary = report.as_ref().map_or("", |report| &report.summary);
        let message = format!("Step {}: {} ({})\n\n{summary}", step.id, step.stage, step.role);
        // Most steps land as the whole workspace, so that is committed while it is compared.
        let (changes, whole) = match tree.as_str() == from.tree {
            true => (Ok(Vec::new()), Ok(from.clone())),
            false => both(
                || site.changes(state, &from.tree, &tree),
                || site.commit(&tree, from, &message),
            ),
        };
        let (changes, whole) = (changes?, whole?);
        let changed = changes.len();
        let mut sorted = state.sort_changes(step, changes);
        let paths = |changes: &[Change]| changes.iter().map(|c| c.path.clone()).collect::<Vec<_>>();

        if state.in_place {
            tree =
                site.repo().take_paths(&Oid::from(&*from.tree), &tree, &paths(&sorted.allowed))?;
        } else if sorted.allowed.len() < changed {
            if !sorted.forbidden.is_empty() {
                attempt.taken_out = Some(site.keep(&whole)?);
            }
            let unwanted = [paths(&sorted.forbidden), paths(&sorted.litter)].concat();
            place.restore(&Oid::from(&*from.tree), &unwanted)?;
            tree = site.capture(place, state, &[])?;
        }
        if let Some(lease) = place.lease() {
            let edits = lease.submodule_edits()?;
            if !edits.is_empty() {
                lease.sweep(&|_| true)?;
            }
            let edits = edits.into_iter().map(|path| Change {
                path,
                kind: ChangeKind::Modified,
                blob: None,
            });
            sorted.forbidden.extend(edits);
        }
        attempt.draft = Some(tree.to_string());
        let is_whole = whole.tree == tree.as_str();
        let own = if is_whole { whole } else { site.commit(&tree, from, &message)? };

        let evidence = report.iter().flat_map(Report::evidence);
        let absent = evidence.filter(|path| !self.is_evidence(place, path)).cloned().collect();
        // Markers come from a sync, or from moving a draft onto a newer head.
        let synced = if let Reason::Conflicts(paths) = &step.reason { &paths[..] } else { &[] };
        let carried = sorted.allowed.iter().map(|change| &change.path).filter(|_| self.resumed);
        let suspects: std::collections::BTreeSet<&String> = synced.iter().chain(carried).collect();
        let conflicted =
            suspects.into_iter().filter(|path| is_unresolved(place, path)).cloned().collect();
        Ok(Harvest {
            step: step.id,
            place: place.clone(),
            report,
            from: from.clone(),
            own,
            sorted,
            absent,
            conflicted,
            attempt,
        })
    }

    /// Documents and screenshots are delivered even from a folder that git ignores.
    fn forced_paths(&self) -> Vec<String> {
        if self.step.kind == baton_core::ReportKind::Work {
            return Vec::new();
        }
        let scope = self.state.scope(&self.step).allow.into_iter();
        let plain = scope.map(|pattern| pattern.trim_end_matches("/**").to_owned());
        plain.filter(|path| !path.contains('*')).collect()
    }

    fn is_evidence(&self, place: &Place, path: &str) -> bool {
        let rendered = self.state.rendered_paths().iter().any(|rendered| rendered == path);
        rendered || place.resolve(path).is_ok_and(|file| file.exists())
    }
}

fn is_unresolved(place: &Place, path: &str) -> bool {
    let Ok(Some(contents)) = place.read(path, u64::MAX) else { return false };
    if baton_core::displaced_file(path).is_some() {
        return true;
    }
    let mut lines = contents.split(|byte| *byte == b'\n');
    // baton's merges label each side by its commit, which tells their markers from a file's own.
    let is_ours = |label: &[u8]| {
        label.len() >= 40 && label[..40].iter().all(u8::is_ascii_hexdigit)
            || label.starts_with(b"ours")
    };
    lines.any(|line| {
        [b"<<<<<<< ", b">>>>>>> "].iter().filter_map(|mark| line.strip_prefix(*mark)).any(is_ours)
    })
}

impl Harvest {
    /// Brings the step's changes to the run's head, which other cards may have moved meanwhile.
    pub(crate) fn submission(
        mut self,
        site: &Site,
        state: &State,
        witnessed: bool,
    ) -> Result<Submission> {
        let mut head = state.head.clone();
        let has_changes = !self.sorted.allowed.is_empty();
        if has_changes && head == self.from {
            head = self.own;
        } else if has_changes {
            let (repo, parents) = (site.repo(), [head.commit, self.own.commit].map(Oid::from));
            let merge = repo.merge_commits(&parents[0], &parents[1])?;
            let message = format!("Merge step {}", self.step);
            let commit = repo.commit_tree(&merge.tree, &parents, &message)?;
            head = Revision { commit: commit.into(), tree: merge.tree.into() };
            self.conflicted.extend(merge.conflicts);
        }
        Ok(Submission {
            step: self.step,
            report: self.report,
            landing: site.landing(state, self.sorted.allowed, head)?,
            forbidden: self.sorted.forbidden,
            absent: self.absent,
            conflicted: self.conflicted,
            witnessed,
            attempt: self.attempt,
        })
    }
}

impl Site {
    /// These changes, with the cases in the test-case document if that is among them.
    pub(crate) fn landing(
        &self,
        state: &State,
        changes: Vec<Change>,
        head: Revision,
    ) -> Result<Landing> {
        let documents: Vec<String> = state.case_documents().collect();
        let mut cases = None;
        if let Some(Change { path, .. }) = changes.iter().find(|c| any_matches(&documents, &c.path))
        {
            let limit = limits::DOCUMENT_BYTES;
            let mut blobs =
                self.repo().read_blobs_up_to(&Oid::from(&*head.tree), &[path], limit as u64)?;
            let bytes = blobs.pop().flatten().unwrap_or_default();
            let document = text::read_from(path.as_ref(), &*bytes, limit).unwrap_or_default();
            let parsed = cases::parse(&self.secrets.mask(&document)).into_iter();
            cases = Some(parsed.map(|case| Item { id: case.id, summary: case.summary }).collect());
        }
        Ok(Landing { changes, head, cases })
    }
}
