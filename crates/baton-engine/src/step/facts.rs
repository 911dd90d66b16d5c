//! Facts that a program can get, put in the brief so that no model turn is spent on finding them.

use std::path::PathBuf;

use baton_core::{
    Card, CardId, Case, CaseSource, CaseStatus, CheckResult, CheckStatus, Finding, Reason,
    ReportKind, Stage, StageKind, State, TestEdit, TreeId, Violation, rules,
};
use baton_documents::Language;
use baton_inspect::Uses;
use baton_workspace::{Oid, both};
use serde::Serialize;

use super::Work;
use crate::Result;
use crate::checks::GitTree;
use crate::diff_excerpt::DiffExcerpt;

const DIFF_BYTES: usize = 40_000;
const FILES_LISTED: usize = 60;
const NAMES_TRACED: usize = 12;
const USES_PER_NAME: usize = 8;
const COMMON_WORD: usize = 300;

/// Each kind of step fills in its own group, and the template leaves out what is empty.
#[derive(Default, Serialize)]
pub(super) struct Facts<'a> {
    findings: Vec<&'a Finding>,
    cases: Vec<CaseToRun<'a>>,

    // For a card: the cards that it depends on.
    after: Vec<&'a CardId>,
    skipped: Vec<&'a CardId>,

    // For a developer: why the work came back.
    failures: Vec<&'a CheckResult>,
    logs: Option<PathBuf>,
    violations: Vec<Violation>,
    tests: Option<TestEdit>,
    sent_back: Option<SentBack<'a>>,
    conflicts: &'a [String],
    revision: bool,

    // For a reviewer: its earlier rounds.
    earlier: Vec<&'a Finding>,
    narrowed: bool,

    // For a reviewer or QA: the change.
    passed: Vec<&'a str>,
    since_last: bool,
    files: Vec<String>,
    more_files: usize,
    dropped_tests: &'a [String],
    diff: Option<String>,
    /// The command that shows the whole diff, if it was truncated.
    diff_rest: Option<String>,
    uses: Vec<Uses>,

    // For a planner.
    card_roles: Vec<CardRole<'a>>,
    built: Vec<&'a Card>,
    given_cases: Vec<&'a str>,

    /// For an escalation: the question that the user will be asked.
    question: Option<String>,
}

#[derive(Serialize)]
struct CaseToRun<'a> {
    id: &'a str,
    summary: &'a str,
    source: &'a CaseSource,
    result: Option<LastResult<'a>>,
}

#[derive(Serialize)]
struct LastResult<'a> {
    status: CaseStatus,
    note: &'a str,
    evidence_paths: &'a [String],
}

#[derive(Serialize)]
struct SentBack<'a> {
    summary: &'a str,
    impact: &'a str,
}

#[derive(Serialize)]
struct CardRole<'a> {
    name: &'a str,
    description: Option<&'a str>,
    write: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Diff,
    FileNames,
}

impl<'a> Facts<'a> {
    pub(super) fn gather(work: &'a Work, stage: &'a Stage) -> Result<Facts<'a>> {
        let (state, step) = (&*work.state, &work.step);
        let mut facts = Facts {
            findings: step.findings.iter().filter_map(|id| state.reviews.finding(id)).collect(),
            cases: step
                .cases
                .iter()
                .filter_map(|id| state.cases.get(id))
                .map(case_to_run)
                .collect(),
            ..Facts::default()
        };
        match step.kind {
            ReportKind::Work => {
                let after = step.card.iter().flat_map(|card| &card.after);
                (facts.after, facts.skipped) =
                    after.partition(|id| built_cards(state).any(|card| card.id == **id));
                facts.add_rework_reason(work);
            }
            ReportKind::Review => {
                let is_open = |f: &&Finding| Some(&f.stage) == state.progress.at() && f.is_open();
                facts.earlier = state.reviews.findings().iter().filter(is_open).collect();
                facts.narrowed =
                    state.stage().is_some_and(|s| s.converge && state.reviews.made_by(s) > 0);
                let since = state.reviews.last_of(stage).map(|round| &round.saw.tree);
                facts.add_change(work, since, Detail::Diff)?;
            }
            ReportKind::Qa => {
                // Where no reviewer reads the diff, QA does.
                let flow = state.flow();
                let reviewed = flow.reachable(None).iter().any(|s| s.kind == StageKind::Review);
                let since = state
                    .steps
                    .latest(&stage.id)
                    .and_then(|qa| qa.base.as_ref())
                    .map(|base| &base.tree);
                facts.add_change(
                    work,
                    since,
                    if reviewed { Detail::FileNames } else { Detail::Diff },
                )?;
            }
            ReportKind::Cards => {
                let roles =
                    rules::card_roles(state, stage).into_iter().map(|(name, scope)| CardRole {
                        name,
                        description: work
                            .context
                            .setup
                            .roles
                            .get(name)
                            .map(|role| &*role.description),
                        write: scope.allow,
                    });
                facts.card_roles = roles.collect();
                facts.built = built_cards(state).collect();
            }
            // A stage that writes nothing is there to study the code that the request names.
            ReportKind::Document if rules::scope(state, step).is_read_only() => {
                let mut names = baton_inspect::names_in(&state.request().text);
                names.truncate(NAMES_TRACED);
                let tree = GitTree::new(work.context.repo(), &state.work.head().tree);
                facts.uses =
                    relevant_uses(state, baton_inspect::uses(&tree, &names, USES_PER_NAME)?);
            }
            ReportKind::Escalation => {
                facts.question = state
                    .questions
                    .open()
                    .map(|q| baton_documents::question(state, q, Language::English));
            }
            ReportKind::Document if stage.cases.is_some() => {
                let from_request =
                    state.cases.iter().filter(|case| case.source == CaseSource::Request);
                facts.given_cases = from_request.map(|case| &*case.summary).collect();
            }
            ReportKind::Intake | ReportKind::Document => {}
        }
        Ok(facts)
    }

    fn add_rework_reason(&mut self, work: &'a Work) {
        let state = &work.state;
        match &work.step.reason {
            Reason::ChecksFailed => {
                self.failures = rules::failures_to_fix(state);
                self.logs = Some(work.context.dir.checks(state.checks.runs().len()));
            }
            Reason::ContractChangeRefused => {
                (self.violations, self.tests) = rules::open_contract_changes(state)
            }
            Reason::SentBack(step) => {
                let report = state.steps.get(*step).and_then(|step| step.report.as_ref());
                self.sent_back = report.map(|report| SentBack {
                    summary: &report.summary,
                    impact: report.blocked.as_ref().map_or("", |blocked| &blocked.impact),
                });
            }
            Reason::Conflicts(paths) => self.conflicts = paths,
            Reason::Revision => self.revision = true,
            Reason::InTurn | Reason::Rejected | Reason::Findings(_) | Reason::CasesFailed(_) => {}
        }
    }

    /// The code that changed since the role last looked, and where the changed names are used.
    fn add_change(&mut self, work: &'a Work, since: Option<&TreeId>, detail: Detail) -> Result<()> {
        let (state, repo) = (&*work.state, work.context.repo());
        let from = since.unwrap_or(&state.work.base().tree);
        let paths: Vec<String> = state.work.changed_code().cloned().collect();
        if let Some(checked) = state.checks.last() {
            let passes = checked.results.iter().filter(|r| r.status == CheckStatus::Pass);
            self.passed = passes.map(|result| &*result.command).collect();
            self.dropped_tests = &checked.inspection.dropped_tests;
        }
        self.since_last = since.is_some();
        self.files = paths.iter().take(FILES_LISTED).cloned().collect();
        self.more_files = paths.len() - self.files.len();
        if paths.is_empty() || *from == state.work.head().tree {
            return Ok(());
        }
        let (old, new) = (Oid::from(&**from), Oid::from(&*state.work.head().tree));
        let diff = || {
            (detail == Detail::Diff)
                .then(|| DiffExcerpt::of(repo, &old, &new, &paths, DIFF_BYTES))
                .transpose()
        };
        let (uses, diff) = both(|| uses_of_changed_names(work, from, &paths), diff);
        self.uses = relevant_uses(state, uses?);
        if let Some(diff) = diff? {
            self.diff_rest = diff.is_cut.then(|| format!("git diff {from} HEAD"));
            self.diff = Some(diff.text);
        }
        Ok(())
    }
}

fn case_to_run(case: &Case) -> CaseToRun<'_> {
    let result = case.result.as_ref().map(|result| LastResult {
        status: result.status,
        note: &result.note,
        evidence_paths: &result.evidence_paths,
    });
    CaseToRun { id: &case.id, summary: &case.summary, source: &case.source, result }
}

fn built_cards(state: &State) -> impl Iterator<Item = &Card> {
    state.steps.accepted().filter_map(|step| step.card.as_ref())
}

/// Names whose signature changed come first, since their callers are the likeliest to break.
fn uses_of_changed_names(work: &Work, from: &str, paths: &[String]) -> Result<Vec<Uses>> {
    let (repo, head) = (work.context.repo(), &work.state.work.head().tree);
    work.context.uses.get_or_search(from, head, || {
        let (before, after) = (GitTree::new(repo, from), GitTree::new(repo, head));
        let change = baton_inspect::Change::new(&before, &after, paths);
        let mut touched = change.touched_names()?;
        touched.sort_by_key(|name| !name.signature);
        let names: Vec<String> =
            touched.into_iter().take(NAMES_TRACED).map(|name| name.symbol).collect();
        Ok(change.uses(&names, USES_PER_NAME)?)
    })
}

/// Leaves out the run's own documents, very common words, and names whose every use is in the diff.
fn relevant_uses(state: &State, mut all: Vec<Uses>) -> Vec<Uses> {
    for uses in &mut all {
        let listed = uses.places.len();
        uses.places.retain(|found| !state.work.is_document(&found.path));
        uses.total -= listed - uses.places.len();
    }
    all.retain(|uses| uses.total <= COMMON_WORD && uses.places.iter().any(|found| !found.touched));
    all
}
