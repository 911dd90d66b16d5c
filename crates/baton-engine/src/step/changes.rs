//! Compares a step's whole workspace with what it started from, and commits the allowed part.

use baton_core::{
    AcceptedChanges, Attempt, Change, ChangeKind, Reason, Report, Revision, Sorted, State, Step,
    StepId, Submission, rules,
};
use baton_workspace::{Oid, both};

use super::Work;
use crate::context::{RunContext, WorkDir, revision};
use crate::{Error, Oversight, Result};

/// What an attempt changed, before that is merged into the run's head.
pub(crate) struct AttemptChanges {
    step: StepId,
    pub(crate) workdir: WorkDir,
    report: Result<Report, String>,
    /// What the step started from: the run's head, or an ancestor of it.
    from: Revision,
    /// The allowed changes, as a commit on `from`.
    pub(crate) revision: Revision,
    sorted: Sorted,
    missing_evidence: Vec<String>,
    conflicted: Vec<String>,
    attempt: Attempt,
}

impl AttemptChanges {
    pub(crate) fn collect(
        work: &Work,
        workdir: &WorkDir,
        report: Result<Report, String>,
        mut attempt: Attempt,
    ) -> Result<AttemptChanges> {
        let (context, state, step) = (&work.context, &work.state, &work.step);
        // The checkout already holds the work of steps that were accepted meanwhile.
        let from = step.base.as_ref().filter(|_| !state.in_place()).unwrap_or(state.work.head());
        let mut tree = workdir.snapshot_with(state, &forced_paths(state, step))?;
        let summary = report.as_ref().map_or("", |report| &report.summary);
        let message = format!("Step {}: {} ({})\n\n{summary}", step.id, step.stage, step.role);
        // Usually every change is allowed, so the whole tree is committed during the comparison.
        let (changes, whole) = match tree.as_str() == from.tree {
            true => (Ok(Vec::new()), Ok(from.clone())),
            false => both(
                || context.revisions.changes(state, &from.tree, &tree),
                || context.revisions.commit(&tree, from, &message),
            ),
        };
        let (changes, whole) = (changes?, whole?);
        let changed = changes.len();
        let mut sorted = rules::sort_changes(state, step, changes);
        let paths = |changes: &[Change]| changes.iter().map(|c| c.path.clone()).collect::<Vec<_>>();

        if state.in_place() {
            tree = context.repo().take_paths(
                &Oid::from(&*from.tree),
                &tree,
                &paths(&sorted.allowed),
            )?;
        } else if sorted.allowed.len() < changed {
            if !sorted.forbidden.is_empty() {
                attempt.taken_out = Some(context.revisions.keep_under_ref(&whole)?);
                sorted.undo_half_moves(&context.repo().moves(&Oid::from(&*from.tree), &tree)?);
            }
            let unwanted = [paths(&sorted.forbidden), paths(&sorted.stray)].concat();
            match attempt.taken_out {
                Some(_) => workdir.restore_saved(&Oid::from(&*from.tree), &unwanted)?,
                None => workdir.restore(&Oid::from(&*from.tree), &unwanted)?,
            }
            tree = workdir.snapshot(state)?;
        }
        if let Some(lease) = workdir.lease() {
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
        attempt.draft = Some(tree.as_str().into());
        let is_whole = whole.tree == tree.as_str();
        let revision =
            if is_whole { whole } else { context.revisions.commit(&tree, from, &message)? };

        let evidence = report.iter().flat_map(Report::evidence);
        let missing_evidence =
            evidence.filter(|path| !evidence_exists(state, workdir, path)).cloned().collect();
        // Conflict markers come from a sync, or from moving a draft onto a newer head.
        let synced = if let Reason::Conflicts(paths) = &step.reason { &paths[..] } else { &[] };
        let carried = sorted.allowed.iter().map(|change| &change.path).filter(|_| work.resumed);
        let suspects: std::collections::BTreeSet<&String> = synced.iter().chain(carried).collect();
        let mut conflicted = Vec::new();
        for path in suspects {
            if has_unresolved_conflict(workdir, path)? {
                conflicted.push(path.clone());
            }
        }
        Ok(AttemptChanges {
            step: step.id,
            workdir: workdir.clone(),
            report,
            from: from.clone(),
            revision,
            sorted,
            missing_evidence,
            conflicted,
            attempt,
        })
    }

    /// Merges the step's changes into the run's head, which other cards may have moved meanwhile.
    pub(crate) fn submission(
        mut self,
        context: &RunContext,
        state: &State,
        oversight: Oversight,
    ) -> Result<Submission> {
        let mut head = state.work.head().clone();
        let has_changes = !self.sorted.allowed.is_empty();
        if has_changes && head == self.from {
            head = self.revision;
        } else if has_changes {
            let (repo, parents) = (
                context.repo(),
                [head.commit, self.revision.commit].map(|commit| Oid::from(&*commit)),
            );
            let merge = repo.merge_commits(&parents[0], &parents[1])?;
            let message = format!("Merge step {}", self.step);
            let commit = repo.commit_tree(&merge.tree, &parents, &message)?;
            head = revision(&commit, &merge.tree);
            self.conflicted.extend(merge.conflicts);
        }
        let changes = self.sorted.allowed;
        let accepted =
            match context.revisions.accepted_changes(state, changes.clone(), head.clone()) {
                // A case document that cannot be read is the role's to repair.
                Err(fault @ Error::Files(_)) => {
                    self.report = self.report.and(Err(fault.to_string()));
                    AcceptedChanges { changes, head, cases: None }
                }
                accepted => accepted?,
            };
        Ok(Submission {
            step: self.step,
            report: self.report,
            accepted,
            forbidden: self.sorted.forbidden,
            absent: self.missing_evidence,
            conflicted: self.conflicted,
            witnessed: oversight == Oversight::AsUsual,
            attempt: self.attempt,
        })
    }
}

/// Documents and screenshots are delivered even from a folder that git ignores.
fn forced_paths(state: &State, step: &Step) -> Vec<String> {
    if step.kind == baton_core::ReportKind::Work {
        return Vec::new();
    }
    let scope = rules::scope(state, step).allow.into_iter();
    let plain = scope.map(|pattern| pattern.trim_end_matches("/**").to_owned());
    plain.filter(|path| !path.contains('*')).collect()
}

fn evidence_exists(state: &State, workdir: &WorkDir, path: &str) -> bool {
    let rendered = state.rendered_paths().iter().any(|rendered| rendered == path);
    rendered || workdir.resolve(path).is_ok_and(|file| file.exists())
}

fn has_unresolved_conflict(workdir: &WorkDir, path: &str) -> Result<bool> {
    let Some(contents) = workdir.read_if_file(path)? else { return Ok(false) };
    if baton_core::displaced_file(path).is_some() {
        return Ok(true);
    }
    let mut lines = contents.split(|byte| *byte == b'\n');
    // baton's merges label each side by its commit, unlike markers that belong in the file.
    let is_ours = |label: &[u8]| {
        label.len() >= 40 && label[..40].iter().all(u8::is_ascii_hexdigit)
            || label.starts_with(b"ours")
    };
    Ok(lines.any(|line| {
        [b"<<<<<<< ", b">>>>>>> "].iter().filter_map(|mark| line.strip_prefix(*mark)).any(is_ours)
    }))
}
