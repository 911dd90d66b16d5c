//! Reads a folder of hand-offs that has no journal, whether baton or another pipeline wrote it.

mod evidence;
mod import;
mod order;
mod parse;
mod values;
mod verify;

use std::collections::BTreeMap;
use std::fmt;

use baton_core::{CONDUCTOR_HANDOFF, Mode, SESSION_DOCUMENT, Stage, Workflow};
pub use import::{ExistingSession, SessionError, find_session};
use parse::Fields;
use serde::Serialize;
pub use verify::{Verdict, verify_folder};

use crate::markdown::plain;
use crate::session::format::{self, CONDUCTOR};

/// A project's files. Paths are relative to its root, and never lead out of it.
pub trait Folder {
    /// None only when there is no such file.
    fn read(&self, path: &str) -> Option<String>;
    /// Whether a file or a folder is there.
    fn exists(&self, path: &str) -> bool;
}

impl Folder for BTreeMap<String, String> {
    fn read(&self, path: &str) -> Option<String> {
        self.get(path).cloned()
    }

    fn exists(&self, path: &str) -> bool {
        let inside = format!("{path}/");
        self.contains_key(path)
            || self
                .range(inside.clone()..)
                .next()
                .is_some_and(|(file, _)| file.starts_with(&inside))
    }
}

/// A problem or note about one field of a file. `field` is empty when the whole file is meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fault {
    pub file: String,
    pub field: String,
    pub message: String,
}

impl Fault {
    fn new(file: &str, field: &str, message: impl AsRef<str>) -> Fault {
        Fault { file: file.into(), field: field.into(), message: plain(message.as_ref()) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let location = [&*self.file, &self.field].into_iter().filter(|part| !part.is_empty());
        write!(f, "{}: {}", location.collect::<Vec<_>>().join(": "), self.message)
    }
}

/// The folder's session document and hand-offs, parsed into fields.
struct Documents<'a> {
    workflow: &'a Workflow,
    session_path: String,
    session_text: Option<String>,
    sections: Vec<Section<'a>>,
    /// The hand-offs that exist, by path.
    handoffs: BTreeMap<String, Fields>,
}

struct Section<'a> {
    /// How a message names it.
    name: String,
    author: Author<'a>,
    fields: Fields,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Author<'a> {
    Conductor,
    Role(&'a Stage),
    Unknown,
}

impl<'a> Documents<'a> {
    fn read(workflow: &'a Workflow, files: &dyn Folder) -> Documents<'a> {
        let session_path = format::path(workflow, SESSION_DOCUMENT);
        let session_text = files.read(&session_path);
        let section = |((title, fields), number): ((String, Fields), usize)| {
            let named = fields.word("current_stage").unwrap_or_default();
            let author = match stage_named(workflow, &named) {
                Some(stage) if stage.kind.report().is_some() => Author::Role(stage),
                _ if values::normalized(&named) == CONDUCTOR => Author::Conductor,
                _ => Author::Unknown,
            };
            Section { name: format!("section {number} ({title})"), author, fields }
        };
        let sections = parse::sections(session_text.as_deref().unwrap_or_default());
        let sections = sections.into_iter().zip(1..).map(section).collect();
        let mut documents =
            Documents { workflow, session_path, session_text, sections, handoffs: BTreeMap::new() };
        for author in documents.authors() {
            let path = documents.handoff_path(author);
            let fields = files.read(&path).map(|text| parse::handoff(&text));
            documents.handoffs.extend(fields.map(|fields| (path, fields)));
        }
        documents
    }

    fn authors(&self) -> Vec<Author<'a>> {
        let agent_stages =
            self.workflow.stages.iter().filter(|stage| stage.kind.report().is_some());
        [Author::Conductor].into_iter().chain(agent_stages.map(Author::Role)).collect()
    }

    fn handoff_path(&self, author: Author) -> String {
        let file = author.stage().map_or(CONDUCTOR_HANDOFF.into(), Stage::handoff_file);
        format::path(self.workflow, &file)
    }

    fn handoff(&self, author: Author) -> Option<&Fields> {
        self.handoffs.get(&self.handoff_path(author))
    }

    /// The index of an author's last section, which is the one that its hand-off belongs to.
    fn latest(&self, author: Author) -> Option<usize> {
        self.sections.iter().rposition(|section| section.author == author)
    }

    /// Where to read `field`, with that file's path: the section, or its hand-off if the section
    /// lacks it.
    fn source(&self, index: usize, field: &str) -> (&Fields, String) {
        let Section { author, fields, .. } = &self.sections[index];
        let uses_handoff = !fields.has(field) && self.latest(*author) == Some(index);
        match self.handoff(*author).filter(|_| uses_handoff) {
            Some(handoff) => (handoff, self.handoff_path(*author)),
            None => (fields, self.session_path.clone()),
        }
    }

    fn pipeline_id(&self) -> Option<String> {
        self.sections.iter().find_map(|section| section.fields.word("pipeline_id"))
    }

    fn mode(&self) -> Option<Mode> {
        self.sections.iter().find_map(|section| mode(&section.fields))
    }
}

impl<'a> Author<'a> {
    fn stage(self) -> Option<&'a Stage> {
        match self {
            Author::Role(stage) => Some(stage),
            Author::Conductor | Author::Unknown => None,
        }
    }
}

fn stage_named<'a>(workflow: &'a Workflow, name: &str) -> Option<&'a Stage> {
    let alike = |stage: &&Stage| values::normalized(&stage.id) == values::normalized(name);
    workflow.stage(name).or_else(|| workflow.stages.iter().find(alike))
}

fn mode(fields: &Fields) -> Option<Mode> {
    let modes = [Mode::Delivery, Mode::Chain];
    fields.one_of("run_mode", &modes.map(|mode| (mode, format::mode_name(mode))))
}

/// Whether the fields record a rejection or a failed QA round; none when they give no verdict.
fn failed(fields: &Fields) -> Option<bool> {
    let reviews = [(false, "APPROVED"), (false, "DONE_WITH_CONCERNS"), (true, "REJECTED")];
    (fields.one_of("review_result", &reviews))
        .or_else(|| fields.one_of("qa_result", &[(false, "PASSED"), (true, "FAILED")]))
}
