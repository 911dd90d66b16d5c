//! Detects a session in the hand-off folder, and imports an unfinished one into a new run.

use baton_core::*;

use super::order::Replay;
use super::parse::Fields;
use super::values::{normalized, span, unescaped};
use super::{Author, Documents, Fault, Folder, failed};
use crate::Language;
use crate::session::format::{NONE, SECTION, USER_DECISIONS, UserDecision};
use crate::wording::{CLASSES, SEVERITIES, class_name, severity};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExistingSession {
    None,
    /// `id` is the pipeline's, made safe as the name of a folder.
    Finished {
        id: String,
    },
    Unfinished(Box<Import>),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SessionError {
    #[error(
        "the session in {folder} cannot be continued: {}; fix it, or move the folder away to start afresh",
        faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("; ")
    )]
    Broken { folder: String, faults: Vec<Fault> },
    #[error(
        "{folder} holds an unfinished session, and hand-offs cannot restore this workflow's \
         routes, approvals, cards, cases or parallel stages; use `baton resume`, \
         or move the folder away to start afresh"
    )]
    NeedsJournal { folder: String },
}

/// Reads the workflow's `handoffs` folder. Faults are tolerated while the next stage is clear.
pub fn find_session(
    workflow: &Workflow,
    files: &dyn Folder,
) -> Result<ExistingSession, SessionError> {
    let Some(folder) = workflow.handoffs.clone() else { return Ok(ExistingSession::None) };
    let documents = Documents::read(workflow, files);
    let broken = |faults| Err(SessionError::Broken { folder: folder.clone(), faults });
    let fault = |field, message: &str| Fault::new(&documents.session_path, field, message);
    if documents.sections.is_empty() {
        let is_title = |line: &str| line.trim().is_empty() || line.contains("# ");
        let has_text = documents.session_text.iter().any(|text| !text.lines().all(is_title));
        let has_work =
            documents.authors().into_iter().skip(1).any(|a| documents.handoff(a).is_some());
        if has_text || has_work {
            return broken(vec![fault(
                "",
                &format!("no `## {SECTION}` section says where it stands"),
            )]);
        }
        return Ok(ExistingSession::None);
    }
    let Some(id) = documents.pipeline_id() else {
        return broken(vec![fault("pipeline_id", "no section has it")]);
    };
    let replay = Replay::best_route(&documents);
    if replay.is_finished() {
        return Ok(ExistingSession::Finished { id: folder_name(&id) });
    }
    let unknown = documents.sections.iter().filter(|section| section.author == Author::Unknown);
    let unknown = unknown
        .map(|s| fault("current_stage", &format!("{} names no stage of the workflow", s.name)));
    let faults: Vec<Fault> = unknown.chain(replay.faults.clone()).collect();
    if !faults.is_empty() {
        return broken(faults);
    }
    let needs_journal = |stage: &Stage| {
        matches!(stage.kind, StageKind::Approval | StageKind::Cards)
            || stage.cases.is_some()
            || stage.beside.is_some()
    };
    if !workflow.routes.is_empty() || workflow.stages.iter().any(needs_journal) {
        return Err(SessionError::NeedsJournal { folder });
    }
    Ok(ExistingSession::Unfinished(Box::new(import(&documents, files, replay, id))))
}

fn import(
    documents: &Documents,
    files: &dyn Folder,
    replay: Replay,
    pipeline_id: String,
) -> Import {
    let sections = &documents.sections;
    // As in a run, only planning stages set the scope, and a replan resets it.
    let is_replan = |fields: &Fields| {
        fields.one_of("user_decision", &USER_DECISIONS) == Some(UserDecision::Replan)
    };
    let start = sections.iter().rposition(|section| is_replan(&section.fields)).unwrap_or(0);
    let plans = |stage: &Stage| matches!(stage.kind, StageKind::Intake | StageKind::Document);
    let planning = sections[start..].iter().filter(|s| s.author.stage().is_some_and(plans));
    let agreed = |field| planning.clone().flat_map(|section| section.fields.list(field)).collect();

    let last_stage = sections.iter().rposition(|section| section.author.stage().is_some());
    let handoff = last_stage.and_then(|index| documents.handoff(sections[index].author));
    let latest = sections[last_stage.unwrap_or(0)..].iter().map(|section| &section.fields);
    let mut issues: Vec<String> =
        latest.chain(handoff).flat_map(|f| f.list("unresolved_issues")).collect();
    let mut findings =
        handoff.filter(|fields| failed(fields).is_some()).map_or(Vec::new(), findings);
    issues.retain(|issue| !findings.iter().any(|finding| finding.summary == *issue));
    // A rejection that lists no blocking finding gets one, so that the developer has to answer it.
    if let Some(past) = replay.history.last().filter(|past| past.failed)
        && !findings.iter().any(|finding| finding.class.blocks())
    {
        findings.push(finding(Class::ScopeBlocker, past.summary.clone()));
    }

    let last = |field| sections.last().and_then(|s| s.fields.word(field)).unwrap_or(NONE.into());
    let rendered = documents.workflow.stages.iter().filter_map(|stage| stage.render.as_ref());
    let kept = rendered.chain([&documents.session_path]);
    let gaps = handoff
        .filter(|_| last_stage >= Some(start))
        .map(|fields| fields.raw_list("declared_gaps"));
    Import {
        in_scope: agreed("in_scope"),
        out_of_scope: agreed("out_of_scope"),
        unresolved_issues: issues,
        declared_gaps: gaps.into_iter().flatten().map(gap).collect(),
        findings,
        sent_to: replay.sent_to.map(|stage| stage.id.clone()),
        history: replay.history,
        session: EarlierSession {
            pipeline_id,
            mode: documents.mode(),
            sections: sections.len(),
            session_id: last("session_id"),
            latest_handoff: last("latest_handoff"),
            review_cycle: sections
                .iter()
                .rev()
                .find_map(|s| s.fields.number("review_cycle"))
                .unwrap_or(0),
            texts: kept.filter_map(|path| Some((path.clone(), files.read(path)?))).collect(),
        },
    }
}

/// baton writes a `findings` field. Other pipelines put a class name in an unresolved issue.
fn findings(handoff: &Fields) -> Vec<ReportedFinding> {
    if handoff.has("findings") {
        return handoff.raw_list("findings").into_iter().map(listed_finding).collect();
    }
    let classed = |issue: String| Some(finding(class_in(&issue)?, issue));
    handoff.list("unresolved_issues").into_iter().filter_map(classed).collect()
}

/// ``F1 `CLASS` `severity` `path:line`: summary``, or any text that names a class.
fn listed_finding(item: &str) -> ReportedFinding {
    let own_form = || {
        let (class, rest) = span(item.split_once(' ')?.1)?;
        let (level, rest) = span(rest.trim_start())?;
        let (location, rest) =
            span(rest.trim_start()).map_or((None, rest), |(p, rest)| (Some(p), rest));
        let numbered = location.and_then(|location| {
            let (path, line) = location.rsplit_once(':')?;
            Some((path, line.parse().ok()?))
        });
        Some(ReportedFinding {
            severity: SEVERITIES.into_iter().find(|s| severity(*s, Language::English) == level)?,
            path: numbered.map(|(path, _)| path).or(location).map(String::from),
            line: numbered.map(|(_, line)| line),
            ..finding(class_in(class)?, unescaped(rest.strip_prefix(": ")?))
        })
    };
    own_form()
        .unwrap_or_else(|| finding(class_in(item).unwrap_or(Class::FollowUp), unescaped(item)))
}

fn class_in(text: &str) -> Option<Class> {
    let text = normalized(text);
    CLASSES.into_iter().find(|class| text.contains(&normalized(class_name(*class))))
}

fn finding(class: Class, summary: String) -> ReportedFinding {
    // A `DeclaredGap` finding blocks unless it names its gap, and imported ones have no gap id.
    let class = if class == Class::DeclaredGap { Class::FollowUp } else { class };
    let severity = if class.blocks() { Severity::Major } else { Severity::Minor };
    ReportedFinding { id: None, class, severity, summary, path: None, line: None, gap: None }
}

/// baton names the in-scope item that a gap leaves undone: ``summary (`S1`)``.
fn gap(item: &str) -> DeclaredGap {
    let undone = item.strip_suffix("`)").and_then(|rest| rest.rsplit_once(" (`S"));
    let undone = undone.filter(|(_, number)| number.parse::<u32>().is_ok());
    DeclaredGap {
        summary: unescaped(undone.map_or(item, |(summary, _)| summary)),
        scope_item: undone.map(|(_, number)| format!("S{number}")),
    }
}

fn folder_name(id: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
    let name: String = id.chars().map(safe).take(60).collect();
    Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("session").into()
}
