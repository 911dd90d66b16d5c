//! Checks a folder against the format and the workflow, and gives every finding at once.

use baton_core::{StageKind, Workflow};
use serde::Serialize;

use super::order::Replay;
use super::parse::Fields;
use super::values::normalized;
use super::{Author, Documents, Fault, Folder, Section, evidence, failed, mode, stage_named};
use crate::session::format::{self, CONDUCTOR, SECTION, SECTION_FIELDS, STOP, USER_DECISIONS};
use crate::wording::{CLASSES, class_name};

/// Fields that must have a value. List fields may be empty.
const NEVER_BLANK: [&str; 11] = [
    "pipeline_id",
    "run_mode",
    "current_stage",
    "review_cycle",
    "session_id",
    "parent_session_id",
    "latest_handoff",
    "decision_summary",
    "completed_agent",
    "dispatch_target",
    "review_result",
];

const NOT_CHECKED: [&str; 3] = [
    "That an evidence file exists says nothing of what is in it: no build or test was run.",
    "The documents hold their authors' claims. With no journal, nothing shows who wrote them, \
     or that the user made the decisions in them.",
    "The quality of the product was not judged.",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub findings: Vec<Fault>,
    /// Observations that do not fail the verification.
    pub notes: Vec<Fault>,
    /// For a run that stopped part-way, what comes next: a stage, `stop` or `user-decision`.
    pub unfinished: Option<String>,
    pub not_checked: Vec<String>,
}

/// Checks the workflow's `handoffs` folder.
pub fn verify_folder(workflow: &Workflow, files: &dyn Folder) -> Verdict {
    let mut verdict =
        Verdict { not_checked: NOT_CHECKED.map(String::from).into(), ..Verdict::default() };
    if workflow.handoffs.is_none() {
        let message = "this workflow names no `handoffs` folder; verify the run instead";
        verdict.findings.push(Fault::new("", "handoffs", message));
        return verdict;
    }
    let documents = Documents::read(workflow, files);
    let mut check = Check { documents: &documents, verdict };
    check.sections();
    documents.authors().into_iter().for_each(|author| check.handoff(author));
    let Check { mut verdict, .. } = check;
    evidence::check(&documents, files, &mut verdict);
    if !documents.sections.is_empty() {
        let replay = Replay::best_route(&documents);
        verdict.unfinished = (!replay.is_finished()).then(|| replay.next().into());
        verdict.findings.extend(replay.faults.into_iter().chain(replay.last_dispatch));
    }
    verdict
}

struct Check<'a> {
    documents: &'a Documents<'a>,
    verdict: Verdict,
}

/// A file and a section name. The name is empty outside the session document.
type Location<'a> = (&'a str, &'a str);
type Same = fn(&str, &str) -> bool;

impl Check<'_> {
    fn fault(&mut self, (file, section): Location, field: &str, message: impl AsRef<str>) {
        let colon = if section.is_empty() { "" } else { ": " };
        let message = format!("{section}{colon}{}", message.as_ref());
        self.verdict.findings.push(Fault::new(file, field, message));
    }

    fn sections(&mut self) {
        let Documents { session_path, session_text, sections, .. } = self.documents;
        match (session_text, sections.first()) {
            (None, _) => self.fault((session_path, ""), "", "the file is missing"),
            (_, None) => {
                self.fault((session_path, ""), "", format!("it has no `## {SECTION}` section"))
            }
            (_, Some(first)) if first.author != Author::Conductor => {
                let message = format!("the first section must be that of `{CONDUCTOR}`");
                self.fault((session_path, &first.name), "current_stage", message);
            }
            _ => {}
        }
        for (index, section) in sections.iter().enumerate() {
            let location = (session_path.as_str(), section.name.as_str());
            self.fields(location, &section.fields, SECTION_FIELDS.into_iter());
            self.chain(location, section, &sections[..index]);
            let own = self.documents.handoff_path(section.author);
            if section.author == Author::Unknown {
                if let Some(stage) = section.fields.word("current_stage") {
                    self.fault(
                        location,
                        "current_stage",
                        format!("no role plays `{stage}` in this workflow"),
                    );
                }
            } else if let Some(named) = section.fields.word("latest_handoff")
                && !same_file(&named, &own)
            {
                self.fault(
                    location,
                    "latest_handoff",
                    format!("it is `{named}`, and must be `{own}`"),
                );
            }
        }
    }

    /// Checks that a section links back to the latest dispatch or the latest step.
    fn chain(&mut self, location: Location, section: &Section, earlier: &[Section]) {
        let Some(before) = earlier.last() else { return };
        let is_conductor = |section: &Section| section.author == Author::Conductor;
        let other = earlier.iter().rfind(|other| is_conductor(other) != is_conductor(before));
        let links: [(_, _, Same); 2] = [
            ("parent_session_id", "session_id", str::eq_ignore_ascii_case),
            ("previous_handoff", "latest_handoff", same_file),
        ];
        for (field, theirs, same) in links {
            let (Some(named), Some(expected)) =
                (section.fields.word(field), before.fields.word(theirs))
            else {
                continue;
            };
            let also = other.and_then(|other| other.fields.word(theirs));
            if !same(&named, &expected) && !also.is_some_and(|also| same(&named, &also)) {
                let message = format!(
                    "the chain is broken: it is `{named}`, but the section before has `{expected}`"
                );
                self.fault(location, field, message);
            }
        }
    }

    fn handoff(&mut self, author: Author) {
        let documents = self.documents;
        let path = documents.handoff_path(author);
        let location = (path.as_str(), "");
        let section = documents.latest(author).map(|index| &documents.sections[index]);
        let Some(fields) = documents.handoff(author) else {
            if section.is_some() || author == Author::Conductor {
                self.fault(location, "", "the file is missing");
            }
            return;
        };
        self.fields(location, fields, format::handoff_fields(author.stage()));
        match author.stage() {
            Some(stage) if stage.kind == StageKind::Review => self.review(location, fields),
            Some(_) => {}
            None => self.target(location, fields),
        }
        let Some(section) = section else {
            let note = Fault::new(&path, "", "the session document has no section for it");
            return self.verdict.notes.push(note);
        };
        let differing = |field| {
            let (ours, theirs) = (fields.word(field)?, section.fields.word(field)?);
            (normalized(&ours) != normalized(&theirs))
                .then(|| format!("it is `{ours}`, but {} has `{theirs}`", section.name))
        };
        for field in ["review_result", "dispatch_target"] {
            if let Some(message) = differing(field) {
                self.fault(location, field, message);
            }
        }
        self.verdict
            .notes
            .extend(differing("session_id").map(|m| Fault::new(&path, "session_id", m)));
    }

    fn target(&mut self, location: Location, fields: &Fields) {
        let Some(target) = fields.word("dispatch_target") else { return };
        let is_known = [STOP, format::FINAL_CHECKS].contains(&normalized(&target).as_str());
        if !is_known && stage_named(self.documents.workflow, &target).is_none() {
            self.fault(
                location,
                "dispatch_target",
                format!("`{target}` is neither a stage nor `{STOP}`"),
            );
        }
    }

    fn review(&mut self, location: Location, fields: &Fields) {
        const COUNTS: &str = "issue_classification_counts";
        let blocking = CLASSES.into_iter().filter(|class| class.blocks()).map(class_name);
        for class in blocking.filter(|_| failed(fields) == Some(false)) {
            if let Some(count @ 1..) = fields.count(COUNTS, class) {
                let message =
                    format!("the verdict lets the run finish, but `{class}` counts {count}");
                self.fault(location, COUNTS, message);
            }
        }
    }

    /// The checks that sections and hand-offs share.
    fn fields(
        &mut self,
        location: Location,
        fields: &Fields,
        required: impl Iterator<Item = &'static str>,
    ) {
        for name in required {
            if !fields.has(name) {
                self.fault(location, name, "the field is missing");
            } else if NEVER_BLANK.contains(&name) && fields.prose(name).is_empty() {
                self.fault(location, name, "the field is empty");
            }
        }
        let has_no_decision = fields.list("user_decision").is_empty();
        let readable = [
            (
                "run_mode",
                mode(fields).is_some(),
                "`project-delivery` or `skill-pipeline-validation`",
            ),
            ("review_cycle", fields.number("review_cycle").is_some(), "a number"),
            (
                "review_result",
                failed(fields).is_some(),
                "`APPROVED`, `DONE_WITH_CONCERNS` or `REJECTED`",
            ),
            (
                "user_decision",
                has_no_decision || fields.one_of("user_decision", &USER_DECISIONS).is_some(),
                "a decision such as `retry` or `accept`",
            ),
        ];
        for (name, _, expected) in readable.into_iter().filter(|(_, is_readable, _)| !is_readable) {
            if let Some(value) = fields.word(name) {
                self.fault(location, name, format!("it is `{value}`, and must be {expected}"));
            }
        }
        let name = |mode| format::mode_name(mode).to_string();
        let agreed = [
            ("pipeline_id", fields.word("pipeline_id"), self.documents.pipeline_id()),
            ("run_mode", mode(fields).map(name), self.documents.mode().map(name)),
        ];
        for (field, ours, first) in agreed {
            if let Some((ours, first)) = ours.zip(first).filter(|(a, b)| !a.eq_ignore_ascii_case(b))
            {
                self.fault(
                    location,
                    field,
                    format!("it is `{ours}`, but the session began with `{first}`"),
                );
            }
        }
    }
}

/// Other pipelines name a hand-off with or without its folder.
fn same_file(a: &str, b: &str) -> bool {
    let name = |path: &str| path.rsplit(['/', '\\']).next().map(str::to_lowercase);
    name(a) == name(b)
}
