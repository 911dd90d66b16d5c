//! Whether a step's report and changes are acceptable. Each reason goes back to the role as written.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::admit::running_step;
use super::{Refusal, card_roles, documents_due};
use crate::{
    AcceptedChanges, Action, Attempt, BlobId, Cause, Change, ChangeKind, Event, Reason, Report,
    ReportKind, Stage, State, Step, StepId, cards,
};

/// Git's name for an empty file, in SHA-1 and SHA-256 repositories.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];
const PATHS_SHOWN: usize = 20;

/// How an attempt ended: what the role claims, and what baton found in its workspace.
#[derive(Debug, Clone)]
pub struct Submission {
    pub step: StepId,
    /// The report, or why there is none.
    pub report: Result<Report, String>,
    /// The changes that [`sort_changes`](super::sort_changes) allowed.
    pub accepted: AcceptedChanges,
    pub forbidden: Vec<Change>,
    /// Evidence paths that do not exist in the workspace.
    pub absent: Vec<String>,
    /// Files that still hold conflict markers.
    pub conflicted: Vec<String>,
    /// False when a host's hooks should have watched the step and left no record.
    pub witnessed: bool,
    pub attempt: Attempt,
}

pub(super) fn verdict(state: &State, submission: Submission) -> Result<Event, Refusal> {
    let Submission { step: id, report, accepted, forbidden, attempt, .. } = submission;
    let step = running_step(state, id)?;
    let cause = if state.in_place() && !forbidden.is_empty() {
        Some(Cause::Unexplained { paths: forbidden.iter().map(|c| c.path.clone()).collect() })
    } else {
        (!submission.witnessed).then_some(Cause::Unwitnessed)
    };
    if let Some(cause) = cause {
        return Ok(Event::StepHeld { step: id, report: report.ok().map(Box::new), cause, attempt });
    }

    let mut reasons = match &report {
        Ok(report) => report_faults(state, step, report),
        Err(why) => vec![why.clone()],
    };
    let report = Box::new(report.unwrap_or_default());
    reasons.extend(
        submission
            .absent
            .iter()
            .map(|path| format!("the evidence `{path}` is not a file or folder in the workspace")),
    );
    // The user may let a blocked verdict stand, so it must be as clean as any other.
    let is_clean = forbidden.is_empty() || step.kind == ReportKind::Work;
    if report.blocked.is_some() && reasons.is_empty() && is_clean {
        return Ok(Event::StepBlocked { step: id, report, attempt });
    }
    if !forbidden.is_empty() {
        reasons.push(scope_fault(step, &forbidden));
    }
    reasons.extend(change_faults(state, step, &accepted));
    reasons.extend(submission.conflicted.iter().map(|path| conflict_fault(path)));
    Ok(if reasons.is_empty() {
        Event::StepAccepted { step: id, report, accepted, attempt }
    } else {
        Event::StepRefused { step: id, reasons, attempt }
    })
}

/// What is wrong with the report itself. A host can ask before the turn ends.
pub fn report_faults(state: &State, step: &Step, report: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    if report.summary.trim().is_empty() {
        faults.push("`summary` is missing or empty".into());
    }
    let Some(stage) = state.workflow().stage(&step.stage) else { return faults };
    if report.blocked.is_some() {
        return faults;
    }
    match step.kind {
        ReportKind::Intake => faults.extend(intake_faults(state, stage, report)),
        ReportKind::Cards => faults.extend(cards::faults(&report.cards, &card_roles(state, stage))),
        ReportKind::Work => faults.extend(work_faults(state, step, report)),
        ReportKind::Review => match &report.findings {
            None => faults.push("a review must give `findings`, even if empty".into()),
            Some(findings) if findings.iter().any(|f| f.summary.trim().is_empty()) => {
                faults.push("every finding needs a `summary`".into());
            }
            Some(_) => {}
        },
        ReportKind::Qa => {
            let given = report.results.iter().map(|result| &result.case);
            faults.extend(one_each("results", "case", &step.cases, given));
        }
        ReportKind::Escalation if report.impact.is_empty() || report.options.is_empty() => {
            faults.push("give both `impact` and `options`".into());
        }
        ReportKind::Document | ReportKind::Escalation => {}
    }
    if state.workflow().handoffs.is_some() {
        faults.extend(handoff_faults(state, stage, report));
    }
    faults
}

/// What is wrong with the changes that the step may keep.
pub(super) fn change_faults(state: &State, step: &Step, accepted: &AcceptedChanges) -> Vec<String> {
    let mut faults = Vec::new();
    if step.kind == ReportKind::Work
        && accepted.changes.is_empty()
        && !may_change_nothing(state, step)
    {
        faults.push("no file changed; do the work, or report `blocked` with the reason".into());
    }
    let due = documents_due(state, step);
    for path in &due {
        let change =
            accepted.changes.iter().find(|change| crate::glob::matches(path, &change.path));
        let blob = match change {
            Some(change) => change.blob.as_deref(),
            None => state.work.document(path).map(BlobId::as_str),
        };
        match blob {
            None => faults.push(format!("`{path}` was not written in this step")),
            Some(blob) if EMPTY_BLOBS.contains(&blob) => faults.push(format!("`{path}` is empty")),
            Some(_) => {}
        }
    }
    // Of stages that revise side by side, the feedback may concern only one.
    let alone = state.stage().is_some_and(|stage| state.flow().group(stage).len() == 1);
    if faults.is_empty() && !due.is_empty() && accepted.changes.is_empty() && alone {
        faults.push("the documents are unchanged; revise them".into());
    }
    faults
}

/// Whether the right answer to what the step was given can be to leave the code as it is.
fn may_change_nothing(state: &State, step: &Step) -> bool {
    let last_accepted = state.steps.accepted().next_back().map(|step| step.id);
    let edited_after = state.steps.edited_after();
    let user_just_edited = edited_after.is_some() && edited_after >= last_accepted;
    !step.findings.is_empty()
        // What sent the whole build back may be another card's to fix.
        || (step.card.is_some() && step.reason != Reason::InTurn)
        || matches!(step.reason, Reason::ChecksFailed | Reason::Conflicts(_))
        || (user_just_edited && step.reason != Reason::InTurn)
}

fn intake_faults(state: &State, stage: &Stage, report: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    let routes = routes_on_offer(state);
    if !routes.is_empty() && !report.route.as_deref().is_some_and(|r| routes.contains(&r)) {
        faults.push(format!("`route` must be one of: {}", routes.join(", ")));
    }
    if must_ask(stage, report) && report.questions.is_empty() {
        faults.push("so much is unclear that the user must be asked: give `questions`".into());
    }
    faults
}

/// The routes that an intake picks from. Once picked, the route stays.
pub fn routes_on_offer(state: &State) -> Vec<&str> {
    let routes = state.workflow().routes.keys().map(String::as_str);
    routes.filter(|_| state.progress.route().is_none()).collect()
}

fn work_faults(state: &State, step: &Step, report: &Report) -> Vec<String> {
    let given = report.responses.iter().map(|response| &response.finding);
    let mut faults = one_each("responses", "finding", &step.findings, given);
    for response in &report.responses {
        if response.action == Action::Kept && response.reason.trim().is_empty() {
            faults.push(format!("{} is kept with no `reason`", response.finding));
        }
    }
    for item in report.declared_gaps.iter().filter_map(|gap| gap.scope_item.as_ref()) {
        if !state.agreement.in_scope().iter().any(|known| known.id == *item) {
            faults.push(format!("`scope_item` names `{item}`, which is no in-scope item's id"));
        }
    }
    faults
}

fn handoff_faults(state: &State, stage: &Stage, report: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    if report.evidence_paths.is_empty() {
        faults.push("give `evidence_paths`: the files that bear your report out".into());
    }
    let flow = state.flow();
    let rejects = report.findings.iter().flatten().any(|finding| finding.class.blocks());
    let last = flow.next(state.stage().unwrap_or(stage)).is_none() && !rejects;
    if report.next_actions.is_empty() && !last {
        faults.push("give `next_actions`: what the next role must do".into());
    }
    for issue in report.unresolved_issues.iter().filter(|issue| !names_a_path(issue)) {
        faults.push(format!("the unresolved issue \"{issue}\" names no path"));
    }
    faults
}

pub(super) fn must_ask(stage: &Stage, report: &Report) -> bool {
    let unclear = report.unclear.iter().collect::<BTreeSet<_>>().len();
    stage.ask_when_unclear.is_some_and(|enough| unclear >= enough.max(1))
}

fn scope_fault(step: &Step, forbidden: &[Change]) -> String {
    let shown = forbidden.iter().take(PATHS_SHOWN).map(|change| match change.kind {
        ChangeKind::Deleted => format!("{} (deleted)", change.path),
        ChangeKind::Added | ChangeKind::Modified => change.path.clone(),
    });
    let mut paths = shown.collect::<Vec<_>>().join(", ");
    if forbidden.len() > PATHS_SHOWN {
        paths += &format!(" and {} more", forbidden.len() - PATHS_SHOWN);
    }
    let judges = matches!(step.kind, ReportKind::Review | ReportKind::Qa);
    let verdict = if judges { "; the verdict is void" } else { "" };
    format!("changes outside the write scope were taken out: {paths}{verdict}")
}

fn conflict_fault(path: &str) -> String {
    match crate::displaced_file(path) {
        Some(name) => format!(
            "`{name}` is a file on one side and a folder on the other; rename the one that this \
             work brought, and give the file that ends in `~…` its name back"
        ),
        None => format!("`{path}` has conflict markers; resolve them"),
    }
}

/// Faults unless `given` holds each of `asked` exactly once, and nothing else.
fn one_each<'a, Id: Ord + Display + 'a>(
    field: &str,
    noun: &str,
    asked: &[Id],
    given: impl Iterator<Item = &'a Id>,
) -> Vec<String> {
    let mut missing: BTreeSet<&Id> = asked.iter().collect();
    let surplus = given.filter(|id| !missing.remove(id));
    let mut faults: Vec<String> =
        surplus.map(|id| format!("`{field}` has an unknown or repeated {noun}: `{id}`")).collect();
    faults.extend(missing.iter().map(|id| format!("`{field}` has no entry for the {noun} {id}")));
    faults
}

fn names_a_path(text: &str) -> bool {
    let has_extension = |word: &str| {
        word.split_once('.')
            .is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    text.split_whitespace().any(|word| word.contains('/') || has_extension(word))
}
