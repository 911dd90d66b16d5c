//! Where a run stands. Callers read it; only [`State::apply`] changes it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::review::Reviewing;
use super::*;
use crate::{Card, Change, ChangeKind, Revision, Stage, Workflow};

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    pub name: String,
    pub request: Request,
    pub mode: Mode,
    pub in_place: bool,
    pub driver: Driver,
    pub rules: Arc<Rules>,
    pub structure: Option<String>,
    pub imported: Option<Import>,

    /// What the run's changes are measured from.
    pub base: Revision,
    /// The base with every accepted change.
    pub head: Revision,
    /// The head's tree as of the last change to anything but the run's own documents.
    pub code_tree: String,
    /// The result that the checkout already has.
    pub applied: Option<Revision>,
    /// The base and the result when the run last finished. They outlast an aborted revision.
    pub last_finished: Option<(Revision, Revision)>,
    /// Every path that the run changed, and how.
    pub changed: BTreeMap<String, ChangeKind>,
    /// What document stages wrote: path to stage and current content.
    pub(super) documents: BTreeMap<String, (String, Option<String>)>,
    /// What checks left in the checkout. While it stays so, it is neither the user's nor the run's.
    pub leftovers: Vec<Change>,

    pub route: Option<String>,
    /// The current stage; none once the last one is behind.
    pub at: Option<String>,
    pub steps: Vec<Step>,
    /// The index of the current stage's first step.
    pub(super) visit: usize,
    pub(super) loops: BTreeMap<String, Rounds>,
    pub(super) conversations: BTreeMap<String, Conversation>,
    pub cards: Vec<Card>,
    /// Whether the cards still bound rework. The user's later requests are not planned as cards.
    pub(super) cards_bind: bool,

    pub agreement: Agreement,
    pub findings: Vec<Finding>,
    pub reviews: Vec<ReviewRound>,
    pub(super) reviewing: BTreeMap<String, Reviewing>,
    pub cases: Vec<Case>,
    pub checks: Vec<CheckRun>,
    /// Whether the last check run covers the head, and passed or was excused.
    pub(super) verified: bool,
    /// Fingerprints of the broken promises and old failures that the user accepted.
    pub(super) excused: BTreeSet<String>,
    /// Checks that failed before the run, of which the user has been told.
    pub(super) known_failures: BTreeSet<String>,

    pub(super) questions: VecDeque<Question>,
    /// The question that the user has been shown.
    pub waiting: Option<Question>,
    pub approvals: Vec<Approval>,
    pub decisions: Vec<Decision>,
    pub notes: Vec<Note>,
    /// What the user has told the run since a step last started.
    pub(super) unread: Vec<String>,
    pub remarks: Vec<String>,
    /// The last step that had been started when the user last edited a file by hand.
    pub edited_after: Option<StepId>,

    pub usage: Usage,
    /// What had been spent when the user last granted the budget anew.
    pub(super) budget_floor: Usage,
    pub paused: bool,
    pub halted: Option<String>,
    pub end: Option<End>,
}

/// How often a back edge was taken, and how many more rounds the user granted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Rounds {
    pub(super) used: u32,
    pub(super) granted: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Done { outcome: Outcome, result: Revision, branch: Option<String> },
    Aborted,
}

/// An approval that still stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    pub stage: String,
    pub documents: Vec<Document>,
    /// The public names and test files that it lets the run change.
    pub changes_api: Vec<String>,
    pub changes_tests: Vec<String>,
    /// Whether it was given in advance, unseen.
    pub ahead: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub question: Question,
    pub choice: Choice,
    pub words: Words,
}

/// The user's words, which every later brief carries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub words: Words,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoteKind {
    Answer { questions: Vec<String> },
    Feedback,
    Told,
    Revision,
}

impl State {
    /// The state right after [`Event::Started`].
    pub fn new(start: Start) -> State {
        let mut state = State {
            name: start.name,
            request: start.request,
            mode: start.mode,
            in_place: start.in_place,
            driver: start.driver,
            structure: start.rules.structure.clone(),
            rules: Arc::new(start.rules),
            imported: None,
            head: start.base.clone(),
            code_tree: start.base.tree.clone(),
            base: start.base,
            applied: None,
            last_finished: None,
            changed: BTreeMap::new(),
            documents: BTreeMap::new(),
            leftovers: Vec::new(),
            route: None,
            at: None,
            steps: Vec::new(),
            visit: 0,
            loops: BTreeMap::new(),
            conversations: BTreeMap::new(),
            cards: Vec::new(),
            cards_bind: false,
            agreement: Agreement::default(),
            findings: Vec::new(),
            reviews: Vec::new(),
            reviewing: BTreeMap::new(),
            cases: Vec::new(),
            checks: Vec::new(),
            verified: false,
            excused: BTreeSet::new(),
            known_failures: BTreeSet::new(),
            questions: VecDeque::new(),
            waiting: None,
            approvals: Vec::new(),
            decisions: Vec::new(),
            notes: Vec::new(),
            unread: Vec::new(),
            remarks: Vec::new(),
            edited_after: None,
            usage: Usage::default(),
            budget_floor: Usage::default(),
            paused: false,
            halted: None,
            end: None,
        };
        state.add_request_cases();
        state.enter(state.flow().first().cloned(), Reason::InTurn);
        state
    }

    pub fn workflow(&self) -> &Workflow {
        &self.rules.workflow
    }

    pub fn flow(&self) -> crate::workflow::Flow<'_> {
        self.workflow().flow(self.route.as_deref())
    }

    pub fn stage(&self) -> Option<&Stage> {
        self.workflow().stage(self.at.as_ref()?)
    }

    pub fn step(&self, id: StepId) -> Option<&Step> {
        self.steps.get(id.0.checked_sub(1)?)
    }

    /// Only for ids that `admit` has let through.
    pub(super) fn step_mut(&mut self, id: StepId) -> &mut Step {
        &mut self.steps[id.0 - 1]
    }

    /// The steps of the current stage.
    pub fn current_steps(&self) -> &[Step] {
        &self.steps[self.visit..]
    }

    pub fn running(&self) -> impl Iterator<Item = &Step> {
        self.current_steps().iter().filter(|step| step.status == StepStatus::Running)
    }

    pub fn accepted(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps.iter().filter(|step| step.status == StepStatus::Accepted)
    }

    /// The latest accepted step of a stage.
    pub fn latest(&self, stage: &str) -> Option<&Step> {
        self.accepted().rfind(|step| step.stage == stage)
    }

    /// How often the stage's way back has been taken, and how often it may be.
    pub fn rounds(&self, stage: &Stage) -> (u32, u32) {
        let rounds = self.loops.get(stage.counter()).copied().unwrap_or_default();
        (rounds.used, stage.limit() + rounds.granted)
    }

    /// A workflow's path with the run's name filled in.
    pub fn expand(&self, pattern: &str) -> String {
        pattern.replace(crate::workflow::NAME, &self.name)
    }

    /// The documents that these stages wrote, as they are now.
    pub fn documents_of(&self, stages: &[String]) -> Vec<Document> {
        let of_stages = self.documents.iter().filter(|(_, (stage, _))| stages.contains(stage));
        of_stages
            .filter_map(|(path, (_, blob))| {
                Some(Document { path: path.clone(), blob: blob.clone()? })
            })
            .collect()
    }

    /// Whether the path is one of the run's own documents, or QA's evidence.
    pub fn is_document(&self, path: &str) -> bool {
        self.documents.contains_key(path)
    }

    pub fn changed_code(&self) -> impl Iterator<Item = &String> {
        self.changed.keys().filter(|path| !self.is_document(path))
    }

    /// The question that is open, whether or not it has been shown yet.
    pub fn open_question(&self) -> Option<&Question> {
        self.waiting.as_ref().or_else(|| self.questions.iter().find(|q| q.cause != Cause::Budget))
    }
}
