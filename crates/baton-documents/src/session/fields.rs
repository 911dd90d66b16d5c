//! Computes the field values of one section or hand-off.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use baton_core::*;

use super::format::{self, CONDUCTOR, NONE};
use super::reason::dispatch_reason;
use super::{Body, Dispatch, Entry, Log, StageWork, follows_checks};
use crate::Language;
use crate::markdown::{code, codes, text};
use crate::wording::{self, with_detail};

pub(super) enum Value {
    /// These two hold Markdown.
    Line(String),
    List(Vec<String>),
    /// Unescaped text from a user or an agent, of any length.
    Prose(String),
}

use Value::{Line, List, Prose};

pub(super) struct EntryFields<'a> {
    log: &'a Log,
    state: &'a State,
    language: Language,
    index: usize,
    entry: &'a Entry,
    steps: Vec<&'a Step>,
}

impl<'a> EntryFields<'a> {
    /// The fields of the last of these entries, covering the steps of all of them.
    pub(super) fn new(
        log: &'a Log,
        state: &'a State,
        language: Language,
        entries: Range<usize>,
    ) -> Self {
        let index = entries.end - 1;
        let ids = log.entries[entries].iter().flat_map(|entry| match &entry.body {
            Body::StageWork(stage_work) => &stage_work.steps[..],
            Body::Dispatch(_) => &[],
        });
        let steps = ids.filter_map(|id| state.steps.get(*id)).collect();
        EntryFields { log, state, language, index, entry: &log.entries[index], steps }
    }

    pub(super) fn title(&self) -> String {
        match &self.entry.body {
            Body::Dispatch(dispatch) => format!("Dispatch: {}", text(&dispatch.target)),
            Body::StageWork(stage_work) => text(&stage_work.stage),
        }
    }

    pub(super) fn value(&self, name: &str) -> Option<Value> {
        self.shared(name).or_else(|| match &self.entry.body {
            Body::Dispatch(dispatch) => self.of_dispatch(dispatch, name),
            Body::StageWork(stage_work) => {
                let round =
                    stage_work.review.and_then(|index| self.state.reviews.rounds().get(index));
                self.of_steps(stage_work, name).or_else(|| self.of_review(round?, name))
            }
        })
    }

    fn shared(&self, name: &str) -> Option<Value> {
        let EntryFields { state, entry, .. } = *self;
        let earlier = state.imported().map(|import| &import.session);
        let earlier = earlier.filter(|session| session.sections > 0);
        let before = self.index.checked_sub(1).map(|index| &self.log.entries[index]);
        let id =
            |index: usize| format!("baton-{:03}", earlier.map_or(0, |e| e.sections) + index + 1);
        let line = |value: &str| Line(code(value));
        Some(match name {
            "pipeline_id" => match earlier {
                Some(session) => line(&session.pipeline_id),
                None => line(&format!(
                    "{}-{}",
                    state.name(),
                    self.log.started.strftime("%Y%m%d-%H%M%S")
                )),
            },
            "run_mode" => line(format::mode_name(state.mode())),
            "current_stage" => line(entry.stage()),
            "review_cycle" => {
                Line((earlier.map_or(0, |e| e.review_cycle as usize) + entry.reviews).to_string())
            }
            "session_id" => line(&id(self.index)),
            "parent_session_id" => match before {
                Some(_) => line(&id(self.index - 1)),
                None => line(earlier.map_or(NONE, |session| &session.session_id)),
            },
            "previous_handoff" => match before {
                Some(before) => line(&self.handoff_path(before)),
                None => line(earlier.map_or(NONE, |session| &session.latest_handoff)),
            },
            "latest_handoff" => line(&self.handoff_path(entry)),
            "session_context_path" => line(&self.path(entry, SESSION_DOCUMENT)),
            "in_scope" => texts(entry.agreement.in_scope().iter().map(|item| &item.summary)),
            "out_of_scope" => texts(entry.agreement.out_of_scope().map(|gap| &gap.summary)),
            "unresolved_issues" => texts(entry.agreement.unresolved().iter().map(|i| &i.summary)),
            "resolved_issues" => {
                let known = before.map_or(0, |before| before.agreement.resolved().len());
                texts(entry.agreement.resolved().iter().skip(known).map(|issue| &issue.summary))
            }
            "carry_forward_rules" => {
                texts(state.notes.iter().take(entry.notes).map(|note| &note.words.text))
            }
            "recorded_at" => Line(wording::time(entry.at)),
            _ => return None,
        })
    }

    fn of_dispatch(&self, dispatch: &Dispatch, name: &str) -> Option<Value> {
        let workflow = &self.entry.policy.workflow;
        Some(match name {
            "completed_agent" => Line(code(CONDUCTOR)),
            "dispatch_target" => Line(code(&dispatch.target)),
            "user_decision" => Line(code(dispatch.decision?.name())),
            "check_result" if follows_checks(&dispatch.reason) => Line(code("FAILED")),
            "decision_summary" | "dispatch_reason" => {
                Line(dispatch_reason(dispatch, self.language))
            }
            "next_agent_focus" | "next_agent_required_actions" => {
                let task = workflow.stage(&dispatch.target).map(|stage| &stage.task);
                texts(task.filter(|task| !task.is_empty()))
            }
            "evidence_paths" => {
                let mut earlier = self.log.entries[..self.index].iter();
                match earlier.rfind(|entry| entry.stage() != CONDUCTOR) {
                    Some(stage_work) => paths([self.handoff_path(stage_work)]),
                    None => paths(workflow.required_files().map(|path| self.state.expand(path))),
                }
            }
            _ => return None,
        })
    }

    fn of_steps(&self, stage_work: &StageWork, name: &str) -> Option<Value> {
        let EntryFields { state, entry, language, .. } = *self;
        let last = self.steps.last()?;
        let reports = || self.steps.iter().filter_map(|step| step.report.as_ref());
        // In a check loop each report supersedes the one before. Every card's report counts.
        let current = || reports().skip(if last.card.is_some() { 0 } else { self.steps.len() - 1 });
        let written = || self.steps.iter().flat_map(|step| &step.changes).map(|c| &c.path);
        let results = || reports().flat_map(|report| &report.results);
        let filled =
            |value: Value| Some(value).filter(|v| !matches!(v, List(items) if items.is_empty()));
        Some(match name {
            "completed_agent" => {
                Line(codes(self.steps.iter().map(|step| &step.role).collect::<BTreeSet<_>>()))
            }
            "decision_summary" => {
                Prose(reports().map(|report| &*report.summary).collect::<Vec<_>>().join("\n\n"))
            }
            "evidence_paths" => {
                paths(current().flat_map(Report::evidence).collect::<BTreeSet<_>>())
            }
            "next_agent_focus" | "next_agent_required_actions" => {
                texts(current().flat_map(|report| &report.next_actions))
            }
            "card" => Line(code(&last.card.as_ref()?.id)),
            "route" => Line(code(last.report.as_ref()?.route.as_ref()?)),
            "done_criteria" => filled(texts(reports().flat_map(|report| &report.done_criteria)))?,
            "cards" => filled(List(reports().flat_map(|r| &r.cards).map(card).collect()))?,
            "updated_documents" | "generated_artifacts" => paths(written()),
            "next_agent_context" => paths(
                written().chain(current().flat_map(Report::evidence)).collect::<BTreeSet<_>>(),
            ),
            "context_snapshot_path" => Line(NONE.into()),
            "corrected_inconsistency_count"
            | "test_coverage"
            | "test_coverage_status"
            | "security_checklist_status" => not_measured(),
            "implemented_scope" => {
                let gaps = &entry.agreement.gaps();
                let is_claimed =
                    |i: &&Item| !gaps.iter().any(|gap| gap.undone.as_ref() == Some(&i.id));
                texts(
                    entry.agreement.in_scope().iter().filter(is_claimed).map(|item| &item.summary),
                )
            }
            "declared_gaps" => {
                let undone = |gap: &Gap| gap.undone.iter().map(|id| format!(" (`{id}`)")).collect();
                let line = |gap: &Gap| [text(&gap.summary), undone(gap)].concat();
                List(entry.agreement.gaps().iter().filter(|gap| !gap.agreed).map(line).collect())
            }
            "changed_files" => List(self.code_changes()),
            "test_results" => {
                match state.checks.runs().get(stage_work.checks.clone()).and_then(<[_]>::last) {
                    Some(run) if !run.results.is_empty() => List(
                        run.results.iter().map(|result| wording::check(result, language)).collect(),
                    ),
                    _ => not_measured(),
                }
            }
            "resolved_issue_counts" => {
                let responses = || reports().flat_map(|report| &report.responses);
                let count = |action| responses().filter(|r| r.action == action).count();
                counts([("fixed", count(Action::Fixed)), ("kept", count(Action::Kept))])
            }
            "qa_result" if last.kind == ReportKind::Qa => {
                let failed = results().any(|result| result.status == CaseStatus::Fail);
                Line(code(if failed { "FAILED" } else { "PASSED" }))
            }
            "case_results" => {
                let line = |result: &CaseResult| {
                    let status = wording::case_status(Some(result.status), language);
                    with_detail(format!("{} {status}", code(&result.case)), &result.note)
                };
                filled(List(results().map(line).collect()))?
            }
            _ => return None,
        })
    }

    fn of_review(&self, round: &ReviewRound, name: &str) -> Option<Value> {
        let count = |keep: &dyn Fn(&&Finding) -> bool| round.findings.iter().filter(keep).count();
        let severity = |severity| wording::severity(severity, Language::English);
        Some(match name {
            "review_result" => Line(code(wording::verdict(round))),
            "verified_files" => List(self.code_changes()),
            "issue_counts" => counts(
                wording::SEVERITIES
                    .map(|level| (severity(level), count(&|finding| finding.severity == level))),
            ),
            "issue_classification_counts" => counts(
                wording::CLASSES
                    .map(|class| (wording::class_name(class), count(&|f| f.class == class))),
            ),
            "findings" => {
                let line = |finding: &Finding| {
                    let (class, level) =
                        (wording::class_name(finding.class), severity(finding.severity));
                    let head =
                        format!("{} `{class}` `{level}`{}", finding.id, wording::location(finding));
                    with_detail(head, &finding.summary)
                };
                List(round.findings.iter().map(line).collect())
            }
            _ => return None,
        })
    }

    /// What development had changed by this entry. Cards are not accepted in the order of their ids.
    fn code_changes(&self) -> Vec<String> {
        let earlier = self.log.entries[..self.index].iter().flat_map(|entry| match &entry.body {
            Body::StageWork(stage_work) => &stage_work.steps[..],
            Body::Dispatch(_) => &[],
        });
        let steps =
            earlier.filter_map(|id| self.state.steps.get(*id)).chain(self.steps.iter().copied());
        let work = steps.filter(|step| step.kind == ReportKind::Work);
        let changes = work.flat_map(|step| &step.changes);
        let latest: BTreeMap<_, _> = changes.map(|change| (&change.path, change.kind)).collect();
        let note = |kind| if kind == ChangeKind::Deleted { format::DELETED } else { "" };
        latest.into_iter().map(|(path, kind)| code(path) + note(kind)).collect()
    }

    fn handoff_path(&self, entry: &Entry) -> String {
        self.path(entry, &entry.handoff_file())
    }

    fn path(&self, entry: &Entry, file: &str) -> String {
        self.state.expand(&format::path(&entry.policy.workflow, file))
    }
}

fn card(card: &Card) -> String {
    let head = format!("{} {} ({})", code(&card.id), code(&card.role), codes(&card.files));
    with_detail(head, &card.title)
}

fn texts<'a>(all: impl IntoIterator<Item = &'a String>) -> Value {
    List(all.into_iter().map(|words| text(words)).filter(|line| !line.is_empty()).collect())
}

fn paths(all: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    List(all.into_iter().map(|path| code(path.as_ref())).collect())
}

fn counts<const N: usize>(all: [(&str, usize); N]) -> Value {
    List(all.iter().map(|(name, count)| format!("`{name}`: {count}")).collect())
}

fn not_measured() -> Value {
    Line("not measured".into())
}
