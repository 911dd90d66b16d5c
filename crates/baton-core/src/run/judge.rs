//! Whether a step's report and changes are acceptable. Each reason goes back to the role as written.

use std::collections::BTreeSet;

use super::*;
use crate::{Action, Change, ChangeKind, Report, ReportKind, Stage, cards};

/// Git's name for an empty file, in SHA-1 and SHA-256 repositories.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];
const PATHS_SHOWN: usize = 20;

impl State {
    /// What is wrong with the report itself. A host can ask before the turn ends.
    pub fn report_faults(&self, step: &Step, report: &Report) -> Vec<String> {
        let mut faults = Vec::new();
        if report.summary.trim().is_empty() {
            faults.push("`summary` is missing or empty".into());
        }
        let Some(stage) = self.workflow().stage(&step.stage) else { return faults };
        if report.blocked.is_some() {
            return faults;
        }
        match step.kind {
            ReportKind::Intake => faults.extend(self.intake_faults(stage, report)),
            ReportKind::Cards => {
                faults.extend(cards::faults(&report.cards, &self.card_roles(stage)))
            }
            ReportKind::Work => faults.extend(self.work_faults(step, report)),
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
        if self.workflow().handoffs.is_some() {
            faults.extend(self.handoff_faults(stage, report));
        }
        faults
    }

    /// What is wrong with the changes that the step may keep.
    pub(super) fn change_faults(&self, step: &Step, landing: &Landing) -> Vec<String> {
        let mut faults = Vec::new();
        if step.kind == ReportKind::Work
            && landing.changes.is_empty()
            && !self.may_change_nothing(step)
        {
            faults.push("no file changed; do the work, or report `blocked` with the reason".into());
        }
        let due = self.documents_due(step);
        for path in &due {
            let change =
                landing.changes.iter().find(|change| crate::glob::matches(path, &change.path));
            let blob = match change {
                Some(change) => change.blob.as_deref(),
                None => self.documents.get(path).and_then(|(_, blob)| blob.as_deref()),
            };
            match blob {
                None => faults.push(format!("`{path}` was not written in this step")),
                Some(blob) if EMPTY_BLOBS.contains(&blob) => {
                    faults.push(format!("`{path}` is empty"))
                }
                Some(_) => {}
            }
        }
        // Of stages that revise side by side, the feedback may concern only one.
        let alone = self.stage().is_some_and(|stage| self.flow().group(stage).len() == 1);
        if faults.is_empty() && !due.is_empty() && landing.changes.is_empty() && alone {
            faults.push("the documents are unchanged; revise them".into());
        }
        if faults.is_empty() && landing.cases.as_ref().is_some_and(Vec::is_empty) {
            faults
                .push("no test case found; start each one's heading with an id like TC-001".into());
        }
        faults
    }

    /// Whether the right answer to what the step was given can be to leave the code as it is.
    fn may_change_nothing(&self, step: &Step) -> bool {
        let last_accepted = self.accepted().next_back().map(|step| step.id);
        let user_just_edited = self.edited_after.is_some() && self.edited_after >= last_accepted;
        !step.findings.is_empty()
            // What sent the whole build back may be another card's to mend.
            || (step.card.is_some() && step.reason != Reason::InTurn)
            || matches!(step.reason, Reason::ChecksFailed | Reason::Conflicts(_))
            || (user_just_edited && step.reason != Reason::InTurn)
    }

    fn intake_faults(&self, stage: &Stage, report: &Report) -> Vec<String> {
        let mut faults = Vec::new();
        let routes = self.routes_on_offer();
        if !routes.is_empty() && !report.route.as_deref().is_some_and(|r| routes.contains(&r)) {
            faults.push(format!("`route` must be one of: {}", routes.join(", ")));
        }
        if must_ask(stage, report) && report.questions.is_empty() {
            faults.push("so much is unclear that the user must be asked: give `questions`".into());
        }
        faults
    }

    /// The routes that an intake picks from. Once picked, the route stays.
    pub fn routes_on_offer(&self) -> Vec<&str> {
        let routes = self.workflow().routes.keys().map(String::as_str);
        routes.filter(|_| self.route.is_none()).collect()
    }

    fn work_faults(&self, step: &Step, report: &Report) -> Vec<String> {
        let given = report.responses.iter().map(|response| &response.finding);
        let mut faults = one_each("responses", "finding", &step.findings, given);
        for response in &report.responses {
            if response.action == Action::Kept && response.reason.trim().is_empty() {
                faults.push(format!("{} is kept with no `reason`", response.finding));
            }
        }
        for item in report.declared_gaps.iter().filter_map(|gap| gap.scope_item.as_ref()) {
            if !self.agreement.in_scope.iter().any(|known| known.id == *item) {
                faults.push(format!("`scope_item` names `{item}`, which is no in-scope item's id"));
            }
        }
        faults
    }

    fn handoff_faults(&self, stage: &Stage, report: &Report) -> Vec<String> {
        let mut faults = Vec::new();
        if report.evidence_paths.is_empty() {
            faults.push("give `evidence_paths`: the files that bear your report out".into());
        }
        let flow = self.flow();
        let rejects = report.findings.iter().flatten().any(|finding| finding.class.blocks());
        let last = flow.next(self.stage().unwrap_or(stage)).is_none() && !rejects;
        if report.next_actions.is_empty() && !last {
            faults.push("give `next_actions`: what the next role must do".into());
        }
        for issue in report.unresolved_issues.iter().filter(|issue| !names_a_path(issue)) {
            faults.push(format!("the unresolved issue \"{issue}\" names no path"));
        }
        faults
    }
}

pub(super) fn must_ask(stage: &Stage, report: &Report) -> bool {
    let unclear = report.unclear.iter().collect::<BTreeSet<_>>().len();
    stage.ask_when_unclear.is_some_and(|enough| unclear >= enough.max(1))
}

pub(super) fn scope_fault(step: &Step, forbidden: &[Change]) -> String {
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

pub(super) fn conflict_fault(path: &str) -> String {
    match crate::displaced_file(path) {
        Some(name) => format!(
            "`{name}` is a file on one side and a folder on the other; rename the one that this \
             work brought, and give the file that ends in `~…` its name back"
        ),
        None => format!("`{path}` has conflict markers; resolve them"),
    }
}

/// Faults unless `given` holds each of `asked` exactly once, and nothing else.
fn one_each<'a>(
    field: &str,
    noun: &str,
    asked: &[String],
    given: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let mut missing: BTreeSet<&str> = asked.iter().map(String::as_str).collect();
    let surplus = given.filter(|id| !missing.remove(id.as_str()));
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
